// Package entity decides which value each entity has, among all that a peer has heard.
//
// The log says which entities exist and who owns them, and values come separately, from the
// owners. The two race at every handover, and an owner may die with its last values only half
// delivered. So a peer keeps one standing value for each entity, whoever said it, and that moves
// only forwards. The package sends nothing, and knows nothing of the values' types.
package entity

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// settleTime is how long the races of a handover can last. After it the owner is right, even if
// it says something older, so that a peer with a wrong clock cannot pin a value for good.
const settleTime = time.Second

// lingerTime is how long a despawned entity's value is kept, for a game that is behind the log.
const lingerTime = 5 * time.Second

// Entity is one entity as a peer knows it.
type Entity struct {
	Key   msgs.ValueKey
	Owner msgs.PlayerID
	// Hosted says that the owner holds it only for as long as it is the host.
	Hosted bool
	// Former is the owner before this one, until this one has been heard. Its last updates may
	// still be on their way.
	Former msgs.PlayerID
	// Awaited counts the open inquiries about it. Until they close, its owner must not move it.
	Awaited int

	history
	speaker msgs.PlayerID // whose word the standing value is; zero if it is only the log's
	logged  []byte        // as of the spawn or the last Give
	// finalAt is when this peer learned that the standing value is the last, or zero. That holds
	// for a log no longer than finalIndex, since the entity may have changed hands again.
	finalAt    time.Duration
	finalIndex uint64
	listing    uint64 // the last one that held it
}

// remains are what is kept of a despawned entity.
type remains struct {
	last   Sample
	goneAt time.Duration
}

// Table holds every entity that the log knows.
type Table struct {
	// Keep is how much history each entity has, beyond what the game has yet to take.
	Keep time.Duration

	entities map[msgs.ValueKey]*Entity
	gone     map[msgs.ValueKey]remains
	unread   []*Entity
	listing  uint64
}

// Find returns an entity, or nil.
func (t *Table) Find(key msgs.ValueKey) *Entity { return t.entities[key] }

// Last returns an entity's standing value, or its last if it has lately gone, or nil.
func (t *Table) Last(key msgs.ValueKey) *Sample {
	if e := t.entities[key]; e != nil {
		return e.Newest()
	}
	if r, found := t.gone[key]; found {
		return &r.last
	}
	return nil
}

// Select returns some of the entities, in order of key.
func (t *Table) Select(wanted func(*Entity) bool) (found []*Entity) {
	for _, e := range t.entities {
		if wanted(e) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b *Entity) int { return compareKeys(a.Key, b.Key) })
	return found
}

func compareKeys(a, b msgs.ValueKey) int {
	return cmp.Or(cmp.Compare(a.Stream, b.Stream), cmp.Compare(a.Entity, b.Entity))
}

// Listed is what the log says of an entity.
type Listed struct {
	Key    msgs.ValueKey
	Owner  msgs.PlayerID
	Hosted bool
	Value  []byte
}

// Change is an entity that has appeared, gone, or changed hands.
type Change struct {
	*Entity
	Was       msgs.PlayerID // the owner before
	New, Gone bool
}

// Follow brings the table into line with the log, and returns what changed, in order of key. A new
// entity starts with the log's value, as of first.
func (t *Table) Follow(listing func(yield func(Listed)), first Sample) (changes []Change) {
	if t.listing++; t.entities == nil {
		t.entities, t.gone = map[msgs.ValueKey]*Entity{}, map[msgs.ValueKey]remains{}
	}
	maps.DeleteFunc(t.gone, func(_ msgs.ValueKey, r remains) bool { return first.Arrived-r.goneAt > lingerTime })
	listing(func(l Listed) {
		e := t.entities[l.Key]
		if e == nil {
			e = &Entity{Key: l.Key, Owner: l.Owner}
			t.entities[l.Key], changes = e, append(changes, Change{Entity: e, New: true})
		} else if e.Owner != l.Owner || !bytes.Equal(e.logged, l.Value) { // or it has been away and come back
			changes = append(changes, Change{Entity: e, Was: e.Owner})
			e.Owner, e.Former = l.Owner, e.Owner
		}
		if !bytes.Equal(e.logged, l.Value) || e.count == 0 {
			e.logged = bytes.Clone(l.Value)
			if e.speaker == (msgs.PlayerID{}) {
				t.stand(e, e.speaker, Sample{first.At, first.Arrived, l.Value})
			}
		}
		e.Hosted, e.listing = l.Hosted, t.listing
	})
	for key, e := range t.entities {
		if e.listing != t.listing {
			delete(t.entities, key)
			last := e.Newest()
			t.gone[key] = remains{Sample{last.At, last.Arrived, bytes.Clone(last.Body)}, first.Arrived}
			changes = append(changes, Change{Entity: e, Was: e.Owner, Gone: true})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return compareKeys(a.Key, b.Key) })
	return changes
}

// Hear takes a value that a player has streamed.
func (t *Table) Hear(e *Entity, from msgs.PlayerID, s Sample) {
	switch standing := e.Newest(); from {
	case e.Owner:
		switch {
		case s.At == standing.At && bytes.Equal(s.Body, standing.Body):
			e.speaker, e.Former = from, msgs.PlayerID{}
		case s.At >= standing.At || !e.Spoken() || s.Arrived-standing.Arrived >= settleTime:
			t.stand(e, from, s)
			e.Former = msgs.PlayerID{}
		}
	case e.Former:
		t.Offer(e, from, s)
	}
}

// Overtaken takes a value that a new owner streamed before this peer knew that it was the owner.
// One that is no newer, and has not been heard lately, dates from an earlier time that it had the entity.
// One from the losing side of a fork may be newer, and yet far behind.
func (t *Table) Overtaken(c Change, s Sample, unheard time.Duration, sameLineage bool) {
	standing := c.Newest().At
	current := s.At > standing || s.At == standing && unheard < settleTime
	if c.New || c.Was != c.Owner && sameLineage && current {
		t.Hear(c.Entity, c.Owner, s)
	}
}

// Offer takes a value that is the best that another peer knows, and reports whether it was newer.
func (t *Table) Offer(e *Entity, from msgs.PlayerID, s Sample) bool {
	standing, fromOwner := e.Newest(), from == e.Owner || from == e.Former
	if e.Spoken() && (s.At < standing.At || s.At == standing.At && (!fromOwner || bytes.Equal(s.Body, standing.Body))) {
		return false
	}
	t.stand(e, from, s)
	return true
}

// Impose takes the value that an entity has on the side that won a fork, however old it is.
func (t *Table) Impose(e *Entity, from msgs.PlayerID, s Sample) {
	t.stand(e, from, s)
	e.Former = msgs.PlayerID{}
}

// Publish takes a value from this peer's own game, which therefore need not be told of it.
func (t *Table) Publish(e *Entity, s Sample) {
	e.add(s, t.Keep)
	e.speaker, e.Former, e.finalAt, e.unread = e.Owner, msgs.PlayerID{}, 0, 0
}

func (t *Table) stand(e *Entity, from msgs.PlayerID, s Sample) {
	if e.unread == 0 {
		t.unread = append(t.unread, e)
	}
	if !e.Spoken() {
		e.count = 0 // the log's value has no true time, so nothing should be drawn from it to this
	}
	e.add(s, t.Keep)
	e.speaker, e.finalAt, e.unread = from, 0, min(e.unread+1, e.count, MaxUnread)
	if len(t.unread) > 2*len(t.entities) { // the game is not polling, and entities come and go
		t.unread = slices.DeleteFunc(t.unread, func(e *Entity) bool { return t.entities[e.Key] != e })
	}
}

// Take passes on the values that have stood since it was last called, unless the newest is self's own.
func (t *Table) Take(self msgs.PlayerID, take func(key msgs.ValueKey, s *Sample)) {
	for _, e := range t.unread {
		for ; e.unread > 0 && e.speaker != self; e.unread-- {
			take(e.Key, e.sample(e.count-e.unread))
		}
		e.unread = 0
	}
	clear(t.unread)
	t.unread = t.unread[:0]
}

// Taken reports whether the game has every standing value.
func (t *Table) Taken() bool { return len(t.unread) == 0 }

// Spoken reports whether the standing value is an owner's, and not just the log's.
func (e *Entity) Spoken() bool { return e.speaker != msgs.PlayerID{} }

// Moved reports whether the present owner has given the entity a value of its own.
func (e *Entity) Moved() bool { return e.speaker == e.Owner && e.Former == msgs.PlayerID{} }

// Unread reports whether the game has yet to see a value that is another player's word.
func (e *Entity) Unread() bool { return e.unread > 0 && e.Spoken() && e.speaker != e.Owner }

// AnyIndex is for a conclusion that does not depend on the log.
const AnyIndex = math.MaxUint64

// Conclude notes that the entity's owner as of an index has stopped, and that this peer has its last value.
func (e *Entity) Conclude(now time.Duration, index uint64) { e.finalAt, e.finalIndex = now, index }

// Concluded reports whether there is no newer value to ask for, as of an index.
func (e *Entity) Concluded(now time.Duration, index uint64) bool {
	return e.finalAt != 0 && now-e.finalAt < settleTime && index <= e.finalIndex
}
