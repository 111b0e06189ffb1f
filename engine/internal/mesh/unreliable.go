package mesh

import (
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// latestFlow is longer than the gaps between a rollback game's packets.
const latestFlow = 250 * time.Millisecond

// noteQueue holds packets that each ride in one frame.
type noteQueue struct{ packets [][]byte }

func (q *noteQueue) waiting() bool { return len(q.packets) > 0 }

// push reports whether there was room.
func (q *noteQueue) push(packet []byte) bool {
	if len(q.packets) >= maxWaiting {
		return false
	}
	q.packets = append(q.packets, packet)
	return true
}

// fill moves the oldest notes into a frame.
func (q *noteQueue) fill(f *msgs.Frame, room *frameRoom) {
	for q.waiting() && len(f.Notes) < msgs.MaxFramePackets && room.take(len(q.packets[0])+itemOverhead) {
		f.Notes, q.packets = append(f.Notes, q.packets[0]), q.packets[1:]
	}
}

// repeatQueue holds packets that each ride in several frames. They are numbered, so that a
// [repeatFilter] can take each once.
type repeatQueue struct {
	repeats []repeat
	first   uint64 // the number of repeats[0]
	// latestUntil is when a series is taken to have stopped.
	latestUntil time.Duration
}

type repeat struct {
	packet []byte
	left   int // frames still to ride in
	ridden bool
	series int // zero, or shared with the later packets that may take its place
}

func (q *repeatQueue) waiting() bool { return len(q.repeats) > 0 }

// fresh reports whether a packet has yet to ride in any frame.
func (q *repeatQueue) fresh() bool {
	return q.waiting() && !q.repeats[len(q.repeats)-1].ridden
}

// push reports whether there was room.
func (q *repeatQueue) push(packet []byte) bool {
	return q.add(repeat{packet: packet, left: flashRepeats})
}

// pushLatest is push for a packet that rides once, and in the place of one of its series that is
// still waiting to.
func (q *repeatQueue) pushLatest(series int, packet []byte) bool {
	for i := range q.repeats {
		if r := &q.repeats[i]; r.series == series && !r.ridden {
			r.packet = packet
			return true
		}
	}
	return q.add(repeat{packet: packet, left: 1, series: series})
}

func (q *repeatQueue) add(r repeat) bool {
	if len(q.repeats) >= maxWaiting {
		return false
	}
	q.repeats = append(q.repeats, r)
	return true
}

// SendLatest carries a [msgs.Flash] that makes the earlier ones of its kind worthless.
func (s *Session) SendLatest(kind int, packet []byte) {
	s.mesh.tracePacket("to", s.contact.Player, packet)
	s.repeats.latestUntil = s.mesh.now.Awake + latestFlow
	if s.stir(); s.Up() && !s.repeats.pushLatest(kind+1, packet) {
		s.Drop(DropOverflow, nil)
	}
}

// logsInputs reports whether this end hosts a rollback game in play. Its log is then a steady flow that
// nobody waits for, and copying that into every frame would take several times its size.
func (s *Session) logsInputs() bool {
	return s.mesh.beat.Hosting && s.mesh.now.Awake < s.repeats.latestUntil
}

func (q *repeatQueue) clear() { q.first, q.repeats = q.first+uint64(len(q.repeats)), nil }

// fill puts a run of packets into a frame. It prefers a packet's first ride to an older one's
// later rides, and forgets those that it passes over.
func (q *repeatQueue) fill(f *msgs.Frame, room *frameRoom) {
	from := 0
	for from < len(q.repeats) && q.repeats[from].ridden {
		from++
	}
	to := from
	fits := func(i int) bool {
		return to-from < msgs.MaxFramePackets && room.take(len(q.repeats[i].packet)+itemOverhead)
	}
	for to < len(q.repeats) && fits(to) {
		to++
	}
	for from > 0 && fits(from-1) {
		from--
	}
	f.FirstRepeat = q.first + uint64(from)
	for i := from; i < to; i++ {
		f.Repeats = append(f.Repeats, q.repeats[i].packet)
		q.repeats[i].left--
		q.repeats[i].ridden = true
	}
	for from < to && q.repeats[from].left <= 0 {
		from++
	}
	q.first, q.repeats = q.first+uint64(from), q.repeats[from:]
}

// repeatFilter lets the peer's repeated packets through at most once, and in order.
type repeatFilter struct{ next uint64 }

func (r *repeatFilter) admit(number uint64) bool {
	if number < r.next {
		return false
	}
	r.next = number + 1
	return true
}
