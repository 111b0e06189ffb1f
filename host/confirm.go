package host

import (
	"slices"

	"github.com/peerfray/peerfray/msgs"
)

// confirm applies whatever the role knows to be confirmed.
func (r *protocol) confirm() {
	index := r.role.confirmable()
	if index <= r.history.confirmed() {
		return
	}
	// Nobody waits for a check, so word of one can go with the next beat.
	awaited := slices.ContainsFunc(r.history.log.After(r.history.confirmed())[:index-r.history.confirmed()], func(e *msgs.Entry) bool { return e.Check == nil })
	r.history.confirm(index, r.applied)
	r.election.madeProgress()
	if h, hosts := r.role.(*hosting); hosts && awaited {
		for _, f := range h.followers {
			f.link.BeatNow()
		}
	}
}

// applied tells every part of an entry that the ledger has just applied.
func (r *protocol) applied(e *msgs.Entry, outcome *Outcome) {
	r.clock.Reach(e.Time, r.now.Real)
	r.requests.settle(r.self.Contact, e, outcome, r.now.Awake)
	r.liveness.markAlive(e)
	var digest msgs.Hash
	switch {
	case e.Check != nil:
		digest = r.history.ledger.Digest()
		r.stateCheck.begin(e.Index, digest)
	case e.Leave != nil && r.removed != nil:
		r.leavingAt = r.now.Awake // many may have been kicked, and they go one at a time
	case e.Request != nil && e.Request.Wish.Amendment != nil && outcome.Refusal == nil:
		r.reactToAmendment(e.Request.Player, e.Request.Wish.Amendment)
	}
	r.listener.Applied(e, digest)
	r.checkReady()
}

// reactToAmendment does this peer's own part in an amendment.
func (r *protocol) reactToAmendment(sender msgs.PlayerID, a *msgs.Amendment) {
	switch h, hosts := r.role.(*hosting); {
	case a.Verb == msgs.Rename && sender == r.id():
		r.self.Name = a.Name // so that the name survives being seated anew
	case a.Verb == msgs.PassHost && hosts:
		h.handover.named = a.Player
	}
}

// restored tells every part that the ledger was replaced.
func (r *protocol) restored(cause Cause) {
	r.clock.Reach(r.history.ledger.Time, r.now.Real)
	r.stateCheck.restart()
	r.liveness.restart()
	if cause == Healed {
		r.requests.closeUpTo(r.requests.lastRepeat)
	}
	r.requests.abandon(r.self.Contact, &r.history.ledger.Roster)
	r.election.madeProgress()
	r.listener.Restored(cause)
	r.checkReady()
}

func (r *protocol) checkReady() {
	if !r.ready && r.seat(&r.history.ledger.Roster) != nil {
		r.ready = true
		r.listener.Ready()
	}
}
