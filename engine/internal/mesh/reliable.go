package mesh

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// outgoing is this end's MAIN stream: length-prefixed packets, kept until the peer
// acknowledges them. Offsets have 64 bits and never wrap.
type outgoing struct {
	data     []byte // from acked on
	acked    uint64
	sent     uint64
	postsEnd uint64 // where the last game message ends

	movedAt time.Duration // when the bytes in flight last advanced or set out
	carrier *conn         // the link that they set out on
}

func (o *outgoing) end() uint64 { return o.acked + uint64(len(o.data)) }

func (o *outgoing) write(packet []byte) {
	o.data = append(binary.AppendUvarint(o.data, uint64(len(packet))), packet...)
}

func (o *outgoing) acknowledge(offset uint64, now time.Duration) error {
	if offset > o.end() {
		return errors.New("an ack for bytes that were never sent")
	}
	if offset > o.acked {
		o.data, o.acked = o.data[offset-o.acked:], offset
		o.sent, o.movedAt = max(o.sent, offset), now
		if len(o.data) == 0 {
			o.data = nil // let go of a snapshot's worth of memory
		}
	}
	return nil
}

// sendSegments puts as much of the stream on the route as the window and the budget allow,
// and returns when to try again.
func (s *Session) sendSegments() time.Duration {
	o, now, carrier := &s.outgoing, s.mesh.now.Awake, s.carrier()
	if len(o.data) == 0 || s.eras.Receiver == 0 || carrier == nil {
		return now + beatEvery
	}
	// A link loses nothing while it stands, but a relay may, and so may a peer that is
	// shedding load. The receiver skips what it has seen.
	stalled := now-o.movedAt > resendAfter+4*s.RTT() && s.Up() && carrier.link.Backlog(transport.Main) == 0
	if carrier != o.carrier || stalled || o.sent == o.acked {
		o.sent, o.movedAt, o.carrier = o.acked, now, carrier
	}
	for o.sent < o.end() && o.sent-o.acked < window {
		if now < s.budget.main.paidUntil {
			return s.budget.main.paidUntil
		}
		// A segment leaves in one burst, which a thin link must clear before the next frame.
		data, rate := o.data[o.sent-o.acked:], s.budget.mainRate()
		data = data[:min(len(data), msgs.MaxSegment, max(msgs.MaxFrame, int(rate*burstTime.Seconds())))]
		if carrier != s.direct && !s.mesh.allow(s.mesh.relayPace, len(data)) {
			break
		}
		s.budget.main.spend(len(data)+datagramOverhead, now, rate)
		s.transmit(transport.Main, msgs.Encode(&msgs.Segment{Eras: s.eras, Offset: o.sent, Data: data}))
		o.sent += uint64(len(data))
	}
	return now + beatEvery
}

// incoming is the peer's MAIN stream.
type incoming struct {
	partial  []byte // the start of a packet whose end has not arrived
	received uint64
	reported uint64 // the last ack sent
	ackDue   bool
}

// receiveBytes takes a piece of the stream from a segment or from a frame's copy,
// whichever comes first. A piece beyond a gap is dropped, and will come again.
func (s *Session) receiveBytes(offset uint64, data []byte) {
	in := &s.incoming
	in.ackDue = true
	if offset > in.received || in.received-offset >= uint64(len(data)) {
		return
	}
	data = data[in.received-offset:]
	in.received += uint64(len(data))
	if in.received-in.reported >= ackAfter {
		s.urgent = true
	}
	in.partial = append(in.partial, data...)
	rest := in.partial
	for !s.ended {
		length, prefix := binary.Uvarint(rest)
		if prefix < 0 || length > msgs.MaxMessage {
			// The stream cannot be followed past a length that is not to be believed.
			s.Drop(DropMalformed, errOversized)
			s.Dismiss(msgs.ErrExpelled.Because(errOversized.Error()))
			return
		}
		if prefix == 0 || uint64(len(rest)-prefix) < length {
			break
		}
		s.deliver(rest[prefix:][:length], msgs.Reliable)
		rest = rest[prefix:][length:]
	}
	if in.partial = rest; len(rest) == 0 {
		in.partial = nil
	}
}
