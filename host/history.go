package host

import (
	"fmt"
	"slices"

	"github.com/peerfray/peerfray/host/internal/entrylog"
	"github.com/peerfray/peerfray/host/internal/quorum"
	"github.com/peerfray/peerfray/msgs"
)

// history is a peer's log, with the state at its last confirmed entry and the roster at its end.
type history struct {
	ledger Ledger       // index zero until there is a state
	log    entrylog.Log // always holds the ledger's entry and every later one
	latest Roster       // at the end of the log; votes are counted against it
	checks uint64       // how many the log has ever held
	retain int          // confirmed entries to keep

	voters    []quorum.Voter // latest's
	changedAt uint64         // the index of the last change to them, if that is unconfirmed
	witness   *quorum.Voter  // of that change
	// awaitsRepair keeps more of the log, which has to reach back to a state that is on its way.
	awaitsRepair bool
	// revision rises whenever either roster may have changed.
	revision uint64
}

func (h *history) confirmed() uint64 { return h.ledger.Mark.Index }
func (h *history) hasState() bool    { return h.confirmed() > 0 }

// quorum returns those whose votes count. A witness whose ban is confirmed holds that ban, and
// will not take over.
func (h *history) quorum() quorum.Set {
	set := quorum.Set{Voters: h.voters}
	if w := h.witness; w != nil && h.changedAt > h.confirmed() &&
		(h.ledger.Roster.Barred(w.Contact.Player) == nil || h.latest.Barred(w.Contact.Player) == nil) {
		set.Witness = w
	}
	return set
}

// hold appends an entry to the log.
func (h *history) hold(e *msgs.Entry) {
	if h.log.Append(e); e.Check != nil {
		h.checks++
	}
	h.track(e)
}

// track moves the latest roster on by one entry.
func (h *history) track(e *msgs.Entry) {
	h.latest.apply(e)
	h.revision++
	if e.View == nil && e.Join == nil && e.Leave == nil && e.Vote == nil {
		return
	}
	before := quorum.Set{Voters: h.voters}
	switch h.voters = votersOf(&h.latest); {
	case e.View != nil && len(e.View.Voters) > 0:
		h.changedAt, h.witness = e.Index, nil
	case !slices.Equal(before.Voters, h.voters):
		h.changedAt, h.witness = e.Index, before.PartnerOf(e.Epoch.Host)
	}
}

func votersOf(roster *Roster) (voters []quorum.Voter) {
	for m := range roster.voters {
		voters = append(voters, quorum.Voter{Contact: m.Contact, Stint: m.Stint})
	}
	return voters
}

// rebuildLatest is for when the log or the ledger has changed other than by growing.
func (h *history) rebuildLatest() {
	h.latest = h.ledger.Roster.clone()
	h.voters, h.changedAt, h.witness = votersOf(&h.latest), 0, nil
	h.revision++
	for _, e := range h.log.After(h.confirmed()) {
		h.track(e)
	}
}

func (h *history) dropAfter(index uint64) {
	h.log.DropAfter(index)
	h.rebuildLatest()
}

// merge adds entries that chain onto the log, and reports whether they displaced
// others. What the log holds beyond them stays unless it conflicts.
func (h *history) merge(entries []msgs.Entry) (displaced bool) {
	for i := range entries {
		e := &entries[i]
		if held := h.log.At(e.Index); held != nil {
			if held.Hash == e.Hash {
				continue
			}
			h.dropAfter(e.Index - 1)
			displaced = true
		}
		h.hold(e)
	}
	return displaced
}

// confirm applies every entry up to index, and reports each.
func (h *history) confirm(index uint64, applied func(*msgs.Entry, *Outcome)) {
	for _, e := range h.log.After(h.confirmed())[:index-h.confirmed()] {
		outcome := h.ledger.Apply(e)
		applied(e, &outcome)
	}
	h.revision++
	if !h.awaitsRepair || h.log.Len() > 3*retainedEntries {
		h.log.Compact(index, h.retain, retainedBytes)
	}
}

// restart replaces the state and the log.
func (h *history) restart(image *Image) error {
	if err := h.ledger.Restore(image); err != nil {
		return err
	}
	h.log.RestartAt(image.Mark, image.Epoch, image.Time)
	h.rebuildLatest()
	return nil
}

// repair replaces the state with another peer's at an entry of the log. It keeps the log, which
// was never in doubt and which others may be counting on.
func (h *history) repair(image *Image) error {
	confirmed := h.confirmed()
	if err := h.ledger.Restore(image); err != nil {
		return err
	}
	for h.confirmed() < confirmed {
		h.ledger.Apply(h.log.At(h.confirmed() + 1))
	}
	h.rebuildLatest()
	return nil
}

func (h *history) snapshot() ([]byte, *msgs.Refusal) {
	state, err := h.ledger.Snapshot()
	if err != nil {
		return nil, msgs.AsRefusal(err)
	}
	if len(state) > msgs.MaxSnapshot {
		return nil, msgs.ErrTooLarge.Because(
			fmt.Sprintf("the match's state is %d bytes, and a snapshot holds %d", len(state), msgs.MaxSnapshot))
	}
	return state, nil
}

// branch says how far this history has followed its latest lineage.
func (h *history) branch() msgs.Branch {
	branch := msgs.Branch{Lineage: h.latest.Lineage, Held: h.log.Position()}
	if h.ledger.Roster.Lineage == branch.Lineage {
		branch.Agreed = h.ledger.Roster.Agreed
	}
	return branch
}

// containsConfirmed reports whether this history has what a follower has confirmed, even if the log
// no longer reaches back that far. Whatever a lineage confirmed is in every later log of it.
func (h *history) containsConfirmed(m *msgs.Follow) bool {
	if m.Confirmed.Index >= h.log.Base() {
		return h.log.Holds(m.Confirmed)
	}
	roster, confirmed := &h.ledger.Roster, msgs.Position{Counter: m.Counter, Index: m.Confirmed.Index}
	return m.Lineage == roster.Lineage || slices.ContainsFunc(roster.Branches, func(b msgs.Branch) bool {
		return b.Lineage == m.Lineage && !confirmed.After(b.Held)
	})
}
