package host

import (
	"slices"
	"time"

	"github.com/peerfray/peerfray/host/internal/entrylog"
	"github.com/peerfray/peerfray/msgs"
)

// follower is the host's record of a peer that follows it.
type follower struct {
	*peer
	stint uint64 // in which it asked to follow
	needs need
	// newcomer says that it had no state then.
	newcomer bool
	// resetFrom is the earliest entry at which it may be given a snapshot.
	resetFrom uint64
	sent      uint64 // the last index sent, if it needs entries
	held      uint64 // the last index acknowledged

	followedAt time.Duration // when it was last heard to follow
	inbox      inbox
	applicant  *msgs.Applicant // set while it asks for a seat or a vote
}

type need uint8

const (
	needsEntries need = iota
	needsState
	needsReset
)

func newFollower(p *peer, m *msgs.Follow, h *history, viewIndex uint64, now time.Duration) *follower {
	f := &follower{peer: p, stint: m.Stint, sent: m.Confirmed.Index, followedAt: now}
	switch {
	case m.Confirmed.Index == 0:
		f.needs, f.newcomer = needsState, true
	case !h.containsConfirmed(m):
		f.needs = needsReset
		// From the snapshot, the loser of a fork works out which of its requests were undone. Before
		// the view, the log may still hold some that an earlier host was sent too. The view never
		// needs the vote of a peer from another lineage.
		if m.Lineage != h.latest.Lineage && m.Lineage != h.ledger.Roster.Lineage {
			f.resetFrom = viewIndex
		}
	}
	return f
}

// replicate sends the follower what it lacks, or returns why it cannot be served.
func (f *follower) replicate(epoch msgs.Epoch, h *history) *msgs.Refusal {
	if f.needs != needsEntries || f.sent < h.log.Base() {
		// One snapshot at a time, or a peer could have the host queue them without end.
		if f.link.Backlog() > batchBytes || h.confirmed() < f.resetFrom {
			return nil
		}
		state, refusal := h.snapshot()
		if refusal != nil {
			return refusal
		}
		f.link.Send(&msgs.Snapshot{Epoch: epoch, Lineage: h.latest.Lineage, Diverged: f.needs == needsReset, State: state, Stint: f.stint})
		f.needs, f.sent = needsEntries, h.confirmed()
	}
	for f.sent < h.log.Last().Index && f.link.Backlog() < maxReplicationBacklog {
		batch, size := &msgs.Append{Epoch: epoch, Lineage: h.latest.Lineage, Confirmed: h.confirmed(), Stint: f.stint}, 0
		for _, e := range h.log.After(f.sent) {
			batch.Entries, f.sent = append(batch.Entries, *e), e.Index
			if size += entrylog.Size(e); size >= batchBytes {
				break
			}
		}
		f.link.Send(batch)
	}
	return nil
}

// inbox is one player's requests that await the host's verdict.
type inbox []msgs.Submit

// add starts the list afresh for a request with no predecessor.
func (in *inbox) add(submit msgs.Submit) {
	if submit.After == 0 {
		*in = slices.Delete(*in, 0, len(*in))
	}
	*in = append(*in, submit)
}

// next takes the oldest request, unless its sender had confirmed more than the host has.
func (in *inbox) next(confirmed uint64) (submit msgs.Submit, ok bool) {
	if len(*in) == 0 || (*in)[0].Confirmed > confirmed {
		return submit, false
	}
	submit, (*in)[0] = (*in)[0], submit
	*in = (*in)[1:]
	return submit, true
}
