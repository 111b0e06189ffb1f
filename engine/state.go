package engine

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"time"

	"github.com/peerfray/peerfray/engine/internal/rules"
)

// State is data that every peer holds the same copy of. Only its hooks and actions
// change it.
//
// They run on every peer, and twice on each (once for the protocol and once for the
// game), so they must be deterministic and touch nothing but the state: no clock, no
// randomness but [Context.Rand], no dependence on the order of a map. A state holds no
// floats, which platforms round differently.
//
// A peer that joins gets a separate copy of each value, so what two pointers, slices or maps
// share must never be written. Keep such a value in one place, and refer to it by an id.
type State[S any] struct {
	game  *Game
	index int
}

// Hooks are the changes to a state that no player asks for. Any may be nil. One that panics
// changes nothing; see [Panicked].
type Hooks[S any] struct {
	// New returns the state as a match starts with it. The default is the zero value.
	New func() S

	// Approve decides whether a newcomer who has no seat may join. It runs on the host alone, on
	// the engine's goroutine, possibly more than once for one join, and must change nothing. The
	// context's player has the newcomer's ID, the name that it asks for, and a Seat of -1. An error
	// refuses the join and reaches the newcomer, with its code if it is a [*Refusal].
	Approve func(*S, Context) error

	// Joined runs when a player takes a seat or comes back to one.
	Joined func(*S, Context)
	// Left runs once each time a player quits, is kicked, restarts or passes the silence limit.
	// A takeover or a fork does not run it.
	Left func(*S, Context)
	// Released runs when a seat stops waiting for its player: forget the score here.
	Released func(*S, Context)

	// Deadline returns the match time at which Tick should next run, if any. It must change
	// nothing.
	Deadline func(*S) (time.Duration, bool)
	// Tick runs at the first entry at or after the deadline. The host logs one if no
	// other comes.
	Tick func(*S, Context)

	// Funds returns the part of the state that pays for the game's actions, such as a
	// [SharedFunds]. While it returns nil, or if no state has this hook, everything is free.
	Funds func(*S) Funds
}

// Context is all that a hook or an action may know besides its state.
type Context struct {
	// Player sent the action, or is the one that the hook is about. It is zero in Tick.
	Player Player
	// Time is the match time of the entry.
	Time time.Duration

	moment rules.Moment
}

func contextOf(at rules.Moment) Context { return Context{playerOf(at.Member), at.Time, at} }

// Rand returns a new generator that gives the same numbers on every peer, and other
// numbers for every entry. A preview gets different ones. They are no secret: the seed is the
// log's hash, which a modified peer can predict and a modified host can choose.
func (c Context) Rand() *rand.Rand {
	seed := c.moment.Seed
	return rand.New(rand.NewPCG(binary.BigEndian.Uint64(seed[:8]), binary.BigEndian.Uint64(seed[8:])+uint64(c.moment.Step)))
}

// Players returns the players who are present at this entry, in order of seat.
func (c Context) Players() []Player { return playersOf(c.moment.Roster) }

// NewState defines a state. All of a game's states together take at most 16 MiB.
func NewState[S any](game *Game, name string, hooks Hooks[S]) *State[S] {
	g := game.rules()
	shape := define[S](game, "state", name, g.States, maxDefinitions, func(d rules.State) string { return d.Name })
	if shape != nil && shape.HasFloat() && !g.MayHoldFloats[name] {
		game.mistake("state", name, fmt.Errorf("%sa state may hold no floats, which platforms round differently; use scaled integers", rules.PathToFloat(reflect.TypeFor[S]())))
	}
	if (hooks.Deadline == nil) != (hooks.Tick == nil) {
		game.mistake("state", name, errors.New("the Deadline and Tick hooks go together"))
	}
	definition := rules.State{
		Name: name, Shape: shape,
		New: func() any {
			if hooks.New == nil {
				return new(S)
			}
			return new(hooks.New())
		},
		Joined: eraseHook(hooks.Joined), Left: eraseHook(hooks.Left),
		Released: eraseHook(hooks.Released), Tick: eraseHook(hooks.Tick),
	}
	if hooks.Approve != nil {
		definition.Approve = func(state any, at rules.Moment) error {
			newcomer := contextOf(at)
			newcomer.Player.Seat = -1 // zero is somebody's
			return hooks.Approve(state.(*S), newcomer)
		}
	}
	if hooks.Deadline != nil {
		definition.Deadline = func(state any) (time.Duration, bool) { return hooks.Deadline(state.(*S)) }
	}
	if hooks.Funds != nil {
		if g.Funds != nil {
			game.mistake("state", name, errors.New("another state has the game's funds"))
		}
		g.Funds, g.FundsState = func(state any) rules.Funds { return hooks.Funds(state.(*S)) }, len(g.States)
	}
	g.States = append(g.States, definition)
	return &State[S]{game, len(g.States) - 1}
}

func eraseHook[S any](hook func(*S, Context)) func(any, rules.Moment) {
	if hook == nil {
		return nil
	}
	return func(state any, at rules.Moment) { hook(state.(*S), contextOf(at)) }
}

// Get returns the state as of the last event polled, or nil if the match is another
// game's. The pointer is good until the next poll. Do not write through it: the
// engine would notice, and undo it with a [Reset].
func (s *State[S]) Get(m *Match) *S {
	if s.game.rules() != m.game {
		return nil
	}
	return m.seen().machine.Lend(s.index).(*S)
}
