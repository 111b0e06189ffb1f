package engine_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/host"
)

type (
	savedCrate struct{ X, Y int }
	heavyCrate struct{ X, Y, Weight int }
	oldPurse   struct{ Coins int }
	newPurse   struct{ Cents, Limit int }
)

func yard[T any](version string) (*engine.Game, *engine.Entities[T]) {
	game := engine.NewGame("yard", version)
	return game, engine.NewEntities[T](game, "crate", engine.PassToHost)
}

// savedYard has each of two players spawn a crate and move it. It returns each one's save.
func savedYard(t *testing.T) (saves [][]byte) {
	game, crates := yard[savedCrate]("1")
	tb := newTable(t, game, 2, enginetest.Options{Seed: 1})
	for i, p := range tb.peers {
		id, _, err := crates.Spawn(p.Match, savedCrate{1, 2})
		tb.ok(err)
		tb.pass(time.Second)
		tb.ok(crates.Publish(p.Match, id, savedCrate{500, 600 + i}))
	}
	tb.pass(time.Second)
	for _, p := range tb.peers {
		save, err := p.Match.Save()
		tb.ok(err)
		saves = append(saves, save)
	}
	return saves
}

func resume(t *testing.T, game *engine.Game, save []byte) *table {
	t.Helper()
	resumed, err := game.From(save)
	if err != nil {
		t.Fatal(err)
	}
	tb := newTable(t, resumed, 2, enginetest.Options{Seed: 2})
	tb.pass(time.Second)
	return tb
}

func expectResumed[T comparable](t *testing.T, game *engine.Game, kind *engine.Entities[T], save []byte, want ...T) {
	t.Helper()
	for _, p := range resume(t, game, save).peers {
		var got []T
		for e := range kind.All(p.Match) {
			got = append(got, e.Value)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s has %v, and not %v", p.Name, got, want)
		}
	}
}

func expectRefused(t *testing.T, game *engine.Game, save []byte, want string) {
	t.Helper()
	if _, err := game.From(save); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("wanted %q, and got %v", want, err)
	}
}

func TestSavedEntityIsWhereItWasLeft(t *testing.T) {
	for _, save := range savedYard(t) {
		game, crates := yard[savedCrate]("2")
		expectResumed(t, game, crates, save, savedCrate{500, 600}, savedCrate{500, 601})

		again, err := resume(t, game, save).peers[1].Match.Save()
		if err != nil {
			t.Fatal(err)
		}
		expectResumed(t, game, crates, again, savedCrate{500, 600}, savedCrate{500, 601})
	}
}

func TestSaveOfAnotherEntityLayoutIsRefusedOrUpgraded(t *testing.T) {
	save := savedYard(t)[0]
	swapped, _ := yard[struct{ Y, X int }]("1") // the same bytes would decode
	expectRefused(t, swapped, save, `state "crate" does not fit`)

	game, crates := yard[heavyCrate]("2")
	expectRefused(t, game, save, "no upgrade takes its layout")
	engine.UpgradeEntities(crates, func(struct{ Y, X int }, *heavyCrate) error { return errors.New("the wrong upgrade ran") })
	engine.UpgradeEntities(crates, func(old savedCrate, c *heavyCrate) error { *c = heavyCrate{old.X, old.Y, 10}; return nil })
	expectResumed(t, game, crates, save, heavyCrate{500, 600, 10}, heavyCrate{500, 601, 10})

	game, labels := yard[string]("3")
	engine.UpgradeEntities(labels, func(_ savedCrate, label *string) error { *label = strings.Repeat("a", 300); return nil })
	expectRefused(t, game, save, "the limit is 256")
}

// The first saves do not say how their entities' values are laid out.
func TestEntitiesOfASaveWithNoValueLayoutAreDecodedWholeOrRefused(t *testing.T) {
	game, _ := yard[savedCrate]("1")
	definitions := (*rules.Opaque)(game).Unwrap()
	machine := rules.NewMachine(definitions, nil)
	resumed, err := game.From(savedYard(t)[0])
	if err := errors.Join(err, machine.Load((*rules.Opaque)(resumed).Unwrap().Opening)); err != nil {
		t.Fatal(err)
	}
	definitions.Streams = nil // which leaves the register an ordinary state
	save, err := machine.Export(&host.Ledger{}, nil)
	if err != nil {
		t.Fatal(err)
	}

	game, crates := yard[savedCrate]("2")
	expectResumed(t, game, crates, save, savedCrate{500, 600}, savedCrate{500, 601})
	narrow, _ := yard[struct{ X int }]("1")
	expectRefused(t, narrow, save, "the value of entity")
	game, heavy := yard[heavyCrate]("1")
	expectRefused(t, game, save, "the value of entity")
	engine.UpgradeEntities(heavy, func(old savedCrate, c *heavyCrate) error { *c = heavyCrate{old.X, old.Y, 10}; return nil })
	expectResumed(t, game, heavy, save, heavyCrate{500, 600, 10}, heavyCrate{500, 601, 10})
}

func savedBank(t *testing.T) []byte {
	game := engine.NewGame("bank", "1.0")
	engine.NewState(game, "purse", engine.Hooks[oldPurse]{New: func() oldPurse { return oldPurse{7} }})
	engine.NewState(game, "tips", engine.Hooks[int]{New: func() int { return 5 }})
	save, err := newTable(t, game, 1, enginetest.Options{}).peers[0].Match.Save()
	if err != nil {
		t.Fatal(err)
	}
	return save
}

func TestUpgradesChangeAndMergeStates(t *testing.T) {
	save, game := savedBank(t), engine.NewGame("bank", "2.0")
	purse := engine.NewState(game, "purse", engine.Hooks[newPurse]{New: func() newPurse { return newPurse{Limit: 1000} }})
	expectRefused(t, game, save, `version "1.0" of the game, whose state "purse" does not fit version "2.0"`)
	engine.UpgradeState(purse, "purse", func(old oldPurse, p *newPurse) error { p.Cents += 100 * old.Coins; return nil })
	expectRefused(t, game, save, `state "tips" does not fit`)
	engine.UpgradeState(purse, "tips", func(tips int, p *newPurse) error { p.Cents += tips; return nil })
	for range 2 { // the second save needs no upgrade, and gets none
		guest := resume(t, game, save).peers[1].Match
		if got := *purse.Get(guest); got != (newPurse{705, 1000}) {
			t.Fatalf("the purse is %+v", got)
		}
		save, _ = guest.Save()
	}
}

func TestUpgradeOfALoopsPrivateState(t *testing.T) {
	old := engine.NewGame("raid", "1")
	coins := engine.NewLoop[oldPurse](old, "director", 30, nil)
	tb := newTable(t, old, 1, enginetest.Options{})
	tb.frame = func(p *enginetest.Peer) {
		tb.ok(coins.Run(p.Match, func(_ engine.Frame, purse *oldPurse) error { purse.Coins = 7; return nil }))
	}
	tb.pass(2 * time.Second)
	save, err := tb.peers[0].Match.Save()
	tb.ok(err)

	game := engine.NewGame("raid", "2")
	cents := engine.NewLoop(game, "director", 30, func() newPurse { return newPurse{Limit: 9} })
	expectRefused(t, game, save, `state "director" does not fit`)
	engine.UpgradeLoop(cents, func(old oldPurse, purse *newPurse) error { purse.Cents = 100 * old.Coins; return nil })
	got := *cents.Private(resume(t, game, save).peers[1].Match)
	tb.must(got == newPurse{700, 9}, "it resumed as %+v", got)
}

func TestBadUpgradeIsReported(t *testing.T) {
	save := savedBank(t)
	nothing := func(oldPurse, *newPurse) error { return nil }
	for want, define := range map[string]func(*engine.State[newPurse]){
		"too rich": func(s *engine.State[newPurse]) {
			engine.UpgradeState(s, "purse", func(oldPurse, *newPurse) error { return errors.New("too rich") })
		},
		"has the present layout": func(s *engine.State[newPurse]) {
			engine.UpgradeState(s, "purse", func(newPurse, *newPurse) error { return nil })
		},
		"cannot be sent": func(s *engine.State[newPurse]) {
			engine.UpgradeState(s, "purse", func(chan int, *newPurse) error { return nil })
		},
		"another upgrade": func(s *engine.State[newPurse]) {
			engine.UpgradeState(s, "purse", nothing)
			engine.UpgradeState(s, "purse", nothing)
		},
	} {
		game := engine.NewGame("bank", "2.0")
		define(engine.NewState(game, "purse", engine.Hooks[newPurse]{}))
		expectRefused(t, game, save, want)
	}
}

func TestSaveNamesItsGameAndVersion(t *testing.T) {
	save := savedBank(t)
	if origin, err := engine.OriginOfSave(bytes.NewReader(save)); err != nil || origin != (engine.Origin{Game: "bank", Version: "1.0"}) {
		t.Errorf("got %+v and %v", origin, err)
	}
	for _, file := range [][]byte{nil, []byte("my notes"), save[:len(save)-1]} {
		if origin, err := engine.OriginOfSave(bytes.NewReader(file)); err == nil {
			t.Errorf("%q is of %+v", file, origin)
		}
	}
}

func TestHugeFileIsRefusedAsASaveUnread(t *testing.T) {
	game, _ := yard[savedCrate]("1")
	tb := newTable(t, game, 1, enginetest.Options{})
	path := filepath.Join(t.TempDir(), "film.mkv")
	tb.ok(os.WriteFile(path, []byte("peerfray-save 1\n"), 0o600))
	tb.ok(os.Truncate(path, 1<<30))
	spent := allocated(func() {
		_, loading := game.FromFile(path)
		for _, err := range []error{loading, tb.peers[0].Match.SaveFile(path)} {
			tb.must(err != nil && strings.Contains(err.Error(), "at most 64 MiB") && strings.Contains(err.Error(), path), "got %v", err)
		}
	})
	tb.must(spent < rules.MaxSave, "it allocated %d bytes", spent)
}
