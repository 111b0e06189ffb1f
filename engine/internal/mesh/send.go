package mesh

import (
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// transmit puts a packet on the route, sealed if a neighbour carries it.
func (s *Session) transmit(channel transport.Channel, packet []byte) {
	m, carrier := s.mesh, s.carrier()
	if s.route.use(carrier) {
		s.budget.reroute()
	}
	s.meters.out.add(len(packet), m.now.Real)
	switch carrier {
	case nil:
	case s.route.direct:
		carrier.link.Send(channel, packet)
	default:
		m.sealed++
		carrier.link.Send(channel, msgs.Encode(s.box.seal(channel, m.sealed, packet)))
	}
}

// sendSegments puts as much of the MAIN stream on the route as the window and the budget allow,
// and returns when to try again.
func (s *Session) sendSegments() time.Duration {
	m, now, carrier := s.mesh, s.mesh.now.Awake, s.carrier()
	if s.Backlog() == 0 || s.eras.Receiver == 0 || carrier == nil {
		return now + beatEvery
	}
	// A link loses nothing while it stands, but a relay may, and so may a peer that is
	// shedding load.
	lost := s.sender.waited(now) > resendAfter+4*s.RTT() && s.Up() && carrier.link.Backlog(transport.Main) == 0
	s.sender.resume(carrier.link, lost, now)
	for {
		offset, data := s.sender.unsent(s.budget.segmentSize())
		switch {
		case len(data) == 0:
			return now + beatEvery
		case now < s.budget.main.paidUntil:
			return s.budget.main.paidUntil
		case carrier != s.route.direct && !m.allow(m.relayPace, len(data)):
			return now + beatEvery
		}
		s.budget.spendOnSegment(len(data), now)
		s.transmit(transport.Main, msgs.Encode(&msgs.Segment{Eras: s.eras, Offset: offset, Data: data}))
		s.sender.advance(len(data))
	}
}

// sendFrames sends a frame if one is due, and more if the values need them and the budget
// allows. It returns when the next will be due.
func (s *Session) sendFrames() time.Duration {
	m, now := s.mesh, s.mesh.now.Awake
	if !s.route.exists() {
		return now + beatEvery
	}
	demand := s.demand()
	if due := s.pacer.due(demand, &m.grid); due > now {
		return due
	}
	if s.live.probe(now, s.patience()) {
		s.pacer.needBeat()
	}
	forValues := s.pacer.newsDue(demand) > now
	gap := s.pacer.start(now, &m.grid)
	if carrier := s.carrier(); carrier != nil && carrier.link.Backlog(transport.Bikes) > s.budget.bikesLimit(s.RTT()) {
		return now + slowestTick
	}
	if s.Up() {
		s.schedule.choose(s.feed())
	} else {
		s.schedule.chooseNone()
	}
	s.sendFrame(s.buildFrame(gap), forValues)
	for s.schedule.pending() && now >= s.budget.values.paidUntil {
		f, room := s.nextFrame(), emptyFrame
		s.schedule.fill(f, &room, s.feed(), m.clock)
		s.sendFrame(f, true)
	}
	return s.pacer.due(s.demand(), &m.grid)
}

// announce sends one frame now, on both channels. It has no values, and so has a beat.
func (s *Session) announce() {
	if s.carrier() == nil {
		return
	}
	gap := s.pacer.start(s.mesh.now.Awake, &s.mesh.grid)
	s.schedule.chooseNone()
	s.transmit(transport.Main, s.sendFrame(s.buildFrame(gap), false))
}

func (s *Session) demand() demand {
	m, up, clean := s.mesh, s.Up(), s.live.clean
	d := demand{
		keepalive: !clean && (s.live.hosting || m.beat.Hosting),
		punctual:  !clean && m.beat.Hosting && up,
		// An ack is in a hurry only to stop the peer's copies.
		extras:  up && (s.receiver.ackDue && !s.meters.timely.clean() || s.repeats.waiting() || s.copyDue()),
		probeAt: s.live.probeDue(m.now.Awake, s.patience()),
		// A peer that is down gets only beats, so that no pile of stale frames awaits it.
		streaming: up && len(m.values.slots) > 0,
	}
	if d.streaming {
		d.tickAt, d.valuesAt = s.schedule.tickAt, s.schedule.due(s.feed())
	}
	return d
}

func (s *Session) feed() feed {
	m := s.mesh
	return feed{table: &m.values, grid: &m.grid, seat: s.Seat, now: m.now.Awake, paidUntil: s.budget.values.paidUntil}
}

func (s *Session) copyDue() bool {
	return s.sender.copyDue(s.mesh.now.Awake, s.RTT()+beatEvery+s.mesh.grid.extrasTick(), s.live.clean)
}

// nextFrame returns a frame with only its header, which is good until the mesh's next.
func (s *Session) nextFrame() *msgs.Frame {
	f, now, patience := &s.mesh.out, s.mesh.now.Awake, s.patience()
	f.Reset()
	s.sequence++
	f.Eras, f.Sequence = s.eras, s.sequence
	f.HearsYou, f.HearsDirectly = s.live.heard(now, patience), s.route.heardDirectly(now, patience)
	return f
}

// buildFrame shares out a frame's room. Gap is the time expected until the next frame.
func (s *Session) buildFrame(gap time.Duration) *msgs.Frame {
	m, now := s.mesh, s.mesh.now.Awake
	f, room := s.nextFrame(), emptyFrame
	s.notes.fill(f, &room)
	s.pacer.urgent = s.notes.waiting()

	var forCopy frameRoom
	if !s.Up() {
		s.repeats.clear()
	} else if s.pacer.takeExtras(now, s.schedule.pending(), &m.grid) {
		s.repeats.fill(f, &room)
		if s.copyDue() {
			forCopy = min(frameRoom(s.Backlog()), room/4)
		}
	}
	// A short copy goes ahead of the values, which can take further frames. A long one gets
	// what they leave.
	room -= forCopy
	s.schedule.fill(f, &room, s.feed(), m.clock)
	if room += forCopy; forCopy > 0 && room > itemOverhead {
		f.CopyOffset, f.Copy = s.sender.oldest(int(room - itemOverhead))
	}

	if f.HasBeat = s.pacer.takeBeat(now, gap, len(f.Values) > 0, &m.grid); f.HasBeat {
		f.Beat, f.Ping = m.beat, s.pings.next(m.now.Real)
		s.meters.report(&f.Ping)
		f.Ping.Clean = f.Ping.Clean && !s.live.overdue(now)
	}
	if s.receiver.ackDue || f.HasBeat {
		f.Ack = s.receiver.ack()
	}
	return f
}

// sendFrame sends on BIKES, and returns the packet, which is good until the mesh's next.
// ForValues says that only they needed a datagram.
func (s *Session) sendFrame(f *msgs.Frame, forValues bool) []byte {
	m := s.mesh
	m.writer.Reset()
	f.Pack(&m.writer)
	packet := m.writer.Data()
	m.traceFrame("to", s, f, len(packet))
	s.transmit(transport.Bikes, packet)
	if direct := s.route.direct; f.HasBeat && direct != nil && s.carrier() != direct {
		direct.link.Send(transport.Bikes, packet) // so that both ends notice when the link is back
	}
	if len(f.Values) > 0 {
		s.budget.spendOnValues(len(packet), forValues, m.now.Awake)
	}
	return packet
}
