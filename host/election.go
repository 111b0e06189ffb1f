package host

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/peerfray/peerfray/host/internal/quorum"
	"github.com/peerfray/peerfray/msgs"
)

// election watches for the lack of a working host, and decides when and how this peer tries for
// the role.
type election struct {
	*node
	random *rand.Rand

	working  bool
	doubts   bool
	stranded bool          // this peer would fork
	workedAt time.Duration // when there last was a working host, or a confirmation
	beatAt   time.Duration // when to repeat the doubt

	tryAt     time.Duration // this peer does not run sooner
	open      candidacy     // what could be tried, if nobody ahead in line does
	openSince time.Duration
	failures  int    // claims made since there last was a host
	yieldedTo uint64 // the highest counter whose claimant has been given time
}

// candidacy is a way to become host.
type candidacy uint8

const (
	noCandidacy candidacy = iota
	runAlone
	runForMajority
	runForFork
)

func (e *election) standing() msgs.Standing {
	switch {
	case e.joining():
		return msgs.Joining
	case e.working:
		return msgs.Working
	case e.stranded:
		return msgs.Stranded
	}
	return msgs.Seeking
}

// observe works out how this peer is faring in a role, and tells the others at once if that has changed.
func (e *election) observe(role role) {
	was, now := *e, e.now.Awake
	e.working = role.working()
	e.doubts = e.history.hasState() && (!e.working || role.doubts())
	switch host := e.peers.find(e.epoch.Host); {
	case e.working:
		e.madeProgress()
		e.tryAt, e.open, e.failures = 0, noCandidacy, 0
	case e.awaitsBlocked(), host != nil && host.up() && e.suspects(host, 0):
		// The grace starts only when a link is down, which leaves the time to dial another.
		e.madeProgress()
	default:
		e.stranded = now-e.workedAt >= ForkGrace || e.majorityQuit()
		if was.working && host != nil && host.up() && e.leaves(host) {
			e.tryAt = max(e.tryAt, now+handoverWait+2*e.peers.slowestRTT())
		}
	}
	// Beats are lost like any frame, so an election does not wait for their usual pace.
	if e.working != was.working || e.stranded != was.stranded || e.doubts != was.doubts ||
		e.doubts && now >= e.beatAt && now-e.workedAt < doubtRepeatTime {
		e.beatAt = now + doubtRepeatEvery
		e.peers.announce()
	}
}

func (e *election) madeProgress() { e.workedAt, e.stranded = e.now.Awake, false }

// awaitsBlocked reports whether a voter or a host is silent, and has said that it will be back. A
// fork would then only be undone.
func (e *election) awaitsBlocked() bool {
	return slices.ContainsFunc(e.peers, func(p *peer) bool {
		return p.blocks() && e.now.Awake < p.aliveAt && !p.up() &&
			(p.hosts() || e.history.quorum().Counts(quorum.Voter{Contact: p.contact, Stint: p.beat.Stint}))
	})
}

// majorityQuit reports whether the majority is gone and every voter that a fork would leave out
// has said goodbye, so that there is nobody to wait for.
func (e *election) majorityQuit() bool {
	if e.joining() || e.quorum(e.onSameSide) {
		return false
	}
	missing := func(v quorum.Voter) bool {
		p := e.peers.voter(&v)
		return v.Contact != e.self.Contact && (p == nil || !e.joinsFork(p) && !p.beat.Leaving)
	}
	set := e.history.quorum()
	return !slices.ContainsFunc(set.Voters, missing) && (set.Witness == nil || !missing(*set.Witness))
}

// next returns the way to run for host now, if any.
func (e *election) next() candidacy {
	if e.working || e.leaving || e.joining() || e.listening() || e.blocks() {
		return noCandidacy
	}
	e.yieldToClaimants()
	if open := e.possibleCandidacy(); open != e.open {
		e.open, e.openSince = open, e.now.Awake
	}
	at := max(e.tryAt, e.openSince) + e.headStartOfOthers()
	switch {
	case e.open == runAlone && e.epoch.Host == e.id():
		return runAlone // the claim that this peer has made needs a promise that will not come
	case e.open == runAlone:
		at = e.tryAt
	}
	if e.now.Awake < at {
		return noCandidacy
	}
	return e.open
}

func (e *election) possibleCandidacy() candidacy {
	switch {
	case e.mayTakeOverAlone():
		return runAlone
	case e.mayFork() && (!e.quorum(e.onSameSide) || e.now.Awake-e.workedAt >= forkDeadlock):
		return runForFork
	case e.votes() && e.quorum(e.grantsPreVote):
		return runForMajority
	}
	return noCandidacy
}

// grantsPreVote reports whether a peer would vote. No epoch is raised until a majority doubts the host, so a peer with a
// bad link cannot disturb a working match.
func (e *election) grantsPreVote(p *peer) bool {
	return e.onSameSide(p) && p.beat.Doubts && p.beat.Oldest <= e.history.confirmed()
}

// mayTakeOverAlone is a follower's exception to the majority. Of two voters, the host confirmed
// nothing without its follower, so the follower holds everything. Only one of the two can meet
// these conditions at a time: a host's log ends in an entry of its own.
func (e *election) mayTakeOverAlone() bool {
	other := e.history.quorum().PartnerOf(e.id())
	if other == nil || !e.votes() || e.history.latest.Barred(e.id()) != nil ||
		e.history.log.Last().Epoch != e.pledged || e.pledged.Host != other.Contact.Player {
		return false
	}
	p := e.peers.voter(other)
	return p == nil || e.suspects(p, 0) || e.leaves(p) || p.blocks()
}

// mayFork reports whether everyone within reach has given up on the majority, and could promise
// to this peer. One whose log no longer reaches back to ours could not, and has to claim itself.
func (e *election) mayFork() bool {
	return e.stranded && !slices.ContainsFunc(e.peers, func(p *peer) bool {
		return e.joinsFork(p) && (p.beat.Standing != msgs.Stranded || p.beat.Oldest > e.history.confirmed())
	})
}

// headStartOfOthers is how long this peer leaves to those ahead of it in the logged
// succession, so that usually only one claims.
func (e *election) headStartOfOthers() (wait time.Duration) {
	own, each := e.rank(e.id()), stagger+e.peers.slowestRTT()
	for _, p := range e.peers {
		if e.onSameSide(p) && !e.leaves(p) && !p.blocks() && p.id() != e.epoch.Host && e.rank(p.id()) < own {
			wait += each
		}
	}
	return wait
}

// rank is a player's place in line.
func (e *election) rank(player msgs.PlayerID) int {
	roster := &e.history.latest
	m := roster.Find(player)
	switch {
	case m == nil:
		return 3 * msgs.MaxPlayers
	case !m.Votes:
		return 2*msgs.MaxPlayers + int(m.Seat)
	case slices.Contains(roster.Succession, m.Seat):
		return slices.Index(roster.Succession, m.Seat)
	}
	return msgs.MaxPlayers + int(m.Seat)
}

// yieldToClaimants waits once for each claim that is heard of, but not for one whose claimant
// has since said that it leaves or blocks.
func (e *election) yieldToClaimants() {
	for _, p := range e.peers {
		if counter := p.beat.Epoch.Counter; e.onSameSide(p) && counter > max(e.epoch.Counter, e.yieldedTo) {
			e.yield(counter)
		}
	}
	if p := e.peers.find(e.epoch.Host); p != nil && !p.hosts() && (e.leaves(p) || p.blocks()) && e.yieldedTo == e.epoch.Counter {
		e.tryAt = 0
	}
}

// yield gives the claimant of an epoch the time for a round.
func (e *election) yield(counter uint64) {
	e.tryAt, e.yieldedTo = max(e.tryAt, e.now.Awake+e.roundTime()), counter
}

func (e *election) roundTime() time.Duration { return roundTime + 3*e.peers.slowestRTT() }

// claimed gives this peer's own claim a round, and then waits a random time that grows with each
// one that fails, which lets others try.
func (e *election) claimed() {
	e.failures++
	backoff := e.random.Int64N(int64(min(maxBackoff, stagger<<min(e.failures, 8))))
	e.working, e.doubts, e.tryAt = false, true, e.now.Awake+e.roundTime()+time.Duration(backoff)
}
