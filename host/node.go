package host

import (
	"slices"
	"time"

	"github.com/peerfray/peerfray/host/internal/clock"
	"github.com/peerfray/peerfray/host/internal/quorum"
	"github.com/peerfray/peerfray/msgs"
)

// node is what outlasts a replica's changes of role, and what every part of it may read.
type node struct {
	self    msgs.Applicant
	history history
	peers   peers
	clock   clock.Clock

	epoch   msgs.Epoch // the highest promised, claimed or followed
	pledged msgs.Epoch // the same, leaving out this peer's own claims

	now    Now
	lateAt time.Duration // when a step last came late
	wokeAt time.Duration // when the last pause ended

	ready, away, leaving, strained bool
	blockUntil                     time.Duration // in real time
}

func (n *node) id() msgs.PlayerID        { return n.self.Contact.Player }
func (n *node) matchTime() time.Duration { return n.clock.At(n.now.Real) }
func (n *node) blocks() bool             { return n.now.Real < n.blockUntil }

func (n *node) seat(roster *Roster) *Member { return roster.Seated(n.id(), n.self.Contact.Incarnation) }

func (n *node) asVoter() quorum.Voter {
	return quorum.Voter{Contact: n.self.Contact, Stint: n.self.Stint}
}

// votes reports whether this peer counts towards a quorum.
func (n *node) votes() bool { return n.history.quorum().Has(n.asVoter()) }

// joining reports whether this peer has yet to be given a seat.
func (n *node) joining() bool { return !n.ready && !n.votes() }

// quorum reports whether this peer and those that agree are enough to elect a host.
func (n *node) quorum(agrees func(*peer) bool) bool {
	self := n.asVoter()
	return n.history.quorum().Agree(func(v *quorum.Voter) bool {
		p := n.peers.voter(v)
		return p != nil && agrees(p) || *v == self
	})
}

// confirmable returns the most that a quorum holds, given how much this peer and each other does.
func (n *node) confirmable(own uint64, held func(*peer) uint64) uint64 {
	self := n.asVoter()
	return n.history.quorum().Held(func(v *quorum.Voter) uint64 {
		if *v == self {
			return own
		}
		if p := n.peers.voter(v); p != nil {
			return min(own, held(p))
		}
		return 0
	})
}

// onSameSide reports whether a peer is heard, and is on this side of any fork.
func (n *node) onSameSide(p *peer) bool {
	return p.beat.Size > 0 && p.beat.Lineage == n.history.latest.Lineage && p.up()
}

// leaves reports whether a peer is on its way out, by its own word or by a confirmed ban.
func (n *node) leaves(p *peer) bool {
	return p.beat.Leaving || n.history.ledger.Roster.Barred(p.id()) != nil
}

// suspects reports whether a host has been silent for too long, or will have been after a while.
// A peer whose own step came late may have frames waiting, so it goes by the link's slower word.
func (n *node) suspects(host *peer, within time.Duration) bool {
	if !host.up() {
		return true
	}
	link, timed := host.link.(timedLink)
	if !timed || n.now.Awake-n.lateAt < lateStep {
		return false
	}
	silent, limit := link.Silence()
	return silent+min(within, limit/3) >= limit
}

// listening reports whether the peer has just woken from a pause. An away peer's
// timers pause it every second, so it cannot wait for a second without one.
func (n *node) listening() bool {
	return !n.away && n.wokeAt > 0 && n.now.Awake-n.wokeAt < listenAfterWake
}

// side states this peer's case in a heal. One that could not host has nothing to defend, so it claims nothing.
func (n *node) side() *msgs.Side {
	side := &msgs.Side{
		Branches: slices.Concat(n.history.latest.Branches, []msgs.Branch{n.history.branch()}),
		Play:     n.history.ledger.Roster.Play,
		Host:     n.epoch.Host,
	}
	if n.joining() || n.leaving {
		side.Play = 0
		for i := range side.Branches {
			side.Branches[i].Agreed = msgs.Position{}
		}
	}
	return side
}

// highestCounter is the highest epoch counter that this peer knows or hears.
func (n *node) highestCounter() uint64 {
	highest := n.epoch.Counter
	for _, p := range n.peers {
		if p.up() {
			highest = max(highest, p.beat.Epoch.Counter)
		}
	}
	return highest
}

func (n *node) followMessage() msgs.Follow {
	ledger := &n.history.ledger
	return msgs.Follow{
		Epoch: n.epoch, Confirmed: ledger.Mark, Lineage: ledger.Roster.Lineage, Counter: ledger.Epoch.Counter,
		Name: n.self.Name, Stint: n.self.Stint,
	}
}

func (n *node) enrolMessage() msgs.Enrol {
	return msgs.Enrol{Stint: n.self.Stint, Name: n.self.Name, Door: n.self.Door}
}
