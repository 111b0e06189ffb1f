package budget

import (
	"math"
	"time"
)

const (
	firstRate    = 32 << 10
	greatestRate = 64 << 20
	// leastRate pays for a link's beats and a little more. Loss may be no fault of the rate's, so it
	// leaves enough for the log to move with all its copies.
	leastRate      = 3 << 10
	leastLossyRate = 12 << 10

	// The rate grows by fastGrowth of itself a second. Within capacityMemory of a queue it grows by
	// slowGrowth at first, and faster the longer that goes well. While the log has to wait it grows fast
	// even then, since the cut may have been too deep.
	fastGrowth     = 4.5
	slowGrowth     = 0.04
	capacityMemory = time.Minute
	// headroom is how far the rate may run ahead of what has been seen to arrive, and
	// nearHeadroom the same within capacityMemory of a queue.
	headroom     = 2
	nearHeadroom = 1.25
	// longestStep is the most time for which one reading lets the rate grow.
	longestStep = 120 * time.Millisecond

	// While there is a queue the rate is cruise of the capacity, less what drains that queue in
	// drainTime, and at least deepestCut of it.
	cruise     = 0.88
	drainTime  = time.Second
	deepestCut = 0.5

	// A queue that has not shrunk after drainTime and two trips through it is somebody else's,
	// such as an upload's. Giving way to that would only starve the game, so for shareTime the
	// rate goes back up to shareOf what it was. TCP loses little, so above shareLoss the queue is
	// this peer's own after all.
	shareLoss = 0.1
	shareTime = 10 * time.Second
	shareOf   = 0.5

	// The path counts as full for tightTime after a queue, and then until nothing has had to wait for
	// easeTime. If it ceased to while in full use, the frames that the pace had held back would flood it.
	tightTime = 10 * time.Second
	easeTime  = time.Second
)

// control sets a rate. While a queue stands, what arrives is what the path can carry, so the rate
// is set from that and not cut step by step.
type control struct {
	rate       float64
	capacity   float64       // what arrived when there last was a queue; zero if there has been none
	wanting    bool          // something has had to wait since the rate last grew
	starvedAt  time.Duration // when the log last had to wait
	adjustedAt time.Duration
	easyAt     time.Duration // when there last was no queue, and nothing had to wait
	tightUntil time.Duration
	queuedAt   time.Duration // when there last was a queue
	lossy      bool          // that was only loss, against which more frames help
	grownFor   time.Duration // since then
	episode    *episode      // nil unless there is one now
}

// episode is one standing queue.
type episode struct {
	rate        float64 // that was in use when it began, or would have been allowed
	ceiling     float64 // the budget's, likewise
	readings    float64
	queue       time.Duration // the longest since
	since       time.Duration // when the rate was cut, or the queue last seen to shrink
	sharedUntil time.Duration
}

func newControl() control {
	return control{rate: firstRate, starvedAt: never, tightUntil: never, queuedAt: never}
}

// Rate returns the rate.
func (c *control) Rate() float64 { return c.rate }

// Tight reports whether the path has lately been full.
func (c *control) Tight(now time.Duration) bool { return now < c.tightUntil }

// Forgive takes back what has been learnt from a queue that turned out to be another path's.
func (c *control) Forgive(now time.Duration) {
	if c.Tight(now) {
		*c = newControl()
	}
}

// Paced says that a frame has had to wait for the pace.
func (c *control) Paced() { c.wanting = true }

// Adjust takes a new reading of the path.
func (c *control) Adjust(r Reading, now time.Duration) {
	if r.Lossy {
		c.adjust(r, leastLossyRate, now)
	} else {
		c.adjust(r, leastRate, now)
	}
}

func (c *control) adjust(r Reading, least float64, now time.Duration) {
	c.noteDemand(r, now)
	switch {
	case r.Level == Congested, c.hovers(r, now):
		c.drain(r, now)
	case r.Level == Queued: // too soon for a cut, but not to stop running ahead
		c.rate = min(c.rate, max(r.Arriving, c.rate/headroom))
	case c.episode != nil:
		c.rate, c.episode = max(c.rate, min(c.episode.ceiling, cruise*c.capacity)), nil
	case r.Level == Rising && !c.starved():
	case !c.Tight(now) && c.rate < firstRate:
		c.rate = firstRate
	case c.wanting:
		c.grow(r, min(now-c.adjustedAt, longestStep), now)
	}
	c.rate, c.wanting, c.adjustedAt = min(max(c.rate, least), greatestRate), false, now
}

// starved reports whether the log has had to wait since the last reading.
func (c *control) starved() bool { return c.starvedAt >= c.adjustedAt }

func (c *control) noteDemand(r Reading, now time.Duration) {
	switch {
	case !c.wanting && r.Level == Clear:
		c.easyAt = now
	case c.wanting && c.Tight(now) && now-c.queuedAt < capacityMemory:
		c.tightUntil = max(c.tightUntil, now+easeTime)
	}
}

// hovers reports whether the path is full although no queue stands. A rate that has stopped growing
// at the capacity keeps a queue that comes and goes, and would otherwise never be paced.
func (c *control) hovers(r Reading, now time.Duration) bool {
	return r.Level == Queued && c.wanting && !c.Tight(now) && now-c.easyAt > easeTime
}

func (c *control) grow(r Reading, step, now time.Duration) {
	growth, ahead := fastGrowth, float64(headroom)
	if c.grownFor += step; now-c.queuedAt < capacityMemory {
		ahead = nearHeadroom
		if !c.starved() {
			growth = min(growth, slowGrowth*(1+math.Pow(c.grownFor.Seconds(), 3)/2))
		}
	}
	c.rate = max(c.rate, min(c.rate*math.Exp(growth*step.Seconds()), ahead*r.Arriving))
}

func (c *control) drain(r Reading, now time.Duration) {
	e := c.episode
	if e == nil {
		e = &episode{rate: min(c.rate, max(r.Arriving, firstRate)), ceiling: c.rate}
		e.expectDrain(r.Queue, now)
		c.episode = e
	}
	switch {
	case r.Loss > shareLoss:
		e.sharedUntil = 0
		e.expectDrain(r.Queue, now)
	case now < e.sharedUntil:
		e.expectDrain(r.Queue, now)
	case now < e.since+drainTime+2*e.queue:
		e.queue = max(e.queue, r.Queue)
	case r.Queue > e.queue*3/4:
		e.sharedUntil = now + shareTime
	default:
		e.expectDrain(r.Queue, now)
	}
	e.readings++
	c.capacity += (max(r.Arriving, 1) - c.capacity) / min(e.readings, 8)
	c.queuedAt, c.tightUntil, c.grownFor, c.lossy = now, now+tightTime, 0, r.Lossy
	if now < e.sharedUntil {
		c.rate = min(shareOf*e.rate, 1.25*r.Arriving)
	} else {
		c.rate = min(e.ceiling, r.Arriving*max(deepestCut, cruise-r.Queue.Seconds()/drainTime.Seconds()))
	}
}

func (e *episode) expectDrain(queue, now time.Duration) {
	e.queue, e.since = queue, now
}
