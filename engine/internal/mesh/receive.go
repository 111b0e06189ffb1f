package mesh

import (
	"errors"
	"fmt"
	"time"

	"github.com/peerfray/peerfray/engine/internal/budget"
	"github.com/peerfray/peerfray/engine/internal/delta"
	"github.com/peerfray/peerfray/engine/internal/lane"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

var (
	errNestedEnvelope = errors.New("an envelope inside an envelope")
	errNoSuchLane     = errors.New("a segment of no lane")
)

// receive takes a packet from the peer's own link, or out of an envelope.
func (s *Session) receive(channel transport.Channel, packet []byte, direct bool) {
	s.meters.in.add(len(packet), s.mesh.now.Real)
	s.pings.count(budget.OnWire(len(packet)))
	if len(packet) > 0 && msgs.Kind(packet[0]) == msgs.KindFrame {
		s.receiveFrame(channel, packet, direct)
		return
	}
	message, err := msgs.Decode(packet)
	if err == nil {
		s.mesh.tracePacket("from", s.contact.Player, packet)
	}
	switch m := message.(type) {
	case *msgs.Segment:
		if m.Lane >= lane.Count {
			s.Drop(DropMalformed, errNoSuchLane)
		} else if s.inEra(m.Eras) {
			s.receiveBytes(lane.Lane(m.Lane), m.Offset, m.Data)
		}
	case *msgs.YouQuit:
		s.mesh.config.Owner.Dismissed(s, msgs.AsRefusal(&m.Reason))
	case *msgs.Envelope:
		if direct {
			s.mesh.onEnvelope(s, channel, m)
		} else {
			s.Drop(DropMalformed, errNestedEnvelope)
		}
	case nil:
		s.Drop(DropMalformed, err)
	default:
		s.Drop(DropMalformed, fmt.Errorf("a bare %T on a trusted link", m))
	}
}

// inEra reports whether a packet belongs to the present conversation, after
// starting a new one if the peer has.
func (s *Session) inEra(eras msgs.Eras) bool {
	if eras.Sender > s.eras.Receiver {
		if s.eras.Receiver != 0 {
			s.conversation = newConversation(s.box.self, s.box.peer)
			s.arrivals.restart()
			s.mesh.config.Owner.Met(s)
		}
		s.eras.Receiver = eras.Sender
		s.BeatNow()
	}
	return eras == msgs.Eras{Sender: s.eras.Receiver, Receiver: s.eras.Sender}
}

// receiveFrame takes a frame from BIKES, or an announcement's second copy from MAIN.
func (s *Session) receiveFrame(channel transport.Channel, packet []byte, direct bool) {
	m, f := s.mesh, &s.mesh.in
	if err := f.Unpack(packet); err != nil {
		s.Drop(DropMalformed, err)
		return
	}
	m.traceFrame("from", s, f, len(packet))
	if direct && f.Eras.Receiver == 0 && m.now.Awake-s.route.linkedAt < downAfter {
		// The peer has had no frame yet, but it has just heard this end in the handshake. Waiting for
		// it to say so would cost a join a round trip.
		f.Eras.Receiver, f.HearsYou, f.HearsDirectly = s.eras.Sender, true, true
	}
	current := s.inEra(f.Eras)
	if !current && channel == transport.Main {
		return // it may have been retransmitted since before the conversation began
	}
	now, patience := m.now.Awake, s.patience()
	if direct && s.route.hearDirectly(now, patience) {
		s.BeatNow()
	}
	if current && s.arrivals.late(f.Sequence) {
		s.takeLateFrame(channel, f)
		return
	}
	if !s.live.heard(now, patience) {
		s.BeatNow()
	}
	if !s.Up() {
		s.schedule.forget() // whatever was sent last may be lost
	}
	s.route.hearsUsDirectly = current && f.HearsDirectly
	if !current {
		s.live.hear(now, patience, false, 0)
		return
	}
	step := s.arrivals.advance(f.Sequence)
	s.live.hear(now, patience, f.HearsYou, step)
	s.meters.countFrame(step)
	s.takeFrame(channel, f)
}

// takeLateFrame keeps only the values and the lanes' bytes, since the frames that overtook it may have held others.
func (s *Session) takeLateFrame(channel transport.Channel, f *msgs.Frame) {
	s.Drop(DropLate, nil)
	order, fresh := s.arrivals.fill(f.Sequence)
	if !fresh {
		return
	}
	if channel == transport.Bikes { // a retransmission on MAIN does not undo a loss
		s.meters.countLateFrame()
		s.live.suspicion.arrivedLate()
	}
	s.takeLanes(f)
	s.takeValues(f, order)
}

func (s *Session) takeFrame(channel transport.Channel, f *msgs.Frame) {
	if f.HasBeat {
		s.takeBeat(channel, f)
	}
	if f.Resting {
		s.live.hearRest(s.RTT())
	}
	if f.HasReceipt {
		s.schedule.deltas.Acknowledge(f.Receipt)
	}
	s.takeLanes(f)
	s.takeValues(f, s.arrivals.order)
	for _, note := range f.Notes {
		s.deliver(note, msgs.Once)
	}
	for i, packet := range f.Repeats {
		if s.repeated.admit(f.FirstRepeat + uint64(i)) {
			s.stir()
			s.deliver(packet, msgs.Repeated)
		}
	}
}

func (s *Session) takeBeat(channel transport.Channel, f *msgs.Frame) {
	m := s.mesh
	if missed := s.live.hearBeat(&f.Beat, f.Ping); missed && m.beat.Hosting || f.Ping.Overdue {
		s.BeatNow() // the peer may be about to give up on this end
	}
	// A frame on MAIN may have waited for a retransmission, so its times say nothing.
	if channel == transport.Bikes {
		if sample, measured := s.pings.receive(f.Ping, m.now.Real); measured {
			s.observe(sample)
		}
	}
	m.config.Owner.ReceivedBeat(s, f.Beat)
}

func (s *Session) takeValues(f *msgs.Frame, order uint64) {
	m := s.mesh
	if !f.HasValues() {
		return
	}
	if err := s.values.Take(f, order, &m.values.layouts); err != nil {
		if !errors.Is(err, delta.ErrStale) {
			s.Drop(DropMalformed, err)
		}
		return
	}
	for v := range s.values.Values(order) {
		if time.Duration(v.Age)*time.Millisecond < restAfter/2 {
			s.stir() // an older value is only being repeated
		}
		switch {
		case s.ended:
		case len(v.Body) > MaxValue:
			s.Drop(DropMalformed, errOversized)
		default:
			m.config.Owner.ReceivedValue(s, Update{v.Key, order, valueTime(v.Age, f.Clock, m.clock), v.Body})
		}
	}
}

func (s *Session) takeLanes(f *msgs.Frame) {
	for l := range lane.Lane(lane.Count) {
		part := partOf(f, l)
		switch news, err := s.outbox.Lanes[l].Acknowledge(part.Ack, s.mesh.now.Awake); {
		case err != nil:
			s.Drop(DropMalformed, err)
		case news && l == lane.Bulk:
			s.wantedAt = s.mesh.now.Awake // a join that moves is not given up
			s.stir()
		}
		if len(part.Copy) > 0 {
			s.receiveBytes(l, part.CopyOffset, part.Copy)
		}
	}
}

// receiveBytes takes a piece of a lane, and delivers the packets that it completes.
func (s *Session) receiveBytes(l lane.Lane, offset uint64, data []byte) {
	in := &s.inbox.Lanes[l]
	news := in.Take(offset, data)
	if in.AckUrgent() {
		s.BeatNow()
	}
	if l != lane.Log {
		s.stir()
	}
	for news && !s.ended {
		packet, err := s.inbox.Next(l)
		if err != nil {
			s.Drop(DropMalformed, err)
			s.Dismiss(msgs.ErrExpelled.Because(err.Error()))
		}
		if packet == nil {
			return
		}
		s.deliver(packet, msgs.Reliable)
	}
}

// deliver takes a packet that came out of a lane or a frame.
func (s *Session) deliver(packet []byte, carriage msgs.Carriage) {
	if s.ended {
		return
	}
	message, err := msgs.Decode(packet)
	if err == nil && msgs.Catalogue[packet[0]].Carriage != carriage {
		err = fmt.Errorf("%T does not travel as %q", message, carriage)
	}
	if err != nil {
		s.Drop(DropMalformed, err)
		return
	}
	s.mesh.tracePacket("from", s.contact.Player, packet)
	switch m := message.(type) {
	case *msgs.Seek:
		s.mesh.onSeek(s, m)
	case *msgs.Offer:
		s.mesh.onOffer(s, m)
	case *msgs.Signal:
		if len(m.Data) > maxSignal {
			s.Drop(DropMalformed, errOversized)
			return
		}
		s.mesh.config.Network.Signal(transport.Address(s.contact.Address), m.Data)
	default:
		s.mesh.config.Owner.Received(s, message)
	}
}
