package lane

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/peerfray/peerfray/msgs"
)

var ends = Ends{{1, 2, 3}, {4, 5, 6}}

// drain returns the packets that a lane has completed.
func drain(t rapid.TB, in *Inbox, l Lane) (packets [][]byte) {
	for {
		packet, err := in.Next(l)
		if err != nil {
			t.Fatal(err)
		}
		if packet == nil {
			return packets
		}
		packets = append(packets, packet)
	}
}

// carry moves all that waits in one lane.
func carry(t rapid.TB, out *Outbox, in *Inbox, l Lane) (packets [][]byte, bytes int) {
	for out.Refill(); out.Lanes[l].Waiting() > 0; out.Refill() {
		offset, data := out.Lanes[l].Segment(msgs.MaxSegment)
		in.Lanes[l].Take(offset, data)
		packets, bytes = append(packets, drain(t, in, l)...), bytes+len(data)
	}
	if _, err := out.Lanes[l].Acknowledge(in.Lanes[l].Ack(true), 0); err != nil {
		t.Fatal(err)
	}
	return packets, bytes
}

func ofKinds(packets [][]byte, specs ...msgs.Spec) [][]byte {
	return slices.DeleteFunc(slices.Clone(packets), func(p []byte) bool { return !slices.Contains(specs, msgs.Catalogue[p[0]]) })
}

func TestLanesSurviveLossDuplicationAndReordering(t *testing.T) {
	type sent struct {
		lane Lane
		piece
	}
	rapid.Check(t, func(t *rapid.T) {
		var (
			out, in       = NewOutbox(ends), NewInbox(ends)
			written, read [][]byte
			pieces        []sent // any of those ever sent may arrive at any time, or never
			acks          [Count][]uint64
		)
		size, anyLane := rapid.IntRange(1, 300), rapid.SampledFrom([]Lane{Log, Posts, Bulk})
		orders := [][]msgs.Spec{{snapshot, entries}, {post}, {state}, {msgs.SpecOf(&msgs.Signal{})}}
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				body := bytes.Repeat([]byte{byte(len(written))}, size.Draw(t, "size"))
				packet := msgs.Encode(rapid.SampledFrom([]msgs.Message{
					&msgs.Snapshot{State: body}, &msgs.SetState{State: body}, &msgs.Post{Body: body}, &msgs.Signal{Data: body},
					&msgs.Append{Epoch: msgs.Epoch{Counter: uint64(len(written)), Host: ends[0]}},
				}).Draw(t, "message"))
				written = append(written, packet)
				out.Write(packet)
			},
			"send": func(t *rapid.T) {
				l := anyLane.Draw(t, "lane")
				out.Refill()
				out.Lanes[l].Resume(nil, rapid.Bool().Draw(t, "lost"), 0)
				offset, data := out.Lanes[l].Piece(size.Draw(t, "size"), rapid.Bool().Draw(t, "copy"), 0)
				pieces = append(pieces, sent{l, piece{offset, data}})
			},
			"arrive": func(t *rapid.T) {
				if len(pieces) > 0 {
					p := rapid.SampledFrom(pieces).Draw(t, "piece")
					in.Lanes[p.lane].Take(p.offset, p.data)
					read, acks[p.lane] = append(read, drain(t, &in, p.lane)...), append(acks[p.lane], in.Lanes[p.lane].Ack(true))
				}
			},
			"ack": func(t *rapid.T) {
				if l := anyLane.Draw(t, "lane"); len(acks[l]) > 0 {
					if _, err := out.Lanes[l].Acknowledge(rapid.SampledFrom(acks[l]).Draw(t, "ack"), 0); err != nil {
						t.Fatal(err)
					}
				}
			},
			"": func(t *rapid.T) {
				for _, kinds := range orders {
					if got := ofKinds(read, kinds...); !slices.EqualFunc(got, ofKinds(written, kinds...)[:len(got)], bytes.Equal) {
						t.Fatalf("what was read of %v is no prefix of what was written", kinds[0].Type)
					}
				}
			},
		})
		for l := range Lane(Count) {
			out.Lanes[l].Resume(nil, true, 0)
			packets, _ := carry(t, &out, &in, l)
			if read = append(read, packets...); out.Backlog(l) > 0 {
				t.Fatalf("lane %d keeps %d bytes", l, out.Backlog(l))
			}
		}
		if len(read) != len(written) {
			t.Fatalf("read %d of %d", len(read), len(written))
		}
	})
}

func TestASnapshotHoldsBackOnlyTheEntriesThatFollowIt(t *testing.T) {
	out, in := NewOutbox(ends), NewInbox(ends)
	whole, after := msgs.Encode(&msgs.Snapshot{State: make([]byte, 1<<20)}), msgs.Encode(&msgs.Append{})
	claim, message := msgs.Encode(&msgs.Claim{}), msgs.Encode(&msgs.Post{})
	for _, packet := range [][]byte{whole, after, claim, message} {
		out.Write(packet)
	}
	for l, want := range [][][]byte{Log: {claim}, Posts: {message}, Bulk: {whole, after}} {
		if got, size := carry(t, &out, &in, Lane(l)); !slices.EqualFunc(got, want, bytes.Equal) || size > len(whole)/100 {
			t.Errorf("lane %d brought %d packets in %d bytes", l, len(got), size)
		}
	}
}

func TestDownloadGrowsToTheSizeOfTheState(t *testing.T) {
	out, in, noise := NewOutbox(ends), NewInbox(ends), make([]byte, 5*chunkSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	packet := msgs.Encode(&msgs.SetState{State: noise})
	var seen []int
	for out.Write(packet); out.Lanes[Bulk].Waiting() > 0; out.Refill() {
		in.Lanes[Bulk].Take(out.Lanes[Bulk].Segment(msgs.MaxSegment))
		drain(t, &in, Bulk)
		if arrived, size := in.Download(); size == len(packet) {
			seen = append(seen, arrived)
		}
	}
	if _, size := in.Download(); size != 0 || !slices.IsSorted(seen) || len(slices.Compact(seen)) < 4 {
		t.Errorf("the download went %v, and ended with the size %d", seen, size)
	}
}

func TestAbbreviationRoundTripsAndSavesTheKeys(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOf(rapid.OneOf(rapid.SliceOf(rapid.Byte()), rapid.SampledFrom([][]byte{ends[0][:], ends[1][:], ends[0][:31]})))
		packet := slices.Concat(parts.Draw(t, "parts")...)
		if got, err := ends.expand(ends.abbreviate(packet)); err != nil || !bytes.Equal(got, packet) {
			t.Fatalf("came back as %x, %v", got, err)
		}
	})
	if short := ends.abbreviate(slices.Concat(ends[1][:], []byte{9}, ends[0][:])); len(short) != 3 {
		t.Errorf("two keys and a byte take %d", len(short))
	}
}

func TestInputThatNoPeerSendsIsAnError(t *testing.T) {
	for name, c := range map[string]struct {
		lane   Lane
		stream []byte
	}{
		"an impossible length":     {Posts, binary.AppendUvarint(nil, msgs.MaxMessage+1)},
		"an endless length":        {Posts, bytes.Repeat([]byte{0xff}, 11)},
		"a run past the end":       {Log, appendPacket(nil, 0, []byte{9 << keyBits})},
		"a third key":              {Log, appendPacket(nil, 0, []byte{3})},
		"a turn taken twice":       {Posts, appendPacket(appendPacket(nil, 1, []byte{1}), 1, []byte{1})},
		"an empty chunk":           {Bulk, appendPacket(nil, 0, compress(nil))},
		"a chunk that stops short": {Bulk, appendPacket(nil, 0, compress([]byte{9, 0, 1}))},
		"no compression":           {Bulk, appendPacket(nil, 0, []byte{0xff})},
		"too long a chunk":         {Bulk, appendPacket(nil, 0, compress(make([]byte, chunkSize+1)))},
	} {
		in := NewInbox(ends)
		in.Lanes[c.lane].Take(0, c.stream)
		packet, err := in.Next(c.lane)
		for packet != nil {
			packet, err = in.Next(c.lane)
		}
		if err == nil {
			t.Errorf("%s was believed", name)
		}
	}
	var sender Sender
	if _, err := sender.Acknowledge(1, 0); err == nil {
		t.Error("it took an ack past the end")
	}
}

func FuzzInbox(f *testing.F) {
	f.Add(uint8(Log), appendPacket(nil, 1, ends.abbreviate(msgs.Encode(&msgs.Append{Epoch: msgs.Epoch{Host: ends[0]}}))))
	f.Add(uint8(Bulk), appendPacket(nil, 0, compress(appendPacket(nil, 2, []byte("state")))))
	f.Fuzz(func(t *testing.T, l uint8, stream []byte) {
		in := NewInbox(ends)
		in.Lanes[l%Count].Take(0, stream)
		for packet, _ := in.Next(Lane(l % Count)); packet != nil; packet, _ = in.Next(Lane(l % Count)) {
			if len(packet) > msgs.MaxMessage+len(stream)+len(ends[0]) {
				t.Fatalf("a packet of %d bytes", len(packet))
			}
		}
	})
}
