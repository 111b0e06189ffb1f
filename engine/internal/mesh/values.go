package mesh

import (
	"cmp"
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// FullShare is the share of a value that is sent at every tick.
const FullShare = 16

// Shares says, for the player in each seat, at how many of FullShare ticks a value is worth
// sending. Zero counts as one, so that nothing starves.
type Shares [msgs.MaxPlayers]uint8

// values are those that this peer publishes.
type values struct {
	slots     []value
	slotOf    map[msgs.ValueKey]int
	free      []int
	published uint64 // counts every change, and so gives each its version

	plan []planned // what is still to go into the frames being built
}

type value struct {
	key     msgs.ValueKey
	version uint64 // zero in a free slot
	at      time.Duration
	body    []byte
	shares  Shares
}

// Publish replaces one of this peer's values with the one that it had at a time on the clock.
func (m *Mesh) Publish(key msgs.ValueKey, at time.Duration, body []byte, shares Shares) {
	slot, known := m.slotOf[key]
	if n := len(m.free); !known && n > 0 {
		slot, m.free = m.free[n-1], m.free[:n-1]
	} else if !known {
		slot, m.slots = len(m.slots), append(m.slots, value{})
	}
	m.slotOf[key] = slot
	m.published++
	m.follow(m.now.Awake + at - m.clock)
	m.slots[slot] = value{key, m.published, at, append(m.slots[slot].body[:0], body...), shares}
}

// Withdraw stops sending a value.
func (m *Mesh) Withdraw(key msgs.ValueKey) {
	if slot, known := m.slotOf[key]; known {
		delete(m.slotOf, key)
		m.slots[slot].version, m.free = 0, append(m.free, slot)
	}
}

// schedule is what a session has been sent of the values.
type schedule struct {
	sent     []sentValue   // by slot
	valuesAt time.Duration // the next tick

	// No value is due before firstDue, unless one has been published since the survey.
	firstDue   time.Duration
	surveyed   uint64
	surveyedAt time.Duration
}

type sentValue struct {
	version uint64
	at      time.Duration
	// refresh is the wait before the same value goes again, in case it was lost. It doubles.
	refresh time.Duration
}

type planned struct {
	slot    int
	urgency float64 // one when the value is due; it grows for as long as the value waits
}

// wait returns how long after it was last sent a slot's value is due.
func (s *Session) wait(slot int) time.Duration {
	v, sent, tick := &s.mesh.slots[slot], &s.sent[slot], s.mesh.tick
	share := FullShare
	if s.Seat >= 0 {
		share = max(1, int(v.shares[s.Seat]))
	}
	switch wait := tick * FullShare / time.Duration(share); {
	case sent.version == v.version:
		return max(wait, sent.refresh)
	case share == FullShare:
		return time.Microsecond // the tick is limit enough
	default:
		return wait
	}
}

// survey finds when the first value is due, and plans those that are at least so urgent.
func (s *Session) survey(urgency float64) {
	m, now := s.mesh, s.mesh.now.Awake
	for len(s.sent) < len(m.slots) {
		s.sent = append(s.sent, sentValue{at: never})
	}
	s.firstDue, s.surveyed, s.surveyedAt = now+slowestRefresh, m.published, now
	m.plan = m.plan[:0]
	for slot := range m.slots {
		if m.slots[slot].version == 0 {
			continue
		}
		at, wait := s.sent[slot].at, s.wait(slot)
		due := at + wait
		if wait >= m.tick {
			due = m.nearest(due, m.tick)
		}
		s.firstDue = min(s.firstDue, due)
		p := planned{slot, float64(now-at) / float64(max(wait, m.tick/2))}
		if now >= due || p.urgency >= urgency && now+beatEvery >= due {
			m.plan = append(m.plan, p)
		}
	}
}

// nextTick allows for the grid's drift.
func (s *Session) nextTick() time.Duration { return s.mesh.nearest(s.valuesAt, s.mesh.tick) }

// valuesDue returns when a frame should go for the values' sake. It runs after every packet,
// so it surveys them at most a few times a tick.
func (s *Session) valuesDue() time.Duration {
	m, now := s.mesh, s.mesh.now.Awake
	earliest := max(s.nextTick(), s.budget.values.paidUntil)
	if s.surveyed != m.published && s.firstDue > now {
		if again := max(earliest, s.surveyedAt+m.tick/4); now < again {
			return max(earliest, min(again, s.firstDue))
		}
		s.survey(1)
	}
	return max(earliest, s.firstDue)
}

// rideAlong is the urgency from which a value takes a frame that is going anyway, unless it
// can wait for the next beat. A datagram costs as much as six ship updates.
const rideAlong = 0.45

// planValues chooses the values for this tick. If the budget cannot cover them, those that
// have waited longest for their share go first.
func (s *Session) planValues() {
	m, now := s.mesh, s.mesh.now.Awake
	m.plan = m.plan[:0]
	if !s.Up() || now < s.nextTick() || now < s.budget.values.paidUntil {
		return
	}
	s.survey(rideAlong)
	slices.SortFunc(m.plan, func(a, b planned) int { return cmp.Compare(a.urgency, b.urgency) })
	if len(m.plan) > 0 {
		s.valuesAt = m.nearest(now+m.tick, m.tick)
		s.firstDue, s.surveyed = now+slowestRefresh, 0 // sending changes what is due
	}
}

// addValues moves values from the end of the plan into a frame, and returns the room left.
func (s *Session) addValues(f *msgs.Frame, room int) int {
	m, clock := s.mesh, s.mesh.clock.Milliseconds()
	for len(m.plan) > 0 && len(f.Values) < msgs.MaxFrameValues {
		slot := m.plan[len(m.plan)-1].slot
		v, sent := &m.slots[slot], &s.sent[slot]
		size := len(v.body) + valueOverhead
		if size > room {
			break
		}
		room, m.plan = room-size, m.plan[:len(m.plan)-1]
		f.Clock = uint16(clock)
		f.Values = append(f.Values, msgs.Value{Key: v.key, Age: uint32(min(max(0, clock-v.at.Milliseconds()), oldestValue)), Body: v.body})
		refresh := firstRefresh
		if sent.version == v.version {
			refresh = min(2*sent.refresh, slowestRefresh)
		}
		*sent = sentValue{v.version, m.now.Awake, refresh}
	}
	return room
}

// oldestValue is the greatest age that a value is said to have, in milliseconds.
const oldestValue = 1<<21 - 1

// Update is a value that has arrived.
type Update struct {
	Key msgs.ValueKey
	// Order is higher for a value that was sent later.
	Order uint64
	At    time.Duration // on the clock
	Body  []byte        // good only during the call
}

func (s *Session) receiveValues(f *msgs.Frame, order uint64) {
	m := s.mesh
	clock := m.clock.Milliseconds()
	sentAt := clock + int64(int16(f.Clock-uint16(clock)))
	for _, v := range f.Values {
		switch {
		case s.ended:
		case len(v.Body) > MaxValue:
			s.Drop(DropMalformed, errOversized)
		default:
			m.config.Owner.ReceivedValue(s, Update{v.Key, order, time.Duration(sentAt-int64(v.Age)) * time.Millisecond, v.Body})
		}
	}
}
