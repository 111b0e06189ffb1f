package lane

import (
	"errors"
	"time"

	"github.com/peerfray/peerfray/transport"
)

const (
	// copyBelow is the largest backlog that is still worth copying into frames.
	copyBelow = 8 << 10
	// After eagerCopies in a row the bytes have all but surely arrived, and only the ack is still on
	// its way. Further copies are for an outage, and go every copyGap.
	eagerCopies = 4
	copyGap     = 50 * time.Millisecond
	// A lone piece may have earlyCopies that do not wait for a tick. They are earlyGap apart, so that
	// one collision does not take them all.
	earlyCopies = 2
	earlyGap    = 6 * time.Millisecond
)

// Sender is this end of one lane: bytes that are kept until the peer acknowledges them. Offsets
// have 64 bits and never wrap, and acked <= sent <= end().
type Sender struct {
	data   []byte // from acked on
	acked  uint64
	sent   uint64
	framed uint64 // the end of what has gone in a frame, which nothing beneath sends again

	copies   int // in a row, of the same bytes
	copiedAt time.Duration
	lone     bool // all that is in flight set out in one frame

	movedAt time.Duration  // when the bytes in flight last advanced or set out
	link    transport.Link // the one that they set out on
}

var errFalseAck = errors.New("an ack for bytes that were never sent")

// Backlog is the number of bytes not yet acknowledged.
func (s *Sender) Backlog() int { return len(s.data) }

// Waiting is the number of bytes not yet sent.
func (s *Sender) Waiting() int { return int(s.end() - s.sent) }

// InFlight is the number of bytes sent and not yet acknowledged.
func (s *Sender) InFlight() int { return int(s.sent - s.acked) }

func (s *Sender) end() uint64 { return s.acked + uint64(len(s.data)) }

// Acknowledge takes the peer's word for how much has arrived, and reports whether that is news.
func (s *Sender) Acknowledge(offset uint64, now time.Duration) (news bool, err error) {
	if offset > s.end() {
		return false, errFalseAck
	}
	if offset <= s.acked {
		return false, nil
	}
	s.data, s.acked = s.data[offset-s.acked:], offset
	s.sent, s.movedAt, s.copies = max(s.sent, offset), now, 0
	if len(s.data) == 0 {
		s.data = nil // let go of a snapshot's worth of memory
	}
	return true, nil
}

// Waited returns how long the bytes in flight have gone without an ack.
func (s *Sender) Waited(now time.Duration) time.Duration { return now - s.movedAt }

// Resume prepares to send on a link. It goes back to the last ack if the link is a new one, or
// if what was sent is taken to be lost. The receiver skips what it has seen.
func (s *Sender) Resume(link transport.Link, lost bool, now time.Duration) {
	if link != s.link || lost || s.sent == s.acked {
		s.sent, s.framed, s.movedAt, s.link = s.acked, 0, now, link
	}
}

// Framed reports whether any byte in flight may have gone only in a frame.
func (s *Sender) Framed() bool { return s.framed > s.acked }

// Segment returns at most limit of the bytes not yet sent, and takes them as sent.
func (s *Sender) Segment(limit int) (offset uint64, data []byte) {
	offset, data = s.sent, s.data[s.sent-s.acked:]
	data = data[:min(len(data), limit)]
	s.sent, s.copies, s.lone = s.sent+uint64(len(data)), 0, false
	return offset, data
}

// Piece is Segment for a frame. A copy starts from the oldest byte not yet acknowledged.
func (s *Sender) Piece(limit int, asCopy bool, now time.Duration) (offset uint64, data []byte) {
	if offset = s.sent; asCopy {
		offset = s.acked
	}
	data = s.data[offset-s.acked:]
	data = data[:min(len(data), limit)]
	s.copies, s.copiedAt = s.copies+1, now
	if end := offset + uint64(len(data)); end > s.sent {
		s.sent, s.framed, s.copies, s.lone = end, end, 0, s.InFlight() == 0
	}
	return offset, data
}

// CopyReady reports whether another copy would be worth its bytes yet.
func (s *Sender) CopyReady(now time.Duration) bool {
	return s.copies < eagerCopies || now-s.copiedAt >= copyGap
}

// EarlyCopy returns when a copy is worth a datagram of its own on a bad path, if one is. Only a piece
// that found the lane idle gets any, which bounds them to two in a round trip.
func (s *Sender) EarlyCopy() (at time.Duration, worth bool) {
	return s.copiedAt + earlyGap, s.lone && s.copies < earlyCopies
}

// Copying reports whether the oldest bytes should ride in frames again. On a clean path they wait
// until an ack has taken longer than it should.
func (s *Sender) Copying(now, ackWithin time.Duration, clean bool) bool {
	return s.InFlight() > 0 && (s.Framed() || len(s.data) <= copyBelow) && (!clean || s.Waited(now) > ackWithin)
}
