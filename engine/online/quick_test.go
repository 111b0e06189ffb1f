//go:build !js

package online

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/host/tracker"
)

// quick has players ask all at once, and returns how many ended up in each match.
func (t *table) quick(players int, options Options) map[string]int {
	t.Helper()
	options.Listen = onLoopback.Listen
	matches, failures := make([]*engine.Match, players), make([]error, players)
	var asking sync.WaitGroup
	for i := range players {
		asking.Go(func() { matches[i], failures[i] = Quick(t.Context(), t.game.Game, options) })
	}
	asking.Wait()
	sizes := map[string]int{}
	for _, match := range matches {
		if match != nil {
			t.Cleanup(match.Close)
			sizes[match.Code()]++
		}
	}
	t.ok(errors.Join(failures...))
	return sizes
}

func TestThoseWhoAskForAQuickMatchAtOnceFillAsFewAsWillHoldThem(t *testing.T) {
	t.Parallel()
	for seats, want := range map[int][]int{16: {8}, 3: {2, 3, 3}} {
		tb := newTable(t)
		url := tb.tracker(tracker.Options{})
		sizes := tb.quick(8, Options{Tracker: url, Match: Settings{MaxPlayers: seats}})
		if got := slices.Sorted(maps.Values(sizes)); !slices.Equal(got, want) {
			t.Errorf("with %d seats the matches have %v players", seats, got)
		}
	}
}

func TestQuickMatchIsTheFullestThatWillHaveThePlayer(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	url := tb.tracker(tracker.Options{})
	fill := func(players int, options Options) string {
		options.Tracker = url
		code := tb.enter("", options).match.Code()
		for range players - 1 {
			tb.enter(code, options)
		}
		tb.until("it is listed in full", func() bool {
			return slices.ContainsFunc(tb.list(url), func(l Listing) bool { return string(l.Code) == code && l.Players == players })
		})
		return code
	}
	fill(1, Options{})
	best := fill(2, Options{})
	fill(3, Options{Match: Settings{MaxPlayers: 3}})
	fill(3, Options{Password: "sesame"})
	ours := fill(1, Options{Password: "barley"})
	if got := tb.quick(1, Options{Tracker: url}); got[best] != 1 {
		t.Errorf("it joined %v, not %s", got, best)
	}
	if got := tb.quick(1, Options{Tracker: url, Password: "barley"}); got[ours] != 1 {
		t.Errorf("with a password it joined %v, not %s", got, ours)
	}
	tb.game.Game = engine.NewGame("test", "2")
	tb.quick(1, Options{Tracker: url})
	tb.until("another version has founded its own", func() bool { return len(tb.list(url)) == 6 })
}

func TestStalledBidIsInNoListAndHoldsNobodyUpForGood(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	url := tb.tracker(tracker.Options{})
	stalled := tb.enter("", Options{Tracker: url, bid: true})
	if listings := tb.list(url); len(listings) > 0 {
		t.Errorf("the list has %+v", listings)
	}
	if got := tb.quick(2, Options{Tracker: url}); len(got) != 1 || got[stalled.match.Code()] > 0 {
		t.Errorf("they are in %v", got)
	}
}

func TestQuickMatchSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	for want, options := range map[string]Options{
		"needs a tracker":         onLoopback,
		"cannot be unlisted":      {Tracker: "127.0.0.1:1", Match: Settings{Unlisted: true}},
		"not a tracker's address": {Tracker: "ftp://localhost"},
	} {
		if _, err := Quick(context.Background(), newGame().Game, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("wanted %q, and got %v", want, err)
		}
	}
}
