package host

import (
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

const (
	// A follower probes quickly until it has a few samples, then just enough to
	// follow drift.
	firstProbes     = clockSamples
	firstProbeEvery = 100 * time.Millisecond
	probeEvery      = time.Second
	clockSamples    = 16
	// A sample loses one part in clockDrift of its age in precision: two poor quartzes.
	clockDrift = 5000

	// An error within clockStep is worked off at a tenth of real time, which players
	// do not notice. Beyond it the clock jumps forward, or runs at half speed.
	clockStep = 250 * time.Millisecond
)

// clock turns a peer's own time into match time, which never runs backwards.
type clock struct {
	running bool          // false until a match time is known
	offset  time.Duration // match time less local time
	floor   time.Duration // the latest match time given out

	samples []clockSample // the most recent, from the current host
	target  time.Duration // the offset to slew to, if there are samples
	probeAt time.Duration
}

// clockSample says that at a real time the offset lay between two bounds.
type clockSample struct{ at, least, most time.Duration }

// MatchTime returns the match time at a real time no earlier than the last Advance.
func (r *Replica) MatchTime(local time.Duration) time.Duration {
	if r.clock.running {
		r.clock.floor = max(r.clock.floor, local+r.clock.offset)
	}
	return r.clock.floor
}

// reach moves the clock up to a time that the match is known to have reached.
func (c *clock) reach(matchTime, local time.Duration) {
	if !c.running || c.offset < matchTime-local {
		c.running, c.offset = true, matchTime-local
	}
}

// takeOver makes this clock the match's, from the later of its estimate and the log.
func (c *clock) takeOver(lastEntry, local time.Duration) {
	c.changeSource()
	c.reach(max(lastEntry, c.floor), local)
}

func (c *clock) changeSource() { c.samples, c.probeAt = nil, 0 }

// sample narrows down the host's offset. Each probe bounds it from both sides, since the host
// read its clock between the sending and the answer. The fastest way out and the fastest way
// back need not be the same probe's, which halves what jitter does to the estimate.
func (c *clock) sample(m *msgs.SetTime, local time.Duration) error {
	if !msgs.Plausible(m.Time) || !msgs.Plausible(m.Sent) || m.Sent > local {
		return errImplausible
	}
	if len(c.samples) == clockSamples {
		c.samples = slices.Delete(c.samples, 0, 1)
	}
	least, most := m.Time-local, m.Time-m.Sent
	c.samples = append(c.samples, clockSample{local, least, most})
	for _, s := range slices.Backward(c.samples) {
		slack := (local - s.at) / clockDrift
		if s.least-slack > most || s.most+slack < least {
			break // the host's clock has moved since
		}
		least, most = max(least, s.least-slack), min(most, s.most+slack)
	}
	c.target = least + (most-least)/2
	// The lower bound holds whatever the delay was, so a jump that far is always safe; a
	// slow probe's midpoint might overshoot.
	if !c.running || c.target-c.offset > clockStep {
		c.reach(local+min(c.target, least+clockStep/2), local)
	}
	return nil
}

func (c *clock) slew(elapsed time.Duration) {
	if len(c.samples) == 0 {
		return
	}
	gap, most := c.target-c.offset, elapsed/10
	if gap < -clockStep {
		most = elapsed / 2
	}
	c.offset += max(-most, min(most, gap))
}

func (r *Replica) probeClock() {
	c, host := &r.clock, r.peer(r.epoch.Host)
	if r.now.Awake < c.probeAt || !host.up() {
		return
	}
	c.probeAt = r.now.Awake + probeEvery
	if len(c.samples) < firstProbes {
		c.probeAt = r.now.Awake + firstProbeEvery
	}
	host.link.Send(&msgs.ReqTime{Sent: r.now.Real})
}

func (r *Replica) onReqTime(p *peer, m *msgs.ReqTime) {
	if r.hosting != nil {
		p.link.Send(&msgs.SetTime{Sent: m.Sent, Time: r.MatchTime(r.now.Real)})
	}
}
