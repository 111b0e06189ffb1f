package mesh

import (
	"time"

	"github.com/peerfray/peerfray/engine/internal/budget"
	"github.com/peerfray/peerfray/engine/internal/lane"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// sendFrames sends a frame if one is due, and more if the values need them and the budgets
// allow. It returns when the next will be due, and whether values had their turn.
func (s *Session) sendFrames() (next time.Duration, served bool) {
	m, now := s.mesh, s.mesh.now.Awake
	if !s.route.exists() {
		return forever, false
	}
	demand := s.demand()
	if due := s.pacer.due(demand, &m.grid); due > now {
		if demand.pace > 0 {
			s.heldBack(s.pacer.wanted(demand, &m.grid) - s.pacer.sentAt)
		}
		return due, false
	}
	if s.live.probe(now, s.patience()) {
		s.pacer.needBeat()
	}
	forValues := s.pacer.newsDue(demand) > now && demand.piecesAt > now
	gap := s.pacer.start(now, &m.grid)
	if carrier := s.carrier(); carrier != nil && carrier.link.Backlog(transport.Bikes) > maxBikesBacklog+int(s.rate()*s.RTT().Seconds()) {
		return now + slowestTick, false
	}
	if demand.streaming {
		in := s.feed()
		in.beatGap = demand.beatGap
		s.schedule.choose(in)
	} else {
		s.schedule.chooseNone()
	}
	served = s.schedule.pending() && s.open(budget.Values)
	s.sendFrame(s.buildFrame(gap), forValues)
	for s.schedule.pending() && s.open(budget.Values) {
		f, room := s.nextFrame(), emptyFrame
		s.fillValues(f, &room)
		s.sendFrame(f, true)
	}
	return s.pacer.due(s.demand(), &m.grid), served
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
	m, up, resting := s.mesh, s.Up(), s.Resting()
	wary := !s.live.clean && !resting
	piecesAt, copies := s.piecesDue()
	d := demand{
		beatGap:   beatGap(resting && !s.ackDue(), m.beat.Hosting),
		pace:      s.pace(),
		askedPace: s.live.pace,
		keepalive: wary && (s.live.hosting || m.beat.Hosting),
		punctual:  wary && m.beat.Hosting && up,
		// An ack is in a hurry only to stop the peer's copies.
		extras:   up && (s.ackDue() && !s.meters.timely.clean() || s.repeats.waiting() || copies),
		piecesAt: piecesAt,
		probeAt:  s.live.probeDue(m.now.Awake, s.patience()),
		// A peer that is down gets only beats, so that no pile of stale frames awaits it. So does a new one
		// for a round trip, in which the queue of the handshakes drains.
		streaming: up && s.pings.samples > 0 && len(m.values.slots) > 0 && !s.deposed(),
	}
	if d.streaming {
		d.tickAt, d.valuesAt = s.schedule.tickAt, s.schedule.due(s.feed())
	}
	return d
}

// deposed reports whether the peer is a host that fell silent, and this one has taken over.
func (s *Session) deposed() bool {
	if !s.live.hosting || !s.mesh.beat.Hosting {
		return false
	}
	silent, limit := s.Silence()
	return silent >= limit
}

func (s *Session) feed() feed {
	m := s.mesh
	return feed{table: &m.values, grid: &m.grid, seat: s.Seat, now: m.now.Awake, openAt: s.openAt(budget.Values)}
}

// nextFrame returns a frame with only its header, which is good until the mesh's next.
func (s *Session) nextFrame() *msgs.Frame {
	f, now, patience := &s.mesh.out, s.mesh.now.Awake, s.patience()
	f.Reset()
	s.sequence++
	f.Eras, f.Sequence, f.Resting = s.eras, s.sequence, s.Resting()
	f.HearsYou, f.HearsDirectly = s.live.heard(now, patience), s.route.heardDirectly(now, patience)
	return f
}

// buildFrame shares out a frame's room. Gap is the time expected until the next frame.
func (s *Session) buildFrame(gap time.Duration) *msgs.Frame {
	m, now := s.mesh, s.mesh.now.Awake
	f, room := s.nextFrame(), emptyFrame
	s.notes.fill(f, &room)
	s.pacer.urgent = s.notes.waiting()

	if !s.Up() || !s.open(budget.Messages) {
		s.repeats.clear() // they arrive promptly or never
	}
	if s.Up() {
		extras := s.pacer.takeExtras(now, s.schedule.pending(), &m.grid)
		// Unreliable messages go first, since the lanes can wait for another frame.
		if extras {
			s.repeats.fill(f, &room)
		}
		s.fillPieces(f, &room, extras)
	}
	s.fillValues(f, &room)

	if f.HasBeat = s.pacer.takeBeat(now, gap, beatGap(f.Resting, m.beat.Hosting), f.HasValues(), &m.grid); f.HasBeat {
		f.Beat, f.Ping = m.beat, s.pings.next(m.now.Real)
		s.meters.report(&f.Ping)
		f.Ping.Overdue, f.Ping.Pace = now >= s.live.overdueAt(), uint8(s.pace().Milliseconds())
		f.Ping.Clean = f.Ping.Clean && !f.Ping.Overdue
	}
	s.fillAcks(f)
	s.values.Acknowledge(f)
	return f
}

func (s *Session) fillValues(f *msgs.Frame, room *frameRoom) {
	if changed := s.schedule.fill(f, room, s.feed(), s.mesh.clock); changed {
		s.stir()
		f.Resting = false
	}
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
		m.sendUnasked(direct.link, transport.Bikes, packet) // so that both ends notice when the link is back
	}
	s.charge(f, budget.OnWire(len(packet)), forValues)
	return packet
}

// charge shares a frame's cost among the classes of what it holds.
func (s *Session) charge(f *msgs.Frame, cost int, forValues bool) {
	log, messages, values := len(f.Copy), len(partOf(f, lane.Posts).Copy), 0
	for _, packet := range f.Repeats {
		messages += len(packet)
	}
	switch {
	case !s.open(budget.Values): // at most one rode along
	case forValues:
		values = cost - log - messages
	default:
		values = len(f.DeltaBits)
		for _, v := range f.Values {
			values += len(v.Body)
		}
	}
	s.incur(cost - log - messages - values)
	s.spend(budget.Log, log)
	s.spend(budget.Messages, messages)
	s.spend(budget.Values, values)
}
