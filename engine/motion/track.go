package motion

import (
	"time"

	"github.com/peerfray/peerfray/msgs/space"
)

const (
	// History is how far back a track can be read. It covers a slow round trip and the
	// longest delay at which a shooter draws.
	History = 1500 * time.Millisecond
	// maxSamples is History at 170 updates a second. A faster body has a shorter one.
	maxSamples = 256
	// A body that is silent for restAfter of its usual gaps was at rest, if it says so.
	restAfter = 4
)

// Track is the recent history of one body, whose values are of type T. The zero value is
// empty and ready. Once it has filled, it allocates nothing.
type Track[T any] struct {
	ring         []sample[T]
	first, count int
	usualGap     time.Duration
	news         bool // is set by Add, and cleared by a Follower that draws
}

type sample[T any] struct {
	at    time.Duration
	value T
	pose  Pose
}

func (t *Track[T]) sample(i int) *sample[T] { return &t.ring[(t.first+i)%len(t.ring)] }

// Add records that the body had a value and a pose at a time. The newest to be added is
// taken for the latest, so any that claim a later time are forgotten. A pose with a NaN or
// an infinity is ignored.
func (t *Track[T]) Add(at time.Duration, value T, pose Pose) {
	if !pose.sound() {
		return
	}
	for t.count > 0 && t.sample(t.count-1).at >= at {
		t.count--
	}
	if t.count > 0 {
		t.learnGap(at - t.sample(t.count-1).at)
	}
	for t.count == maxSamples || t.count > 1 && t.sample(1).at < at-History {
		t.first, t.count = (t.first+1)%len(t.ring), t.count-1
	}
	if t.count == len(t.ring) {
		ring := make([]sample[T], max(2, 2*t.count))
		for i := range t.count {
			ring[i] = *t.sample(i)
		}
		t.ring, t.first = ring, 0
	}
	*t.sample(t.count) = sample[T]{at, value, pose}
	t.count, t.news = t.count+1, true
}

func (t *Track[T]) learnGap(gap time.Duration) {
	if t.usualGap == 0 {
		t.usualGap = min(gap, coastTime)
	}
	t.usualGap += (min(gap, 2*t.usualGap) - t.usualGap) / 8
}

// At returns the pose at a time, and the last value from before it. Between updates it
// interpolates, after the last it reckons for a quarter of a second, and before the first it
// returns the first. It reports false if the track is empty.
func (t *Track[T]) At(at time.Duration) (value T, pose Pose, ok bool) {
	if t.count == 0 {
		return value, pose, false
	}
	next := t.count
	for next > 0 && t.sample(next-1).at > at { // the time is nearly always among the last few
		next--
	}
	if next == 0 {
		return t.sample(0).value, t.sample(0).pose, true
	}
	from := t.sample(next - 1)
	if next == t.count || t.sample(next).pose.Teleports != from.pose.Teleports {
		return from.value, from.pose.reckon(at - from.at), true
	}
	to, start := t.sample(next), from.at
	// A value that does not change is not sent, so the move began only just before its news.
	if from.pose.Velocity == (space.Vector{}) && to.at-start > restAfter*t.usualGap {
		start = to.at - t.usualGap
	}
	gap := to.at - start
	return from.value, from.pose.towards(to.pose, gap, max(0, float64(at-start)/float64(gap))), true
}
