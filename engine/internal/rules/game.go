// Package rules holds a game's definitions with their types erased, and runs them
// as the deterministic machine behind a ledger.
package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/peerfray/peerfray/engine/internal/entity"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
)

// Game is everything that a game has defined. On the wire a definition is known by
// its place in its list.
type Game struct {
	Name, Version string
	Streams       []Stream
	Messages      []Message
	States        []State
	Actions       []*Action

	// Funds, if set, finds the money in the state at FundsState. It may return nil for none.
	Funds      func(state any) Funds
	FundsState int

	// Opening, if set, is the states with which a founder starts. Origin is then the game that
	// this one is a copy of, and otherwise this one.
	Opening [][]byte
	Origin  *Game

	// The upgrades concern saves alone, so they are no part of the schema.
	StateUpgrades []StateUpgrade
	ValueUpgrades []ValueUpgrade
	// SavesPause has a save say that the match was paused.
	SavesPause bool

	// KeepTornWrites leaves in place what a rule wrote before it panicked, as the hashes in a
	// replay of format 1 expect. Nested steps and copies then work as they did in that format too.
	KeepTornWrites bool

	// Simulates says that the host's game moves the world, so a host whose game stops is no use.
	Simulates bool

	// MayHoldFloats names the states that no rule computes with, or whose rollback game has asked to.
	MayHoldFloats map[string]bool

	// Mistakes collects bad definitions, to be reported when a match starts.
	Mistakes []error
}

// Opaque hides a Game from games, and lets the engine's other packages reach it by
// converting an *engine.Game.
type Opaque struct{ game *Game }

// Wrap hides a game.
func Wrap(game *Game) *Opaque { return &Opaque{game} }

// Unwrap returns the hidden game.
func (o *Opaque) Unwrap() *Game { return o.game }

// Stream is a value that each player owns, or that each of a kind of entity has.
type Stream struct {
	Name     string
	Entities bool
	Shape    *msgs.Shape
	New      func() any
	// NewFeed returns where one match's game side keeps the values.
	NewFeed func() any
	// Spawn and Drop are the steps by which a loop begins and ends an entity.
	Spawn, Drop *Action
}

// Layout describes how a value is packed.
func (s Stream) Layout() string { return s.Shape.String() + " " + s.Shape.Packed() }

// Unpack replaces *pointer with the value that is the whole of a packed body.
func Unpack(shape *msgs.Shape, body []byte, pointer any) error {
	return shape.Unpack(bits.NewReader(body), pointer)
}

// Message is something that players send each other.
type Message struct {
	Name     string
	Reliable bool
	Replayed bool
	New      func() any
	Shape    *msgs.Shape
}

// Encode returns the body of *pointer: packed if it is a [bits.Packer], and otherwise msgpack.
func (m *Message) Encode(pointer any) ([]byte, error) {
	if !m.Shape.Packs() {
		return m.Shape.Encode(pointer)
	}
	var w bits.Writer
	err := m.Shape.Pack(&w, pointer)
	return w.Data(), err
}

// Decode returns a pointer to the value in a body.
func (m *Message) Decode(body []byte) (any, error) {
	if !m.Shape.Packs() {
		return m.Shape.Decode(body)
	}
	value := m.New()
	return value, Unpack(m.Shape, body, value)
}

// State is one section of the replicated state. Its hooks may be nil.
type State struct {
	Name  string
	Shape *msgs.Shape
	New   func() any

	Joined, Left, Released, Tick func(state any, at Moment)
	Deadline                     func(state any) (time.Duration, bool)
	Approve                      func(state any, at Moment) error
}

// Action is a change to one state. Any of its rules may be nil.
type Action struct {
	Name  string
	Index int
	State int
	Shape *msgs.Shape

	For         Group
	Title       string
	WhilePaused bool
	Cooldown    time.Duration
	Resubmit    bool // concerns the sender alone, so it is no part of the schema
	// Unmissed is true of an action that the engine submits for itself. A game is not told when one is undone.
	Unmissed bool
	// StepOf is set if the action can only be a nested step in that game. It is then in no list, and
	// so has no Index and is no part of the schema.
	StepOf *Game

	Admit   func(state any, at Admission, action any) error
	Query   func(state any, at Moment, action any) (Quote, error)
	Execute func(state any, at Moment, action any)
}

// Moment is all that a deterministic hook may know besides its state.
type Moment struct {
	Time   time.Duration // match time, which stops in a pause
	Clock  time.Duration
	Seed   msgs.Hash
	Step   int // which of an action's nested steps this is, so that each has its own randomness
	Host   msgs.PlayerID
	Roster *host.Roster // rules may read only what [sameToRules] compares
	Member *host.Member // whom the hook is about; nil for a tick
}

// Admission is what the host knows when it orders an action.
type Admission struct {
	Moment
	// Value returns a player's newest value of a stream, or nil.
	Value func(player msgs.PlayerID, key msgs.ValueKey) any
	// Entities returns the host's table of them.
	Entities func() *entity.Table
	// Now is the host's real time, in which their values arrive.
	Now time.Duration
}

// Action returns the action with a name, or nil.
func (g *Game) Action(name string) *Action {
	if i := slices.IndexFunc(g.Actions, func(a *Action) bool { return a.Name == name }); i >= 0 {
		return g.Actions[i]
	}
	return nil
}

// Defines reports whether an action is one of this game's.
func (g *Game) Defines(a *Action) bool {
	return a != nil && a.Index < len(g.Actions) && g.Actions[a.Index] == a
}

// nests reports whether an action can be a step in this game.
func (g *Game) nests(a *Action) bool { return g.Defines(a) || a != nil && a.StepOf == g.Origin }

// Err reports every bad definition.
func (g *Game) Err() error {
	if len(g.Mistakes) == 0 {
		return nil
	}
	return fmt.Errorf("game %q is defined wrongly: %w", g.Name, errors.Join(g.Mistakes...))
}

// Schema hashes the definitions. Peers whose schemas differ cannot play together.
func (g *Game) Schema() msgs.Hash {
	var text strings.Builder
	for _, s := range g.Streams {
		fmt.Fprintf(&text, "stream %q %t %s\n", s.Name, s.Entities, s.Layout())
	}
	for _, m := range g.Messages {
		fmt.Fprintf(&text, "message %q %t %v %t\n", m.Name, m.Reliable, m.Shape, m.Shape.Packs())
	}
	for _, s := range g.States {
		fmt.Fprintf(&text, "state %q %v\n", s.Name, s.Shape)
	}
	for _, a := range g.Actions {
		fmt.Fprintf(&text, "action %q %d %v %q %t %v\n", a.Name, a.State, a.Shape, a.For, a.WhilePaused, a.Cooldown)
	}
	return msgs.HashOf([]byte(text.String()))
}
