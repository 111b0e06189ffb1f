package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/peerfray/peerfray/msgs"
)

// StateUpgrade fills in one of a game's states from a state that an earlier version saved.
type StateUpgrade struct {
	Name, Layout string // as saved
	State        int
	Apply        func(saved []byte, state any) error
}

// ValueUpgrade packs afresh the value of an entity that an earlier version saved.
type ValueUpgrade struct {
	Stream int
	Layout string // as saved
	// Check returns an error unless the bytes are a whole value of that layout.
	Check   func(saved []byte) error
	Convert func(saved []byte) ([]byte, error)
}

// Register is the state of a kind of entity. It has the name of the kind's stream.
type Register interface {
	// Each lists the entities in no order. One that follows the host has no owner.
	Each(func(entity uint64, owner msgs.PlayerID, value []byte))
	Has(entity uint64) bool
	// Rewrite replaces the packed value of each entity, in order of id, and stops at an error.
	Rewrite(with func(entity uint64, value []byte) ([]byte, error)) error
}

// EntitiesOf returns the stream whose [Register] a state is, or -1.
func (g *Game) EntitiesOf(state int) int {
	return slices.IndexFunc(g.Streams, func(s Stream) bool { return s.Entities && s.Name == g.States[state].Name })
}

// valuesMark parts a register's own layout from that of the values in it.
const valuesMark = " with values "

// StateLayout describes all that it takes to read a state.
func (g *Game) StateLayout(state int) string {
	layout := g.States[state].Shape.String()
	if stream := g.EntitiesOf(state); stream >= 0 {
		layout += valuesMark + g.Streams[stream].Layout()
	}
	return layout
}

var errNoUpgrade = errors.New("no upgrade takes its layout")

// load puts a saved state into the machine, unless it needs a [StateUpgrade].
func (m *Machine) load(saved savedState, sameVersion bool) (fits bool, err error) {
	g := m.game
	layout, values, _ := strings.Cut(saved.Layout, valuesMark)
	i := slices.IndexFunc(g.States, func(s State) bool { return s.Name == saved.Name })
	if i <= 0 || g.States[i].Shape.String() != layout {
		return false, nil
	}
	if m.States[i], err = g.States[i].Shape.Decode(saved.Data); err != nil {
		return true, err
	}
	if stream := g.EntitiesOf(i); stream >= 0 {
		err = upgradeValues(m.States[i].(Register), g.readersOf(stream, values, sameVersion))
	}
	return true, err
}

// upgrade runs every upgrade that takes a saved state. There are several if it has been split.
func (m *Machine) upgrade(saved savedState) error {
	err := fmt.Errorf("%w, which is %.500q", errNoUpgrade, saved.Layout)
	for _, u := range m.game.StateUpgrades {
		if u.Name != saved.Name || u.Layout != saved.Layout {
			continue
		}
		if err = u.Apply(saved.Data, m.States[u.State]); err != nil {
			break
		}
	}
	return err
}

// readersOf returns the ways to read a kind's saved values, likeliest first. There is more than
// one only for a save from before they gave their values' layout.
func (g *Game) readersOf(stream int, layout string, sameVersion bool) []ValueUpgrade {
	readers := slices.DeleteFunc(slices.Clone(g.ValueUpgrades), func(u ValueUpgrade) bool { return u.Stream != stream })
	s, place := &g.Streams[stream], len(readers)
	if sameVersion {
		place = 0
	}
	readers = slices.Insert(readers, place, ValueUpgrade{
		Layout:  s.Layout(),
		Check:   func(saved []byte) error { return Unpack(s.Shape, saved, s.New()) },
		Convert: func(saved []byte) ([]byte, error) { return saved, nil },
	})
	return slices.DeleteFunc(readers, func(u ValueUpgrade) bool { return layout != "" && u.Layout != layout })
}

// upgradeValues converts a register's values with the first reader that can decode them all.
func upgradeValues(register Register, readers []ValueUpgrade) error {
	rewrite := func(with func([]byte) ([]byte, error)) error {
		return register.Rewrite(func(entity uint64, value []byte) ([]byte, error) {
			value, err := with(value)
			if err != nil {
				return nil, fmt.Errorf("the value of entity %d: %w", entity, err)
			}
			return value, nil
		})
	}
	err := rewrite(func([]byte) ([]byte, error) { return nil, errNoUpgrade }) // no entity needs none
	for _, reader := range readers {
		if err = rewrite(func(value []byte) ([]byte, error) { return value, reader.Check(value) }); err == nil {
			return rewrite(reader.Convert)
		}
	}
	return err
}
