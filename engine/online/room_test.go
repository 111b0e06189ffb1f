//go:build !js

package online

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/host/tracker"
)

func eventsOf[E engine.Event](t *table, match *engine.Match) (events []E) {
	for _, event := range t.events[match] {
		if e, ok := event.(E); ok {
			events = append(events, e)
		}
	}
	return events
}

// refusal returns why a join fails.
func (t *table) refusal(invite string, options Options) error {
	t.Helper()
	options.Listen = onLoopback.Listen
	match, err := Join(context.Background(), t.game.Game, invite, options)
	if err == nil {
		match.Close()
		t.Fatal("the join succeeded")
	}
	return err
}

// drop crashes a player, and waits until another has seen it time out.
func (t *table) drop(victim, witness *driver) {
	t.Helper()
	victim.crash()
	t.until("the crashed player has timed out", func() bool {
		return slices.ContainsFunc(eventsOf[engine.Left](t, witness.match), func(e engine.Left) bool {
			return e.Player.ID == victim.match.Self() && e.Reason == "timeout"
		})
	})
}

// awaitLists waits until each place lists one match with so many players present, or none for zero.
func (t *table) awaitLists(filter Filter, players int, places ...string) {
	t.Helper()
	for _, place := range places {
		t.until("the list at "+place+" is right", func() bool {
			time.Sleep(20 * time.Millisecond) // within the tracker's rate
			listings, err := List(context.Background(), place, filter)
			return err == nil && len(listings) == min(players, 1) && (players == 0 || listings[0].Players == players)
		})
	}
}

func TestFoundersSettingsReachEveryPeer(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	chosen := Settings{SilenceLimit: time.Minute, SeatHold: time.Hour, FillSeats: true, PassAdmin: true}
	guest := tb.enter(tb.enter("", Options{Match: chosen}).Invite(), Options{Match: Settings{SeatHold: time.Second}})
	got := inside(guest, func() Settings {
		s := guest.settings()
		return Settings{SilenceLimit: s.SilenceLimit, SeatHold: s.SeatHold, FillSeats: s.FillSeats, PassAdmin: s.PassAdmin}
	})
	if got != chosen {
		t.Errorf("the guest has %+v", got)
	}
}

func TestClosedMatchIsInNoListAndLetsBackThoseWithSeats(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	url := tb.tracker(tracker.Options{})
	founder := tb.enter("", Options{Tracker: url})
	code, regular := founder.match.Code(), Options{Tracker: url, Identity: engine.NewIdentity()}
	guest := tb.enter(code, regular)
	tb.awaitLists(Filter{}, 2, url, founder.door.link(), guest.door.link())

	_, err := founder.match.SetOpen(false)
	tb.ok(err)
	tb.awaitLists(Filter{}, 0, url, founder.door.link(), guest.door.link())
	if err := tb.refusal(code, Options{Tracker: url}); !errors.Is(err, engine.ErrNotOpen) {
		t.Errorf("a stranger got %v", err)
	}
	guest.match.Close()
	guest = tb.enter(code, regular)
	tb.awaitLists(Filter{}, 0, url, founder.door.link(), guest.door.link())

	_, err = founder.match.SetOpen(true)
	tb.ok(err)
	tb.awaitLists(Filter{}, 2, url, founder.door.link(), guest.door.link())
	tb.enter(code, Options{Tracker: url})
}

func TestSeatKeptForADroppedPlayerIsNotOffered(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	url := tb.tracker(tracker.Options{})
	founder := tb.enter("", Options{Tracker: url, Match: Settings{MaxPlayers: 2, SilenceLimit: 2 * time.Second, SeatHold: time.Hour}})
	places, regular := []string{url, founder.door.link()}, Options{Identity: engine.NewIdentity()}
	tb.drop(tb.enter(founder.Invite(), regular), founder)
	tb.awaitLists(Filter{}, 1, places...)
	tb.awaitLists(Filter{FreeSeats: 1}, 0, places...)
	if err := tb.refusal(founder.Invite(), Options{}); !errors.Is(err, engine.ErrFull) {
		t.Errorf("a stranger got %v", err)
	}

	// One who quits gives its place up.
	tb.enter(founder.Invite(), regular).match.Close()
	tb.awaitLists(Filter{FreeSeats: 1}, 1, places...)
	tb.enter(founder.Invite(), Options{})
}

func TestDroppedPlayersSeatIsOfferedOnceItIsNotKept(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]Settings{
		"SeatHold":  {SeatHold: time.Second},
		"FillSeats": {SeatHold: time.Hour, FillSeats: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tb := newTable(t)
			settings.MaxPlayers, settings.SilenceLimit = 2, 2*time.Second
			founder := tb.enter("", Options{Match: settings})
			tb.drop(tb.enter(founder.Invite(), Options{}), founder)
			tb.awaitLists(Filter{FreeSeats: 1}, 1, founder.door.link())
			tb.enter(founder.Invite(), Options{})
		})
	}
}

func TestAdminPassesOnWhenTheFounderHasGone(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	founder := tb.enter("", Options{Match: Settings{SilenceLimit: 2 * time.Second, PassAdmin: true}})
	heir := tb.enter(founder.Invite(), Options{})
	other := tb.enter(founder.Invite(), Options{})
	tb.drop(founder, other)
	tb.until("the lowest seat is promoted", func() bool {
		return slices.ContainsFunc(eventsOf[engine.Confirmed](tb, heir.match), func(e engine.Confirmed) bool {
			return e.Kind == "promote" && e.Subject == heir.match.Self()
		})
	})
	_, err := heir.match.SetOpen(false)
	tb.ok(err)
	tb.until("it has used the role", func() bool { return !other.match.Open() })
}

func TestApprovesRefusalReachesTheJoinerWithItsCode(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	uninvited := &engine.Refusal{Code: "uninvited", Message: "this is a private party"}
	engine.NewState(tb.game.Game, "guests", engine.Hooks[int]{Approve: func(_ *int, at engine.Context) error {
		if at.Player.Name == "Mallory" {
			return uninvited
		}
		return nil
	}})
	founder := tb.enter("", Options{})
	err := tb.refusal(founder.Invite(), Options{Name: "Mallory"})
	if refusal, ok := errors.AsType[*engine.Refusal](err); !ok || *refusal != *uninvited {
		t.Errorf("the joiner got %#v", err)
	}
	tb.enter(founder.Invite(), Options{Name: "Ada"})
	tb.until("the founder sees Ada", func() bool { return len(founder.match.Players()) == 2 })
	if joins := eventsOf[engine.Joined](tb, founder.match); len(joins) != 2 || joins[1].Player.Name != "Ada" {
		t.Errorf("the founder saw %+v", joins)
	}
}
