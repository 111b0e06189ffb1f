package mesh

import (
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
	"github.com/peerfray/peerfray/transport"
)

// frames is a session's state on BIKES.
type frames struct {
	sequence uint16
	sentAt   time.Duration
	urgent   bool          // a frame should go ahead of the tick
	beatAt   time.Duration // when the next beat is due
	extrasAt time.Duration // the next tick, for everything but values

	schedule
	notes       [][]byte
	repeats     []repeat
	firstRepeat uint64 // the number of repeats[0]

	started      bool // a frame has arrived
	lastSequence uint16
	seen         uint64 // bit n is set if the frame n before the last has arrived
	nextRepeat   uint64
}

type repeat struct {
	packet []byte
	left   int // frames still to ride in
}

// Room is counted generously rather than exactly: frameOverhead covers the largest
// header and beat, and the other two the framing of an item in a list.
const (
	frameOverhead = 160
	itemOverhead  = 6
	valueOverhead = 12
)

// sendFrames sends a frame if one is due, and more if the values need them and the budget
// allows. It returns when the next will be due.
func (s *Session) sendFrames() time.Duration {
	m, now := s.mesh, s.mesh.now.Awake
	if s.direct == nil && s.via == nil {
		return now + beatEvery
	}
	if due := s.frameDue(); due > now {
		return due
	}
	if now >= s.probeDue() {
		s.probedAt, s.beatAt = now, never
	}
	forValues, gap := s.otherNewsDue() > now, max(now-s.sentAt, m.extrasTick())
	s.sentAt = now
	if carrier := s.carrier(); carrier != nil && carrier.link.Backlog(transport.Bikes) > maxBikesBacklog+int(s.budget.rate*s.RTT().Seconds()) {
		return now + slowestTick
	}
	s.planValues()
	s.sendFrame(s.buildFrame(gap), forValues)
	for len(m.plan) > 0 && now >= s.budget.values.paidUntil {
		f := s.nextFrame()
		s.addValues(f, msgs.MaxFrame-frameOverhead)
		s.sendFrame(f, true)
	}
	return s.frameDue()
}

func (s *Session) announce() {
	m := s.mesh
	if s.carrier() == nil {
		return
	}
	s.sentAt, s.beatAt, m.plan = m.now.Awake, never, m.plan[:0]
	s.sendFrame(s.buildFrame(0), false)
	s.transmit(transport.Main, m.writer.Data())
}

// sendFrame charges the budget for the values, and for the datagram if only they needed it.
func (s *Session) sendFrame(f *msgs.Frame, forValues bool) {
	m, cost := s.mesh, 0
	m.writer.Reset()
	f.Pack(&m.writer)
	packet := m.writer.Data()
	s.traceFrame("to", f, len(packet))
	s.transmit(transport.Bikes, packet)
	if f.HasBeat && s.direct != nil && s.carrier() != s.direct {
		s.direct.link.Send(transport.Bikes, packet) // so that both ends notice when the link is back
	}
	if forValues {
		cost = datagramOverhead
	}
	if len(f.Values) > 0 {
		s.budget.values.spend(cost+len(packet), m.now.Awake, s.budget.rate)
	}
}

func (s *Session) frameDue() time.Duration {
	due, tick := s.otherNewsDue(), s.mesh.extrasTick()
	// A peer that is down gets only beats, so that no pile of stale frames awaits it.
	streaming := s.Up() && len(s.mesh.slots) > 0
	switch {
	case s.urgent:
	case streaming && due < s.valuesAt+tick+tick/2:
		// Values are flowing, so waiting for the next saves a datagram.
		due = s.mesh.nearest(due+tick, tick)
	default:
		due = s.mesh.nearest(due, tick)
	}
	if streaming {
		due = min(due, s.valuesDue())
	}
	if s.mesh.beat.Hosting && !s.clean && s.Up() {
		// The peer's suspicion counts on the keepalive, so the grid may hardly delay it.
		due = min(due, s.sentAt+hostKeepalive+urgentGap)
	}
	return max(min(due, s.probeDue()), s.sentAt+urgentGap)
}

func (s *Session) otherNewsDue() time.Duration {
	due := s.beatAt
	if !s.clean && (s.hosting || s.mesh.beat.Hosting) {
		due = min(due, s.sentAt+hostKeepalive)
	}
	// An ack is in a hurry only to stop the peer's copies.
	if s.Up() && (s.incoming.ackDue && !s.meters.timely.clean() || len(s.repeats) > 0 || s.copyDue()) {
		due = min(due, s.extrasAt)
	}
	if s.urgent {
		return never
	}
	return due
}

// copyDue leaves a clean path to MAIN alone, until an ack is overdue.
func (s *Session) copyDue() bool {
	overdue := s.mesh.now.Awake-s.outgoing.movedAt > s.RTT()+beatEvery+s.mesh.extrasTick()
	return s.Backlog() > 0 && s.Backlog() <= copyBelow && (!s.clean || overdue)
}

func (s *Session) nextFrame() *msgs.Frame {
	f := &s.mesh.out
	f.Reset()
	s.sequence++
	f.Eras, f.Sequence, f.HearsYou, f.HearsDirectly = s.eras, s.sequence, s.heard(), s.heardDirectly()
	return f
}

// buildFrame takes the time since the last frame as that until the next.
func (s *Session) buildFrame(gap time.Duration) *msgs.Frame {
	m, f, now := s.mesh, s.nextFrame(), s.mesh.now.Awake
	room := msgs.MaxFrame - frameOverhead
	fits := func(item []byte) bool {
		if len(item)+itemOverhead > room {
			return false
		}
		room -= len(item) + itemOverhead
		return true
	}
	for len(s.notes) > 0 && len(f.Notes) < msgs.MaxFramePackets && fits(s.notes[0]) {
		f.Notes, s.notes = append(f.Notes, s.notes[0]), s.notes[1:]
	}
	s.urgent = len(s.notes) > 0
	extras := s.Up() && (now >= s.extrasAt-m.extrasTick()/2 || len(m.plan) > 0)
	if extras {
		s.extrasAt = m.nearest(now+m.extrasTick(), m.extrasTick())
		s.addRepeats(f, fits)
	} else if !s.Up() {
		s.firstRepeat, s.repeats = s.firstRepeat+uint64(len(s.repeats)), nil
	}
	// A short copy goes ahead of the values, which can take further frames. A long one gets
	// what they leave.
	copied := 0
	if extras && s.copyDue() {
		copied = min(s.Backlog(), room/4)
	}
	if room = s.addValues(f, room-copied) + copied; copied > 0 && room > itemOverhead {
		f.CopyOffset, f.Copy = s.outgoing.acked, s.outgoing.data[:min(s.Backlog(), room-itemOverhead)]
	}
	// A beat that the next frame would be too late for goes now, which saves it a datagram.
	if f.HasBeat = now+gap >= s.beatAt+m.extrasTick()/2 || len(f.Values) == 0; f.HasBeat {
		f.Beat, f.Ping, s.beatAt = m.beat, s.pings.next(m.now.Real), now+beatEvery
		f.Ping.Loss, f.Ping.Clean = uint8(s.meters.arrived.loss()*msgs.LossSteps), s.meters.timely.clean()
		if s.hosting && now-s.heardAt >= probeAfter {
			f.Ping.Clean = false
		}
	}
	if in := &s.incoming; in.ackDue || f.HasBeat {
		f.Ack, in.reported, in.ackDue = in.received, in.received, false
	}
	return f
}

// addRepeats prefers a packet's first ride to an older one's later rides.
func (s *Session) addRepeats(f *msgs.Frame, fits func([]byte) bool) {
	fresh := 0
	for fresh < len(s.repeats) && s.repeats[fresh].left < flashRepeats {
		fresh++
	}
	from, to := fresh, fresh
	for to < len(s.repeats) && to-from < msgs.MaxFramePackets && fits(s.repeats[to].packet) {
		to++
	}
	for from > 0 && to-from < msgs.MaxFramePackets && fits(s.repeats[from-1].packet) {
		from--
	}
	f.FirstRepeat = s.firstRepeat + uint64(from)
	for i := from; i < to; i++ {
		f.Repeats = append(f.Repeats, s.repeats[i].packet)
		s.repeats[i].left--
	}
	for from < to && s.repeats[from].left == 0 {
		from++
	}
	s.firstRepeat, s.repeats = s.firstRepeat+uint64(from), s.repeats[from:]
}

func (s *Session) receiveFrame(channel transport.Channel, packet []byte, direct bool) {
	m, f := s.mesh, &s.mesh.in
	if err := f.Unpack(packet); err != nil {
		s.Drop(DropMalformed, err)
		return
	}
	s.traceFrame("from", f, len(packet))
	current := s.inEra(f.Eras)
	if !current && channel == transport.Main {
		return // it may have been retransmitted since before the conversation began
	}
	if direct {
		if !s.heardDirectly() {
			s.BeatNow()
		}
		s.directAt = m.now.Awake
	}
	if current && s.started && !bits.Newer(f.Sequence, s.lastSequence) {
		s.receiveLateFrame(channel, f)
		return
	}
	if !s.heard() {
		s.BeatNow()
	}
	wasUp := s.Up()
	// A silence for which the peer was down or away says nothing about the link.
	telling := s.heard() && !s.away
	if telling {
		s.suspicion.survived(m.now.Awake-s.heardAt, m.now.Awake)
	}
	s.heardAt, s.hearsUs, s.hearsUsDirectly = m.now.Awake, current && f.HearsYou, current && f.HearsDirectly
	if !wasUp {
		s.schedule, s.clean = schedule{sent: s.sent[:0]}, false // whatever was sent last may be lost
	}
	if current {
		s.countFrame(f.Sequence, telling)
		s.takeFrame(channel, f)
	}
}

// receiveLateFrame keeps only the values, since the frames that overtook it may have held others.
func (s *Session) receiveLateFrame(channel transport.Channel, f *msgs.Frame) {
	s.Drop(DropLate, nil)
	if behind := s.lastSequence - f.Sequence; s.seen>>behind&1 == 0 {
		s.seen |= 1 << behind
		if channel == transport.Bikes {
			s.meters.arrived.got++
			s.suspicion.arrivedLate()
		}
		s.receiveValues(f, s.order-uint64(behind))
	}
}

func (s *Session) countFrame(sequence uint16, telling bool) {
	step := sequence - s.lastSequence
	if !s.started {
		s.order, step = s.order+1<<16, 1
	}
	s.started, s.lastSequence, s.order = true, sequence, s.order+uint64(step)
	s.seen = s.seen<<step | 1
	if telling {
		s.suspicion.arrived(int(min(step, longestRun)) - 1)
	}
	for _, share := range []*share{&s.meters.timely, &s.meters.arrived} {
		share.expect(step)
		share.got++
	}
}

func (s *Session) takeFrame(channel transport.Channel, f *msgs.Frame) {
	m := s.mesh
	if err := s.outgoing.acknowledge(f.Ack, m.now.Awake); err != nil {
		s.Drop(DropMalformed, err)
	}
	if f.HasBeat {
		if m.beat.Hosting && s.clean && !f.Ping.Clean {
			s.BeatNow() // the peer may be about to suspect this host
		}
		s.away, s.hosting, s.clean = f.Beat.Away, f.Beat.Hosting, f.Ping.Clean
		// A frame on MAIN may have waited for a retransmission, so its times say nothing.
		if channel == transport.Bikes {
			if rtt, measured := s.pings.receive(f.Ping, m.now.Real); measured {
				s.budget.observe(rtt, float64(f.Ping.Loss)/msgs.LossSteps, m.now.Awake)
			}
		}
		m.config.Owner.ReceivedBeat(s, f.Beat)
	}
	if len(f.Copy) > 0 {
		s.receiveBytes(f.CopyOffset, f.Copy)
	}
	s.receiveValues(f, s.order)
	for _, note := range f.Notes {
		s.deliver(note, msgs.Once)
	}
	for i, packet := range f.Repeats {
		if number := f.FirstRepeat + uint64(i); number >= s.nextRepeat {
			s.nextRepeat = number + 1
			s.deliver(packet, msgs.Repeated)
		}
	}
}
