package host

import (
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// campaign is one attempt to become host. It asks, which changes nothing, and only
// if a quorum would agree does it claim a new epoch.
type campaign struct {
	deadline time.Duration

	// While asking:
	askAt   time.Duration
	granted []msgs.PlayerID
	counter uint64 // the highest that the granting peers know

	// While claiming:
	claim    *msgs.Claim
	promises map[msgs.PlayerID]*msgs.Promise
}

// seekHost campaigns while there is no working host.
func (r *Replica) seekHost() {
	if r.working || r.leaving || r.Standing() == msgs.Joining {
		return
	}
	if r.campaign != nil && r.now.Awake > r.campaign.deadline {
		r.backOff()
	}
	if r.campaign == nil && r.now.Awake >= r.vigil.tryAt && !r.listening() {
		r.startCampaign()
	}
	switch c := r.campaign; {
	case c == nil:
	case c.claim == nil:
		r.ask()
	default:
		r.countPromises()
	}
}

func (r *Replica) startCampaign() {
	electable := r.quorum(r.kin)
	switch {
	case r.mayTakeOverAlone():
		r.takeOverAlone()
	case r.mayFork() && (!electable || r.now.Awake-r.workedAt >= forkDeadlock):
		r.claim(r.highestCounter()+1, true)
	case electable && r.votes():
		r.vigil.round++
		r.campaign = &campaign{deadline: r.now.Awake + r.roundTime(), counter: r.epoch.Counter}
	}
}

// highestCounter is the highest epoch counter that this peer knows or hears.
func (r *Replica) highestCounter() uint64 {
	highest := r.epoch.Counter
	for _, p := range r.peers {
		if p.up() {
			highest = max(highest, p.beat.Epoch.Counter)
		}
	}
	return highest
}

// mayTakeOverAlone is the one exception to the majority. In a roster of two the
// host confirmed nothing without its follower, so the follower holds everything.
// Only one of the two can meet these conditions at a time: a host's log ends in an
// entry of its own.
func (r *Replica) mayTakeOverAlone() bool {
	other := r.latest.partnerOf(r.id())
	if other == nil || !r.votes() || r.latest.Barred(r.id()) != nil ||
		r.log.last().Epoch != r.pledged || r.pledged.Host != other.Contact.Player {
		return false
	}
	p := r.voter(other)
	return p == nil || !p.up() || p.beat.Leaving
}

func (r *Replica) takeOverAlone() {
	r.enterEpoch(msgs.Epoch{Counter: r.highestCounter() + 1, Host: r.id()})
	r.takeOffice(&msgs.View{Roster: []msgs.Applicant{r.self}, Quit: r.quitters()})
}

func (r *Replica) quitters() []msgs.PlayerID {
	var players []msgs.PlayerID
	for _, p := range r.peers {
		if p.beat.Leaving {
			players = append(players, p.id())
		}
	}
	return players
}

// companion reports whether a peer would belong to a fork made now.
func (r *Replica) companion(p *peer) bool {
	return r.kin(p) && !p.beat.Leaving && p.beat.Standing != msgs.Joining && r.latest.Barred(p.id()) == nil
}

// mayFork reports whether everyone within reach has given up on the majority.
func (r *Replica) mayFork() bool {
	return r.vigil.stranded && !slices.ContainsFunc(r.peers, func(p *peer) bool {
		return r.companion(p) && p.beat.Standing != msgs.Stranded
	})
}

func (r *Replica) ask() {
	c := r.campaign
	if r.quorum(func(p *peer) bool { return slices.Contains(c.granted, p.id()) }) {
		r.claim(c.counter+1, false)
		return
	}
	if r.now.Awake < c.askAt {
		return
	}
	c.askAt = r.now.Awake + askEvery
	for _, p := range r.peers {
		if r.kin(p) && !slices.Contains(c.granted, p.id()) {
			p.link.Send(&msgs.Ask{Round: r.vigil.round, Lineage: r.latest.Lineage, Confirmed: r.confirmed()})
		}
	}
}

// canSupply reports whether this peer could send a candidate all that it lacks.
func (r *Replica) canSupply(lineage msgs.Lineage, confirmed uint64) bool {
	return r.hasState() && lineage == r.latest.Lineage && confirmed >= r.log.base.Index
}

func (r *Replica) onAsk(p *peer, m *msgs.Ask) {
	// A leaving host works on, to confirm its tail, but wants to be replaced.
	if r.working && (r.hosting == nil || !r.leaving) || !r.canSupply(m.Lineage, m.Confirmed) {
		return
	}
	if c := r.campaign; c != nil && (c.claim != nil || r.precedes(r.id(), p.id())) {
		return
	}
	r.campaign = nil
	r.yield()
	p.link.Send(&msgs.Grant{Round: m.Round, Counter: r.epoch.Counter})
}

func (r *Replica) onGrant(p *peer, m *msgs.Grant) error {
	if !msgs.Plausible(m.Counter) {
		return errImplausible
	}
	if c := r.campaign; c != nil && c.claim == nil && m.Round == r.vigil.round && !slices.Contains(c.granted, p.id()) {
		c.granted, c.counter = append(c.granted, p.id()), max(c.counter, m.Counter)
	}
	return nil
}

func (r *Replica) onHandover(m *msgs.Handover) {
	switch {
	case m.Epoch != r.epoch || r.leaving || !r.votes():
	case r.mayTakeOverAlone():
		r.takeOverAlone()
	default:
		r.claim(r.epoch.Counter+1, false)
	}
}

func (r *Replica) claim(counter uint64, fork bool) {
	r.enterEpoch(msgs.Epoch{Counter: counter, Host: r.id()})
	r.working = false
	r.campaign = &campaign{
		deadline: r.now.Awake + r.roundTime(),
		promises: map[msgs.PlayerID]*msgs.Promise{},
		claim: &msgs.Claim{
			Counter: counter, Lineage: r.latest.Lineage, Fork: fork,
			Confirmed: r.confirmed(), Last: r.log.position(),
		},
	}
	for _, p := range r.peers {
		if r.kin(p) {
			p.link.Send(r.campaign.claim)
		}
	}
	r.countPromises()
}

// onClaim promises at most once for each counter, so a lineage has one host for each.
func (r *Replica) onClaim(p *peer, m *msgs.Claim) error {
	if !msgs.Plausible(m.Counter) {
		return errImplausible
	}
	if m.Counter <= r.epoch.Counter || !r.canSupply(m.Lineage, m.Confirmed) || m.Fork && !r.vigil.stranded {
		return nil
	}
	r.enterEpoch(msgs.Epoch{Counter: m.Counter, Host: p.id()})
	r.following.subscribed = true
	r.yield()
	promise := &msgs.Promise{Follow: r.followMessage(), Enrol: r.enrolMessage()}
	if r.log.position().After(m.Last) && m.Confirmed <= r.log.last().Index {
		for _, e := range r.log.after(m.Confirmed) {
			promise.Tail = append(promise.Tail, *e)
		}
	}
	p.link.Send(promise)
	return nil
}

func (r *Replica) onPromise(p *peer, m *msgs.Promise) {
	if m.Follow.Epoch != r.epoch {
		return
	}
	if r.hosting != nil {
		r.onFollow(p, &m.Follow)
		return
	}
	c := r.campaign
	if c == nil || c.claim == nil {
		return
	}
	if n := len(m.Tail); n > 0 && positionOf(&m.Tail[n-1]).After(r.log.position()) {
		if n > MaxLogEntries-2*retainedEntries || !chains(r.log.at(r.confirmed()), m.Tail) {
			return
		}
		r.merge(m.Tail)
	}
	m.Tail = nil
	c.promises[p.id()] = m
}

// countPromises counts against the roster of the best log so far, which this peer
// has by now adopted.
func (r *Replica) countPromises() {
	c := r.campaign
	promised := func(p *peer) bool {
		promise := c.promises[p.id()]
		return promise != nil && promise.Enrol.Stint == p.beat.Stint
	}
	var view *msgs.View
	switch {
	case r.votes() && r.quorum(promised):
		view = &msgs.View{}
	case c.claim.Fork && r.vigil.stranded && !slices.ContainsFunc(r.peers, func(p *peer) bool { return r.companion(p) && !promised(p) }):
		view = &msgs.View{Forked: true, Roster: []msgs.Applicant{r.self}, Quit: r.quitters()}
		for _, p := range r.peers {
			if r.companion(p) && len(view.Roster) < r.latest.Settings.MaxPlayers {
				view.Roster = append(view.Roster, p.applicant(&c.promises[p.id()].Enrol))
			}
		}
	default:
		return
	}
	r.takeOffice(view)
	for _, p := range r.peers {
		if promise := c.promises[p.id()]; promise != nil {
			r.onFollow(p, &promise.Follow)
		}
	}
	r.assess()
}
