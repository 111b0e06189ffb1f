package engine

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/msgs"
)

// Entities is a kind of object of which a player may own many. Which exist and whose they are
// goes through the log, so a player who joins later sees them all. Each one's value is streamed
// by its owner, as a [Stream] is.
type Entities[T any] struct {
	channel     *channel[T]
	spawn, give *Action[transfer]
	despawn     *Action[EntityID]
}

// EntityID names an entity among those of its kind. It is never zero, and never used again.
type EntityID uint64

// Entity is an entity and its value.
type Entity[T any] struct {
	ID    EntityID
	Owner PlayerID
	Sample[T]
}

// Orphans says what becomes of a player's entities when it leaves.
type Orphans uint8

// The fates of orphans.
const (
	Despawn    Orphans = iota
	PassToHost         // which goes on from the last value that it saw
)

// NewEntities defines a kind of entity, of which a match holds at most 4,096. Its values are as
// for [NewStream]. It also defines a state with its name, and the actions NAME.spawn,
// NAME.despawn and NAME.give, which are for [Players].
func NewEntities[T any](game *Game, name string, orphans Orphans) *Entities[T] {
	state := NewState(game, name, Hooks[register]{
		New: newRegister,
		Left: func(r *register, at Context) {
			heir := at.moment.Host
			if at.moment.Roster.Size() == 0 {
				heir = PlayerID{} // this is a save
			}
			r.rehome(at.Player.ID, heir, orphans)
		},
		Joined: func(r *register, at Context) { r.rehome(PlayerID{}, at.Player.ID, orphans) },
	})
	e := &Entities[T]{
		channel: newChannel[T](game, name, true),
		spawn:   NewAction(state, name+".spawn", Rules[register, transfer]{For: Players, Query: Free((*register).canSpawn), Execute: (*register).spawn}),
		despawn: NewAction(state, name+".despawn", Rules[register, EntityID]{For: Players, Query: Free((*register).owns), Execute: (*register).despawn}),
		give:    NewAction(state, name+".give", Rules[register, transfer]{For: Players, Query: Free((*register).canGive), Execute: (*register).give}),
	}
	e.channel.register = state
	return e
}

// WithInterest is [Stream.WithInterest] for each entity.
func (e *Entities[T]) WithInterest(interest Interest[T]) *Entities[T] {
	e.channel.interest = interest
	return e
}

// herd is what a feed of entities adds to one of players' values.
type herd struct {
	order      []EntityID // of every track
	lastSpawn  EntityID
	reconciled uint64        // the view's revision
	retracedAt time.Duration // in a playback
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

// reconcile brings the tracks into line with the register.
func (f *feed[T]) reconcile(m *Match) {
	v := m.seen()
	if f.register == nil || f.reconciled == v.revision && (!m.replaying || f.retracedAt == m.polledClock) {
		return
	}
	f.reconciled, f.retracedAt = v.revision, m.polledClock
	tenures, reorder := f.register.Get(m).Tenures, false
	for id, t := range f.entities {
		if _, exists := tenures[id]; !exists && !v.awaits(t.spawn) {
			f.release(m, id, t)
			delete(f.entities, id)
			reorder = true
		}
	}
	for id := range tenures {
		if f.entities[id] == nil {
			f.entities[id], reorder = &track[T]{}, true
		}
	}
	if reorder {
		f.order = slices.Sorted(maps.Keys(f.entities))
	}
	for _, id := range f.order {
		if tenure, exists := tenures[id]; exists && m.replaying {
			f.retrace(m, id, tenure)
		} else if exists && tenure.Owner != f.entities[id].owner.Player {
			f.change(m, id, tenure)
		}
	}
}

func (f *feed[T]) key(id EntityID) msgs.ValueKey {
	return msgs.ValueKey{Stream: f.index, Entity: uint64(id)}
}

func (f *feed[T]) release(m *Match, id EntityID, t *track[T]) {
	if t.owner.Player == m.Self() {
		m.handle.Lock()
		m.handle.Peer.Withdraw(f.key(id))
		m.unlock()
	}
}

// change gives a track its new owner, and the best value there is: the owner's own if that has
// overtaken the entry, or else the one that a handover came with, or else the last one seen.
func (f *feed[T]) change(m *Match, id EntityID, tenure tenure) {
	t := f.entities[id]
	f.release(m, id, t)
	sample := core.Sample{At: m.polledClock, Arrived: m.polledAt, Body: tenure.Value}
	if _, handedOver := m.Player(t.owner.Player); t.body != nil && !handedOver {
		sample.Body = slices.Clone(t.body)
	}
	t.owner = msgs.Contact{Player: tenure.Owner}
	m.handle.Lock()
	if streamed := m.handle.Peer.Newest(tenure.Owner, f.key(id)); streamed != nil && (t.body == nil || streamed.At > t.at) {
		sample = core.Sample{At: streamed.At, Arrived: streamed.Arrived, Body: slices.Clone(streamed.Body)}
	}
	m.handle.Unlock()
	if f.record(m, t, &sample); tenure.Owner == m.Self() && t.body != nil {
		_ = f.send(m, t, id, t.value, sample.Body) // it fails only if this peer is leaving
	}
}

// Spawn makes an entity of this player's. It exists here at once, and for the others when the
// request is confirmed; if that is refused, it vanishes.
func (e *Entities[T]) Spawn(m *Match, value T) (EntityID, Request, error) {
	f := e.current(m)
	if f == nil {
		return 0, 0, errOtherGame
	}
	self := m.view.seat()
	if self == nil {
		return 0, 0, ErrNotPlaying
	}
	body, err := f.encode(value)
	if err != nil {
		return 0, 0, err
	}
	id := (max(f.lastSpawn, f.register.Get(m).Last[self.Seat])/MaxPlayers+1)*MaxPlayers + EntityID(self.Seat)
	request, err := e.spawn.Submit(m, transfer{ID: id, Value: slices.Clone(body)})
	if err != nil {
		return 0, 0, err
	}
	at, _ := slices.BinarySearch(f.order, id)
	t := &track[T]{owner: m.view.self, spawn: request}
	f.entities[id], f.order, f.lastSpawn = t, slices.Insert(f.order, at, id), id
	return id, request, f.send(m, t, id, value, body)
}

func (e *Entities[T]) own(m *Match, id EntityID) (*feed[T], *track[T], error) {
	f := e.current(m)
	if f == nil {
		return nil, nil, errOtherGame
	}
	if t := f.entities[id]; t != nil && t.owner.Player == m.Self() {
		return f, t, nil
	}
	return nil, nil, ErrNotOwner
}

// Publish replaces the value of an entity of this player's. One that has not changed costs nothing.
func (e *Entities[T]) Publish(m *Match, id EntityID, value T) error {
	f, t, err := e.own(m, id)
	if err != nil {
		return err
	}
	return f.publish(m, t, id, value)
}

// Despawn asks for an entity of this player's to end. It stays until that is confirmed.
func (e *Entities[T]) Despawn(m *Match, id EntityID) (Request, error) {
	if _, _, err := e.own(m, id); err != nil {
		return 0, err
	}
	return e.despawn.Submit(m, id)
}

// Give asks for an entity of this player's to pass to another, with its value as it is now.
func (e *Entities[T]) Give(m *Match, id EntityID, to PlayerID) (Request, error) {
	_, t, err := e.own(m, id)
	if err != nil {
		return 0, err
	}
	return e.give.Submit(m, transfer{id, to, slices.Clone(t.body)})
}

// Get returns an entity with its newest value.
func (e *Entities[T]) Get(m *Match, id EntityID) (Entity[T], bool) {
	if f := e.current(m); f != nil && f.entities[id] != nil {
		return Entity[T]{id, f.entities[id].owner.Player, f.newest(m, f.entities[id])}, true
	}
	return Entity[T]{}, false
}

// Rewound is [Stream.Rewound] for an entity.
func (e *Entities[T]) Rewound(m *Match, id EntityID, at time.Duration) (Entity[T], bool) {
	if f := e.current(m); f != nil && f.entities[id] != nil {
		return Entity[T]{id, f.entities[id].owner.Player, f.rewound(m, f.entities[id], at)}, true
	}
	return Entity[T]{}, false
}

// All yields every entity with its newest value, in order of id. Those spawned meanwhile may be
// left out.
func (e *Entities[T]) All(m *Match) iter.Seq[Entity[T]] {
	return func(yield func(Entity[T]) bool) { e.each(m, false, yield) }
}

// Smoothed is [Entities.All] for drawing, as [Stream.Smoothed] is.
func (e *Entities[T]) Smoothed(m *Match) iter.Seq[Entity[T]] {
	return func(yield func(Entity[T]) bool) { e.each(m, true, yield) }
}

func (e *Entities[T]) each(m *Match, smooth bool, yield func(Entity[T]) bool) {
	f := e.current(m)
	if f == nil {
		return
	}
	// The loop's body may spawn, which moves the later ids along.
	for i, last, end := 0, EntityID(0), f.lastSpawn; i < len(f.order); i++ {
		id := f.order[i]
		t := f.entities[id]
		if id <= last || id > end && t.owner.Player == m.Self() && m.view.awaits(t.spawn) {
			continue
		}
		if last = id; !yield(Entity[T]{id, t.owner.Player, f.sample(m, t, smooth)}) {
			return
		}
	}
}
