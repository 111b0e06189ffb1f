package host

import (
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// vigil is a replica's watch over its host, and its plan for when there is none.
type vigil struct {
	hears    uint8 // members heard, this peer included
	stranded bool  // would fork

	wokeAt   time.Duration // when the last pause ended
	tryAt    time.Duration // when to campaign, if there is still no host
	failures int           // campaigns lost since there last was one
	round    uint64
}

// assess works out whether there is a working host, and tells the others at once
// if the answer has changed.
func (r *Replica) assess() {
	before, wasWorking := r.Standing(), r.working
	r.working = r.hasWorkingHost()
	r.vigil.hears = 1
	for m := range r.latest.Present {
		if p := r.voter(m); p != nil && p.up() {
			r.vigil.hears++
		}
	}
	switch {
	case r.working:
		r.madeProgress()
		r.campaign, r.vigil.failures = nil, 0
	case wasWorking:
		r.vigil.tryAt = max(r.vigil.tryAt, r.now.Awake+r.headStartOfOthers())
		fallthrough
	default:
		r.vigil.stranded = r.now.Awake-r.workedAt >= ForkGrace || r.deserted()
	}
	if r.Standing() != before {
		r.announce()
	}
}

func (r *Replica) madeProgress() { r.workedAt, r.vigil.stranded = r.now.Awake, false }

func (r *Replica) hasWorkingHost() bool {
	if r.hosting != nil {
		return r.quorum(r.backs)
	}
	if r.following == nil || !r.following.established {
		return false
	}
	host := r.peer(r.epoch.Host)
	return host.up() && host.hosts() && host.epoch() == r.epoch && host.beat.Standing == msgs.Working && !host.beat.Leaving
}

// deserted reports whether the majority is gone and everyone missing said goodbye,
// so that there is nobody to wait for.
func (r *Replica) deserted() bool {
	if !r.votes() || r.quorum(r.kin) {
		return false
	}
	accountedFor := func(m *Member) bool {
		p := r.voter(m)
		return m.Contact == r.self.Contact || p != nil && (r.kin(p) || p.beat.Leaving)
	}
	for m := range r.latest.Present {
		if !accountedFor(m) {
			return false
		}
	}
	return r.witness() == nil || accountedFor(r.witness())
}

// headStartOfOthers is how long this peer leaves to those ahead of it in the logged
// succession, so that usually only one campaigns.
func (r *Replica) headStartOfOthers() time.Duration {
	rtt := r.slowestRTT()
	var wait time.Duration
	for _, p := range r.peers {
		if r.kin(p) && !p.beat.Leaving && p.id() != r.epoch.Host && r.precedes(p.id(), r.id()) {
			wait += stagger + rtt
		}
	}
	if host := r.peer(r.epoch.Host); host != nil && host.up() && host.beat.Leaving {
		wait += handoverWait + 2*rtt
	}
	return wait
}

// precedes reports whether a comes before b as a candidate.
func (r *Replica) precedes(a, b msgs.PlayerID) bool {
	rank := func(player msgs.PlayerID) int {
		m := r.latest.Find(player)
		if m == nil || !m.Present {
			return 2 * msgs.MaxPlayers
		}
		if place := slices.Index(r.latest.Succession, m.Seat); place >= 0 {
			return place
		}
		return msgs.MaxPlayers + int(m.Seat)
	}
	return rank(a) < rank(b)
}

// yield gives another candidate the time for a round.
func (r *Replica) yield() {
	r.vigil.tryAt = max(r.vigil.tryAt, r.now.Awake+r.roundTime()+r.headStartOfOthers())
}

func (r *Replica) roundTime() time.Duration { return roundTime + 3*r.slowestRTT() }

// backOff waits a random time that grows with each lost campaign.
func (r *Replica) backOff() {
	r.vigil.failures++
	limit := min(maxBackoff, stagger<<min(r.vigil.failures, 8))
	r.campaign = nil
	r.vigil.tryAt = max(r.vigil.tryAt, r.now.Awake+time.Duration(r.random.Int64N(int64(limit))))
}

// listening reports whether the peer has just woken from a pause. An away peer's
// timers pause it every second, so it cannot wait for a second without one.
func (r *Replica) listening() bool {
	return !r.away && r.vigil.wokeAt > 0 && r.now.Awake-r.vigil.wokeAt < wakePatience
}
