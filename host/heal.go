package host

import (
	"cmp"

	"github.com/peerfray/peerfray/msgs"
)

// weighHosts follows the best of the hosts that can be heard.
func (r *Replica) weighHosts() {
	for _, p := range r.peers {
		if !p.hosts() || !p.up() {
			continue
		}
		switch {
		case p.epoch() == r.epoch:
		case r.shouldFollow(p):
			r.enterEpoch(p.epoch())
		case r.shouldDefect(p):
			r.defect(p)
		default:
			continue
		}
		r.establish(p)
	}
}

// shouldFollow is Raft's rule: within a lineage, the higher epoch is right.
func (r *Replica) shouldFollow(host *peer) bool {
	counter := host.beat.Epoch.Counter
	if !r.hasState() {
		return host.beat.Standing == msgs.Working && (counter > r.epoch.Counter || !r.hasWorkingHost())
	}
	if host.beat.Lineage != r.latest.Lineage {
		return false
	}
	settled := r.hosting != nil || r.following != nil && r.following.established
	return counter > r.epoch.Counter || counter == r.epoch.Counter && !settled
}

// shouldDefect reports whether to give up this side of a fork for another's. It
// waits for the winner to raise its epoch above ours, so that epochs never fall.
func (r *Replica) shouldDefect(host *peer) bool {
	if !r.hasState() || host.beat.Lineage == r.latest.Lineage || host.beat.Standing != msgs.Working ||
		host.beat.Leaving || host.beat.Epoch.Counter <= r.epoch.Counter {
		return false
	}
	return r.outrankedBy(host) || !r.hasWorkingHost() && (r.vigil.stranded || r.hopeless())
}

// outrankedBy compares two sides of a fork. The one that has gone on without a
// majority fewer times wins, so one that kept its majority always does; then the
// larger; then the one whose host has the lower key.
func (r *Replica) outrankedBy(p *peer) bool {
	return cmp.Or(
		cmp.Compare(p.beat.Lineage.Depth, r.latest.Lineage.Depth),
		cmp.Compare(r.latest.Size(), int(p.beat.Size)),
		cmp.Compare(p.beat.Epoch.Host, r.epoch.Host.Tag()),
	) < 0
}

// hopeless reports whether so many members are known to have left this lineage
// that the rest cannot make a quorum, even if all of them came back.
func (r *Replica) hopeless() bool {
	return !r.quorumOfMembers(func(m *Member) bool {
		if m.Contact == r.self.Contact {
			return m.Stint == r.self.Stint
		}
		p := r.peer(m.Contact.Player)
		return p == nil || !p.up() || r.voter(m) != nil && r.kin(p)
	})
}

// defect follows a host of another lineage. States are never merged: the host
// sends entries if ours are a prefix of its own, and a snapshot if not.
func (r *Replica) defect(host *peer) {
	r.self.Stint++
	r.log.dropAfter(r.confirmed())
	r.rebuildLatest()
	r.enterEpoch(host.epoch())
}

// raiseEpoch has a working host elected again above a peer that cannot follow it
// as it is: the loser of a fork, or one that promised to a failed candidate. A better
// side that is merely between hosts is no loser, or each would outbid the other for ever.
func (r *Replica) raiseEpoch() {
	h := r.hosting
	var outrun, rival bool
	for _, p := range r.peers {
		if !p.up() || p.beat.Size == 0 || p.beat.Leaving || p.beat.Epoch == r.epoch.Tag() {
			continue
		}
		switch counter := p.beat.Epoch.Counter; {
		case r.kin(p):
			outrun = outrun || counter > r.epoch.Counter
		case counter >= r.epoch.Counter && (p.beat.Standing == msgs.Stranded || !r.outrankedBy(p)):
			rival = true
		}
	}
	switch {
	case !r.Hosts() || r.leaving || !outrun && !rival:
		h.outrunSince = 0
	case h.outrunSince == 0:
		h.outrunSince = r.now.Awake
	case r.now.Awake-h.outrunSince >= raiseAfter, rival && r.now.Awake-h.outrunSince >= stagger:
		r.claim(r.highestCounter()+1, false)
	}
}
