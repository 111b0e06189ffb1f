package rules

import (
	"slices"
	"testing"

	"github.com/peerfray/peerfray/msgs"
)

func (r *rig) watchedText() string { return string(r.States[third].(*watched).text) }

func TestStepsCopyAStateOnlyAfterARefusal(t *testing.T) {
	r := newRig(t, withWatched())
	r.expect("ok", player, doThird, &[]string{"a"})
	n := r.looksIn(func() {
		r.expect("ok", player, doThird, &[]string{"b", "c"})
		r.expect("no", player, doThird, &[]string{"no", "x"})
		r.expect("ok", player, doThird, &[]string{"d", "e"})
	})
	r.must(n == 0, "the state was copied %d times", n)
	n = r.looksIn(func() {
		r.expect("no", player, doThird, &[]string{"x", "y", "no"})
		r.expect("ok", player, doThird, &[]string{"f", "g"})
	})
	r.must(n == 1 && r.watchedText() == "abcdefg", "after %d copies the state is %q", n, r.watchedText())
}

func TestARefusalRepeatsOnlyTheLastFewSeconds(t *testing.T) {
	r := newRig(t, withWatched())
	for range 5 * maxJournalChecks {
		r.expect("ok", player, doThird, &[]string{"a"})
		r.must(len(r.journal.writes) <= maxJournalChecks, "the journal has %d writes", len(r.journal.writes))
		r.check()
	}
	r.expect("no", player, doThird, &[]string{"x", "no"})
	r.must(len(r.watchedText()) == 5*maxJournalChecks, "the state is %q", r.watchedText())
}

func TestStepsAreRefusedIfTheyCouldNotBeTakenBack(t *testing.T) {
	r := newRig(t, withWatched())
	r.States[third].(*watched).text = []byte("sealed")
	r.expect("refused", player, doThird, &[]string{"x", "no"})
	_, err := r.Digests()
	r.must(r.watchedText() == "sealed" && err != nil, "the state is %q, and hashing it gave %v", r.watchedText(), err)
}

func TestAnActionMustBeAffordableBeforeItsSteps(t *testing.T) {
	g := diaries()
	g.Actions[doSecond].State = first
	g.Actions[doSecond].Execute = func(state any, _ Moment, _ any) { state.(*diary).Cash += 1000 }
	r := newRig(t, g)
	windfall := &order{Cost: 101, Steps: []part{{}}}
	r.expect("cannot_afford", player, doFirst, windfall)
	verdict := r.Query(r.at(), Call{Action: g.Actions[doFirst], Params: windfall}, Terms{})
	r.must(verdict.Refusal != nil && r.diary(first).Cash == 100, "the preview gave %v, and the cash is %d", verdict.Refusal, r.diary(first).Cash)
}

func TestAQuoteMayBeMadeOfPartsOfTheState(t *testing.T) {
	type yard struct {
		Stack, Seen []int
		Spots       []Position
	}
	g := NewGame("yard", "1")
	g.States = append(g.States, State{Shape: msgs.MustShape[yard](), New: func() any { return &yard{Stack: []int{1, 2}, Spots: []Position{{X: 7}}} }})
	g.Actions = append(g.Actions, &Action{
		Index: doFirst, State: first, Shape: msgs.MustShape[struct{}](), For: Players,
		Query: func(state any, _ Moment, _ any) (Quote, error) {
			y := state.(*yard)
			return Quote{Position: &y.Spots[0], Steps: slices.Repeat([]Call{{Action: g.Actions[doSecond], Params: new(y.Stack)}}, 2)}, nil
		},
	}, &Action{
		Index: doSecond, State: first, Shape: msgs.MustShape[[]int](),
		Execute: func(state any, _ Moment, params any) {
			y := state.(*yard)
			clear(y.Stack)
			clear(y.Spots)
			y.Seen = append(y.Seen, *params.(*[]int)...)
		},
	})
	r := newRig(t, g)
	r.expect("ok", player, doFirst, &struct{}{})
	seen, position := r.States[first].(*yard).Seen, r.Book().Accounts[player].Position
	r.must(slices.Equal(seen, []int{1, 2, 1, 2}) && position.X == 7, "the steps saw %v, and the position is %v", seen, position)
}

// bank has no balance for a player who has not opened an account.
type bank struct{ Accounts map[msgs.PlayerID]*int64 }

func (b *bank) Balance(player msgs.PlayerID) int64                { return *b.Accounts[player] }
func (b *bank) Charge(player msgs.PlayerID, cost int64, _ string) { *b.Accounts[player] -= cost }

func TestOnlyAnActionThatCostsNeedsABalanceBeforeItsSteps(t *testing.T) {
	g := NewGame("bank", "1")
	g.States = append(g.States, State{Shape: msgs.MustShape[bank](), New: func() any { return &bank{map[msgs.PlayerID]*int64{}} }})
	g.Funds, g.FundsState = func(s any) Funds { return s.(*bank) }, first
	g.Actions = append(g.Actions, &Action{
		Index: doFirst, State: first, Shape: msgs.MustShape[int64](), For: Players,
		Query: func(_ any, _ Moment, cost any) (Quote, error) {
			return Quote{Cost: *cost.(*int64), Steps: []Call{{Action: g.Actions[doSecond], Params: &struct{}{}}}}, nil
		},
	}, &Action{
		Index: doSecond, State: first, Shape: msgs.MustShape[struct{}](),
		Execute: func(s any, at Moment, _ any) { s.(*bank).Accounts[at.Member.Contact.Player] = new(int64(100)) },
	})
	for cost, granted := range []bool{true, false} {
		r := newRig(t, g)
		if _, refusal := r.Perform(r.at(), r.wish(doFirst, new(int64(cost))), nil); (refusal == nil) != granted {
			t.Errorf("at a cost of %d the refusal is %v", cost, refusal)
		}
	}
}
