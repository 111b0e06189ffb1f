package engine

import (
	"slices"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/host"
)

// Undone is a request of this player's that was confirmed, and that a lost fork has taken back.
type Undone struct {
	Request Request
	// Kind, Action and Result are as they were in its [Confirmed].
	Kind   string
	Action any
	Result Result
	// Again is the new request, if the action has [Rules.Resubmit] and was submitted again. It ends
	// in one [Confirmed] or [Refused], like any other. It is zero if the submission failed, and if
	// the winning side may have the action already.
	Again Request
}

// Undone returns this player's requests that were undone, in the order in which they were made,
// or nil if there were none. The engine's own, such as a kick or a pause, are among them.
func (r Reset) Undone() []Undone {
	if r.undone == nil {
		return nil
	}
	return *r.undone
}

// redo describes what a snapshot has undone, and submits again what asks for that. It takes the
// handle's lock.
func (m *Match) redo(losses []loss) *[]Undone {
	if len(losses) == 0 {
		return nil
	}
	undone, superseded := make([]Undone, len(losses)), m.resetAhead()
	for i, l := range losses {
		undone[i] = Undone{Request: l.request, Kind: l.kind, Result: l.result}
		if l.wish.Amendment != nil {
			continue
		}
		call, refusal := m.view.machine.Decode(l.wish)
		if refusal != nil {
			continue
		}
		undone[i].Action = pointee(call.Params)
		if call.Action.Resubmit && l.absent && !superseded {
			// A failure leaves Again zero, which is how the game hears of it.
			undone[i].Again, _ = m.submit(pending{kind: l.kind, action: undone[i].Action, wish: l.wish, earlier: l.earlier})
		}
	}
	return &undone
}

// resetAhead reports whether the protocol has already gone on to another history than the one that
// the game is being shown. A request would go to that one, which may hold what this one lacks.
func (m *Match) resetAhead() bool {
	isReset := func(item core.News) bool { return item.Snapshot != nil && item.Snapshot.Cause != host.CaughtUp }
	if slices.ContainsFunc(m.view.news, isReset) {
		return true
	}
	m.handle.Lock()
	defer m.handle.Unlock()
	m.view.news = append(m.view.news, m.handle.Peer.TakeNews()...)
	return slices.ContainsFunc(m.view.news, isReset)
}
