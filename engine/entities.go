package engine

import (
	"iter"
	"time"

	"github.com/peerfray/peerfray/engine/internal/rules"
)

// Entities is a kind of object of which a player may own many. Which exist and whose they are
// goes through the log, so a player who joins later sees them all. Each one's value is streamed
// by its owner, as a [Stream] is. A new owner goes on from the newest value that any peer has.
type Entities[T any] struct {
	channel     *channel[T]
	kind        *kind
	spawn, give *Action[transfer]
	despawn     *Action[EntityID]
	take        *Action[claim] // nil without [Entities.WithTake]

	spawning, despawning *rules.Action
}

// EntityID names an entity among those of its kind. It is never zero, and never used again.
type EntityID uint64

// Entity is an entity and its value.
type Entity[T any] struct {
	ID    EntityID
	Owner PlayerID
	Sample[T]
	// Hosted says that the entity belongs to the role of host, which Owner holds at present.
	Hosted bool
}

// Orphans says what becomes of a player's entities when it leaves.
type Orphans uint8

const (
	// Despawn ends them.
	Despawn Orphans = iota
	// PassToHost gives them to the player who is the host at that moment. After a crash that takes
	// until the match's silence limit.
	PassToHost
	// FollowHost is for the world that the host runs, such as its enemies. Only the host spawns
	// them, and they pass to each new host at once. A player who takes one or is given one keeps
	// it until it gives it back or leaves. A host whose game stops polling gives the role up.
	FollowHost
)

// NewEntities defines a kind of entity, of which a match holds at most 4,096. Its values are as
// for [NewStream]. It also defines a state with its name, and the actions NAME.spawn,
// NAME.despawn and NAME.give, which are for [Players], or with [FollowHost] for [Everyone].
func NewEntities[T any](game *Game, name string, orphans Orphans) *Entities[T] {
	g := game.rules()
	e := &Entities[T]{}
	state := NewState(game, name, Hooks[register]{
		New:    newRegister,
		Left:   func(r *register, at Context) { e.kind.left(r, at) },
		Joined: func(r *register, at Context) { e.kind.joined(r, at) },
	})
	e.channel = newChannel[T](game, name, true)
	e.channel.register, e.kind = state, &kind{orphans, e.channel.check}
	group, k := Players, e.kind
	if orphans == FollowHost {
		group, g.Simulates, e.channel.exact = Everyone, true, true // whoever hosts, a spectator too
	}
	e.spawn = NewAction(state, name+".spawn", Rules[register, transfer]{For: group, Query: Free(k.canSpawn), Execute: k.spawn})
	e.despawn = NewAction(state, name+".despawn", Rules[register, EntityID]{For: group, Query: Free(k.owns), Execute: (*register).despawn})
	e.give = NewAction(state, name+".give", Rules[register, transfer]{For: group, Query: Free(k.canGive), Execute: k.give})
	e.spawning = newStep(state, name+".spawning", k.canSpawnByRule, k.spawnByRule)
	e.despawning = newStep(state, name+".despawning", (*register).holds, (*register).despawn)
	stream := &g.Streams[len(g.Streams)-1]
	stream.Spawn, stream.Drop = e.spawn.definition, newStep(state, name+".drop", nil, k.drop)
	return e
}

// WithInterest is [Stream.WithInterest] for each entity.
func (e *Entities[T]) WithInterest(interest Interest[T]) *Entities[T] {
	e.channel.interest = interest
	return e
}

// current returns the feed as of the last event, or nil if the match is another game's.
func (e *Entities[T]) current(m *Match) *feed[T] {
	if e.channel.game != m.game {
		return nil
	}
	f := e.channel.feed(m)
	f.reconcile(m)
	return f
}

// find returns a nil track unless the game can see the entity.
func (e *Entities[T]) find(m *Match, id EntityID) (*feed[T], *track[T]) {
	if f := e.current(m); f != nil && f.entities[id].visible(m) {
		return f, f.entities[id]
	}
	return nil, nil
}

func (t *track[T]) entity(id EntityID, s Sample[T]) Entity[T] {
	return Entity[T]{id, t.owner.Player, s, t.hosted}
}

// Get returns an entity with its newest value.
func (e *Entities[T]) Get(m *Match, id EntityID) (Entity[T], bool) {
	if f, t := e.find(m, id); t != nil {
		return t.entity(id, f.newest(m, t)), true
	}
	return Entity[T]{}, false
}

// Rewound is [Stream.Rewound] for an entity.
func (e *Entities[T]) Rewound(m *Match, id EntityID, at time.Duration) (Entity[T], bool) {
	if f, t := e.find(m, id); t != nil {
		return t.entity(id, f.rewound(m, t, at)), true
	}
	return Entity[T]{}, false
}

// All yields every entity with its newest value, in order of id. Those spawned meanwhile may be
// left out.
func (e *Entities[T]) All(m *Match) iter.Seq[Entity[T]] {
	return func(yield func(Entity[T]) bool) { e.each(m, false, yield) }
}

// Smoothed is [Entities.All] for drawing, as [Stream.Smoothed] is. An entity does not jump when it
// changes hands. One that this peer moves in a [Loop] is drawn between its last two frames.
func (e *Entities[T]) Smoothed(m *Match) iter.Seq[Entity[T]] {
	return func(yield func(Entity[T]) bool) { e.each(m, true, yield) }
}

func (e *Entities[T]) each(m *Match, smooth bool, yield func(Entity[T]) bool) {
	if f := e.current(m); f != nil {
		f.each(m, func(id EntityID, t *track[T]) bool { return yield(t.entity(id, f.sample(m, t, smooth))) })
	}
}
