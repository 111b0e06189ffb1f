// Package clock turns a peer's own time into the time that a match shares, which never runs
// backwards. A follower steers it by probing the host.
package clock

import (
	"slices"
	"time"
)

const (
	// A follower probes quickly until it has a full set of samples, then just enough to
	// follow drift.
	maxSamples        = 16
	firstProbeEvery   = 100 * time.Millisecond
	probeEvery        = time.Second
	restingProbeEvery = 15 * time.Second
	// A sample loses one part in drift of its age in precision: two poor quartzes.
	drift = 5000

	// An error within step is worked off at a tenth of real time, which players
	// do not notice. Beyond it the clock jumps forward, or runs at half speed.
	step = 250 * time.Millisecond
)

// Clock is one peer's reading of the match's time. The zero value stands at zero until it is set.
type Clock struct {
	running bool          // false until a match time is known
	offset  time.Duration // match time less local time
	floor   time.Duration // the latest match time given out

	samples  []sample      // the most recent, from the current host
	target   time.Duration // the offset to slew to, if there are samples
	probed   bool          // the current host
	probedAt time.Duration
}

// sample says that at a local time the offset lay between two bounds.
type sample struct{ at, least, most time.Duration }

// At returns the match time at a local time.
func (c *Clock) At(local time.Duration) time.Duration {
	if c.running {
		c.floor = max(c.floor, local+c.offset)
	}
	return c.floor
}

// Reach moves the clock up to a time that the match is known to have reached.
func (c *Clock) Reach(matchTime, local time.Duration) {
	if !c.running || c.offset < matchTime-local {
		c.running, c.offset = true, matchTime-local
	}
}

// TakeOver makes this clock the match's, from the later of its estimate and the log.
func (c *Clock) TakeOver(lastEntry, local time.Duration) {
	c.ChangeSource()
	c.Reach(max(lastEntry, c.floor), local)
}

// ChangeSource forgets what an earlier host said.
func (c *Clock) ChangeSource() { c.samples, c.probed = nil, false }

// Probe reports whether a probe is due, and takes it as sent. While the match rests, nothing moves
// that a millisecond of drift could misplace.
func (c *Clock) Probe(now time.Duration, resting bool) bool {
	gap := probeEvery
	if len(c.samples) < maxSamples {
		gap = firstProbeEvery
	} else if resting {
		gap = restingProbeEvery
	}
	if c.probed && now < c.probedAt+gap {
		return false
	}
	c.probed, c.probedAt = true, now
	return true
}

// Sample narrows down the host's offset. Each probe bounds it from both sides, since the host
// read its clock between the sending and the answer. The fastest way out and the fastest way
// back need not be the same probe's, which halves what jitter does to the estimate.
func (c *Clock) Sample(sent, hostTime, local time.Duration) {
	if len(c.samples) == maxSamples {
		c.samples = slices.Delete(c.samples, 0, 1)
	}
	least, most := hostTime-local, hostTime-sent
	c.samples = append(c.samples, sample{local, least, most})
	for _, s := range slices.Backward(c.samples) {
		slack := (local - s.at) / drift
		if s.least-slack > most || s.most+slack < least {
			break // the host's clock has moved since
		}
		least, most = max(least, s.least-slack), min(most, s.most+slack)
	}
	c.target = least + (most-least)/2
	// The lower bound holds whatever the delay was, so a jump that far is always safe; a
	// slow probe's midpoint might overshoot.
	if !c.running || c.target-c.offset > step {
		c.Reach(local+min(c.target, least+step/2), local)
	}
}

// Slew works off part of the error, for so much local time gone by.
func (c *Clock) Slew(elapsed time.Duration) {
	if len(c.samples) == 0 {
		return
	}
	gap, most := c.target-c.offset, elapsed/10
	if gap < -step {
		most = elapsed / 2
	}
	c.offset += max(-most, min(most, gap))
}
