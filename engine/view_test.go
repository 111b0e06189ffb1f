package engine

import (
	"crypto/ed25519"
	"errors"
	"slices"
	"testing"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

func TestNewsThatNoRequestCausesBecomesEvents(t *testing.T) {
	peer, err := core.New(core.Config{Game: NewGame("empty", "1").rules(), Key: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))}, 0)
	if err != nil {
		t.Fatal(err)
	}
	var v view
	v.init(peer, nil)
	epoch, promoted := msgs.Epoch{Host: PlayerID{1}}, PlayerID{2}
	v.news = []core.News{
		{Entry: &msgs.Entry{Epoch: epoch, Index: 1, Vote: &msgs.Vote{Player: promoted}}},
		{Entry: &msgs.Entry{Epoch: epoch, Index: 2, Promote: &promoted}},
		{Panic: &rules.Panic{Rule: "lay.Admit", Message: "boom", Stack: "here"}},
	}
	for v.digestNews() {
	}
	if want := []Event{
		Confirmed{Index: 1, Kind: "tick", Player: epoch.Host},
		Confirmed{Index: 2, Kind: "promote", Player: epoch.Host, Subject: promoted, Result: Result{Status: OK}},
		Panicked{"lay.Admit", "boom", "here"},
	}; !slices.Equal(v.events, want) {
		t.Errorf("got %+v, not %+v", v.events, want)
	}
}

func TestApproveSeesANewcomerWithoutASeat(t *testing.T) {
	game := NewGame("club", "1")
	var got Player
	NewState(game, "guests", Hooks[int]{Approve: func(_ *int, at Context) error { got = at.Player; return ErrForbidden }})
	newcomer := &host.Member{Contact: msgs.Contact{Player: PlayerID{1}}, Name: "Ann"}
	refusal := rules.NewMachine(game.rules(), nil).Approve(rules.Moment{Member: newcomer})
	if !errors.Is(refusal, ErrForbidden) || got != (Player{ID: PlayerID{1}, Name: "Ann", Seat: -1}) {
		t.Errorf("got %v for %+v", refusal, got)
	}
}

func TestNothingIsResubmittedToAHistoryThatTheGameHasNotSeen(t *testing.T) {
	game := NewGame("counting", "1")
	add := NewAction(NewState(game, "sum", Hooks[int]{}), "add", Rules[int, int]{Resubmit: true, Execute: func(*int, Context, int) {}})
	m := &Match{} // with no handle, so a submission would crash
	m.view.machine = rules.NewMachine(game.rules(), nil)
	m.view.news = []core.News{{Snapshot: &core.Snapshot{Cause: host.Healed}}}
	wish := msgs.Wish{Action: uint16(add.definition.Index), Body: []byte{7}}
	undone := *m.redo([]loss{{receipt{pending: pending{request: 1, kind: "add", wish: wish}}, true}})
	if want := []Undone{{Request: 1, Kind: "add", Action: 7}}; !slices.Equal(undone, want) {
		t.Errorf("got %+v, not %+v", undone, want)
	}
}
