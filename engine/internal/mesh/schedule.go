package mesh

import (
	"cmp"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine/internal/delta"
	"github.com/peerfray/peerfray/msgs"
)

// rideAlong is the urgency from which a value takes a frame that is going anyway, unless it
// can wait for the next beat. A datagram costs as much as six ship updates.
const rideAlong = 0.45

// schedule is what one peer has been sent of the values, and so which are due.
type schedule struct {
	sent   []sentValue   // by slot
	tickAt time.Duration // the next tick
	plan   []planned     // what is still to go in this tick, the most urgent last
	deltas delta.Sender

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

// feed is what a schedule chooses from: the values, for the player in one seat, at one moment.
type feed struct {
	table *valueTable
	grid  *grid
	seat  int // negative for none
	now   time.Duration
	// openAt is when the budgets next allow a value.
	openAt  time.Duration
	beatGap time.Duration // until the next frame, if nothing else needs one
}

// valueWait returns how long after it was last sent a value is due.
func valueWait(v *value, sent sentValue, seat int, tick time.Duration) time.Duration {
	share := FullShare
	if seat >= 0 {
		share = max(1, int(v.shares[seat]))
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

// forget makes every value due.
func (s *schedule) forget() {
	s.sent, s.plan = s.sent[:0], s.plan[:0]
	s.tickAt, s.firstDue, s.surveyed, s.surveyedAt = 0, 0, 0, 0
}

// survey finds when the first value is due, and plans those that are at least so urgent.
func (s *schedule) survey(in feed, urgency float64) {
	slots, tick, now := in.table.slots, in.grid.tick, in.now
	for len(s.sent) < len(slots) {
		s.sent = append(s.sent, sentValue{at: never})
	}
	s.firstDue, s.surveyed, s.surveyedAt = now+slowestRefresh, in.table.published, now
	s.plan = s.plan[:0]
	for slot := range slots {
		if slots[slot].version == 0 {
			continue
		}
		at, wait := s.sent[slot].at, valueWait(&slots[slot], s.sent[slot], in.seat, tick)
		due := at + wait
		if wait >= tick {
			due = in.grid.nearest(due, tick)
		}
		s.firstDue = min(s.firstDue, due)
		p := planned{slot, float64(now-at) / float64(max(wait, tick/2))}
		if now >= due || p.urgency >= urgency && now+max(beatEvery, in.beatGap) >= due {
			s.plan = append(s.plan, p)
		}
	}
}

// nextTick allows for the grid's drift.
func (s *schedule) nextTick(in feed) time.Duration { return in.grid.nearest(s.tickAt, in.grid.tick) }

// due returns when a frame should go for the values' sake. It runs after every packet,
// so it surveys them at most a few times a tick.
func (s *schedule) due(in feed) time.Duration {
	earliest := max(s.nextTick(in), in.openAt)
	if s.surveyed != in.table.published && s.firstDue > in.now {
		if again := max(earliest, s.surveyedAt+in.grid.tick/4); in.now < again {
			return max(earliest, min(again, s.firstDue))
		}
		s.survey(in, 1)
	}
	return max(earliest, s.firstDue)
}

// choose plans the values for this tick. If the budget cannot cover them, those that
// have waited longest for their share go first. One rides in a frame that is going anyway, whatever
// the budget says.
func (s *schedule) choose(in feed) {
	if s.chooseNone(); in.now < s.nextTick(in) {
		return
	}
	s.survey(in, rideAlong)
	// Ties keep one order from tick to tick, in which deltas are cheapest.
	slices.SortFunc(s.plan, func(a, b planned) int { return cmp.Or(cmp.Compare(a.urgency, b.urgency), b.slot-a.slot) })
	if s.pending() && in.now < in.openAt {
		s.plan = append(s.plan[:0], s.plan[len(s.plan)-1])
	}
	if s.pending() {
		s.tickAt = in.grid.nearest(in.now+in.grid.tick, in.grid.tick)
		s.firstDue, s.surveyed = in.now+slowestRefresh, 0 // sending changes what is due
	}
}

func (s *schedule) chooseNone() { s.plan = s.plan[:0] }

// pending reports whether any of the values chosen is still to go.
func (s *schedule) pending() bool { return len(s.plan) > 0 }

// fill moves chosen values into a frame that leaves at a time on the shared clock. It reports
// whether any of them had changed.
func (s *schedule) fill(f *msgs.Frame, room *frameRoom, in feed, clock time.Duration) (changed bool) {
	if !s.pending() {
		return false
	}
	f.Clock = uint16(clock.Milliseconds())
	s.deltas.Begin(f)
	for s.pending() {
		slot := s.plan[len(s.plan)-1].slot
		v, sent := &in.table.slots[slot], &s.sent[slot]
		value := msgs.Value{Key: v.key, Age: valueAge(v.at, clock), Body: v.body}
		took, added := s.deltas.Add(f, slot, value, in.table.layouts[v.key.Stream], int(*room))
		if !added {
			break
		}
		*room, s.plan = *room-frameRoom(took), s.plan[:len(s.plan)-1]
		refresh := firstRefresh
		if sent.version == v.version {
			refresh = min(2*sent.refresh, slowestRefresh)
		}
		changed, *sent = changed || sent.version != v.version, sentValue{v.version, in.now, refresh}
	}
	return changed
}
