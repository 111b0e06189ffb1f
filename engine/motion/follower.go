package motion

import (
	"math"
	"time"

	"github.com/peerfray/peerfray/msgs/space"
)

const (
	// maxWait is the most by which drawing trails the updates' journey, unless they are
	// further apart than that. A longer silence is bridged by reckoning.
	maxWait = 90 * time.Millisecond
	// The delay grows at a tenth of real time and shrinks at a thirtieth, which the eye does
	// not see. Beyond snapDelay it is not the network that has changed but a clock.
	growDelay, shrinkDelay = 10, 30
	snapDelay              = 500 * time.Millisecond
	// blendTime is how long a wrong guess takes to shrink to 1/e. After a silence, such as a change
	// of host, it takes as long as the silence did, up to slowestBlend, so that the body does not seem to dash.
	blendTime    = 100 * time.Millisecond
	slowestBlend = 400 * time.Millisecond
)

// Follower draws a remote body just far enough in the past that the next update has usually
// arrived, and blends away its mistakes when one has not. The zero value is ready.
type Follower[T any] struct {
	Track[T]

	// transit is how old updates are on arrival, and need how old the one before is by then.
	transit, need estimate
	lastSent      time.Duration // of the newest update that arrived

	drawn   bool
	own     bool          // it was last drawn by DrawOwn
	waiting bool          // and had yet to be moved here
	drawnAt time.Duration // the now of the last Draw
	delay   time.Duration
	guess   Pose         // what the track said then
	shift   space.Vector // what is still to be blended away
	twist   space.Vector
	silence time.Duration // for which a moving body has lately been guessed at
}

// estimate is a running mean, and the mean distance from it.
type estimate struct {
	samples         time.Duration
	mean, deviation time.Duration
}

func (e *estimate) add(sample time.Duration) {
	const memory = 32
	e.samples = min(e.samples+1, memory)
	e.mean += (sample - e.mean) / e.samples
	e.deviation += ((sample - e.mean).Abs() - e.deviation) / e.samples
}

// Arrive is [Track.Add] for an update that has crossed a network. Both times are on one clock;
// if the sender's reading of it is off, the delay makes up for that too.
func (f *Follower[T]) Arrive(sent, arrived time.Duration, value T, pose Pose) {
	if transit := arrived - sent; f.count > 0 && transit < History { // or it is a value at rest, repeated
		gap := min(sent-f.sample(f.count-1).at, restAfter*f.usualGap)
		f.transit.add(transit)
		f.need.add(transit + gap)
	}
	f.Add(sent, value, pose)
	f.lastSent = sent
}

// Draw returns the body as it should look now, and the time in its history that this shows.
// Call it with a time that does not go back. It reports false if there has been no update.
func (f *Follower[T]) Draw(now time.Duration) (value T, pose Pose, shown time.Duration, ok bool) {
	if f.drawn && !f.own {
		f.absorbNews()
	}
	f.adaptDelay(now - f.drawnAt)
	f.own = false
	return f.draw(now)
}

// DrawOwn is [Follower.Draw] for a body whose updates are made here, and so need no waiting for:
// it shows a time of the caller's choice. A body that changes hands does not jump between the two.
func (f *Follower[T]) DrawOwn(now, show time.Duration) (value T, pose Pose, shown time.Duration, ok bool) {
	if f.drawn && (!f.own || f.waiting) {
		f.takeOver(now, show)
	}
	f.own, f.delay = true, now-show
	value, pose, shown, ok = f.draw(now)
	f.delay = min(f.delay, maxWait) // a body at rest is shown as of long ago
	return value, pose, shown, ok
}

// takeOver hides the step from another's updates to this peer's own. The first of those may come
// some draws later, and make up for a long time.
func (f *Follower[T]) takeOver(now, show time.Duration) {
	was := f.guess
	if !f.own {
		f.absorbNews()
		_, was, _ = f.At(now - f.delay)
	}
	_, is, _ := f.At(show)
	f.absorb(was, is)
	f.waiting = f.sample(f.count-1).at == f.lastSent
}

func (f *Follower[T]) draw(now time.Duration) (value T, pose Pose, shown time.Duration, ok bool) {
	elapsed := now - f.drawnAt
	value, pose, ok = f.At(now - f.delay)
	if f.silence = max(0, f.silence-elapsed/2); ok && f.sample(f.count-1).pose.Velocity != (space.Vector{}) {
		f.silence = min(max(f.silence, now-f.sample(f.count-1).at-f.transit.mean), slowestBlend)
	}
	remaining := math.Exp(-float64(elapsed) / float64(max(blendTime, f.silence)))
	if !f.drawn || elapsed < 0 || pose.Teleports != f.guess.Teleports {
		remaining = 0
	}
	f.shift, f.twist = f.shift.Scale(remaining), f.twist.Scale(remaining)
	f.drawn, f.drawnAt, f.guess, f.news = ok, now, pose, false
	pose.Position, pose.Orientation = pose.Position.Add(f.shift), pose.Orientation.Turned(f.twist)
	return value, pose, now - f.delay, ok
}

// absorbNews asks again about the time that was last drawn. Whatever the answer has changed
// by would show as a jump.
func (f *Follower[T]) absorbNews() {
	if !f.news {
		return
	}
	if _, better, _ := f.At(f.drawnAt - f.delay); better != f.guess {
		f.absorb(f.guess, better)
	}
}

func (f *Follower[T]) absorb(was, is Pose) {
	if was.Teleports == is.Teleports {
		f.shift = f.shift.Add(was.Position.Sub(is.Position))
		f.twist = f.twist.Add(is.Orientation.TurnTo(was.Orientation))
	}
}

func (f *Follower[T]) adaptDelay(elapsed time.Duration) {
	wanted := min(f.need.mean+3*f.need.deviation, f.transit.mean+max(maxWait, f.usualGap*5/4))
	if gap := wanted - f.delay; !f.drawn || gap.Abs() > snapDelay {
		f.delay = wanted
	} else {
		f.delay += max(-elapsed/shrinkDelay, min(elapsed/growDelay, gap))
	}
}
