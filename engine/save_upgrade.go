package engine

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/peerfray/peerfray/engine/internal/mesh"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
)

var (
	errUpgradeUnneeded = errors.New("the old type has the present layout, so no save would tell them apart; rename a field")
	errUpgradeRepeated = errors.New("another upgrade takes the same layout")
)

// UpgradeState lets [Game.From] open a save in which the state called name had the type Old. Keep
// a copy of each type that was ever released, and define an upgrade from each. A save is matched
// by its layout, which is the names and types of the fields, and not by the game's version.
//
// The function fills in the state, which starts as [Hooks.New] makes it, and its error refuses the
// save. The name may be that of a state that has since been renamed, or merged into this one. The
// states that need no upgrade are loaded first.
func UpgradeState[Old, S any](state *State[S], name string, upgrade func(old Old, state *S) error) {
	g := state.game.rules()
	shape, err := msgs.ShapeOf(reflect.TypeFor[Old]())
	if err != nil {
		state.game.mistake("upgrade of state", name, err)
		return
	}
	layout := shape.String()
	switch {
	case slices.ContainsFunc(g.States, func(s rules.State) bool { return s.Name == name && s.Shape != nil && s.Shape.String() == layout }):
		state.game.mistake("upgrade of state", name, errUpgradeUnneeded)
	case slices.ContainsFunc(g.StateUpgrades, func(u rules.StateUpgrade) bool { return u.State == state.index && u.Name == name && u.Layout == layout }):
		state.game.mistake("upgrade of state", name, errUpgradeRepeated)
	}
	g.StateUpgrades = append(g.StateUpgrades, rules.StateUpgrade{
		Name: name, Layout: layout, State: state.index,
		Apply: func(saved []byte, state any) error {
			old, err := shape.Decode(saved)
			if err != nil {
				return err
			}
			return upgrade(*old.(*Old), state.(*S))
		},
	})
}

// UpgradeEntities is [UpgradeState] for the values of a kind of entity, whose layout includes the
// tags that quantise it. The function is called for each entity, with a value that starts as zero.
// Define a kind's upgrades oldest first.
func UpgradeEntities[Old, T any](kind *Entities[T], upgrade func(old Old, value *T) error) {
	game, index := (*Game)(rules.Wrap(kind.channel.game)), int(kind.channel.index)
	g := game.rules()
	stream := g.Streams[index]
	shape, err := msgs.ShapeOf(reflect.TypeFor[Old]())
	if err != nil {
		game.mistake("upgrade of entities", stream.Name, err)
		return
	}
	layout := rules.Stream{Shape: shape}.Layout()
	switch {
	case stream.Shape != nil && stream.Layout() == layout:
		game.mistake("upgrade of entities", stream.Name, errUpgradeUnneeded)
	case slices.ContainsFunc(g.ValueUpgrades, func(u rules.ValueUpgrade) bool { return u.Stream == index && u.Layout == layout }):
		game.mistake("upgrade of entities", stream.Name, errUpgradeRepeated)
	}
	g.ValueUpgrades = append(g.ValueUpgrades, rules.ValueUpgrade{
		Stream: index, Layout: layout,
		Check: func(saved []byte) error { return rules.Unpack(shape, saved, new(Old)) },
		Convert: func(saved []byte) ([]byte, error) {
			old, value := new(Old), new(T)
			if err := rules.Unpack(shape, saved, old); err != nil {
				return nil, err
			}
			if err := upgrade(*old, value); err != nil {
				return nil, err
			}
			return packUpgraded(stream.Shape, value)
		},
	})
}

func packUpgraded[T any](shape *msgs.Shape, value *T) ([]byte, error) {
	var w bits.Writer
	if err := shape.Pack(&w, value); err != nil {
		return nil, err
	}
	if size := len(w.Data()); size > mesh.MaxValue {
		return nil, fmt.Errorf("it takes %d bytes once upgraded, and the limit is %d", size, mesh.MaxValue)
	}
	return w.Data(), rules.Unpack(shape, w.Data(), new(T))
}

// UpgradeLoop is [UpgradeState] for a loop's private state.
func UpgradeLoop[Old, P any](loop *Loop[P], upgrade func(old Old, private *P) error) {
	UpgradeState(loop.state, loop.commit.game.States[loop.state.index].Name, upgrade)
}
