package engine

import (
	"slices"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// A player's confirmed requests are remembered up to these bounds, which cover a minute of
// an action in every frame.
const (
	maxReceipts     = 4096
	maxReceiptBytes = 4 << 20
)

// receipt is a request of this peer's that was confirmed.
type receipt struct {
	pending
	result Result
	index  uint64    // of its entry
	since  msgs.Hash // names the count that it was added to; see [host.Member.Since]
}

// span is the requests from an earlier submission of an action to the last that had been made when
// it was undone. A history whose count stopped within it may hold that submission.
type span struct{ first, last Request }

// receipts works out which of this peer's confirmed requests a snapshot has undone, and which of
// those can be submitted again without the risk of applying twice. A playback submits nothing, and
// so has none.
type receipts struct {
	kept  []receipt // in order of request
	bytes int
	// forgotten stands for all that the bounds have pushed out: none is later than it. Its request
	// is zero if there are none.
	forgotten receipt

	// last is the latest request, and lastAtHeal what that was at the latest heal. Those up to it
	// may have been sent to more than one history.
	last, lastAtHeal Request
}

// loss is a request that was undone.
type loss struct {
	receipt
	// absent says that the new history is sure to hold no submission of this action. The receipt's
	// earlier spans then include the one that has just been undone.
	absent bool
}

func (r *receipts) add(confirmed receipt) {
	confirmed.action = nil // the game may have changed it since, and the wish holds it too
	r.kept, r.bytes = append(r.kept, confirmed), r.bytes+len(confirmed.wish.Body)
	for len(r.kept) > maxReceipts || r.bytes > maxReceiptBytes {
		oldest := &r.kept[0]
		r.forgotten = receipt{pending: pending{request: oldest.request}, index: oldest.index, since: oldest.since}
		r.bytes -= len(oldest.wish.Body)
		r.kept[0], r.kept = receipt{}, r.kept[1:]
	}
}

// settle removes and returns those that a snapshot has undone, and reports whether forgotten ones
// may have been undone too. before and after are this run's seat in the two rosters, or nil.
func (r *receipts) settle(snapshot *core.Snapshot, before, after *host.Member) (losses []loss, incomplete bool) {
	// A heal that was merged with a repair has the repair's cause.
	j := jump{before, after, snapshot.Shared, snapshot.Cause == host.Healed || snapshot.Shared > 0}
	r.kept = slices.DeleteFunc(r.kept, func(c receipt) bool {
		if !j.undoes(&c) {
			return false
		}
		absent := r.absent(&c, j)
		c.earlier = append(slices.Clip(c.earlier), span{c.request, r.last})
		losses, r.bytes = append(losses, loss{c, absent}), r.bytes-len(c.wish.Body)
		return true
	})
	if f := &r.forgotten; f.request != 0 && j.undoes(f) {
		incomplete = true
		if j.counts(f) {
			f.request = Request(after.Applied)
		} else {
			f.index = j.shared
		}
	}
	if j.healed || len(losses) > 0 {
		r.lastAtHeal = r.last
	}
	return losses, incomplete
}

// absent reports whether the new history is sure to lack every submission of an undone action.
func (r *receipts) absent(c *receipt, j jump) bool {
	if j.counts(c) {
		applied := Request(j.after.Applied)
		return !slices.ContainsFunc(c.earlier, func(s span) bool { return s.first <= applied && applied <= s.last })
	}
	// With no count to go by, it must have been made after the histories parted, and sent to no other.
	return j.shared > 0 && c.submittedAt > j.shared && c.request > r.lastAtHeal && len(c.earlier) == 0
}

// jump is what a snapshot says about this peer's requests.
type jump struct {
	before, after *host.Member
	shared        uint64
	healed        bool
}

// counts reports whether the new history has kept the count that a request was added to.
func (j jump) counts(c *receipt) bool { return j.after != nil && j.after.Since == c.since }

func (j jump) undoes(c *receipt) bool {
	switch {
	case j.counts(c):
		return uint64(c.request) > j.after.Applied
	case j.before != nil && j.after != nil && j.before.Since == j.after.Since:
		return false // it is older than the entry that began the count, which both histories hold
	}
	return j.healed && c.index > j.shared
}
