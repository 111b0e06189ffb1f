package engine_test

import (
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/internal/rules"
)

// guestbook is a game of signing a list, in which no line may come twice if it is claimed.
type guestbook struct {
	*engine.Game
	lines              *engine.State[[]string]
	sign, claim, chalk *engine.Action[string]
}

func newGuestbook(resubmit bool) *guestbook {
	g := &guestbook{Game: engine.NewGame("guestbook", "1")}
	g.lines = engine.NewState(g.Game, "lines", engine.Hooks[[]string]{})
	r := engine.Rules[[]string, string]{
		For:     engine.Players,
		Execute: func(lines *[]string, _ engine.Context, line string) { *lines = append(*lines, line) },
	}
	g.chalk = engine.NewAction(g.lines, "chalk", r)
	r.Resubmit = resubmit
	g.sign = engine.NewAction(g.lines, "sign", r)
	r.Query = func(lines *[]string, _ engine.Context, line string) (engine.Quote, error) {
		if slices.Contains(*lines, line) {
			return engine.Quote{}, errSold
		}
		return engine.Quote{Data: len(*lines)}, nil
	}
	g.claim = engine.NewAction(g.lines, "claim", r)
	return g
}

// isolate cuts one peer off from the other two until it plays on alone.
func (t *table) isolate(p *enginetest.Peer) {
	t.Helper()
	t.sim.Partition(p)
	t.ok(t.sim.Until(time.Minute, func() bool {
		return slices.ContainsFunc(seen[engine.HostChanged](t, p), func(e engine.HostChanged) bool { return e.Forked })
	}))
}

// granted waits for a request to be confirmed, without needing the match to settle.
func (t *table) granted(p *enginetest.Peer) func(engine.Request, error) engine.Request {
	return func(request engine.Request, err error) engine.Request {
		t.Helper()
		t.ok(err)
		from := len(t.events[p])
		t.ok(t.sim.Until(time.Minute, func() bool {
			return slices.ContainsFunc(t.events[p][from:], func(event engine.Event) bool {
				e, ok := event.(engine.Confirmed)
				return ok && e.Request == request
			})
		}))
		return request
	}
}

func TestResetListsWhatWasUndoneAndResubmitsWhatAsks(t *testing.T) {
	g := newGuestbook(true)
	tb := newTable(t, g.Game, 3, enginetest.Options{Network: internet})
	winner, p := tb.peers[0], tb.peers[2]
	granted := tb.granted(p)
	tb.expect(p, engine.OK)(g.sign.Submit(p.Match, "before"))
	tb.isolate(p)
	tb.granted(winner)(g.claim.Submit(winner.Match, "prize"))
	requests := []engine.Request{
		granted(g.sign.Submit(p.Match, "one")), granted(g.chalk.Submit(p.Match, "fleeting")), granted(p.Match.Rename("other")),
		granted(g.claim.Submit(p.Match, "prize")), granted(g.sign.Submit(p.Match, "two")),
	}
	tb.sent(g.claim.Submit(p.Match, "prize")) // refused, so there is nothing to undo
	tb.pass(time.Second)

	tb.sim.Heal()
	tb.ok(tb.sim.Until(time.Minute, func() bool { return len(seen[engine.Reset](tb, p)) > 0 }))
	reset := seen[engine.Reset](tb, p)[0]
	undone := reset.Undone()
	tb.must(len(undone) == len(requests) && !reset.Incomplete && !reset.Desync, "got %+v with %+v", reset, undone)
	for i, want := range []engine.Undone{
		{Kind: "sign", Action: "one", Again: requests[4] + 2},
		{Kind: "chalk", Action: "fleeting"},
		{Kind: "rename"},
		{Kind: "claim", Action: "prize", Again: requests[4] + 3, Result: engine.Result{Data: 3}},
		{Kind: "sign", Action: "two", Again: requests[4] + 4},
	} {
		want.Request, want.Result.Status = requests[i], engine.OK
		tb.must(undone[i] == want, "got %+v, not %+v", undone[i], want)
	}

	want := []string{"before", "prize", "one", "two"}
	tb.ok(tb.sim.Until(time.Minute, func() bool { _, present := p.Match.Player(p.ID()); return present }))
	tb.must(slices.Equal(*g.lines.Predicted(p.Match), want), "predicted %v", *g.lines.Predicted(p.Match))
	tb.must(tb.result(p, undone[0].Again).Status == engine.OK && tb.result(p, undone[3].Again).Status == "sold", "wrong results")
	for _, peer := range tb.peers {
		tb.must(slices.Equal(*g.lines.Get(peer.Match), want), "%s has %v", peer.Name, *g.lines.Get(peer.Match))
	}
	tb.must(len(seen[engine.Reset](tb, winner)) == 0 && engine.Reset{}.Undone() == nil, "the winner was reset")
}

func TestAnActionThatBothSidesAppliedIsNotUndone(t *testing.T) {
	g := newGuestbook(true)
	tb := newTable(t, g.Game, 3, enginetest.Options{Network: internet})
	p := tb.peers[2]
	tb.sim.Cut(tb.peers[0], p)
	tb.sim.Cut(tb.peers[1], p)
	tb.sent(g.sign.Submit(p.Match, "both"))
	tb.pass(100 * time.Millisecond)
	tb.isolate(p)
	tb.pass(time.Second)
	tb.must(len(*g.lines.Get(p.Match)) == 1 && len(*g.lines.Get(tb.peers[0].Match)) == 1, "only one side has it")
	tb.sim.Heal()
	tb.settle()
	resets := seen[engine.Reset](tb, p)
	tb.must(len(resets) == 1 && resets[0].Undone() == nil && len(*g.lines.Get(p.Match)) == 1, "got %+v and %v", resets, *g.lines.Get(p.Match))
}

func TestAResubmissionThatFindsNoRoomIsOnlyListed(t *testing.T) {
	g := newGuestbook(true)
	tb := newTable(t, g.Game, 3, enginetest.Options{})
	p := tb.peers[2]
	tb.isolate(p)
	const batches, batch = 3, 500 // more than may be open at once
	for range batches {
		for range batch - 1 {
			tb.sent(g.sign.Submit(p.Match, ""))
		}
		tb.granted(p)(g.sign.Submit(p.Match, ""))
	}
	tb.sim.Heal()
	tb.settle()
	undone := seen[engine.Reset](tb, p)[0].Undone()
	again := slices.IndexFunc(undone, func(u engine.Undone) bool { return u.Again == 0 })
	lines := len(*g.lines.Get(p.Match))
	tb.must(len(undone) == batches*batch && again > 0 && lines == again, "%d undone, %d submitted again, %d applied", len(undone), again, lines)
}

func TestResubmitIsNoPartOfTheSchema(t *testing.T) {
	schema := func(g *guestbook) engine.Hash { return (*rules.Opaque)(g.Game).Unwrap().Schema() }
	if schema(newGuestbook(true)) != schema(newGuestbook(false)) {
		t.Error("builds that differ only in Resubmit cannot play together")
	}
}
