package mesh

import (
	"bytes"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
	"github.com/peerfray/peerfray/transport"
)

// value is the newest value of one stream.
type value struct {
	version uint64 // zero until there is one
	body    []byte
}

// Publish replaces the value of one of this peer's streams.
func (m *Mesh) Publish(stream int, body []byte) {
	for len(m.values) <= stream {
		m.values = append(m.values, value{})
	}
	v := &m.values[stream]
	v.version, v.body = v.version+1, append(v.body[:0], body...)
}

// frames is a session's state on BIKES.
type frames struct {
	sequence uint16
	sentAt   time.Duration
	urgent   bool          // a frame should go ahead of the tick
	beatAt   time.Duration // when the next beat is due
	valuesAt time.Duration // the next tick, for streams
	extrasAt time.Duration // the next tick, for everything else

	sent        [msgs.MaxStreams]sentValue
	firstStream int // where the next frame starts, so that a full one starves no stream
	notes       [][]byte
	repeats     []repeat
	firstRepeat uint64 // the number of repeats[0]

	started      bool // a frame has arrived
	lastSequence uint16
	nextRepeat   uint64
	received     [msgs.MaxStreams]value
}

type sentValue struct {
	version uint64
	at      time.Duration
}

type repeat struct {
	packet []byte
	left   int // frames still to ride in
}

// Room is counted generously rather than exactly: frameOverhead covers the largest
// header and beat, and itemOverhead the framing of anything in a list.
const (
	frameOverhead = 144
	itemOverhead  = 6
)

// sendFrame sends a frame if one is due, and returns when the next will be.
func (s *Session) sendFrame() time.Duration {
	now := s.mesh.now.Awake
	if s.direct == nil && s.via == nil {
		return now + beatEvery
	}
	if due := s.frameDue(); due > now {
		return due
	}
	s.sentAt = now
	if carrier := s.carrier(); carrier != nil && carrier.link.Backlog(transport.Bikes) > maxBikesBacklog {
		return now + slowestTick
	}
	f := s.buildFrame()
	s.mesh.writer.Reset()
	f.Pack(&s.mesh.writer)
	packet := s.mesh.writer.Data()
	s.transmit(transport.Bikes, packet)
	if f.HasBeat && s.direct != nil && s.carrier() != s.direct {
		s.direct.link.Send(transport.Bikes, packet) // so that both ends notice when the link is back
	}
	return s.frameDue()
}

func (s *Session) frameDue() time.Duration {
	due := s.beatAt
	if s.hosting || s.mesh.beat.Hosting {
		due = min(due, s.sentAt+hostKeepalive)
	}
	if s.urgent {
		due = never
	}
	// A peer that is down gets only beats, so that no pile of stale frames awaits it.
	if s.Up() {
		if s.incoming.ackDue || len(s.repeats) > 0 || s.copyDue() {
			due = min(due, s.extrasAt)
		}
		for stream := range s.mesh.values {
			due = min(due, max(s.valuesAt, s.valueDue(stream)))
		}
	}
	return max(due, s.sentAt+urgentGap)
}

func (s *Session) copyDue() bool { return s.Backlog() > 0 && s.Backlog() <= copyBelow }

func (s *Session) valueDue(stream int) time.Duration {
	switch version := s.mesh.values[stream].version; version {
	case 0:
		return s.beatAt + beatEvery
	case s.sent[stream].version:
		return s.sent[stream].at + valueRefresh
	default:
		return never
	}
}

func (s *Session) buildFrame() *msgs.Frame {
	m, f, now := s.mesh, &s.mesh.out, s.mesh.now.Awake
	f.Reset()
	s.sequence++
	f.Eras, f.Sequence, f.HearsYou, f.HearsDirectly = s.eras, s.sequence, s.heard(), s.heardDirectly()
	s.urgent = false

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
	if s.Up() && now >= s.valuesAt {
		s.addValues(f, fits)
	}
	if !s.Up() {
		s.firstRepeat, s.repeats = s.firstRepeat+uint64(len(s.repeats)), nil
	} else if now >= s.extrasAt || len(f.Values) > 0 {
		s.extrasAt = now + min(m.tick, slowestTick)
		s.addRepeats(f, fits)
		if s.copyDue() && room > itemOverhead {
			f.CopyOffset, f.Copy = s.outgoing.acked, s.outgoing.data[:min(s.Backlog(), room-itemOverhead)]
		}
	}
	// A beat that is nearly due goes now, which saves it a datagram of its own.
	if f.HasBeat = now+slowestTick >= s.beatAt || len(f.Values) == 0; f.HasBeat {
		f.Beat, f.Ping, s.beatAt = m.beat, s.pings.next(m.now.Real), now+beatEvery
	}
	if in := &s.incoming; in.ackDue || f.HasBeat {
		f.Ack, in.reported, in.ackDue = in.received, in.received, false
	}
	return f
}

func (s *Session) addValues(f *msgs.Frame, fits func([]byte) bool) {
	m, now := s.mesh, s.mesh.now.Awake
	for i := range m.values {
		stream := (s.firstStream + i) % len(m.values)
		v := &m.values[stream]
		if v.version == 0 || now < s.valueDue(stream) {
			continue
		}
		if !fits(v.body) {
			s.firstStream = stream
			break
		}
		f.Values = append(f.Values, msgs.Value{Stream: uint8(stream), Version: uint8(v.version), Body: v.body})
		s.sent[stream] = sentValue{v.version, now}
	}
	if len(f.Values) > 0 {
		// Stepping from the last tick keeps the rate exact when wake-ups are late.
		s.valuesAt = max(s.valuesAt+m.tick, now+m.tick/2)
	}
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

func (s *Session) receiveFrame(packet []byte, direct bool) {
	m, f := s.mesh, &s.mesh.in
	if err := f.Unpack(packet); err != nil {
		s.Drop(DropMalformed, err)
		return
	}
	current := s.inEra(f.Eras)
	if direct {
		if !s.heardDirectly() {
			s.BeatNow()
		}
		s.directAt = m.now.Awake
	}
	if current && s.started && !bits.Newer(f.Sequence, s.lastSequence) {
		s.Drop(DropLate, nil)
		return
	}
	if !s.heard() {
		s.BeatNow()
	}
	s.heardAt, s.hearsUs, s.hearsUsDirectly = m.now.Awake, current && f.HearsYou, current && f.HearsDirectly
	if !current {
		return
	}
	s.started, s.lastSequence = true, f.Sequence

	if err := s.outgoing.acknowledge(f.Ack, m.now.Awake); err != nil {
		s.Drop(DropMalformed, err)
	}
	if f.HasBeat {
		s.away, s.hosting = f.Beat.Away, f.Beat.Hosting
		s.pings.receive(f.Ping, m.now.Real)
		m.config.Owner.ReceivedBeat(s, f.Beat)
	}
	if len(f.Copy) > 0 {
		s.receiveBytes(f.CopyOffset, f.Copy)
	}
	for _, v := range f.Values {
		s.receiveValue(v)
	}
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

// receiveValue passes on all but a refresh. The version wraps, so the bytes are
// compared too.
func (s *Session) receiveValue(v msgs.Value) {
	last, version := &s.received[v.Stream], uint64(v.Version)+1
	switch {
	case len(v.Body) > MaxValue:
		s.Drop(DropMalformed, errOversized)
	case !s.ended && (version != last.version || !bytes.Equal(v.Body, last.body)):
		last.version, last.body = version, append(last.body[:0], v.Body...)
		s.mesh.config.Owner.ReceivedValue(s, int(v.Stream), v.Body)
	}
}
