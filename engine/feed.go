package engine

import (
	"bytes"
	"maps"
	"math"
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/mesh"
	"github.com/peerfray/peerfray/engine/motion"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
)

// Sample is a value of a stream or an entity. What it refers to is shared with the engine, and
// must not be changed.
type Sample[T any] struct {
	Value T
	// At is the time on [Match.Clock] at which the value was so.
	At time.Duration
	// Age is the time since the newest update arrived.
	Age time.Duration
}

// anyFeed is a feed of any type.
type anyFeed interface {
	take(m *Match, from msgs.Contact, entity EntityID, s *core.Sample)
	reconcile(m *Match)
	newestPacked(m *Match, id EntityID) []byte
	newestHosted(m *Match) time.Duration
	forget()
}

// feed is the values of one stream or kind of entity, as one match's game sees them.
type feed[T any] struct {
	*channel[T]
	players  map[PlayerID]*track[T]
	entities map[EntityID]*track[T]
	roll     // for entities

	// These spare every call an allocation.
	scratch T
	writer  bits.Writer
	reader  bits.Reader
}

// track is one value over time.
type track[T any] struct {
	owner     msgs.Contact
	value     T
	body      []byte
	at        time.Duration
	arrived   time.Duration
	history   motion.Follower[T] // kept for a body, and for everything in a playback
	overheard bool               // the value came by [Stream.Overhear], and the stream may be behind it
	followed  bool               // in a playback, the entity shows its owner's updates and nothing else
	frame     time.Duration      // the length of the loop's frame in which this peer last published it, if any
	listing                      // for an entity
}

func (f *feed[T]) forget() {
	clear(f.players)
	clear(f.entities)
	f.roll = roll{}
}

func (f *feed[T]) take(m *Match, from msgs.Contact, entity EntityID, s *core.Sample) {
	if entity != 0 {
		f.takeEntity(m, from, entity, s)
	} else if t := f.trackOf(m, from); !t.overheard || s.At >= t.at || t.at-s.At > motion.History {
		t.overheard = false
		f.record(m, t, s)
	}
}

func (f *feed[T]) trackOf(m *Match, owner msgs.Contact) *track[T] {
	t := f.players[owner.Player]
	if t == nil || t.owner != owner {
		if len(f.players) > 2*mesh.MaxSessions {
			maps.DeleteFunc(f.players, func(id PlayerID, _ *track[T]) bool { return m.view.ledger.Roster.Find(id) == nil })
		}
		t = &track[T]{owner: owner}
		f.players[owner.Player] = t
	}
	return t
}

// decode leaves the value in scratch.
func (f *feed[T]) decode(body []byte) error {
	f.reader.Reset(body)
	return f.shape.Unpack(&f.reader, &f.scratch)
}

// record keeps the value as it came off the wire, and so none of a publisher's memory.
func (f *feed[T]) record(m *Match, t *track[T], s *core.Sample) {
	if f.decode(s.Body) == nil {
		f.keep(m, t, s, true)
	}
}

// keep makes scratch a track's value. Those that have travelled teach it how late to draw.
func (f *feed[T]) keep(m *Match, t *track[T], s *core.Sample, travelled bool) {
	if t.body == nil {
		t.body = make([]byte, 0, len(s.Body))
	}
	t.value, t.body, t.at, t.arrived = f.scratch, append(t.body[:0], s.Body...), s.At, s.Arrived
	switch _, moves := any(&f.scratch).(motion.Body); {
	case !moves && !m.replaying:
	case travelled:
		t.history.Arrive(s.At, s.Arrived+m.polledClock-m.polledAt, t.value, poseOf(&f.scratch))
	default:
		t.history.Add(s.At, t.value, poseOf(&f.scratch))
	}
	f.haltInPause(m, t)
}

// encode returns a value's bytes, which are good until the next call, and leaves in scratch the
// value that the others will get.
func (f *feed[T]) encode(value T) ([]byte, error) {
	f.scratch = value
	f.writer.Reset()
	body, err := f.pack(&f.writer, &f.scratch)
	if err != nil {
		return nil, err
	}
	return body, f.decode(body)
}

func (f *feed[T]) publish(m *Match, t *track[T], entity EntityID, value T) error {
	body, err := f.encode(value)
	if err != nil {
		return err
	}
	if f.steady || t.body == nil || !bytes.Equal(body, t.body) {
		return f.send(m, t, entity, value, body)
	}
	if f.exact {
		m.handle.Lock()
		sample := m.stamp(body)
		m.handle.Unlock()
		f.keepOwn(m, t, value, &sample)
	}
	return nil
}

var fullShares = mesh.FullShares()

func (f *feed[T]) send(m *Match, t *track[T], entity EntityID, value T, body []byte) (err error) {
	shares := fullShares
	if f.interest != nil {
		for member := range m.seen().ledger.Roster.Present {
			if member.Contact.Player == m.Self() {
				continue
			}
			if share := f.interest(m, value, member.Contact.Player); share < 1 {
				shares[member.Seat] = uint8(math.Round(max(0, share) * mesh.FullShare))
			}
		}
	}
	if !m.lockPlaying(&err) {
		return err
	}
	sample := m.stamp(body)
	at, taken := m.handle.Peer.Publish(f.key(entity), sample, shares)
	m.unlockPublished()
	if sample.At = at; taken {
		f.keepOwn(m, t, value, &sample)
	}
	return nil
}

func (f *feed[T]) keepOwn(m *Match, t *track[T], value T, s *core.Sample) {
	if f.scratch = value; !f.exact || !f.detach() {
		_ = f.decode(s.Body) // encode has checked it
	}
	if t.frame = 0; m.frame != nil {
		t.frame = m.frame.length
	}
	f.keep(m, t, s, f.late)
}

// detach makes scratch share no memory with the game, if it can.
func (f *feed[T]) detach() bool {
	if f.flat || f.shape.Packs() {
		return f.flat
	}
	clone, err := f.shape.Clone(&f.scratch)
	if err == nil {
		f.scratch = *clone.(*T)
	}
	return err == nil
}

func (f *feed[T]) newest(m *Match, t *track[T]) Sample[T] {
	if !m.replaying {
		return Sample[T]{t.value, t.at, max(0, m.polledAt-t.arrived)}
	}
	s := f.rewound(m, t, m.polledClock)
	if t.hosted && m.view.machine.Book().Paused { // see haltInPause
		if value, _, known := t.history.At(m.polledClock); known {
			s.Value = value
		}
	}
	return s
}

// smoothed needs no delay in a playback, which sees ahead.
func (f *feed[T]) smoothed(m *Match, t *track[T]) Sample[T] {
	var value T
	var pose motion.Pose
	var shown time.Duration
	var moves bool
	switch {
	case m.replaying:
	case t.owner.Player != m.Self() || f.late:
		value, pose, shown, moves = t.history.Draw(m.polledClock)
	case t.frame > 0:
		value, pose, shown, moves = t.history.DrawOwn(m.polledClock, min(t.at, m.polledClock-t.frame))
	default:
		value, pose, shown, moves = t.history.DrawOwn(m.polledClock, t.at)
	}
	if !moves {
		return f.newest(m, t)
	}
	return f.posed(m, t, value, pose, shown)
}

func (f *feed[T]) rewound(m *Match, t *track[T], at time.Duration) Sample[T] {
	value, pose, known := t.history.At(at)
	if !known {
		return Sample[T]{t.value, t.at, max(0, m.polledAt-t.arrived)}
	}
	return f.posed(m, t, value, pose, at)
}

func (f *feed[T]) posed(m *Match, t *track[T], value T, pose motion.Pose, at time.Duration) Sample[T] {
	f.scratch = value
	setPose(&f.scratch, pose)
	return Sample[T]{f.scratch, at, max(0, m.polledAt-t.arrived)}
}
