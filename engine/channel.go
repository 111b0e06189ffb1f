package engine

import (
	"fmt"
	"reflect"

	"github.com/peerfray/peerfray/engine/internal/mesh"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/engine/motion"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
)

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

	flat  bool // assignment copies all of a value
	exact bool // an owner keeps what it publishes, not what the others get
	late  bool // even the owner has each value only some time after it was so
}

func newChannel[T any](game *Game, name string, entities bool) *channel[T] {
	g := game.rules()
	c := &channel[T]{game: g, index: uint8(len(g.Streams))}
	c.shape = define[T](game, "stream", name, g.Streams, msgs.MaxStreams, func(d rules.Stream) string { return d.Name })
	if t := reflect.TypeFor[T](); c.shape != nil {
		c.flat, c.exact = flat(t), entities && quantised(t, msgs.MaxDepth)
	}
	g.Streams = append(g.Streams, rules.Stream{
		Name: name, Entities: entities, Shape: c.shape,
		New: func() any { return new(T) },
		NewFeed: func() any {
			return &feed[T]{channel: c, players: map[PlayerID]*track[T]{}, entities: map[EntityID]*track[T]{}}
		},
	})
	return c
}

func flat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Slice, reflect.Map, reflect.Pointer, reflect.Interface:
		return false
	case reflect.Array:
		return flat(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !flat(field.Type) {
				return false
			}
		}
	}
	return true
}

// quantised needs a depth because a type that marshals itself may contain itself.
func quantised(t reflect.Type, depth int) bool {
	switch t.Kind() {
	case reflect.Array, reflect.Slice, reflect.Map, reflect.Pointer:
		return depth > 0 && quantised(t.Elem(), depth-1)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Tag.Get("peerfray") != "" || field.IsExported() && quantised(field.Type, depth) {
				return true
			}
		}
	}
	return false
}

func (c *channel[T]) feed(m *Match) *feed[T] { return m.feeds[c.index].(*feed[T]) }

func (c *channel[T]) pack(w *bits.Writer, value *T) ([]byte, error) {
	if err := c.shape.Pack(w, value); err != nil {
		return nil, err
	}
	if size := len(w.Data()); size > mesh.MaxValue {
		return nil, msgs.ErrTooLarge.Because(fmt.Sprintf("a stream value of %d bytes exceeds %d", size, mesh.MaxValue))
	}
	return w.Data(), nil
}

// check keeps out of the log a value that would not decode.
func (c *channel[T]) check(body []byte) error {
	if len(body) > mesh.MaxValue {
		return ErrTooLarge
	}
	if err := rules.Unpack(c.shape, body, new(T)); err != nil {
		return msgs.ErrInvalid.Because("the entity's value cannot be decoded")
	}
	return nil
}

// poseOf returns the zero pose for a value that is no body.
func poseOf[T any](value *T) (pose motion.Pose) {
	if body, moves := any(value).(motion.Body); moves {
		pose = body.Pose()
	}
	return pose
}

// setPose leaves alone a value that has the pose already, since the way back may round.
func setPose[T any](value *T, pose motion.Pose) {
	if body, moves := any(value).(motion.Body); moves && body.Pose() != pose {
		body.SetPose(pose)
	}
}
