// Package rules holds a game's definitions with their types erased, and runs them
// as the deterministic machine behind a ledger.
package rules

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// Game is everything that a game has defined. On the wire a definition is known by
// its place in its list.
type Game struct {
	Name, Version string
	Streams       []Stream
	Messages      []Message
	States        []State
	Actions       []Action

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

// Stream is a value that each player owns.
type Stream struct {
	Name   string
	Layout string
	Decode func([]byte) (any, error)
}

// Message is something that players send each other.
type Message struct {
	Name     string
	Reliable bool
	Shape    *msgs.Shape
}

// State is one section of the replicated state. Its hooks may be nil.
type State struct {
	Name  string
	Shape *msgs.Shape
	New   func() any

	Joined, Left, Released, Tick func(state any, at Moment)
	Deadline                     func(state any) (time.Duration, bool)
}

// Action is a change to one state. Admit and Query may be nil.
type Action struct {
	Name  string
	State int
	Shape *msgs.Shape

	Admit   func(state any, at Admission, action any) error
	Query   func(state any, at Moment, action any) error
	Execute func(state any, at Moment, action any)
}

// Moment is all that a deterministic hook may know besides its state.
type Moment struct {
	Time   time.Duration
	Seed   msgs.Hash
	Roster *host.Roster
	Member *host.Member // whom the hook is about; nil for a tick
}

// Admission is what the host knows when it orders an action.
type Admission struct {
	Moment
	// Value returns a player's newest value of a stream, or nil.
	Value func(player msgs.PlayerID, stream int) any
}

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
		fmt.Fprintf(&text, "stream %q %s\n", s.Name, s.Layout)
	}
	for _, m := range g.Messages {
		fmt.Fprintf(&text, "message %q %t %v\n", m.Name, m.Reliable, m.Shape)
	}
	for _, s := range g.States {
		fmt.Fprintf(&text, "state %q %v\n", s.Name, s.Shape)
	}
	for _, a := range g.Actions {
		fmt.Fprintf(&text, "action %q %d %v\n", a.Name, a.State, a.Shape)
	}
	return msgs.HashOf([]byte(text.String()))
}
