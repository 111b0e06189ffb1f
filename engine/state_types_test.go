package engine_test

import (
	"bytes"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/internal/rules"
)

// joinLate changes a state, has a peer join, and changes it again.
func joinLate[S any](t *testing.T, before, after func(*S)) (founder, late *S, err error) {
	game := engine.NewGame("types", "1")
	state := engine.NewState(game, "world", engine.Hooks[S]{})
	change := engine.NewAction(state, "change", engine.Rules[S, int]{Execute: func(s *S, _ engine.Context, n int) { []func(*S){before, after}[n](s) }})
	tb := newTable(t, game, 2, enginetest.Options{Seed: 1})
	first := tb.peers[0].Match
	tb.sent(change.Submit(first, 0))
	tb.pass(time.Second)
	joiner := tb.add()
	tb.must(joiner.Joined(), "the join failed: %v", joiner.Err())
	tb.sent(change.Submit(first, 1))
	err = tb.sim.Run(2 * time.Second)
	return state.Get(first), state.Get(joiner.Match), err
}

func expectJoinerAgrees[S any](t *testing.T, before, after func(*S)) {
	t.Helper()
	if founder, late, err := joinLate(t, before, after); err != nil || !reflect.DeepEqual(founder, late) || reflect.ValueOf(*late).IsZero() {
		t.Errorf("the founder has %+v and the joiner %+v: %v", *founder, *late, err)
	}
}

// bag marshals to nil when it is empty.
type bag struct{ items []byte }

func (b bag) MarshalBinary() ([]byte, error)     { return b.items, nil }
func (b *bag) UnmarshalBinary(data []byte) error { b.items = append([]byte(nil), data...); return nil }

// board has its methods on the pointer, as big.Int does.
type board struct{ cells [2]byte }

func (b *board) MarshalBinary() ([]byte, error)    { return b.cells[:], nil }
func (b *board) UnmarshalBinary(data []byte) error { copy(b.cells[:], data); return nil }

func TestAwkwardTypesReachAJoiner(t *testing.T) {
	type tile uint8
	type world struct {
		Empty, Emptied bag
		Spare          *bag
		Boards         map[int]board
		Tiles          map[int][16]tile
		Queue          *[]int
	}
	expectJoinerAgrees(t, func(w *world) {
		*w = world{Emptied: bag{[]byte{}}, Spare: &bag{}, Boards: map[int]board{1: {[2]byte{3, 4}}}, Tiles: map[int][16]tile{1: {3, 4}}, Queue: new([]int)}
	}, func(w *world) {
		w.Emptied.items, w.Spare.items, *w.Queue = []byte{1}, []byte{2}, append(*w.Queue, 3)
	})
}

type (
	tool struct{ Wear int }
	kit  struct {
		Tools       []*tool
		Rack        [2]tool
		Hand        *tool
		Deck, Drawn []int
		Scores      map[string]map[int]int
	}
)

func TestSharedMemoryIsNamedWhenAJoinerDiverges(t *testing.T) {
	wear := func(k *kit) { k.Hand.Wear++ }
	for want, changes := range map[string][2]func(*kit){
		"world.Tools[0] and world.Hand share": {func(k *kit) { k.Hand = &tool{}; k.Tools = []*tool{k.Hand} }, wear},
		"world and world.Hand share":          {func(k *kit) { k.Hand = &k.Rack[1] }, wear},
		"world.Deck and world.Drawn share":    {func(k *kit) { k.Deck = []int{1, 2}; k.Drawn = k.Deck[1:] }, func(k *kit) { k.Deck[1]++ }},
		`world.Scores["red"]`: {
			func(k *kit) { both := map[int]int{}; k.Scores = map[string]map[int]int{"red": both, "blue": both} },
			func(k *kit) { k.Scores["red"][0]++ },
		},
	} {
		if _, _, err := joinLate(t, changes[0], changes[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("wanted %q, and got %v", want, err)
		}
	}
	expectJoinerAgrees(t, func(k *kit) { k.Hand = &tool{7}; k.Tools = []*tool{k.Hand} }, func(k *kit) { k.Deck = []int{k.Hand.Wear} })
}

func TestSharedMemoryIsLoggedOnceInADispute(t *testing.T) {
	for _, shared := range []bool{false, true} {
		game := engine.NewGame("types", "1")
		engine.NewState(game, "world", engine.Hooks[kit]{New: func() kit {
			k := kit{Tools: []*tool{{}, {}}, Hand: &tool{}, Deck: []int{}, Drawn: []int{}}
			if shared {
				k.Hand = k.Tools[1]
			}
			return k
		}})
		var log bytes.Buffer
		machine := rules.NewMachine((*rules.Opaque)(game).Unwrap(), slog.New(slog.NewTextHandler(&log, nil)))
		machine.Disputed()
		machine.Disputed()
		if lines := strings.Count(log.String(), "\n"); lines > 1 || shared != (lines == 1) || shared != strings.Contains(log.String(), "world.Tools[1] and world.Hand") {
			t.Errorf("shared %t, it logged %q", shared, &log)
		}
	}
}

func TestFloatInAStateIsNamed(t *testing.T) {
	type unit struct {
		Health int
		Path   []struct{ X float32 }
	}
	game := engine.NewGame("types", "1")
	engine.NewState(game, "world", engine.Hooks[struct{ Units map[int]*unit }]{})
	if _, err := game.From(nil); err == nil || !strings.Contains(err.Error(), "field Units: field Path: field X: a state may hold no floats") {
		t.Errorf("got %v", err)
	}
}
