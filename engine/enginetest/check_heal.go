package enginetest

import (
	"fmt"
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// These checks judge each heal from the tree of all that any peer has confirmed. They share no
// code or state with the rule that they check.

// heal is a history that a peer has given up for that of an epoch's host.
type heal struct {
	lost   *record
	agreed agreement
	winner msgs.Epoch
}

// agreement holds, for each lineage, the last index that one peer knows a majority to have confirmed.
type agreement map[msgs.Lineage]uint64

// noteAgreement tells an entry that a majority has confirmed from one that a new lineage has
// inherited, or that a lone voter has confirmed by itself.
func (r *run) noteAgreement(known *record, e *msgs.Entry) {
	w := &r.watch
	// What a peer knows reaches a fork only if it is one of those who make it.
	if w.agreed == nil || e.View != nil && len(e.View.Voters) > 0 &&
		!slices.ContainsFunc(e.View.Voters, func(a msgs.Applicant) bool { return a.Contact == r.core.Contact() }) {
		w.agreed = agreement{}
	}
	voters := 0
	for _, s := range known.seats {
		if s.votes {
			voters++
		}
	}
	if voters > 1 && r.core.Replica().Beat().Lineage == known.lineage {
		known.agreed, w.agreed[known.lineage] = true, e.Index
	}
}

// recordPlay checks that no play is logged for a time in which the host was asleep.
func (r *run) recordPlay(known *record, e *msgs.Entry) {
	const slack = time.Second
	awake := e.Time - known.checkAt + slack
	for _, p := range r.sim.peers {
		for _, pause := range p.pauses {
			if p.ID() == e.Epoch.Host && pause.to-pause.from > slack {
				awake -= max(0, min(pause.to, e.Time)-max(pause.from, known.checkAt)-slack/2)
			}
		}
	}
	if e.Check.Play > awake*time.Duration(len(r.sim.peers)) {
		r.Fail(fmt.Errorf("entry %d logs %v of play, and its host was awake for %v at most", e.Index, e.Check.Play, awake))
	}
	known.play, known.checkAt = known.play+e.Check.Play, e.Time
}

// checkHeal judges the peer's last reset, once it has reached the winner's own entries.
func (r *run) checkHeal(won *record) {
	h := r.watch.heal
	if h == nil || won.epoch != h.winner {
		return
	}
	r.watch.heal = nil
	parting := h.lost.lastSharedWith(won)
	switch {
	case h.agreed[parting.lineage] > parting.mark.Index && !r.core.Replica().Beat().Leaving:
		r.Fail(fmt.Errorf("a heal undid entry %d, which a majority had confirmed", h.agreed[parting.lineage]))
	case won.agreedSince(parting):
		r.sim.report.ResetsByMajority++
	case won.play < h.lost.play && !r.core.Replica().Beat().Leaving:
		r.Fail(fmt.Errorf("a heal undid %v of play for %v", h.lost.play-parting.play, won.play-parting.play))
	default:
		r.sim.report.ResetsByPlay++
	}
}

func (known *record) lastSharedWith(other *record) *record {
	for known != other {
		if known.mark.Index >= other.mark.Index {
			known = known.parent
		} else {
			other = other.parent
		}
	}
	return known
}

// agreedSince reports whether a majority of an ancestor's lineage has confirmed a later entry of this history.
func (known *record) agreedSince(ancestor *record) bool {
	for ; known != ancestor; known = known.parent {
		if known.agreed && known.lineage == ancestor.lineage {
			return true
		}
	}
	return false
}
