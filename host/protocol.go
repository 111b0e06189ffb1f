package host

import (
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// role is a peer's part in its epoch: *following, *claiming or *hosting.
type role interface {
	// working reports whether the epoch has a host that a majority backs.
	working() bool
	// doubts reports whether the peer would welcome another host, although this one works.
	doubts() bool
	// held is the last index known to agree with the epoch's host.
	held() uint64
	// confirmable is the last index that may be applied, or zero.
	confirmable() uint64
}

// protocol steps a replica's parts in order, and makes every change of role that they call for.
type protocol struct {
	*node
	listener Listener

	role       role
	election   election
	healing    healing
	liveness   liveness
	stateCheck stateCheck
	requests   requests

	shared    uint64        // see [Replica.Shared]
	quits     bool          // the player wants to leave, and may not have said so yet
	leavingAt time.Duration // when it wanted to, and then when it said so
	removed   *msgs.Refusal
}

func newProtocol(n *node, config Config) *protocol {
	return &protocol{
		node: n, listener: config.Listener,
		role:       &following{node: n},
		election:   election{node: n, random: config.Random},
		healing:    healing{node: n, sides: map[*peer]*msgs.Side{}},
		liveness:   liveness{node: n},
		stateCheck: stateCheck{node: n, servedAt: map[*peer]time.Duration{}},
	}
}

func (r *protocol) found(settings msgs.Settings) {
	r.history.ledger.Roster.Settings = settings
	r.history.rebuildLatest()
	r.epoch = msgs.Epoch{Counter: 1, Host: r.id()}
	r.becomeHost(&msgs.View{}).order(msgs.Entry{Join: new(r.self)})
	r.step()
}

func (r *protocol) step() {
	r.liveness.step()
	if r.quits {
		r.quit()
	}
	r.followHigherEpoch()
	r.confirm()
	r.election.observe(r.role)
	verdict := r.heal()
	if verdict.winner == nil {
		r.campaign()
	}
	r.sendRequests()
	switch role := r.role.(type) {
	case *hosting:
		r.host(role, verdict)
	case *following:
		role.step()
	}
	r.stateCheck.step()
	r.checkSeat()
}

func (r *protocol) hosts() bool {
	_, hosts := r.role.(*hosting)
	return hosts && r.election.working && r.history.ledger.Epoch == r.epoch
}

// followHigherEpoch is Raft's rule: within a lineage, the higher epoch is right.
func (r *protocol) followHigherEpoch() {
	for _, p := range r.peers {
		if !p.hosts() || !p.up() {
			continue
		}
		if p.epoch() != r.epoch && r.outranks(p) {
			r.follow(p.epoch())
		}
		if f, follows := r.role.(*following); follows && !f.established && p.epoch() == r.epoch {
			f.establish(p)
			r.requests.resend()
		}
	}
}

func (r *protocol) outranks(host *peer) bool {
	counter := host.beat.Epoch.Counter
	if !r.history.hasState() {
		return host.beat.Standing == msgs.Working && (counter > r.epoch.Counter || !r.role.working())
	}
	settled := false
	switch role := r.role.(type) {
	case *hosting:
		settled = true
	case *following:
		settled = role.established
	}
	return host.beat.Lineage == r.history.latest.Lineage && (counter > r.epoch.Counter || counter == r.epoch.Counter && !settled)
}

// heal goes over to the winner of a fork. States are never merged: its host sends entries if
// ours are a prefix of its own, and a snapshot if not.
func (r *protocol) heal() verdict {
	if !r.history.hasState() || r.election.working && !r.hosts() {
		return verdict{} // a follower leaves it to its host, and a host waits for its view
	}
	v := r.healing.judge(r.election.working)
	if v.winner != nil && r.healing.maySwitchSides(v.winner, r.election.working) {
		r.self.Stint++
		r.history.dropAfter(r.history.confirmed())
		r.follow(v.winner.epoch()).establish(v.winner)
		r.election.observe(r.role)
	}
	return v
}

func (r *protocol) campaign() {
	if h, hosts := r.role.(*hosting); hosts && h.partnerGaveUpVote() {
		r.takeOverAlone()
	}
	switch candidacy := r.election.next(); candidacy {
	case runAlone:
		r.takeOverAlone()
	case runForMajority, runForFork:
		r.claim(r.highestCounter()+1, candidacy == runForFork)
	}
	c, claims := r.role.(*claiming)
	if !claims {
		return
	}
	if view := c.view(r.election.stranded); view != nil {
		h := r.becomeHost(view)
		for _, p := range r.peers {
			if promise := c.promises[p]; promise != nil {
				h.onFollow(p, &promise.Follow)
			}
		}
		r.election.observe(h)
	}
}

func (r *protocol) host(h *hosting, v verdict) {
	r.confirm()
	// A host that has just woken may be about to learn that the others went on without it.
	if r.election.working && !r.leaving && v.winner == nil && (!v.undecided || !r.listening()) {
		for change, due := h.membership.next(); due; change, due = h.membership.next() {
			h.order(change)
		}
		h.orderTimers(&r.liveness.play)
		h.orderRequests(r.listener)
		r.confirm()
	}
	h.replicate()
	h.handover.step(r.liveness.hears)
	if v.raise && r.hosts() && !r.leaving {
		r.claim(r.highestCounter()+1, false)
		r.campaign()
	}
}

func (r *protocol) follow(epoch msgs.Epoch) *following {
	f := &following{node: r.node, stint: r.self.Stint}
	r.epoch, r.pledged, r.role = epoch, epoch, f
	r.requests.resend()
	return f
}

func (r *protocol) claim(counter uint64, fork bool) {
	r.epoch = msgs.Epoch{Counter: counter, Host: r.id()}
	r.role = newClaiming(r.node, fork)
	r.election.claimed()
}

func (r *protocol) takeOverAlone() {
	r.epoch = msgs.Epoch{Counter: r.highestCounter() + 1, Host: r.id()}
	r.election.observe(r.becomeHost(r.loneView()))
}

func (r *protocol) becomeHost(view *msgs.View) *hosting {
	approver, _ := r.listener.(approver)
	h := newHosting(r.node, view, approver)
	r.role = h
	r.requests.resend()
	r.peers.announce()
	return h
}

func (r *protocol) forget(p *peer) {
	r.peers = slices.DeleteFunc(r.peers, func(other *peer) bool { return other == p })
	delete(r.healing.sides, p)
	delete(r.stateCheck.servedAt, p)
	switch role := r.role.(type) {
	case *hosting:
		role.forget(p)
	case *following:
		if p.id() == r.epoch.Host {
			role.established, role.subscribed = false, false
		}
	}
}

// sendRequests waits until a follower has caught up, since only then does it know which of its
// requests the host's history has answered.
func (r *protocol) sendRequests() {
	if len(r.requests.open) == 0 || !r.election.working || r.role.held() == 0 || r.seat(&r.history.latest) == nil {
		return
	}
	switch role := r.role.(type) {
	case *hosting:
		r.requests.send(r.now.Awake, 0, role.inbox.add)
	case *following:
		link := role.host().link
		r.requests.send(r.now.Awake, link.Backlog(), func(submit msgs.Submit) {
			submit.Epoch, submit.Confirmed = r.epoch, r.history.confirmed()
			link.Send(&submit)
		})
	}
}

// quit puts the goodbye off for a moment while this host is the only voter and another player may
// be about to get its vote back. Nobody could otherwise succeed it without a fork.
func (r *protocol) quit() {
	if !r.quits && !r.leaving {
		r.quits, r.leavingAt = true, r.now.Awake
	}
	_, hosts := r.role.(*hosting)
	awaitsHeir := hosts && len(r.history.voters) == 1 && slices.ContainsFunc(r.peers, func(p *peer) bool {
		return (p.up() || p.blocks()) && !r.leaves(p) && r.history.latest.Seated(p.id(), p.contact.Incarnation) != nil
	})
	if !awaitsHeir || r.now.Awake-r.leavingAt > voteAfterLeaving {
		r.leave()
	}
}

func (r *protocol) leave() {
	if !r.leaving {
		r.leaving, r.leavingAt = true, r.now.Awake
		r.peers.announce()
	}
}

// checkSeat has a peer leave that is barred, or that would have to fork into a match with no room
// for it. One that is barred goes on voting as any leaver does, so that kicks fork nothing.
func (r *protocol) checkSeat() {
	refusal := r.history.ledger.Roster.Barred(r.id())
	if refusal == nil && r.election.standing() == msgs.Stranded && r.history.latest.Barred(r.id()) == nil {
		refusal = r.history.latest.Refuses(r.id())
	}
	if refusal != nil && r.removed == nil {
		r.removed = refusal
		r.leave()
	}
}
