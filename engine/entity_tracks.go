package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/entity"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/space"
)

// roll is what a feed of entities adds to one of players' values.
type roll struct {
	order     []EntityID // of every track
	lastSpawn EntityID
	inserted  int // counts the tracks that did not come from the register
	launched  int // how many of the tracks are
	launches  int // by this peer

	reconciled   uint64        // the view's revision
	reconciledAt time.Duration // the poll's clock
}

// listing is what an entity's track adds to that of a player's value.
type listing struct {
	hosted bool
	// spawn and despawn are this peer's requests for them, which may still be open. Only a despawn in a loop is kept.
	spawn, despawn Request
	hidden         bool // it has ended here
	inserted       int  // see [roll.inserted]

	launched     bool
	unchecked    bool          // its launcher is not known to be entitled
	since, until time.Duration // on the clock
}

// visible reports whether the game can see an entity. The track may be nil.
func (t *track[T]) visible(m *Match) bool {
	if t == nil || t.hidden || t.body == nil {
		return false
	}
	return !t.launched || !t.unchecked && m.polledClock < t.until && (!m.replaying || t.since <= m.polledClock)
}

func (f *feed[T]) key(id EntityID) msgs.ValueKey {
	return msgs.ValueKey{Stream: f.index, Entity: uint64(id)}
}

// each leaves out what visit itself spawns, and allows for that moving the later ids along.
func (f *feed[T]) each(m *Match, visit func(EntityID, *track[T]) bool) {
	for i, last, before := 0, EntityID(0), f.inserted; i < len(f.order); i++ {
		id := f.order[i]
		if t := f.entities[id]; id > last && t.inserted <= before && t.visible(m) {
			if last = id; !visit(id, t) {
				return
			}
		}
	}
}

func (f *feed[T]) insert(id EntityID, t *track[T]) {
	at, _ := slices.BinarySearch(f.order, id)
	f.inserted++
	f.entities[id], f.order, t.inserted = t, slices.Insert(f.order, at, id), f.inserted
	if t.launched {
		f.launched++
	}
}

// remove leaves the order to its caller.
func (f *feed[T]) remove(m *Match, id EntityID, t *track[T]) {
	delete(f.entities, id)
	if t.owner.Player != m.Self() {
		return
	}
	m.handle.Lock()
	defer m.unlock()
	if peer := m.handle.Peer; peer.Entities().Find(f.key(id)) == nil { // or a heal has brought it back
		if peer.Withdraw(f.key(id)); t.launched {
			peer.Withdraw(f.key(id + 1))
		}
	}
}

func (f *feed[T]) takeEntity(m *Match, from msgs.Contact, id EntityID, s *core.Sample) {
	if launch, launched := entity.Launched(uint64(id)); launched {
		f.takeLaunched(m, from, launch, s)
	} else if t := f.entities[id]; t != nil && (!m.replaying || t.owner.Player == from.Player) {
		f.record(m, t, s)
	}
}

// reconcile brings the tracks into line with the register.
func (f *feed[T]) reconcile(m *Match) {
	v := m.seen()
	changed, later := f.reconciled != v.revision, f.reconciledAt != m.polledClock
	if f.register == nil || !changed && !later {
		return
	}
	f.reconciled, f.reconciledAt = v.revision, m.polledClock
	if f.launched > 0 {
		f.sweepLaunched(m)
	}
	if changed || m.replaying {
		f.list(m, f.register.Get(m).Tenures)
	}
}

func (f *feed[T]) list(m *Match, holdings map[EntityID]holding) {
	v, reorder := &m.view, false
	for id, t := range f.entities {
		if _, exists := holdings[id]; !exists && !t.launched && !v.awaits(t.spawn) {
			f.remove(m, id, t)
			reorder = true
		}
	}
	for id, h := range holdings {
		t := f.entities[id]
		if t == nil {
			t, reorder = &track[T]{}, true
			f.entities[id] = t
		}
		if t.hosted = h.Owner == (PlayerID{}); t.hosted {
			h.Owner = v.ledger.Epoch.Host
		}
		if m.replaying {
			f.retrace(m, id, h)
			continue
		}
		if t.owner.Player, t.hidden = h.Owner, v.awaits(t.despawn); t.body == nil {
			f.begin(m, id, h.Value)
		}
		f.haltInPause(m, t)
	}
	if reorder {
		f.order = slices.Sorted(maps.Keys(f.entities))
	}
}

// begin gives a new track the value that stands, or the log's if the entity has long gone again.
func (f *feed[T]) begin(m *Match, id EntityID, logged []byte) {
	sample := core.Sample{At: m.view.ledger.Time, Arrived: m.polledAt, Body: logged}
	m.handle.Lock()
	if standing := m.handle.Peer.Entities().Last(f.key(id)); standing != nil {
		sample = core.Sample{At: standing.At, Arrived: standing.Arrived, Body: slices.Clone(standing.Body)}
	}
	m.handle.Unlock()
	f.record(m, f.entities[id], &sample)
}

// haltInPause has a body of the host's drawn where it stopped. Its updates stop with the loop, and
// it would otherwise coast on as it does through any other silence.
func (f *feed[T]) haltInPause(m *Match, t *track[T]) {
	if !t.hosted || m.replaying || !m.view.machine.Book().Paused {
		return
	}
	if pose := poseOf(&t.value); pose.Velocity != (space.Vector{}) || pose.Spin != (space.Vector{}) {
		pose.Velocity, pose.Spin = space.Vector{}, space.Vector{}
		t.history.Add(t.at, t.value, pose)
	}
}

// retrace is for a playback, whose updates run ahead of its entries. It is called at each
// poll and takes nothing from the track, so an entity is the same after a seek as after playing there.
func (f *feed[T]) retrace(m *Match, id EntityID, h holding) {
	m.handle.Lock()
	defer m.handle.Unlock()
	t := f.entities[id]
	trail, owners := m.handle.Peer.Trail(h.Owner, f.key(id), h.Value, m.polledClock)
	if owners && t.followed && t.owner.Player == h.Owner {
		return // takeEntity has kept it up
	}
	t.owner, t.followed = msgs.Contact{Player: h.Owner}, owners
	for i := range trail {
		f.record(m, t, &trail[i])
	}
}

// newestPacked is for a save, since the log has each entity's value only as of its spawn or last Give.
func (f *feed[T]) newestPacked(m *Match, id EntityID) []byte {
	if f.reconcile(m); f.entities[id] == nil {
		return nil
	}
	return f.entities[id].body
}

// newestHosted returns the time of the newest value among the host's entities.
func (f *feed[T]) newestHosted(m *Match) (at time.Duration) {
	f.reconcile(m)
	for _, t := range f.entities {
		if t.hosted {
			at = max(at, t.at)
		}
	}
	return at
}
