package engine

import (
	"cmp"
	"slices"

	"github.com/peerfray/peerfray/engine/internal/entity"
)

// Spawn makes an entity of this player's, or with [FollowHost] of the host's. It exists here at
// once, and for the others when the request is confirmed; if that is refused, it vanishes. In a
// [Loop] the request is zero, since all that the frames spawn goes in one.
func (e *Entities[T]) Spawn(m *Match, value T) (id EntityID, request Request, err error) {
	f := e.current(m)
	if f == nil {
		return 0, 0, errOtherGame
	}
	self, hosted := m.view.seat(), e.kind.orphans == FollowHost
	switch {
	case self == nil:
		return 0, 0, ErrNotPlaying
	case hosted && m.view.ledger.Epoch.Host != m.Self():
		return 0, 0, ErrNotHost
	case m.frame != nil && len(f.order)-f.launched >= entity.MaxPerKind: // the log would refuse the whole frame
		return 0, 0, errTooManyEntities
	}
	body, err := f.encode(value)
	if err != nil {
		return 0, 0, err
	}
	id = (max(f.lastSpawn, f.register.Get(m).Last[self.Seat])/MaxPlayers+1)*MaxPlayers + EntityID(self.Seat)
	t := &track[T]{owner: m.view.self, listing: listing{hosted: hosted}}
	if m.frame != nil {
		m.frame.spawns = append(m.frame.spawns, change{entity.Value{Key: f.key(id), Body: slices.Clone(body)}, &t.spawn, &t.body})
	} else if t.spawn, err = e.spawn.Submit(m, transfer{ID: id, Value: slices.Clone(body)}); err != nil {
		return 0, 0, err
	}
	f.lastSpawn = id
	f.insert(id, t)
	return id, t.spawn, f.send(m, t, id, value, body)
}

func (e *Entities[T]) own(m *Match, id EntityID) (*feed[T], *track[T], error) {
	if e.channel.game != m.game {
		return nil, nil, errOtherGame
	}
	if f, t := e.find(m, id); t != nil && t.owner.Player == m.Self() {
		return f, t, nil
	}
	return nil, nil, ErrNotOwner
}

// Publish replaces the value of an entity of this player's. One that has not changed costs nothing.
//
// With [FollowHost], or if the type has quantising tags, the owner reads back what it published
// and only the others see it rounded. So a movement too slow to show in one step still adds up.
func (e *Entities[T]) Publish(m *Match, id EntityID, value T) error {
	f, t, err := e.own(m, id)
	if err != nil {
		return err
	}
	return f.publish(m, t, id, value)
}

// Update calls change for each entity of this player's, in order of id, and publishes the value
// that it leaves. It may spawn and despawn. The error is that of the first value that failed.
func (e *Entities[T]) Update(m *Match, change func(*Entity[T])) (err error) {
	f := e.current(m)
	if f == nil {
		return errOtherGame
	}
	defer m.batch()()
	var edited Entity[T]
	f.each(m, func(id EntityID, t *track[T]) bool {
		if t.owner.Player == m.Self() {
			edited = t.entity(id, f.newest(m, t))
			if change(&edited); t.visible(m) {
				err = cmp.Or(err, f.publish(m, t, id, edited.Value))
			}
		}
		return true
	})
	return err
}

// Despawn asks for an entity of this player's to end. It stays until that is confirmed. One that
// was launched, or is despawned in a [Loop], is gone here at once, and the request is zero.
func (e *Entities[T]) Despawn(m *Match, id EntityID) (Request, error) {
	f, t, err := e.own(m, id)
	switch {
	case err != nil:
		return 0, err
	case t.launched:
		return 0, f.endLaunched(m, id, t)
	case m.frame != nil:
		t.hidden = true
		m.frame.despawns = append(m.frame.despawns, change{entity.Value{Key: f.key(id)}, &t.despawn, nil})
		return 0, nil
	}
	return e.despawn.Submit(m, id)
}

// Give asks for an entity of this player's to pass to another. With [FollowHost], giving it to the
// host or to the zero id returns it to the role.
func (e *Entities[T]) Give(m *Match, id EntityID, to PlayerID) (Request, error) {
	f, t, err := e.own(m, id)
	if err != nil {
		return 0, err
	}
	if t.launched {
		return 0, errLaunched
	}
	m.handle.Lock()
	m.handle.Peer.Tell(f.key(id)) // the entry may outlive this peer, and has no time for its value
	m.handle.Unlock()
	return e.give.Submit(m, transfer{id, to, slices.Clone(t.body)})
}

// WithTake lets players take entities from their owners. The rule runs as a [Rules.Admit] does, and
// an error from it refuses the taker; nil allows everything. It is part of the definition, adds the
// action NAME.take for [Players], and returns the kind.
func (e *Entities[T]) WithTake(rule func(at Admission, wanted Entity[T]) error) *Entities[T] {
	state := e.channel.register
	e.take = NewAction(state, e.channel.game.States[state.index].Name+".take", Rules[register, claim]{
		For: Players, Query: Free((*register).canTake), Execute: (*register).take,
		Admit: func(r *register, at Admission, c claim) error {
			wanted, exists := e.Seen(at, c.ID)
			if rule == nil || !exists || r.canTake(at.Context, c) != nil {
				return nil // the Query says why not
			}
			return rule(at, wanted)
		},
	})
	return e
}

// Take asks for an entity to become this player's, even if this player is the host, until it gives
// it away or leaves. If another player's Take comes first, this one is refused with [ErrTaken].
func (e *Entities[T]) Take(m *Match, id EntityID) (Request, error) {
	_, t := e.find(m, id)
	switch {
	case e.channel.game != m.game:
		return 0, errOtherGame
	case e.take == nil:
		return 0, errNoTakeRule
	case t == nil:
		return 0, ErrNoSuchEntity
	case t.launched:
		return 0, errLaunched
	case t.hosted:
		return e.take.Submit(m, claim{ID: id})
	}
	return e.take.Submit(m, claim{id, t.owner.Player})
}
