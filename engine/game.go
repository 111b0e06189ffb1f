package engine

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
)

// Game is a set of definitions: streams, messages, states and actions. Make them
// all, in the same order on every peer, before the first match starts.
//
// The types in a definition may be built from booleans, numbers, strings, slices,
// arrays, maps, pointers, structs with named and exported fields, and types that
// marshal themselves as binary or text. A bad definition is reported as an error
// when a match starts.
type Game rules.Opaque

// NewGame returns a game with no definitions. Peers play together only if their
// games have the same name, version and definitions.
func NewGame(name, version string) *Game {
	return (*Game)(rules.Wrap(rules.NewGame(name, version)))
}

func (g *Game) rules() *rules.Game { return (*rules.Opaque)(g).Unwrap().Origin }

// maxDefinitions is the most messages, and the most actions, that the wire can name.
const maxDefinitions = core.ReportMessage

// define checks a new definition against the others of its kind, and returns the
// shape of its type.
func define[T, D any](g *Game, kind, name string, others []D, limit int, nameOf func(D) string) *msgs.Shape {
	switch {
	case name == "" || name != msgs.CleanText(name, msgs.MaxName):
		g.mistake(kind, name, fmt.Errorf("a name is 1 to %d printable characters", msgs.MaxName))
	case slices.ContainsFunc(others, func(d D) bool { return nameOf(d) == name }):
		g.mistake(kind, name, fmt.Errorf("another %s has this name", kind))
	case len(others) == limit:
		g.mistake(kind, name, fmt.Errorf("a game has at most %d of them", limit))
	}
	shape, err := msgs.ShapeOf(reflect.TypeFor[T]())
	if err != nil {
		g.mistake(kind, name, err)
	}
	return shape
}

func (g *Game) mistake(kind, name string, err error) {
	g.rules().Mistakes = append(g.rules().Mistakes, fmt.Errorf("%s %q: %w", kind, name, err))
}
