package engine

import (
	"fmt"
	"slices"
	"testing"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// counted returns a seat whose count has a name and has got as far as a request.
func counted(since byte, applied uint64) *host.Member {
	return &host.Member{Since: msgs.Hash{since}, Applied: applied}
}

// confirmNext adds a receipt in count 1. Request n is submitted at index 10n and confirmed at 10n+5.
func (r *receipts) confirmNext(size int, earlier ...span) {
	r.last++
	at := 10 * uint64(r.last)
	p := pending{request: r.last, wish: msgs.Wish{Body: make([]byte, size)}, submittedAt: at, earlier: earlier}
	r.add(receipt{pending: p, index: at + 5, since: msgs.Hash{1}})
}

func receiptsOf(count int) *receipts {
	r := &receipts{}
	for range count {
		r.confirmNext(1)
	}
	return r
}

func healed(shared uint64) *core.Snapshot { return &core.Snapshot{Cause: host.Healed, Shared: shared} }

// expectLosses names each loss by its request, with a question mark unless it is sure to be absent.
func expectLosses(t *testing.T, want ...string) func([]loss, bool) []loss {
	return func(losses []loss, incomplete bool) []loss {
		t.Helper()
		var got []string
		for _, l := range losses {
			got = append(got, fmt.Sprint(l.request)+map[bool]string{false: "?"}[l.absent])
		}
		if incomplete {
			got = append(got, "and older")
		}
		if !slices.Equal(got, want) {
			t.Fatalf("undone: %v, not %v", got, want)
		}
		return losses
	}
}

func TestWhatASnapshotUndoes(t *testing.T) {
	for name, c := range map[string]struct {
		snapshot *core.Snapshot
		after    *host.Member
		want     []string
	}{
		"the count decides":           {healed(12), counted(1, 2), []string{"3", "4"}},
		"nothing lost":                {healed(12), counted(1, 4), nil},
		"a heal merged with a repair": {&core.Snapshot{Cause: host.Repaired}, counted(1, 3), []string{"4"}},
		"no seat":                     {healed(22), nil, []string{"2?", "3", "4"}},
		"another count":               {healed(25), counted(2, 9), []string{"3", "4"}},
		"submitted at the parting":    {healed(30), nil, []string{"3?", "4"}},
		"no seat, merged":             {&core.Snapshot{Cause: host.Repaired, Shared: 35}, nil, []string{"4"}},
		"the parting is not known":    {healed(0), nil, []string{"1?", "2?", "3?", "4?"}},
		"merely long away":            {&core.Snapshot{Cause: host.CaughtUp}, nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := receiptsOf(4)
			expectLosses(t, c.want...)(r.settle(c.snapshot, counted(1, 4), c.after))
			expectLosses(t)(r.settle(c.snapshot, c.after, c.after))
			if len(r.kept) != 4-len(c.want) || r.bytes != len(r.kept) {
				t.Errorf("%d are kept, in %d bytes", len(r.kept), r.bytes)
			}
		})
	}
}

func TestANewCountDoesNotUndoAnOlderOnesRequests(t *testing.T) {
	expectLosses(t)(receiptsOf(2).settle(healed(0), counted(2, 0), counted(2, 0)))
}

func TestAResubmissionIsNotRepeatedWhereAnEarlierOneMayBe(t *testing.T) {
	// Request 2 is undone while 3 is open, and comes back as 4. That is undone, and comes back as 5.
	history := func() *receipts {
		r := receiptsOf(2)
		r.last++
		losses := expectLosses(t, "2")(r.settle(healed(0), counted(1, 2), counted(1, 1)))
		r.confirmNext(1, losses[0].earlier...)
		losses = expectLosses(t, "4")(r.settle(healed(0), counted(1, 4), counted(1, 1)))
		r.confirmNext(1, losses[0].earlier...)
		return r
	}
	for applied, want := range map[uint64]string{1: "5", 2: "5?", 3: "5?", 4: "5?"} {
		expectLosses(t, want)(history().settle(healed(0), counted(1, 5), counted(1, applied)))
	}
	expectLosses(t, "5?")(history().settle(healed(16), counted(1, 5), nil))
}

func TestARequestSentToTwoHistoriesNeedsACountToBeRepeated(t *testing.T) {
	r := receiptsOf(2)
	expectLosses(t)(r.settle(healed(0), counted(1, 2), counted(1, 2)))
	r.confirmNext(1)
	expectLosses(t, "2?", "3")(r.settle(healed(16), counted(1, 3), nil))
}

func TestReceiptsAreBoundedAndOwnUpToIt(t *testing.T) {
	for size, bound := range map[int]int{0: maxReceipts, msgs.MaxAction: maxReceiptBytes / msgs.MaxAction} {
		r := &receipts{}
		for range bound + 3 {
			r.confirmNext(size)
		}
		if losses, incomplete := r.settle(healed(0), counted(1, 0), counted(1, 3)); len(losses) != bound || incomplete {
			t.Fatalf("%d of %d are undone, incomplete: %t", len(losses), bound, incomplete)
		}
		expectLosses(t, "and older")(r.settle(healed(0), counted(1, 3), counted(1, 2)))
		expectLosses(t)(r.settle(healed(0), counted(1, 2), counted(1, 2)))
		expectLosses(t, "and older")(r.settle(healed(12), counted(1, 2), nil))
		expectLosses(t)(r.settle(healed(12), nil, nil))
	}
}
