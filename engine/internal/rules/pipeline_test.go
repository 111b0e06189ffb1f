package rules

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

func TestGatesRefuseInOrder(t *testing.T) {
	g := diaries()
	g.Actions[doFirst].Cooldown = time.Minute
	r := newRig(t, g)
	r.expect("ok", player, doFirst, &order{})
	r.expect("ok", admin, SetGroupAction, &SetGroup{player, Spectators})
	r.expect("ok", admin, PauseAction, &struct{}{})

	// Everything is wrong with the action, and each stage mends the first thing.
	o, veto := order{Refuse: true, Cost: 101}, &msgs.Refusal{Code: "veto"}
	for _, stage := range []struct {
		code string
		mend func()
	}{
		{"paused", func() { r.expect("ok", admin, ResumeAction, &struct{}{}) }},
		{"forbidden", func() { r.expect("ok", admin, PermitAction, &Permit{Spectators, "do_first", true}) }},
		{"cooling_down", func() { r.now += time.Minute }},
		{"veto", func() { veto = nil }},
		{"no", func() { o.Refuse = false }},
		{"cannot_afford", func() { o.Cost = 100 }},
		{"ok", func() {}},
	} {
		r.wrote(first, "Execute")
		got := r.apply(&msgs.Request{Player: player, Wish: r.wish(doFirst, &o), Refusal: veto}, host.Changes{})
		r.must(got == stage.code, "got %s, not %s", got, stage.code)
		stage.mend()
	}
	account := r.Book().Accounts[player]
	r.must(r.diary(first).Cash == 0 && account.Actions == 2 && account.Spent == 100, "the account is %+v", account)
}

func TestAWishThatCannotBeDecodedHasNoVerdict(t *testing.T) {
	r := newRig(t, diaries())
	for _, wish := range []msgs.Wish{{Action: 99}, {Action: doFirst, Body: []byte{0xc1}}} {
		verdict, refusal := r.Apply(&msgs.Entry{Request: &msgs.Request{Player: player, Wish: wish}}, &r.roster, &host.Changes{})
		r.must(verdict == nil && errors.Is(refusal, msgs.ErrInvalid), "got %v and %v", verdict, refusal)
	}
}

func TestStepsApplyWholeOrNotAtAll(t *testing.T) {
	r := newRig(t, diaries())
	held, before := r.diary(second), peek(r.Machine)
	r.expect("no", player, doFirst, &order{Steps: []part{{}, {Refuse: true}}})
	r.expect("cannot_afford", player, doFirst, &order{Cost: 1, Steps: []part{{Cost: 50}, {Cost: 50}}})
	r.expect("too_large", player, doFirst, &order{Cost: 1, Steps: []part{{Cost: math.MaxInt64}}})
	r.must(peek(r.Machine) == before, "a refused action changed the states")

	r.expect("ok", player, doFirst, &order{Cost: 1, Steps: []part{{Cost: 2}, {Cost: 3}}})
	r.wrote(first, "Execute")
	r.wrote(second, "Execute", "Execute")
	r.must(held == r.diary(second) && held.Lines[0] != held.Lines[1], "the state moved, or two steps had one number: %v", held.Lines)
	r.must(r.diary(first).Cash == 94 && r.Book().Accounts[player].Actions == 1, "the cash is %d", r.diary(first).Cash)
}

func TestStepsAreBoundedAndTheGamesOwn(t *testing.T) {
	g := diaries()
	step := Call{Action: g.Actions[doSecond], Params: &order{}}
	g.Actions[doSecond].Query = func(any, Moment, any) (Quote, error) { return Quote{Steps: []Call{step}}, nil }
	r := newRig(t, g)
	r.expect("too_large", player, doSecond, &order{})
	step.Action = diaries().Actions[doSecond]
	r.expect("invalid", player, doSecond, &order{})

	g.Actions[doSecond].Query = nil
	r.expect("too_large", player, doFirst, &order{Steps: make([]part, MaxSteps+1)})
	r.expect("ok", player, doFirst, &order{Steps: make([]part, MaxSteps)})
}

func TestAForkCopiesOnlyWhatItWrites(t *testing.T) {
	r := newRig(t, diaries())
	before, fork := peek(r.Machine), r.Fork()
	_, refusal := fork.Perform(r.at(), r.wish(doSecond, &order{}), nil)
	r.must(refusal == nil && len(fork.States[second].(*diary).Lines) == 1, "the fork has %+v: %v", fork.States[second], refusal)
	r.must(fork.States[first] == r.States[first] && peek(r.Machine) == before, "it copied too much, or wrote to its parent")

	ghost, verdict := r.Ghost(r.at(), Call{Action: r.game.Actions[doFirst], Params: &order{Cost: 500}})
	d := ghost.States[first].(*diary)
	r.must(verdict.Cost == 500 && d.Cash == 100 && len(d.Lines) == 1 && peek(r.Machine) == before, "the ghost has %+v", d)
}

func TestHooksRunInOrderBeforeTheAction(t *testing.T) {
	r := newRig(t, diaries())
	r.diary(first).Due, r.diary(second).Due = time.Millisecond, time.Hour
	one := r.roster.Members[:1]
	r.apply(&msgs.Request{Player: player, Wish: r.wish(doFirst, &order{})}, host.Changes{Joined: one, Left: one, Released: one})
	r.wrote(first, "Tick", "Left", "Released", "Joined", "Execute")
	r.wrote(second, "Left", "Released", "Joined")

	at, set := r.Deadline()
	r.must(set && at == time.Hour, "the deadline is %v, %t", at, set)
	r.expect("ok", admin, PauseAction, &struct{}{})
	_, set = r.Deadline()
	r.must(!set, "a deadline comes in a pause")
}

func TestApproveAsksEveryStateAndChangesNothing(t *testing.T) {
	g := diaries()
	g.States[first].Approve = func(any, Moment) error { return nil }
	g.States[second].Approve = func(state any, at Moment) error {
		if at.Member.Name == "bug" {
			state.(*diary).note("Approve", at, true)
		}
		return map[string]error{"coded": errNo, "plain": errors.New("go away")}[at.Member.Name]
	}
	r := newRig(t, g)
	r.expect("ok", player, doSecond, &order{})
	before := peek(r.Machine)
	for name, want := range map[string]string{"welcome": "", "coded": "no", "plain": "refused", "bug": "invalid"} {
		got := ""
		if refusal := r.Approve(Moment{Roster: &r.roster, Member: &host.Member{Name: name}}); refusal != nil {
			got = refusal.Code
		}
		r.must(got == want && peek(r.Machine) == before, "%s got %q, not %q, or changed the states", name, got, want)
	}
	r.must(len(r.panics) == 1 && r.panics[0].Rule == "second.Approve", "the panics are %+v", r.panics)
}
