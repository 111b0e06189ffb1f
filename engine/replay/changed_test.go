package replay_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/engine/replay"
)

// addLottery defines one of everything. Its hooks would show in a replay that ran them.
func addLottery(g *engine.Game, name string) {
	engine.NewStream[bool](g, name)
	engine.NewMessage[bool](g, name, engine.Reliable)
	state := engine.NewState(g, name, engine.Hooks[int]{Left: func(*int, engine.Context) { panic("it was not recorded") }})
	engine.NewAction(state, name, engine.Rules[int, bool]{Execute: func(*int, engine.Context, bool) {}})
}

func TestSamplesPlayTheSameInAGameThatHasGrown(t *testing.T) {
	first := func(add func(*engine.Game)) func() *fair {
		return func() *fair {
			game := engine.NewGame("fair", "2")
			add(game)
			return fairIn(game)
		}
	}
	for growth, grown := range map[string]func() *fair{
		"a message first":    first(func(g *engine.Game) { engine.NewMessage[int](g, "wave", engine.Unreliable) }),
		"entities first":     first(func(g *engine.Game) { engine.NewEntities[string](g, "duck", engine.Despawn) }),
		"one of each, first": first(func(g *engine.Game) { addLottery(g, "lottery") }),
		"many of each, last": func() *fair {
			g := newFair()
			for i := range 6 {
				addLottery(g.Game, fmt.Sprint("lottery", i))
			}
			return g
		},
	} {
		for _, name := range []string{"1-moderated.replay", "1-forked.replay", "2-moderated.replay", "2-governed.replay"} {
			t.Run(growth+" "+name, func(t *testing.T) {
				var text bytes.Buffer
				if grown().describeReplay(t, &text, sample(t, name)); text.String() != string(sample(t, name+".txt")) {
					t.Errorf("it now plays as:\n%s", &text)
				}
			})
		}
	}
}

// relay has three streams, messages and actions, of which a recording uses the last. It leaves out the one
// that is named, or gives it another type.
func relay(without, changed string) (game *engine.Game, play func(admin, other *engine.Match) error) {
	game = engine.NewGame("relay", "1")
	state := engine.NewState(game, "state", engine.Hooks[int]{})
	var stream *engine.Stream[int]
	var message *engine.Message[int]
	var action *engine.Action[int]
	define := func(name string, usual, other func()) {
		if name == changed {
			other()
		} else if name != without {
			usual()
		}
	}
	define("second state", func() { engine.NewState(game, "second state", engine.Hooks[int]{}) }, func() { engine.NewState(game, "second state", engine.Hooks[uint]{}) })
	define("entities", func() { engine.NewEntities[int](game, "entities", engine.Despawn) }, func() { engine.NewEntities[uint](game, "entities", engine.Despawn) })
	for _, use := range []string{"idle", "permitted", "used"} {
		s, m, a := use+" stream", use+" message", use+" action"
		define(s, func() { stream = engine.NewStream[int](game, s) }, func() { engine.NewStream[uint](game, s) })
		define(m, func() { message = engine.NewMessage[int](game, m, engine.Reliable).Replayed() }, func() { engine.NewMessage[uint](game, m, engine.Reliable) })
		add := engine.Rules[int, int]{Execute: func(sum *int, _ engine.Context, n int) { *sum += n }}
		define(a, func() { action = engine.NewAction(state, a, add) }, func() { add.Cooldown = time.Second; engine.NewAction(state, a, add) })
	}
	return game, func(admin, other *engine.Match) error {
		_, acting := action.Submit(admin, 3)
		_, permitting := admin.Permit(engine.Players, "permitted action", true)
		return errors.Join(acting, permitting, stream.Publish(other, 1), message.Broadcast(other, 2))
	}
}

func TestReplayOpensJustWhenTheDefinitionsThatItUsesAreUnchanged(t *testing.T) {
	game, play := relay("", "")
	sim := enginetest.New(game, enginetest.Options{})
	peers, err := sim.Start("admin", "other")
	ok(t, err)
	var file bytes.Buffer
	recorder, err := replay.Record(peers[0].Match, &file)
	ok(t, err, play(peers[0].Match, peers[1].Match), sim.Run(3*time.Second), recorder.Close())

	check := func(without, changed string, opens bool) {
		t.Helper()
		later, _ := relay(without, changed)
		r, err := replay.Open(later, bytes.NewReader(file.Bytes()), int64(file.Len()))
		if !opens {
			if err == nil || !strings.Contains(err.Error(), `"`+without+changed+`", which this build`) {
				t.Errorf("without %q and with %q changed, it gave %v", without, changed, err)
			}
			return
		}
		ok(t, err)
		report, verifying := r.Verify()
		player, playing := r.Play()
		if ok(t, verifying, playing, player.Advance(r.Length)); report.Final != peers[0].Match.StateHash() {
			t.Errorf("without %q and with %q changed, it ends in another state", without, changed)
		}
	}
	for _, name := range []string{"idle stream", "idle message", "idle action", "used stream", "used message", "used action", "second state", "entities"} {
		check(name, "", strings.HasPrefix(name, "idle"))
		check("", name, strings.HasPrefix(name, "idle"))
	}
	check("permitted action", "", false)
	check("", "permitted action", true)
}

func TestFormat1IsRefusedByAGameThatHasLostADefinition(t *testing.T) {
	g := newFair()
	(*rules.Opaque)(g.Game).Unwrap().Messages = nil
	for i := range 8 {
		addLottery(g.Game, fmt.Sprint("lottery", i))
	}
	if _, err := replay.Read(g.Game, sample(t, "1-cut.replay")); err == nil || !strings.Contains(err.Error(), "states or actions differ") {
		t.Errorf("got %v", err)
	}
}

func TestOtherRulesArePutDownToTheVersion(t *testing.T) {
	file, _ := record(t, newRace(1), false)
	later := newRace(2).Game
	(*rules.Opaque)(later).Unwrap().Version = "2"
	r, err := replay.Read(later, file)
	ok(t, err)
	player, err := r.Play()
	ok(t, err)
	_, verifying := r.Verify()
	for _, err := range []error{verifying, player.Advance(r.Length)} {
		if r.Version != "1" || err == nil || !strings.Contains(err.Error(), `version "1" recorded it`) {
			t.Errorf("version %q gave %v", r.Version, err)
		}
	}
}

func TestReplayNamesItsGameAndVersion(t *testing.T) {
	for _, name := range []string{"1-cut.replay", "2-forked.replay", "1-forked.save"} {
		file := sample(t, name)
		origin, err := replay.OriginOf(bytes.NewReader(file), int64(len(file)))
		if named := err == nil && origin == (engine.Origin{Game: "fair", Version: "1"}); named != strings.HasSuffix(name, ".replay") {
			t.Errorf("%s gave %+v and %v", name, origin, err)
		}
	}
}
