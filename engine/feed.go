package engine

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/mesh"
	"github.com/peerfray/peerfray/engine/internal/rules"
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

// Interest says how much a viewer needs a value that this player publishes, as a share of the
// match's rate from 0 to 1, which is rounded to every nth update. Even at 0 it gets one in sixteen.
type Interest[T any] func(m *Match, value T, viewer PlayerID) float64

// channel is what streams and entities share: the definition of a kind of value.
type channel[T any] struct {
	game     *rules.Game
	index    uint8
	shape    *msgs.Shape
	interest Interest[T]
	steady   bool
	register *State[register] // nil for a stream
}

func newChannel[T any](game *Game, name string, entities bool) *channel[T] {
	g := game.rules()
	c := &channel[T]{game: g, index: uint8(len(g.Streams))}
	c.shape = define[T](game, "stream", name, g.Streams, msgs.MaxStreams, func(d rules.Stream) string { return d.Name })
	g.Streams = append(g.Streams, rules.Stream{
		Name: name, Entities: entities, Shape: c.shape,
		New: func() any { return new(T) },
		NewFeed: func() any {
			return &feed[T]{channel: c, players: map[PlayerID]*track[T]{}, entities: map[EntityID]*track[T]{}}
		},
	})
	return c
}

func (c *channel[T]) feed(m *Match) *feed[T] { return m.feeds[c.index].(*feed[T]) }

// anyFeed is a feed of any type.
type anyFeed interface {
	take(m *Match, from msgs.Contact, entity EntityID, s *core.Sample)
	reconcile(m *Match)
	forget()
}

// feed is the values of one stream or kind of entity, as one match's game sees them.
type feed[T any] struct {
	*channel[T]
	players  map[PlayerID]*track[T]
	entities map[EntityID]*track[T]
	herd     // for entities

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
	spawn     Request            // of an entity that is not yet confirmed
}

func (f *feed[T]) forget() {
	clear(f.players)
	clear(f.entities)
	f.reconciled, f.order = 0, nil
}

func (f *feed[T]) take(m *Match, from msgs.Contact, entity EntityID, s *core.Sample) {
	if entity == 0 {
		if t := f.trackOf(m, from); !t.overheard || s.At >= t.at || t.at-s.At > motion.History {
			t.overheard = false
			f.record(m, t, s)
		}
	} else if t := f.entities[entity]; t != nil && t.owner.Player == from.Player {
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
	if f.decode(s.Body) != nil {
		return
	}
	t.value, t.body, t.at, t.arrived = f.scratch, append(t.body[:0], s.Body...), s.At, s.Arrived
	var pose motion.Pose
	body, moves := any(&f.scratch).(motion.Body)
	if moves {
		pose = body.Pose()
	}
	if moves || m.replaying {
		t.history.Arrive(s.At, s.Arrived+m.polledClock-m.polledAt, t.value, pose)
	}
}

// encode returns a value's bytes, which are good until the next call.
func (f *feed[T]) encode(value T) ([]byte, error) {
	f.scratch = value
	f.writer.Reset()
	if err := f.shape.Pack(&f.writer, &f.scratch); err != nil {
		return nil, err
	}
	body := f.writer.Data()
	if len(body) > mesh.MaxValue {
		return nil, msgs.ErrTooLarge.Because(fmt.Sprintf("a stream value of %d bytes exceeds %d", len(body), mesh.MaxValue))
	}
	return body, f.decode(body)
}

func (f *feed[T]) publish(m *Match, t *track[T], entity EntityID, value T) error {
	body, err := f.encode(value)
	if err != nil || !f.steady && t.body != nil && bytes.Equal(body, t.body) {
		return err
	}
	return f.send(m, t, entity, value, body)
}

func (f *feed[T]) send(m *Match, t *track[T], entity EntityID, value T, body []byte) (err error) {
	var shares mesh.Shares
	for member := range m.seen().ledger.Roster.Present {
		share := 1.0
		if viewer := member.Contact.Player; f.interest != nil && viewer != m.Self() {
			share = f.interest(m, value, viewer)
		}
		if shares[member.Seat] = mesh.FullShare; share < 1 {
			shares[member.Seat] = uint8(math.Round(max(0, share) * mesh.FullShare))
		}
	}
	if !m.lockPlaying(&err) {
		return err
	}
	now := m.handle.Driver.Now()
	sample := core.Sample{At: m.handle.Peer.Clock(now), Arrived: now, Body: body}
	m.handle.Peer.Publish(msgs.ValueKey{Stream: f.index, Entity: uint64(entity)}, sample.At, body, shares)
	m.unlock()
	f.record(m, t, &sample)
	return nil
}

func (f *feed[T]) newest(m *Match, t *track[T]) Sample[T] {
	if m.replaying {
		return f.rewound(m, t, m.polledClock)
	}
	return Sample[T]{t.value, t.at, max(0, m.polledAt-t.arrived)}
}

// smoothed needs no delay for this player's own value, nor in a playback, which sees ahead.
func (f *feed[T]) smoothed(m *Match, t *track[T]) Sample[T] {
	if m.replaying || t.owner.Player == m.Self() {
		return f.newest(m, t)
	}
	value, pose, shown, moves := t.history.Draw(m.polledClock)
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
	if body, moves := any(&f.scratch).(motion.Body); moves {
		body.SetPose(pose)
	}
	return Sample[T]{f.scratch, at, max(0, m.polledAt-t.arrived)}
}
