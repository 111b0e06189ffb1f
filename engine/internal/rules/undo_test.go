package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// faults are orders that write and then panic, by the rule that is to blame.
var faults = map[string]*order{
	"do_first.Query":    {PanicIn: "Query"},
	"do_first.Execute":  {PanicIn: "Execute", Steps: []part{{}}},
	"first.Funds":       {PanicIn: "Charge", Cost: 1},
	"do_second.Query":   {Steps: []part{{PanicIn: "Query"}}},
	"do_second.Execute": {Steps: []part{{}, {PanicIn: "Execute"}}},
}

func TestAnActionThatPanicsChangesNothing(t *testing.T) {
	for rule, fault := range faults {
		r := newRig(t, diaries())
		r.expect("ok", player, doFirst, &order{Numbers: []int{1}, Cost: 1})
		held, before := r.diary(first), peek(r.Machine)
		_, refusal := r.Perform(r.at(), r.wish(doFirst, fault), nil)
		r.must(*refusal == msgs.Refusal{Code: "invalid", Message: "malformed input: the game's rules panicked: boom"}, "got %+v", refusal)
		r.must(peek(r.Machine) == before && held == r.diary(first), "%s left %+v", rule, r.diary(first))
		r.must(len(r.panics) == 1 && r.panics[0].Rule == rule && r.panics[0].Message == "boom" &&
			strings.Contains(r.panics[0].Stack, "game_test.go"), "%s was reported as %+v", rule, r.panics)
		r.must(len(r.journal.writes) == 0, "the next panic would repeat %d writes", len(r.journal.writes))
	}
}

func TestAPreviewThatPanicsChangesNothing(t *testing.T) {
	for rule, fault := range faults {
		r := newRig(t, diaries())
		r.expect("ok", player, doFirst, &order{})
		before, fork := peek(r.Machine), r.Fork()
		_, _ = fork.Perform(r.at(), r.wish(doSecond, &order{Numbers: []int{1}}), nil)
		held, predicted, call := fork.States[second], peek(fork), Call{Action: r.game.Actions[doFirst], Params: fault}

		_, refusal := fork.Perform(r.at(), r.wish(doFirst, fault), nil)
		fork.Query(r.at(), call, Terms{})
		ghost, verdict := fork.Ghost(r.at(), call)
		r.must(refusal != nil && peek(fork) == predicted && held == fork.States[second], "%s tore the fork", rule)
		r.must(rule == "first.Funds" || verdict.Refusal != nil && peek(ghost) == predicted, "%s tore the ghost", rule) // which is not charged
		r.must(peek(r.Machine) == before && len(r.panics) == 0, "%s reached the parent: %v", rule, r.panics)
	}
}

func TestAHookThatPanicsSparesTheRestOfItsEntry(t *testing.T) {
	all := []string{"Tick", "Left", "Released", "Joined", "Execute"}
	for i, hook := range all[:4] {
		r := newRig(t, diaries())
		r.diary(first).Due, r.diary(first).Faulty = 1, hook
		one := r.roster.Members[:1]
		r.apply(&msgs.Request{Player: player, Wish: r.wish(doFirst, &order{})}, host.Changes{Joined: one, Left: one, Released: one})
		r.wrote(first, slices.Concat(all[:i], all[i+1:])...)
		r.wrote(second, all[1:4]...)
		r.must(len(r.panics) == 1 && r.panics[0].Rule == "first."+hook, "the panics are %+v", r.panics)
	}
}

func TestASaveHoldsNoTornHook(t *testing.T) {
	r := newRig(t, diaries())
	r.diary(first).Faulty = "Left"
	save, err := r.Export(&host.Ledger{Roster: r.roster}, nil)
	r.must(err == nil, "%v", err)
	resumed, err := r.game.Import(save)
	r.must(err == nil && r.Load(resumed.Opening) == nil, "%v", err)
	r.wrote(first)
	r.wrote(second, "Left", "Left")
}

func TestTornWritesAreKeptOnRequest(t *testing.T) {
	g := diaries()
	g.KeepTornWrites = true
	r := newRig(t, g)
	r.diary(first).Faulty = "Joined"
	r.apply(nil, host.Changes{Joined: r.roster.Members[:1]})
	r.expect("invalid", player, doFirst, &order{PanicIn: "Query"})
	r.expect("invalid", player, doFirst, &order{PanicIn: "Charge", Cost: 1})
	r.wrote(first, "Joined", "Query", "Execute")
	r.must(r.diary(first).Cash == 99 && r.Book().Accounts[player] == nil && len(r.panics) == 3, "got %+v", r.diary(first))
}

func TestTheJournalIsBoundedWithoutACheck(t *testing.T) {
	for _, size := range []int{0, 8000} {
		r := newRig(t, blobs(0))
		request := &msgs.Request{Player: player, Wish: r.wish(doFirst, new(make([]byte, size)))}
		roster, count := r.journal.freeze(&r.roster), min(maxJournalWrites, maxJournalBytes/(size+1))+10
		for range count {
			r.roster.Members[1].Applied++
			r.apply(request, host.Changes{})
		}
		r.must(len(r.journal.writes) <= 10 && r.journal.roster == roster, "it holds %d writes, or a roster for each", len(r.journal.writes))
		r.expect("invalid", player, doFirst, &[]byte{1})
		r.must(r.States[first].(*blob).Writes == count, "%d of %d writes are left", r.States[first].(*blob).Writes, count)
	}
}

func TestEachDistinctPanicIsLoggedOnce(t *testing.T) {
	r, twin := newRig(t, diaries()), newRig(t, diaries())
	twin.ShareLog(r.Machine)
	lines := func() int { return strings.Count(r.logged.String(), "level=ERROR") }
	for range 3 {
		r.expect("invalid", player, doFirst, &order{PanicIn: "Query"})
		twin.expect("invalid", player, doFirst, &order{PanicIn: "Query"})
		r.Fork().Query(r.at(), Call{Action: r.game.Actions[doFirst], Params: &order{PanicIn: "Query"}}, Terms{})
	}
	r.must(lines() == 1 && len(r.panics) == 3, "%d lines for %d panics", lines(), len(r.panics))

	r.game.Actions[doFirst].Execute = func(_ any, at Moment, _ any) { panic(at.Time) }
	for range 3 * maxLoggedMessages {
		r.expect("invalid", player, doFirst, &order{})
	}
	r.expect("invalid", player, doSecond, &order{PanicIn: "Execute"})
	r.must(lines() == 1+maxLoggedMessages+1, "%d lines", lines())
}

// copying returns a game like diaries whose hooks put the state back from a copy when they panic.
// With [applyCopying] it is the model of what a machine must do.
func copying() *Game {
	g := diaries()
	g.KeepTornWrites = true
	for i := first; i <= second; i++ {
		s := &g.States[i]
		for _, hook := range []*func(any, Moment){&s.Tick, &s.Left, &s.Released, &s.Joined} {
			plain := *hook
			*hook = func(state any, at Moment) {
				before, _ := s.Shape.Clone(state)
				defer func() {
					if recover() != nil {
						overwrite(state, before)
					}
				}()
				plain(state, at)
			}
		}
	}
	return g
}

// applyCopying uses the live roster, and no journal.
func applyCopying(m *Machine, e *msgs.Entry, roster *host.Roster, changes *host.Changes) *msgs.Refusal {
	at := Moment{Time: e.Time, Clock: e.Time, Seed: e.Hash, Roster: roster}
	for i := range m.States {
		m.applyHooks(i, at, changes)
	}
	if e.Request == nil {
		return nil
	}
	before, _ := m.Save()
	at.Member = roster.Find(e.Request.Player)
	_, refusal := m.Perform(at, e.Request.Wish, e.Request.Refusal)
	if refusal != nil {
		_ = m.Load(before)
	}
	return refusal
}

func drawOrder(t *rapid.T) *order {
	where := rapid.SampledFrom([]string{"", "", "", "", "", "Admit", "Query", "Execute", "Charge"})
	cost, refuse := rapid.Int64Range(-20, 40), rapid.SampledFrom([]bool{false, false, false, false, true})
	o := &order{Cost: cost.Draw(t, "cost"), Refuse: refuse.Draw(t, "refuse"), PanicIn: where.Draw(t, "panic"), Numbers: []int{1, 2}}
	for range rapid.IntRange(0, 2).Draw(t, "steps") {
		o.Steps = append(o.Steps, part{cost.Draw(t, "cost"), refuse.Draw(t, "refuse"), where.Draw(t, "panic")})
	}
	return o
}

func TestStatesEqualThoseOfAModelThatCopies(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		g, modelGame := diaries(), copying()
		for i := first; i <= second; i++ {
			faulty := rapid.SampledFrom([]string{"", "Tick", "Left", "Released", "Joined"}).Draw(t, "faulty")
			due := time.Duration(rapid.IntRange(0, 20).Draw(t, "due"))
			g.States[i].New = func() any { return &diary{Counts: map[string]int{}, Cash: 100, Faulty: faulty, Due: due} }
			modelGame.States[i].New = g.States[i].New
		}
		r, model := newRig(outer, g), NewMachine(modelGame, nil)
		action := rapid.IntRange(doFirst, doSecond)
		apply := func(t *rapid.T, request *msgs.Request, changes host.Changes) {
			r.now++
			e := &msgs.Entry{Time: r.now, Hash: msgs.Hash{byte(r.now)}, Request: request}
			_, got := r.Apply(e, &r.roster, &changes)
			if want := applyCopying(model, e, &r.roster, &changes); fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("refused with %v, not %v", got, want)
			}
		}
		act := func(t *rapid.T) {
			apply(t, &msgs.Request{Player: player, Wish: r.wish(action.Draw(t, "action"), drawOrder(t))}, host.Changes{})
		}
		apply(t, nil, host.Changes{Joined: r.roster.Members})
		t.Repeat(map[string]func(*rapid.T){
			"act": act, "act again": act,
			"roster": func(t *rapid.T) {
				m := &r.roster.Members[0]
				[]func(){
					func() { m.Name += "x" }, func() { m.Door += "x" }, func() { m.Seat += 2 }, func() { m.Contact.Player[0] += 2 },
					func() { m.Admin = !m.Admin }, func() { m.Present = !m.Present },
				}[rapid.IntRange(0, 5).Draw(t, "change")]()
				some := func() []host.Member { return r.roster.Members[:rapid.IntRange(0, 2).Draw(t, "members")] }
				apply(t, nil, host.Changes{Left: some(), Released: some(), Joined: some()})
			},
			"check": func(*rapid.T) {
				r.now++
				e := &msgs.Entry{Time: r.now, Hash: msgs.Hash{byte(r.now)}, Check: &msgs.Check{}}
				_, _ = r.Apply(e, &r.roster, &host.Changes{})
				_ = applyCopying(model, e, &r.roster, &host.Changes{})
			},
			"save": func(*rapid.T) { _, _ = r.Save() },
			"load": func(t *rapid.T) {
				model.Lend(first).(*diary).Cash += 50
				if sections, err := model.Save(); err != nil || r.Load(sections) != nil {
					t.Fatal("cannot load", err)
				}
			},
			"preview": func(t *rapid.T) {
				fork, index := r.Scratch(), action.Draw(t, "action")
				defer fork.Release()
				_, _ = fork.Perform(r.at(), r.wish(index, drawOrder(t)), nil)
				_, _ = fork.Save()
				fork.Ghost(r.at(), Call{Action: g.Actions[index], Params: drawOrder(t)})
				fork.Query(r.at(), Call{Action: g.Actions[index], Params: drawOrder(t)}, Terms{})
				_ = r.Admit(Admission{Moment: r.at()}, r.wish(index, drawOrder(t)))
			},
			"": func(t *rapid.T) {
				if got, want := peek(r.Machine), peek(model); got != want {
					t.Fatalf("the states are\n%sand should be\n%s", got, want)
				}
				if !r.summarisesAfresh() {
					t.Fatal("a section or a digest is out of date")
				}
			},
		})
	})
}

// blob is a state of any size, whose action does next to nothing.
type blob struct {
	Writes int
	Cells  []cell
}

type cell struct{ Kind, Height uint8 }

// blobs returns a game whose state has a number of cells, and whose action panics if it is given one byte.
func blobs(cells int) *Game {
	g := NewGame("blobs", "1")
	g.States = append(g.States, State{Name: "blob", Shape: msgs.MustShape[blob](), New: func() any { return &blob{Cells: make([]cell, cells)} }})
	g.Actions = append(g.Actions, &Action{
		Name: "write", Index: doFirst, State: first, Shape: msgs.MustShape[[]byte](), For: Players,
		Execute: func(state any, _ Moment, params any) {
			if state.(*blob).Writes++; len(*params.(*[]byte)) == 1 {
				panic("boom")
			}
		},
	})
	return g
}

// BenchmarkApply includes the copy that each restart of the journal costs. A panic is timed with
// the 100 actions before it, which it has to repeat.
func BenchmarkApply(b *testing.B) {
	for _, cells := range []int{100, 10_000, 1_000_000} {
		r := newRig(b, blobs(cells))
		sound := &msgs.Request{Player: player, Wish: r.wish(doFirst, &[]byte{})}
		faulty := &msgs.Request{Player: player, Wish: r.wish(doFirst, &[]byte{1})}
		r.OnPanic = nil
		b.Run(fmt.Sprintf("sound/cells=%d", cells), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				r.apply(sound, host.Changes{})
			}
		})
		b.Run(fmt.Sprintf("panic/cells=%d", cells), func(b *testing.B) {
			for b.Loop() {
				for range 100 {
					r.apply(sound, host.Changes{})
				}
				r.apply(faulty, host.Changes{})
			}
		})
	}
}

func TestAStateThatWasRolledBackIsNotItsOwnNextStart(t *testing.T) {
	g := blobs(1000)
	g.Actions[doFirst].Execute = func(state any, _ Moment, params any) {
		if state.(*blob).Cells[0].Height++; len(*params.(*[]byte)) == 1 {
			panic("boom")
		}
	}
	r := newRig(t, g)
	for round := range uint8(3) {
		r.expect("ok", player, doFirst, &[]byte{})
		r.expect("invalid", player, doFirst, &[]byte{1})
		r.must(r.States[first].(*blob).Cells[0].Height == round+1, "round %d left %+v", round, r.States[first].(*blob).Cells[0])
		for range maxJournalChecks {
			_, _ = r.Apply(&msgs.Entry{Check: &msgs.Check{}}, &r.roster, &host.Changes{})
		}
	}
}
