//go:build js

package bridge

import (
	"fmt"
	"slices"
	"strings"
	"syscall/js"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs"
)

// Game is a JavaScript game's definitions, each in the place by which JavaScript names it.
type Game struct {
	*engine.Game
	state    *engine.State[state]
	actions  []*engine.Action[payload]
	messages []*engine.Message[payload]
	streams  []*engine.Stream[value]
	kinds    []*engine.Entities[value]
	world    *engine.Loop[payload] // nil if there is none
	seen     tables                // for admit rules

	// The last roster that a rule was shown. It seldom changes, and is slow to describe.
	players []engine.Player
	roster  js.Value
}

// fieldsPrefix starts the name of an empty definition that stands for the fields of a stream or a
// kind of entity. The engine sees all values as one type, and would otherwise let peers and saves
// that disagree about them misread each other.
const fieldsPrefix = "fields "

func fieldsName(d js.Value) string {
	hash := msgs.HashOf([]byte(d.Get("name").String() + d.Get("fields").String()))
	return fmt.Sprintf("%s%x", fieldsPrefix, hash[:8])
}

// Define reads a Spec from src/engine.ts. With a save, which may be undefined, matches start from that.
func Define(spec, save js.Value) (*Game, error) {
	codec = spec.Get("codec")
	g := &Game{Game: engine.NewGame(spec.Get("name").String(), spec.Get("version").String())}
	g.state = engine.NewState(g.Game, "state", g.hooks(spec))
	g.actions = Slice(spec.Get("actions"), g.defineAction)
	g.messages = Slice(spec.Get("messages"), func(d js.Value) *engine.Message[payload] {
		return engine.NewMessage[payload](g.Game, d.Get("name").String(), engine.Delivery(d.Get("reliable").Bool()))
	})
	g.streams = Slice(spec.Get("streams"), func(d js.Value) *engine.Stream[value] {
		engine.NewMessage[struct{}](g.Game, fieldsName(d), engine.Reliable) // a save holds no stream
		return engine.NewStream[value](g.Game, d.Get("name").String())
	})
	g.kinds = Slice(spec.Get("entities"), g.defineKind)
	if world := spec.Get("world"); world.Truthy() {
		memory := payload(world.Get("memory").String())
		g.world = engine.NewLoop(g.Game, "world", world.Get("rate").Int(), func() payload { return memory })
	}
	if save.IsUndefined() {
		return g, nil
	}
	resumed, err := g.From(bytesOf(save))
	if err != nil {
		message := err.Error()
		if strings.Contains(message, `"`+fieldsPrefix) {
			message = "the save has a kind of entity that the game lacks, or whose fields have changed"
		}
		return nil, &engine.Refusal{Code: "bad_save", Message: message}
	}
	g.Game = resumed
	return g, nil
}

func (g *Game) defineKind(d js.Value) *engine.Entities[value] {
	engine.NewState(g.Game, fieldsName(d), engine.Hooks[struct{}]{})
	kind := engine.NewEntities[value](g.Game, d.Get("name").String(), engine.Orphans(d.Get("orphans").Int()))
	if d.Get("takeable").Bool() {
		kind.WithTake(nil)
	}
	return kind
}

func (g *Game) hooks(spec js.Value) engine.Hooks[state] {
	initial := &version{value: spec.Get("state")}
	hooks := engine.Hooks[state]{
		New:    func() state { return state{now: initial} },
		Joined: g.hook(spec.Get("joined")), Left: g.hook(spec.Get("left")),
		Released: g.hook(spec.Get("released")), Tick: g.hook(spec.Get("tick")),
	}
	if approve := spec.Get("approve"); approve.Truthy() {
		hooks.Approve = func(s *state, at engine.Context) error {
			return refusalOf(g.run(approve, s, at, "", nil).Get("failure"))
		}
	}
	if deadline := spec.Get("deadline"); deadline.Truthy() {
		hooks.Deadline = func(s *state) (time.Duration, bool) {
			v := s.now
			if !v.asked { // the host asks at every step
				if at := deadline.Invoke(v.value); !at.IsUndefined() {
					// Rules see whole milliseconds, and Tick must not find its deadline still ahead.
					v.deadline, v.due = (Duration(at) + time.Millisecond - 1).Truncate(time.Millisecond), true
				}
				v.asked = true
			}
			return v.deadline, v.due
		}
	}
	return hooks
}

func (g *Game) hook(rule js.Value) func(*state, engine.Context) {
	if !rule.Truthy() {
		return nil
	}
	return func(s *state, at engine.Context) {
		if result := g.run(rule, s, at, "", nil).Get("state"); !result.IsUndefined() {
			s.now = s.now.after(result)
		}
	}
}

func (g *Game) defineAction(d js.Value) *engine.Action[payload] {
	run := d.Get("run")
	rules := engine.Rules[state, payload]{
		For: engine.Group(d.Get("for").String()), Cooldown: Duration(d.Get("cooldown")),
		WhilePaused: d.Get("whilePaused").Bool(), Resubmit: d.Get("resubmit").Bool(),
		Query: func(s *state, at engine.Context, p payload) (engine.Quote, error) {
			result := g.run(run, s, at, p, nil)
			if err := refusalOf(result.Get("failure")); err != nil {
				return engine.Quote{}, err
			}
			s.next = s.now.after(result.Get("state"))
			return engine.Quote{Steps: Slice(result.Get("steps"), g.step)}, nil
		},
		Execute: func(s *state, _ engine.Context, _ payload) { s.now = s.next },
	}
	if admit := d.Get("admit"); admit.Truthy() {
		rules.Admit = func(s *state, at engine.Admission, p payload) error {
			seen := g.seenBy(at).Export()
			defer seen.Release()
			return refusalOf(g.run(admit, s, at.Context, p, seen).Get("failure"))
		}
	}
	return engine.NewAction(g.state, d.Get("name").String(), rules)
}

// step reads [kind, id] for a despawn, and [kind, motion, rest] for a spawn.
func (g *Game) step(v js.Value) engine.Step {
	kind := g.kinds[v.Index(0).Int()]
	if v.Length() == 2 {
		return kind.Despawning(entityID(v.Index(1).String()))
	}
	return kind.Spawning(valueOf(v.Index(1), v.Index(2)))
}

// seenBy returns the methods by which an admit rule reads streams and entities.
func (g *Game) seenBy(at engine.Admission) Methods {
	return Methods{
		"stream": func(a Args) any {
			id, _ := playerID(a[1]) // nobody has the zero id
			seen, ok := g.streams[a[0].Int()].Seen(at, id)
			return g.seen.one(engine.Entity[value]{Owner: id, Sample: engine.Sample[value]{Value: seen}}, ok)
		},
		"entity": func(a Args) any { return g.seen.one(g.kinds[a[0].Int()].Seen(at, entityID(a[1].String()))) },
	}
}

// run calls a Rule from src/engine.ts, which never throws.
func (g *Game) run(rule js.Value, s *state, at engine.Context, p payload, seen any) js.Value {
	players := at.Players()
	if g.roster.IsUndefined() || !slices.Equal(players, g.players) {
		g.players, g.roster = players, js.ValueOf(Array(players, describePlayer))
	}
	var player any
	if i := slices.Index(players, at.Player); i >= 0 {
		player = i
	} else if at.Player.ID != (engine.PlayerID{}) {
		player = describePlayer(at.Player)
	}
	seed := at.Rand()
	return rule.Invoke(s.now.value, string(p), g.roster, player, at.Time.Milliseconds(), seen,
		seed.Uint32(), seed.Uint32(), seed.Uint32(), seed.Uint32())
}
