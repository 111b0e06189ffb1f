package engine

import (
	"fmt"
	"slices"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/mesh"
	"github.com/peerfray/peerfray/msgs"
)

// register is the shared state of a kind of entity: which exist, and whose they are.
type register struct {
	Tenures map[EntityID]tenure
	// Last is the highest id that has been spawned from each seat.
	Last [MaxPlayers]EntityID
}

// tenure holds the value as of the spawn or the last handover, which is what a peer shows
// until it hears from the owner.
type tenure struct {
	Owner PlayerID
	Value []byte
}

// transfer is a spawn or a handover.
type transfer struct {
	ID    EntityID
	To    PlayerID
	Value []byte
}

// ErrNotOwner refuses a change to an entity that is another player's, or is gone.
var ErrNotOwner error = &Refusal{Code: "not_owner", Message: "the entity is not this player's"}

func newRegister() register { return register{Tenures: map[EntityID]tenure{}} }

func (r *register) canSpawn(at Context, t transfer) error {
	switch {
	case int(t.ID%MaxPlayers) != at.Player.Seat || t.ID <= r.Last[at.Player.Seat] || !msgs.Plausible(uint64(t.ID)):
		return msgs.ErrInvalid.Because("the id is used, or is another seat's")
	case len(r.Tenures) >= core.MaxEntities || len(t.Value) > mesh.MaxValue:
		return msgs.ErrTooLarge.Because(fmt.Sprintf("a match holds %d entities of a kind", core.MaxEntities))
	}
	return nil
}

func (r *register) spawn(at Context, t transfer) {
	r.Tenures[t.ID], r.Last[at.Player.Seat] = tenure{at.Player.ID, t.Value}, t.ID
}

func (r *register) owns(at Context, id EntityID) error {
	if r.Tenures[id].Owner != at.Player.ID {
		return ErrNotOwner
	}
	return nil
}

func (r *register) despawn(_ Context, id EntityID) { delete(r.Tenures, id) }

func (r *register) canGive(at Context, t transfer) error {
	switch {
	case !slices.ContainsFunc(at.Players(), func(p Player) bool { return p.ID == t.To }):
		return ErrNoSuchPlayer
	case len(t.Value) > mesh.MaxValue:
		return ErrTooLarge
	}
	return r.owns(at, t.ID)
}

func (r *register) give(_ Context, t transfer) { r.Tenures[t.ID] = tenure{t.To, t.Value} }

// rehome settles the entities of a player who has left, or those of a save, which have no owner.
func (r *register) rehome(from, to PlayerID, orphans Orphans) {
	for id, t := range r.Tenures {
		switch {
		case t.Owner != from:
		case orphans == PassToHost:
			r.Tenures[id] = tenure{to, t.Value}
		default:
			delete(r.Tenures, id)
		}
	}
}
