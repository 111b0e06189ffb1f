package engine_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

// town is a game of buying plots.
type town struct {
	*engine.Game
	land                 *engine.State[land]
	buy, sell, name, dig *engine.Action[int]
	buyAll               *engine.Action[[]int]
	recurse, roll        *engine.Action[struct{}]
}

type land struct {
	Owners   [8]string
	Shared   engine.SharedFunds
	Own      engine.PlayerFunds
	Purse    string // "shared", "own" or "none"
	Rolls    []int
	Harvests int
	RipeAt   time.Duration
}

var errSold = &engine.Refusal{Code: "sold", Message: "it is sold"}

const price = 60

func newTown(purse string) *town {
	g := &town{Game: engine.NewGame("town", "1")}
	g.land = engine.NewState(g.Game, "land", engine.Hooks[land]{
		New: func() land {
			return land{Purse: purse, Shared: engine.SharedFunds{Cash: 200}, Own: engine.PlayerFunds{Start: 100}, RipeAt: 5 * time.Second}
		},
		Funds: func(l *land) engine.Funds {
			return map[string]engine.Funds{"shared": &l.Shared, "own": &l.Own}[l.Purse]
		},
		Deadline: func(l *land) (time.Duration, bool) { return l.RipeAt, true },
		Tick:     func(l *land, at engine.Context) { l.Harvests, l.RipeAt = l.Harvests+1, at.Time+5*time.Second },
	})
	g.buy = engine.NewAction(g.land, "buy", engine.Rules[land, int]{
		For: engine.Players, Title: "Cannot buy",
		Query: func(l *land, _ engine.Context, plot int) (engine.Quote, error) {
			if l.Owners[plot] != "" {
				return engine.Quote{}, errSold
			}
			return engine.Quote{Cost: price, Category: "land", Position: &engine.Position{X: int32(plot)}, Data: plot}, nil
		},
		Execute: func(l *land, at engine.Context, plot int) { l.Owners[plot] = at.Player.Name },
	})
	g.sell = engine.NewAction(g.land, "sell", engine.Rules[land, int]{
		For:     engine.Players,
		Query:   func(*land, engine.Context, int) (engine.Quote, error) { return engine.Quote{Cost: -price / 2}, nil },
		Execute: func(l *land, _ engine.Context, plot int) { l.Owners[plot&7] = "" },
	})
	nothing := func(*land, engine.Context, int) {}
	g.name = engine.NewAction(g.land, "name", engine.Rules[land, int]{For: engine.Everyone, WhilePaused: true, Cooldown: 2 * time.Second, Execute: nothing})
	g.dig = engine.NewAction(g.land, "dig", engine.Rules[land, int]{Execute: nothing})
	g.buyAll = engine.NewAction(g.land, "buy_all", engine.Rules[land, []int]{
		For: engine.Players,
		Query: func(_ *land, _ engine.Context, plots []int) (engine.Quote, error) {
			quote := engine.Quote{Cost: 1, Category: "fees"}
			for _, plot := range plots {
				quote.Steps = append(quote.Steps, g.buy.With(plot))
			}
			return quote, nil
		},
	})
	g.recurse = engine.NewAction(g.land, "recurse", engine.Rules[land, struct{}]{
		Query: func(*land, engine.Context, struct{}) (engine.Quote, error) {
			return engine.Quote{Steps: []engine.Step{g.recurse.With(struct{}{})}}, nil
		},
	})
	g.roll = engine.NewAction(g.land, "roll", engine.Rules[land, struct{}]{
		For: engine.Players, Execute: func(l *land, at engine.Context, _ struct{}) { l.Rolls = append(l.Rolls, at.Rand().Int()) },
	})
	return g
}

func townTable(t *testing.T, purse string, size int) (*town, *table) {
	g := newTown(purse)
	return g, newTable(t, g.Game, size, enginetest.Options{Network: internet, Rate: 10})
}

func TestResultKeepsItsPartsApartAndIsRecorded(t *testing.T) {
	g, tb := townTable(t, "shared", 3)
	buyer, witness := tb.peers[1], tb.peers[2].Match
	bought := tb.expect(buyer, engine.OK)(g.buy.Submit(buyer.Match, 3))
	tb.must(bought.Cost == price && bought.Category == "land" && bought.Position.X == 3 && bought.Data == 3 && bought.Err() == nil, "got %+v", bought)
	again := tb.expect(buyer, "sold")(g.buy.Submit(buyer.Match, 3))
	tb.must(again.Title == "Cannot buy" && again.Message == "it is sold" && again.Cost == 0 && errors.Is(again.Err(), errSold), "got %+v", again)
	tb.expect(buyer, engine.OK)(g.sell.Submit(buyer.Match, 3))

	account, funds := witness.Account(buyer.ID()), g.land.Get(witness).Shared
	tb.must(account.Actions == 2 && account.Spent == price/2 && account.Last == "sell" && account.Position.X == 3, "the account is %+v", account)
	tb.must(funds.Cash == 200-price/2 && funds.Spent["land"] == price, "the funds are %+v", funds)
}

func TestFundsAreSharedOrOwnOrOff(t *testing.T) {
	for purse, want := range map[string][]engine.Status{
		"shared": {"ok", "ok", "ok", "cannot_afford"},
		"own":    {"ok", "ok", "cannot_afford", "cannot_afford"},
		"none":   {"ok", "ok", "ok", "ok"},
	} {
		g, tb := townTable(t, purse, 2)
		for plot, status := range want {
			p := tb.peers[plot%2]
			result := tb.expect(p, status)(g.buy.Submit(p.Match, plot))
			tb.must((result.Cost == 0) == (purse == "none"), "with %s funds it cost %d", purse, result.Cost)
		}
	}
}

func TestTwoPurchasesThatFundsCoverOnce(t *testing.T) {
	g, tb := townTable(t, "shared", 4)
	tb.expect(tb.peers[0], engine.OK)(g.buyAll.Submit(tb.peers[0].Match, []int{0, 1}))
	a, b := tb.peers[1], tb.peers[2]
	first, second := tb.sent(g.buy.Submit(a.Match, 2)), tb.sent(g.buy.Submit(b.Match, 3))
	tb.peers[0].Kill()
	statuses := []engine.Status{tb.result(a, first).Status, tb.result(b, second).Status}
	slices.Sort(statuses)
	tb.must(slices.Equal(statuses, []engine.Status{"cannot_afford", engine.OK}), "got %v", statuses)
	for _, e := range seen[engine.Confirmed](tb, tb.peers[3]) {
		tb.must(e.Result.Message == "", "a bystander was told %+v", e.Result)
	}
	tb.must(len(seen[engine.Refused](tb, a))+len(seen[engine.Refused](tb, b)) == 1 && len(seen[engine.Refused](tb, tb.peers[3])) == 0, "not one refusal")
}

// newAuction has a price that goes up by 10 with each bid. A pair is two bids, the second for at most its parameter.
func newAuction() (*engine.Game, *engine.State[land], *engine.Action[struct{}], *engine.Action[int64]) {
	game := engine.NewGame("auction", "1")
	state := engine.NewState(game, "lot", engine.Hooks[land]{
		New:   func() land { return land{Shared: engine.SharedFunds{Cash: 1000}} },
		Funds: func(l *land) engine.Funds { return &l.Shared },
	})
	bid := engine.NewAction(state, "bid", engine.Rules[land, struct{}]{
		For: engine.Players,
		Query: func(l *land, _ engine.Context, _ struct{}) (engine.Quote, error) {
			return engine.Quote{Cost: 10 * int64(l.Harvests+1)}, nil
		},
		Execute: func(l *land, _ engine.Context, _ struct{}) { l.Harvests++ },
	})
	pair := engine.NewAction(state, "pair", engine.Rules[land, int64]{
		For: engine.Players,
		Query: func(_ *land, _ engine.Context, limit int64) (engine.Quote, error) {
			return engine.Quote{Steps: []engine.Step{bid.With(struct{}{}), bid.With(struct{}{}).AtMost(limit)}}, nil
		},
	})
	return game, state, bid, pair
}

func TestNobodyPaysMoreThanItOffered(t *testing.T) {
	game, lot, bid, pair := newAuction()
	tb := newTable(t, game, 3, enginetest.Options{Network: internet})
	host, late := tb.peers[0], tb.peers[1]
	m, step := late.Match, bid.With(struct{}{})

	shown := m.Query(step).Cost
	tb.sent(host.Match.Submit(step))
	raised := tb.expect(late, "too_expensive")(m.Submit(step.AtMost(shown)))
	tb.must(shown == 10 && raised.Cost == 20 && errors.Is(raised.Err(), engine.ErrTooExpensive), "shown %d, it got %+v", shown, raised)
	tb.expect(late, engine.OK)(m.Submit(step.AtMost(20)))

	tb.must(m.Query(pair.With(40).AtMost(69)).Status == "too_expensive", "a preview ignores the limit")
	tb.expect(late, "too_expensive")(m.Submit(pair.With(40).AtMost(69)))
	tb.expect(late, "too_expensive")(pair.Submit(m, 39))
	tb.expect(late, engine.OK)(m.Submit(pair.With(40).AtMost(70)))
	for _, p := range tb.peers {
		l := lot.Get(p.Match)
		tb.must(l.Harvests == 4 && l.Shared.Cash == 900, "after %d bids there is %d", l.Harvests, l.Shared.Cash)
	}
}

func TestPriceLimitCoversIncomeAndIsIgnoredWithNoFunds(t *testing.T) {
	for purse, want := range map[string]engine.Status{"shared": "too_expensive", "none": engine.OK} {
		g, tb := townTable(t, purse, 1)
		p := tb.peers[0]
		tb.expect(p, want)(p.Match.Submit(g.buy.With(0).AtMost(0)))
		tb.expect(p, want)(p.Match.Submit(g.sell.With(0).AtMost(-price)))
		tb.expect(p, engine.OK)(p.Match.Submit(g.sell.With(0).AtMost(-price / 2)))
	}
}

func TestNestedActionsApplyWholeOrNotAtAll(t *testing.T) {
	g, tb := townTable(t, "shared", 2)
	p := tb.peers[1]
	tb.expect(p, "sold")(g.buyAll.Submit(p.Match, []int{0, 1, 0}))
	tb.expect(p, "invalid")(g.buyAll.Submit(p.Match, []int{0, 99}))
	dear := tb.expect(p, "cannot_afford")(g.buyAll.Submit(p.Match, []int{0, 1, 2, 3}))
	tb.expect(tb.peers[0], "too_large")(g.recurse.Submit(tb.peers[0].Match, struct{}{}))
	l := g.land.Get(p.Match)
	tb.must(l.Owners == [8]string{} && l.Shared.Cash == 200 && dear.Cost == 4*price+1, "a refused action left %+v", l)

	tb.expect(p, engine.OK)(g.buyAll.Submit(p.Match, []int{0, 1}))
	tb.must(l.Owners == [8]string{"p1", "p1"} && l.Shared.Spent["fees"] == 2*price+1 && p.Match.Account(p.ID()).Actions == 1, "got %+v", l)
}

func TestGroupsDenyByDefaultAndChangeDuringPlay(t *testing.T) {
	g, tb := townTable(t, "none", 3)
	admin, p := tb.peers[0], tb.peers[1]
	allowed, forbidden, byAdmin := tb.expect(p, engine.OK), tb.expect(p, "forbidden"), tb.expect(admin, engine.OK)
	forbidden(g.dig.Submit(p.Match, 0))
	forbidden(p.Match.Pause())
	forbidden(p.Match.Permit(engine.Players, "dig", true))
	byAdmin(g.dig.Submit(admin.Match, 0))

	byAdmin(admin.Match.SetGroup(p.ID(), engine.Spectators))
	forbidden(g.buy.Submit(p.Match, 0))
	allowed(g.name.Submit(p.Match, 0))
	tb.expect(admin, "invalid")(admin.Match.SetGroup(p.ID(), "miners"))
	tb.expect(admin, "invalid")(admin.Match.Permit("miners", "dug", true))
	byAdmin(admin.Match.Permit("miners", "dig", true))
	byAdmin(admin.Match.SetGroup(p.ID(), "miners"))
	byAdmin(admin.Match.Permit(engine.Players, "buy", false))

	admin.Kill()
	allowed(g.dig.Submit(p.Match, 0))
	forbidden(g.buy.Submit(p.Match, 0))
	tb.expect(tb.peers[2], "forbidden")(g.buy.Submit(tb.peers[2].Match, 0))

	// Waiting until its seat is gone does not get a player out of its group.
	p.Match.Leave()
	tb.pass(3 * time.Minute)
	p.Restart()
	tb.settle()
	tb.must(p.Match.Account(p.ID()).Group == "miners", "the account is %+v", p.Match.Account(p.ID()))
}

func TestCooldownIsPerPlayerAndRunsInAPause(t *testing.T) {
	g, tb := townTable(t, "none", 2)
	a, b := tb.peers[0], tb.peers[1]
	tb.expect(a, engine.OK)(a.Match.Pause())
	tb.expect(a, engine.OK)(g.name.Submit(a.Match, 0))
	tb.expect(a, "cooling_down")(g.name.Submit(a.Match, 0))
	tb.expect(b, engine.OK)(g.name.Submit(b.Match, 0))
	tb.pass(2 * time.Second)
	tb.expect(a, engine.OK)(g.name.Submit(a.Match, 0))
}

func TestPauseLongerThanEveryTimeout(t *testing.T) {
	g, tb := townTable(t, "shared", 3)
	admin, p := tb.peers[0], tb.peers[1]
	tb.expect(admin, "not_paused")(admin.Match.Resume())
	tb.expect(admin, engine.OK)(admin.Match.SetAdmin(p.ID(), true))
	tb.expect(admin, engine.OK)(admin.Match.Pause())
	stopped := p.Match.Time()
	tb.pass(3 * time.Minute)
	tb.must(tb.sim.Report().Elections == 0 && len(seen[engine.Left](tb, p)) == 0, "the pause disturbed the roster")
	admin.Kill()
	late := tb.add()
	refused := tb.expect(late, "paused")(g.buy.Submit(late.Match, 0))
	tb.expect(late, engine.OK)(g.name.Submit(late.Match, 0))
	l := g.land.Get(late.Match)
	tb.must(late.Match.Paused() && p.Match.Time() == stopped && l.Harvests == 0 && l.Owners[0] == "" && refused.Cost == 0, "in the pause: %+v", l)

	tb.expect(p, engine.OK)(p.Match.Resume())
	tb.pass(5 * time.Second)
	tb.must(l.Harvests == 1 && p.Match.Time() > stopped+4*time.Second && p.Match.Time() < stopped+6*time.Second, "afterwards: %v, %+v", p.Match.Time(), l)
}

func TestActionOfAPeerThatVanishesIsNeverItsSuccessors(t *testing.T) {
	applied := 0
	for wait := range 12 {
		g := newTown("own")
		tb := newTable(t, g.Game, 3, enginetest.Options{Seed: uint64(wait), Network: internet, Rate: 10, MaxPlayers: 3})
		gone := tb.peers[2]
		tb.sent(g.buy.Submit(gone.Match, 0))
		if wait > 0 { // otherwise it dies before it has sent anything
			tb.pass(time.Duration(wait) * 6 * time.Millisecond)
		}
		gone.Kill()
		tb.pass(2*time.Minute + 15*time.Second)
		heir := tb.add()
		self, _ := heir.Match.Player(heir.ID())
		l := g.land.Get(heir.Match)
		tb.must(self.Seat == 2 && l.Own.Balance(heir.ID()) == 100 && heir.Match.Account(heir.ID()).Actions == 0 && l.Owners[0] != heir.Name, "the newcomer has %+v", l)
		if l.Owners[0] != "" {
			applied++
		}
	}
	if applied == 0 || applied == 12 {
		t.Errorf("the action was applied in %d of 12 runs, so one of the two cases was never tried", applied)
	}
}

func TestQueriesAndPreviewsSendAndChangeNothing(t *testing.T) {
	run := func(busy bool) (enginetest.Report, land) {
		g, tb := townTable(t, "shared", 3)
		m := tb.peers[1].Match
		for i := 0; busy && i < 1000; i++ {
			ghost, result := g.land.Ghost(m, g.buyAll.With([]int{0, 1, 2, 3}))
			tb.must(result.Status == engine.OK && result.Cost == 4*price+1 && ghost.Owners[3] == "p1" && ghost.Shared.Cash == 200, "the ghost is %+v", ghost)
			_, _ = g.land.Ghost(m, g.roll.With(struct{}{}))
			tb.must(g.buy.Query(m, i%8).Cost == price && g.buyAll.Query(m, []int{0, 1, 2, 3}).Status == "cannot_afford" &&
				g.buyAll.Price(m, []int{0, 1, 2, 3}).Status == engine.OK && g.dig.Query(m, 0).Status == "forbidden", "a query is wrong")
		}
		tb.must(m.StateHash() == tb.peers[2].Match.StateHash(), "the state differs from an idle peer's")
		tb.expect(tb.peers[1], engine.OK)(g.roll.Submit(m, struct{}{}))
		return tb.sim.Report(), *g.land.Get(m)
	}
	// The fingerprint covers the time and size of every packet.
	idle, idleLand := run(false)
	if busy, busyLand := run(true); busy != idle || !slices.Equal(busyLand.Rolls, idleLand.Rolls) {
		t.Errorf("idle: %+v %v; busy: %+v %v", idle, idleLand.Rolls, busy, busyLand.Rolls)
	}
}

func TestPredictionShowsAtOnceAndCorrectsItself(t *testing.T) {
	g, tb := townTable(t, "shared", 3)
	host, p := tb.peers[0], tb.peers[1]
	tb.sent(g.buy.Submit(p.Match, 0))
	tb.sent(g.buy.Submit(p.Match, 1))
	predicted := g.land.Predicted(p.Match)
	tb.must(predicted.Owners == [8]string{"p1", "p1"} && predicted.Shared.Cash == 200-2*price && g.land.Get(p.Match).Owners[0] == "", "predicted %+v", predicted)
	tb.must(g.buy.Query(p.Match, 0).Status == "sold", "a query overlooks what is pending")

	// The host's claim is ordered first, and is heard of before either of p's is answered.
	tb.sent(g.buy.Submit(host.Match, 0))
	tb.frame = func(*enginetest.Peer) {
		if g.land.Get(p.Match).Owners[0] == "p0" {
			tb.must(g.land.Predicted(p.Match).Owners == [8]string{"p0", "p1"}, "predicted %+v", g.land.Predicted(p.Match))
		}
	}
	tb.pass(time.Second)
	tb.must(g.land.Predicted(p.Match) == g.land.Get(p.Match) && g.land.Get(p.Match).Owners == [8]string{"p0", "p1"}, "got %+v", g.land.Get(p.Match))
}

func TestQueryChangesNothingAndExecuteChargesWhatItQuoted(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		g := newTown(rapid.SampledFrom([]string{"shared", "own", "none"}).Draw(r, "purse"))
		tb := newTable(t, g.Game, 2, enginetest.Options{Rate: 100})
		admin, p := tb.peers[0], tb.peers[1]
		cash := func() int64 { l := g.land.Get(p.Match); return l.Shared.Cash + l.Own.Balance(p.ID()) }
		for range rapid.IntRange(1, 25).Draw(r, "steps") {
			plot, plots := rapid.IntRange(-1, 8).Draw(r, "plot"), rapid.SliceOfN(rapid.IntRange(0, 8), 0, 4).Draw(r, "plots")
			switch rapid.IntRange(0, 12).Draw(r, "event") {
			case 0:
				tb.result(admin, tb.sent(admin.Match.Pause()))
			case 1, 2, 3:
				tb.result(admin, tb.sent(admin.Match.Resume()))
			case 4:
				tb.result(admin, tb.sent(admin.Match.SetGroup(p.ID(), rapid.SampledFrom(admin.Match.Groups()).Draw(r, "group"))))
			}
			step := rapid.SampledFrom([]engine.Step{g.buy.With(plot), g.sell.With(plot), g.buyAll.With(plots), g.dig.With(plot)}).Draw(r, "action")
			hash, before, owners := p.Match.StateHash(), cash(), g.land.Get(p.Match).Owners
			_, _ = g.land.Ghost(p.Match, step)
			quoted := p.Match.Query(step)
			if p.Match.StateHash() != hash {
				r.Fatal("a query changed the state")
			}
			got := tb.result(p, tb.sent(p.Match.Submit(step)))
			charged := got.Cost
			if got.Status != engine.OK {
				charged = 0
			}
			gated := p.Match.Paused() || p.Match.Account(p.ID()).Group == engine.Spectators
			if got.Status != quoted.Status || got.Cost != quoted.Cost || before-cash() != charged ||
				got.Status != engine.OK && g.land.Get(p.Match).Owners != owners || gated && got.Status != "paused" && got.Status != "forbidden" {
				r.Fatalf("quoted %+v, got %+v, and the cash went from %d to %d", quoted, got, before, cash())
			}
		}
	})
}

func TestRosterIsAmendedDuringPlay(t *testing.T) {
	_, tb := townTable(t, "none", 3)
	admin, p, other := tb.peers[0], tb.peers[1], tb.peers[2]
	tb.expect(p, "name_taken")(p.Match.Rename("P\u200b2"))
	tb.expect(p, "invalid")(p.Match.Rename("\u200b"))
	tb.expect(p, engine.OK)(p.Match.Rename("Zoë 🚀"))
	renamed := seen[engine.Renamed](tb, other)
	tb.must(len(renamed) == 1 && renamed[0].Was == "p1" && renamed[0].Player.Name == "Zoë 🚀", "got %+v", renamed)

	tb.expect(p, "forbidden")(p.Match.SetRate(50))
	tb.expect(admin, "invalid")(admin.Match.SetRate(0))
	tb.expect(admin, engine.OK)(admin.Match.SetRate(50))
	tb.expect(admin, engine.OK)(admin.Match.HandOver(other.ID()))
	tb.pass(time.Second)
	host, _ := p.Match.Player(tb.sim.Host().ID())
	tb.must(p.Match.Rate() == 50 && host.ID == other.ID() && !host.Admin, "the rate is %d, and the host %+v", p.Match.Rate(), host)
}
