package mesh

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/peerfray/peerfray/msgs"
)

func TestStreamSurvivesLossDuplicationAndReordering(t *testing.T) {
	type piece struct {
		offset uint64
		data   []byte
	}
	rapid.Check(t, func(t *rapid.T) {
		var (
			sender        reliableSender
			receiver      reliableReceiver
			written, read [][]byte
			pieces        []piece // any of those ever sent may arrive at any time, or never
			acks          []uint64
		)
		arrive := func(offset uint64, data []byte) {
			receiver.take(offset, data)
			for {
				packet, whole, err := receiver.next()
				must(t, err == nil, "%v", err)
				if !whole {
					break
				}
				read = append(read, packet)
			}
			acks = append(acks, receiver.ack())
		}
		acknowledge := func(offset uint64) { must(t, sender.acknowledge(offset, 0) == nil, "the ack %d was refused", offset) }
		size := rapid.IntRange(1, 300)
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				written = append(written, bytes.Repeat([]byte{byte(len(written))}, size.Draw(t, "size")))
				sender.write(written[len(written)-1], true)
			},
			"send": func(t *rapid.T) {
				sender.resume(nil, rapid.Bool().Draw(t, "lost"), 0)
				offset, data := sender.unsent(size.Draw(t, "size"))
				sender.advance(len(data))
				pieces = append(pieces, piece{offset, data})
			},
			"copy": func(t *rapid.T) {
				offset, data := sender.oldest(size.Draw(t, "size"))
				pieces = append(pieces, piece{offset, data})
			},
			"arrive": func(t *rapid.T) {
				if len(pieces) > 0 {
					p := rapid.SampledFrom(pieces).Draw(t, "piece")
					arrive(p.offset, p.data)
				}
			},
			"ack": func(t *rapid.T) {
				if len(acks) > 0 {
					acknowledge(rapid.SampledFrom(acks).Draw(t, "ack"))
				}
			},
			"": func(t *rapid.T) {
				must(t, slices.EqualFunc(read, written[:len(read)], bytes.Equal), "what was read is no prefix of what was written")
				must(t, !sender.postsDelivered() || len(read) == len(written), "delivered too soon")
			},
		})
		sender.resume(nil, true, 0)
		arrive(sender.unsent(window))
		acknowledge(receiver.ack())
		must(t, slices.EqualFunc(read, written, bytes.Equal) && sender.backlog() == 0, "read %d of %d", len(read), len(written))
	})
}

func TestSenderStopsAtItsWindowAndRefusesFalseAcks(t *testing.T) {
	var sender reliableSender
	sender.write(make([]byte, 2*window), false)
	for _, data := sender.unsent(1024); len(data) > 0; _, data = sender.unsent(1024) {
		sender.advance(len(data))
	}
	must(t, sender.sent == window, "sent %d", sender.sent)
	must(t, sender.acknowledge(sender.end()+1, 0) != nil && sender.acked == 0, "it took an ack past the end")
}

func TestReceiverRefusesAnImpossibleLength(t *testing.T) {
	for _, prefix := range [][]byte{binary.AppendUvarint(nil, msgs.MaxMessage+1), bytes.Repeat([]byte{0xff}, 11)} {
		var receiver reliableReceiver
		receiver.take(0, prefix)
		_, _, err := receiver.next()
		must(t, err != nil, "it believed %x", prefix)
	}
}
