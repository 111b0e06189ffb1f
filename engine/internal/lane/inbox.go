package lane

import (
	"bytes"
	"errors"

	"github.com/peerfray/peerfray/msgs"
)

// maxEarly bounds the packets that wait for their turn, which are the entries that a host sends
// while its snapshot is on its way. Each counts for earlyOverhead more than its bytes.
const (
	maxEarly      = 4 * msgs.MaxSnapshot
	earlyOverhead = 64
)

var (
	errOutOfTurn  = errors.New("a packet's turn has passed, or too many wait for theirs")
	errShortChunk = errors.New("a short chunk in the middle of a packet")
)

// Inbox is the lanes from a peer.
type Inbox struct {
	Lanes [Count]Receiver

	ends  Ends
	bulk  splitter // the bulk lane's stream, decompressed
	short bool     // its last chunk was, which only one that ends a packet may be

	turns      uint64 // how many have been taken
	early      map[uint64][]byte
	earlyBytes int
}

// NewInbox returns empty lanes.
func NewInbox(ends Ends) Inbox { return Inbox{ends: ends} }

// Next returns the next packet that a lane has completed, or that waited for one of the lane's.
// It returns nil if there is none. An error is final.
func (in *Inbox) Next(lane Lane) ([]byte, error) {
	for {
		if packet, due := in.early[in.turns+1]; due {
			in.turns, in.earlyBytes = in.turns+1, in.earlyBytes-len(packet)-earlyOverhead
			delete(in.early, in.turns)
			return packet, nil
		}
		packet, turn, whole, err := in.read(lane)
		switch {
		case err != nil || !whole:
			return nil, err
		case turn == 0:
			return packet, nil
		case turn == in.turns+1:
			in.turns++
			return packet, nil
		case turn <= in.turns || in.early[turn] != nil || in.earlyBytes > maxEarly:
			return nil, errOutOfTurn
		case in.early == nil:
			in.early = map[uint64][]byte{}
		}
		// A copy, since the packet may be a small part of a large buffer.
		in.early[turn], in.earlyBytes = bytes.Clone(packet), in.earlyBytes+len(packet)+earlyOverhead
	}
}

func (in *Inbox) read(lane Lane) (packet []byte, turn uint64, whole bool, err error) {
	if lane == Bulk {
		return in.readBulk()
	}
	if packet, turn, whole, err = in.Lanes[lane].packets.next(); whole && lane == Log {
		packet, err = in.ends.expand(packet)
	}
	return packet, turn, whole, err
}

func (in *Inbox) readBulk() (packet []byte, turn uint64, whole bool, err error) {
	for {
		if packet, turn, whole, err = in.bulk.next(); whole || err != nil {
			return packet, turn, whole, err
		}
		if in.short && len(in.bulk.unread) > 0 {
			return nil, 0, false, errShortChunk
		}
		if packet, _, whole, err = in.Lanes[Bulk].packets.next(); !whole {
			return nil, 0, false, err
		}
		if packet, err = decompress(packet); err != nil {
			return nil, 0, false, err
		}
		in.bulk.add(packet)
		in.short = len(packet) < chunkSize
	}
}

// Download returns how much has arrived of the state that is on its way, and its size. Both are
// zero if none is, or until its first chunk has come.
func (in *Inbox) Download() (arrived, size int) { return in.bulk.progress() }
