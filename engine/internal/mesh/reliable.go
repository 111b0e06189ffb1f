package mesh

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// reliableSender is this end's MAIN stream: length-prefixed packets, kept until the peer
// acknowledges them. Offsets have 64 bits and never wrap, and acked <= sent <= end().
type reliableSender struct {
	data     []byte // from acked on
	acked    uint64
	sent     uint64
	postsEnd uint64 // where the last game message ends

	movedAt time.Duration  // when the bytes in flight last advanced or set out
	link    transport.Link // the one that they set out on
}

var errFalseAck = errors.New("an ack for bytes that were never sent")

func (r *reliableSender) backlog() int { return len(r.data) }

func (r *reliableSender) end() uint64 { return r.acked + uint64(len(r.data)) }

func (r *reliableSender) postsDelivered() bool { return r.acked >= r.postsEnd }

// write queues a packet. A post is one of the game's messages.
func (r *reliableSender) write(packet []byte, post bool) {
	r.data = append(binary.AppendUvarint(r.data, uint64(len(packet))), packet...)
	if post {
		r.postsEnd = r.end()
	}
}

func (r *reliableSender) acknowledge(offset uint64, now time.Duration) error {
	if offset > r.end() {
		return errFalseAck
	}
	if offset > r.acked {
		r.data, r.acked = r.data[offset-r.acked:], offset
		r.sent, r.movedAt = max(r.sent, offset), now
		if len(r.data) == 0 {
			r.data = nil // let go of a snapshot's worth of memory
		}
	}
	return nil
}

// waited returns how long the bytes in flight have gone without an ack.
func (r *reliableSender) waited(now time.Duration) time.Duration { return now - r.movedAt }

// resume prepares to send on a link. It goes back to the last ack if the link is a new one, or
// if what was sent is taken to be lost. The receiver skips what it has seen.
func (r *reliableSender) resume(link transport.Link, lost bool, now time.Duration) {
	if link != r.link || lost || r.sent == r.acked {
		r.sent, r.movedAt, r.link = r.acked, now, link
	}
}

// unsent returns at most limit of the next bytes, or none if the window is full.
func (r *reliableSender) unsent(limit int) (offset uint64, data []byte) {
	if r.sent-r.acked >= window {
		return r.sent, nil
	}
	data = r.data[r.sent-r.acked:]
	return r.sent, data[:min(len(data), limit)]
}

// advance takes the bytes from unsent as sent.
func (r *reliableSender) advance(bytes int) { r.sent += uint64(bytes) }

// oldest returns at most limit of the first bytes not yet acknowledged.
func (r *reliableSender) oldest(limit int) (offset uint64, data []byte) {
	return r.acked, r.data[:min(len(r.data), limit)]
}

// copyDue reports whether the oldest bytes should ride in frames too. A clean path is left to
// MAIN alone, until an ack has taken longer than it should.
func (r *reliableSender) copyDue(now, ackWithin time.Duration, clean bool) bool {
	return len(r.data) > 0 && len(r.data) <= copyBelow && (!clean || r.waited(now) > ackWithin)
}

// reliableReceiver is the peer's MAIN stream.
type reliableReceiver struct {
	unread   []byte
	received uint64
	reported uint64 // the last ack sent
	ackDue   bool
}

// take adds a piece of the stream from a segment or from a frame's copy, whichever comes first,
// and reports whether any of it was new. A piece beyond a gap is dropped, and will come again.
func (r *reliableReceiver) take(offset uint64, data []byte) bool {
	r.ackDue = true
	if offset > r.received || r.received-offset >= uint64(len(data)) {
		return false
	}
	data = data[r.received-offset:]
	r.received += uint64(len(data))
	r.unread = append(r.unread, data...)
	return true
}

// next returns the next packet if all of it has arrived. An error is final: the stream cannot be
// followed past a length that is not to be believed.
func (r *reliableReceiver) next() (packet []byte, whole bool, err error) {
	length, prefix := binary.Uvarint(r.unread)
	if prefix < 0 || length > msgs.MaxMessage {
		return nil, false, errOversized
	}
	rest := r.unread[prefix:]
	if prefix == 0 || uint64(len(rest)) < length {
		return nil, false, nil
	}
	if r.unread = rest[length:]; len(r.unread) == 0 {
		r.unread = nil // let go of a snapshot's worth of memory
	}
	return rest[:length], true, nil
}

// ackUrgent reports whether so much has arrived that the sender's window is at stake.
func (r *reliableReceiver) ackUrgent() bool { return r.received-r.reported >= ackAfter }

// ack returns the offset to acknowledge, and takes it as sent.
func (r *reliableReceiver) ack() uint64 {
	r.reported, r.ackDue = r.received, false
	return r.received
}
