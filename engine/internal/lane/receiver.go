package lane

import (
	"bytes"
	"slices"
)

const (
	// AckAfter is how many unacknowledged bytes earn an ack ahead of the tick.
	AckAfter = 16 << 10
	// ackRepeats is the number of frames that carry an ack, in case the first is lost.
	ackRepeats = 3
	// maxAhead bounds the pieces that wait for a gap before them to be filled.
	maxAhead = 64
)

// Receiver is the peer's end of one lane.
type Receiver struct {
	packets  splitter
	received uint64
	ahead    []piece

	reported uint64 // the last ack sent
	acks     int    // how many more frames should carry it
}

type piece struct {
	offset uint64
	data   []byte
}

// Take adds a piece of the stream, and reports whether it has brought any more of it in order.
func (r *Receiver) Take(offset uint64, data []byte) bool {
	r.acks = ackRepeats
	if offset > r.received {
		if len(r.ahead) < maxAhead {
			r.ahead = append(r.ahead, piece{offset, bytes.Clone(data)})
		}
		return false
	}
	before := r.received
	for next := (piece{offset, data}); ; {
		if skip := r.received - next.offset; skip < uint64(len(next.data)) {
			r.packets.add(next.data[skip:])
			r.received += uint64(len(next.data)) - skip
		}
		at := slices.IndexFunc(r.ahead, func(p piece) bool { return p.offset <= r.received })
		if at < 0 {
			return r.received > before
		}
		next = r.ahead[at]
		r.ahead = slices.Delete(r.ahead, at, at+1)
	}
}

// AckDue reports whether anything has come since the last ack.
func (r *Receiver) AckDue() bool { return r.acks == ackRepeats }

// AckUrgent reports whether so much has come that the sender's window is at stake, or a gap has
// just opened.
func (r *Receiver) AckUrgent() bool {
	return r.received-r.reported >= AckAfter || r.AckDue() && len(r.ahead) == 1
}

// Ack returns the offset for a frame to acknowledge, or zero, and takes it as sent. Only a frame
// with a beat repeats one.
func (r *Receiver) Ack(withBeat bool) uint64 {
	if r.acks == 0 || !withBeat && !r.AckDue() {
		return 0
	}
	r.reported = r.received
	r.acks--
	return r.received
}
