package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/peerfray/peerfray/engine/internal/entity"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
)

// Reasons for which a change to an entity is refused.
var (
	// ErrNotOwner refuses a change to an entity that is another player's, or is gone.
	ErrNotOwner error = &Refusal{Code: "not_owner", Message: "the entity is not this player's"}
	// ErrNotHost refuses what only the host may do to its world.
	ErrNotHost      error = &Refusal{Code: "not_host", Message: "only the host may do that"}
	ErrNoSuchEntity error = &Refusal{Code: "no_such_entity", Message: "the entity is gone"}
	ErrTaken        error = &Refusal{Code: "taken", Message: "another player took it first"}

	errTooManyEntities = msgs.ErrTooLarge.Because(fmt.Sprintf("a match holds %d entities of a kind", entity.MaxPerKind))
	errLaunched        = msgs.ErrInvalid.Because("a launched entity cannot change hands")
	errNoTakeRule      = msgs.ErrForbidden.Because("the kind was defined without WithTake")
)

// register is the shared state of a kind of entity: which exist, and whose they are. Saves and
// replays know its fields by name.
type register struct {
	Tenures map[EntityID]holding
	// Last is the highest id that has been spawned from each seat.
	Last [MaxPlayers]EntityID
}

// holding has the value as of the spawn or the last Give, which is what a peer shows until it
// hears of another.
type holding struct {
	Owner PlayerID // zero for the role of host, and in a save
	Value []byte
}

// The parameters of a register's actions.
type (
	transfer struct {
		ID    EntityID
		To    PlayerID
		Value []byte
	}
	claim struct {
		ID   EntityID
		From PlayerID // the owner, as the taker saw the register
	}
	spawning struct {
		Value []byte
		Fault string // why there is none
	}
)

func newRegister() register { return register{Tenures: map[EntityID]holding{}} }

// kind is the rules that differ from one register to another.
type kind struct {
	orphans Orphans
	check   func(value []byte) error
}

// spawner returns who owns what a player spawns.
func (k kind) spawner(at Context) PlayerID {
	if k.orphans == FollowHost {
		return PlayerID{}
	}
	return at.Player.ID
}

func (k kind) fits(r *register, value []byte) error {
	if len(r.Tenures) >= entity.MaxPerKind {
		return errTooManyEntities
	}
	return k.check(value)
}

func (k kind) canSpawn(r *register, at Context, t transfer) error {
	switch {
	case k.orphans == FollowHost && at.Player.ID != at.moment.Host:
		return ErrNotHost
	case int(t.ID%MaxPlayers) != at.Player.Seat || t.ID <= r.Last[at.Player.Seat] || t.ID >= entity.FirstRuled:
		return msgs.ErrInvalid.Because("the id is used, or is another seat's")
	}
	return k.fits(r, t.Value)
}

func (k kind) spawn(r *register, at Context, t transfer) {
	r.Tenures[t.ID], r.Last[at.Player.Seat] = holding{k.spawner(at), t.Value}, t.ID
}

func (k kind) canSpawnByRule(r *register, _ Context, s spawning) error {
	if s.Fault != "" {
		return msgs.ErrInvalid.Because(s.Fault)
	}
	return k.fits(r, s.Value)
}

func (k kind) spawnByRule(r *register, at Context, s spawning) {
	id := entity.Ruled(at.moment.Clock) + uint64(at.moment.Step)
	for r.Has(id) { // another entry had the same millisecond
		id += rules.MaxSteps + 1
	}
	r.Tenures[EntityID(id)] = holding{k.spawner(at), s.Value}
}

func (k kind) owns(r *register, at Context, id EntityID) error {
	h, exists := r.Tenures[id]
	if h.Owner == (PlayerID{}) && k.orphans == FollowHost {
		h.Owner = at.moment.Host
	}
	if !exists || h.Owner != at.Player.ID {
		return ErrNotOwner
	}
	return nil
}

func (r *register) holds(_ Context, id EntityID) error {
	if !r.Has(uint64(id)) {
		return ErrNoSuchEntity
	}
	return nil
}

func (r *register) despawn(_ Context, id EntityID) { delete(r.Tenures, id) }

// drop is a loop's despawn. It is not refused if a player was quicker, since the rest of the frame must stand.
func (k kind) drop(r *register, at Context, id EntityID) {
	if k.owns(r, at, id) == nil {
		delete(r.Tenures, id)
	}
}

func (k kind) toRole(at Context, to PlayerID) bool {
	return k.orphans == FollowHost && (to == at.moment.Host || to == PlayerID{})
}

func (k kind) canGive(r *register, at Context, t transfer) error {
	if !k.toRole(at, t.To) && !slices.ContainsFunc(at.Players(), func(p Player) bool { return p.ID == t.To }) {
		return ErrNoSuchPlayer
	}
	if err := k.check(t.Value); err != nil {
		return err
	}
	return k.owns(r, at, t.ID)
}

func (k kind) give(r *register, at Context, t transfer) {
	if k.toRole(at, t.To) {
		t.To = PlayerID{}
	}
	r.Tenures[t.ID] = holding{t.To, t.Value}
}

func (r *register) canTake(at Context, c claim) error {
	if h, exists := r.Tenures[c.ID]; exists && h.Owner != c.From && h.Owner != at.Player.ID {
		return ErrTaken
	}
	return r.holds(at, c.ID)
}

func (r *register) take(at Context, c claim) {
	r.Tenures[c.ID] = holding{at.Player.ID, r.Tenures[c.ID].Value}
}

func (k kind) left(r *register, at Context) {
	heir := at.moment.Host
	if k.orphans == FollowHost || at.moment.Roster.Size() == 0 { // the latter is a save
		heir = PlayerID{}
	}
	k.pass(r, at.Player.ID, heir)
}

// joined gives the entities of a save to its founder.
func (k kind) joined(r *register, at Context) {
	if k.orphans != FollowHost {
		k.pass(r, PlayerID{}, at.Player.ID)
	}
}

func (k kind) pass(r *register, from, to PlayerID) {
	for id, h := range r.Tenures {
		switch {
		case h.Owner != from:
		case k.orphans == PassToHost || k.orphans == FollowHost:
			r.Tenures[id] = holding{to, h.Value}
		default:
			delete(r.Tenures, id)
		}
	}
}

var _ rules.Register = (*register)(nil)

// Has is for [rules.Register].
func (r *register) Has(id uint64) bool {
	_, exists := r.Tenures[EntityID(id)]
	return exists
}

// Each is for [rules.Register].
func (r *register) Each(visit func(id uint64, owner PlayerID, value []byte)) {
	for id, h := range r.Tenures {
		visit(uint64(id), h.Owner, h.Value)
	}
}

// Rewrite is for [rules.Register].
func (r *register) Rewrite(with func(id uint64, value []byte) ([]byte, error)) (err error) {
	for _, id := range slices.Sorted(maps.Keys(r.Tenures)) {
		h := r.Tenures[id]
		if h.Value, err = with(uint64(id), h.Value); err != nil {
			return err
		}
		r.Tenures[id] = h
	}
	return nil
}
