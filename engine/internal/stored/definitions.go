package stored

import (
	"fmt"
	"math"
	"slices"

	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
)

// Definitions are those of the build that made a recording, in the order by which its records
// number them. A header of format 2 holds them.
type Definitions struct{ Streams, Messages, States, Actions []Definition }

// Definition is a name, and a hash of all else about it that playback depends on.
type Definition struct {
	Name   string
	Traits hash
}

// DefinitionsOf describes a game.
func DefinitionsOf(g *rules.Game) *Definitions {
	d := &Definitions{}
	add := func(to *[]Definition, name string, traits ...any) {
		*to = append(*to, Definition{name, Hash(fmt.Appendln(nil, traits...))})
	}
	for _, s := range g.Streams {
		add(&d.Streams, s.Name, s.Entities, s.Layout())
	}
	for _, m := range g.Messages {
		add(&d.Messages, m.Name, m.Shape, m.Shape.Packs())
	}
	add(&d.States, g.States[0].Name) // the format itself lays out the book
	for i := 1; i < len(g.States); i++ {
		add(&d.States, g.States[i].Name, g.StateLayout(i))
	}
	for _, a := range g.Actions {
		add(&d.Actions, a.Name, g.States[a.State].Name, a.Shape, a.For, a.WhilePaused, int64(a.Cooldown))
	}
	return d
}

// Numbering says where each of a recording's definitions is in the game that plays it.
type Numbering struct{ Streams, Messages, States, Actions Places }

// Places holds one for each recorded definition of a kind.
type Places []Place

// Place is where a recorded definition is now.
type Place struct {
	Name  string
	Index int
	// Lost says why the game cannot stand in for the definition, or is nil.
	Lost error
}

// Nowhere is the number of a definition that the game lacks. No stream has its low byte either.
const Nowhere = math.MaxUint16

// Find returns the game's number for a recorded one.
func (p Places) Find(recorded int) int {
	if recorded >= len(p) || p[recorded].Lost != nil {
		return Nowhere
	}
	return p[recorded].Index
}

// Check returns an error if a recorded definition has since been changed or removed.
func (p Places) Check(recorded int) error {
	if recorded >= len(p) {
		return nil // it never existed, and playback deals with that
	}
	return p[recorded].Lost
}

// Lost returns the error of the first definition that has been changed or removed.
func (p Places) Lost() error {
	for _, place := range p {
		if place.Lost != nil {
			return place.Lost
		}
	}
	return nil
}

// In finds the definitions in a game by their names.
func (d *Definitions) In(g *rules.Game) *Numbering {
	now := DefinitionsOf(g)
	return &Numbering{
		placesOf("stream", d.Streams, now.Streams), placesOf("message", d.Messages, now.Messages),
		placesOf("state", d.States, now.States), placesOf("action", d.Actions, now.Actions),
	}
}

func placesOf(kind string, recorded, now []Definition) Places {
	indexes := map[string]int{}
	for i, d := range now {
		indexes[d.Name] = i
	}
	places := make(Places, len(recorded))
	for i, d := range recorded {
		index, exists := indexes[d.Name]
		switch places[i] = (Place{Name: d.Name, Index: index}); {
		case !exists:
			places[i].Lost = fmt.Errorf("the %s %q, which this build lacks", kind, msgs.CleanText(d.Name, msgs.MaxName))
		case now[index] != d:
			places[i].Lost = fmt.Errorf("the %s %q, which this build defines differently", kind, d.Name)
		}
	}
	return places
}

// CheckWish is [Places.Check] for a recorded wish. Permitting an action needs only its name.
func (n *Numbering) CheckWish(g *rules.Game, wish msgs.Wish) error {
	if wish.Amendment != nil {
		return nil
	}
	if n.Actions.Find(int(wish.Action)) == rules.PermitAction {
		if permit, err := g.Actions[rules.PermitAction].Shape.Decode(wish.Body); err == nil {
			name := permit.(*rules.Permit).Action
			if i := slices.IndexFunc(n.Actions, func(p Place) bool { return p.Name == name }); i >= 0 && g.Action(name) == nil {
				return n.Actions[i].Lost
			}
		}
	}
	return n.Actions.Check(int(wish.Action))
}

// For returns the format as it reads one recording: it takes and gives ledgers in the game's
// numbering, and stores and hashes them in the recording's. No recorded state may be lost.
func (f *Format) For(n *Numbering) *Format {
	bound := *f
	bound.numbering = n
	return &bound
}

// Renumber returns a recorded entry as the game must apply it. Its hash stays the recorded one.
func (f *Format) Renumber(e *msgs.Entry) *msgs.Entry {
	if f.numbering == nil || e.Request == nil || e.Request.Wish.Amendment != nil {
		return e
	}
	entry, request := *e, *e.Request
	entry.Request, request.Wish.Action = &request, uint16(f.numbering.Actions.Find(int(request.Wish.Action)))
	return &entry
}

// recordedSections picks out, from one section for each of the game's states, the recording's.
func (f *Format) recordedSections(sections [][]byte) [][]byte {
	if f.numbering == nil {
		return slices.Clone(sections)
	}
	recorded := make([][]byte, len(f.numbering.States))
	for i, place := range f.numbering.States {
		recorded[i] = sections[place.Index]
	}
	return recorded
}

// liveSections is the reverse. A state that was not recorded is as new.
func (f *Format) liveSections(g *rules.Game, recorded [][]byte) (sections [][]byte, err error) {
	if f.numbering == nil {
		return recorded, nil
	}
	if len(recorded) != len(f.numbering.States) {
		return nil, fmt.Errorf("%d sections for a game with %d states", len(recorded), len(f.numbering.States))
	}
	sections = make([][]byte, len(g.States))
	for i, place := range f.numbering.States {
		sections[place.Index] = recorded[i]
	}
	for i, state := range g.States {
		if err == nil && !f.records(i) {
			sections[i], err = state.Shape.Encode(state.New())
		}
	}
	return sections, err
}

// records reports whether one of the game's states is in the recording.
func (f *Format) records(state int) bool {
	return f.numbering == nil || slices.ContainsFunc(f.numbering.States, func(p Place) bool { return p.Index == state })
}
