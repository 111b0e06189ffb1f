package engine

import (
	"fmt"
	"iter"
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
)

// Stream is a value of which each player owns one. It goes straight to the other
// peers at the match's rate. Updates may be lost, but a value is only ever replaced
// by a newer one, and the last always arrives.
type Stream[T any] struct {
	game  *rules.Game
	index int
	shape *msgs.Shape
}

// Sample is the newest value of a player's stream. What it refers to is shared with
// the engine, and must not be changed.
type Sample[T any] struct {
	Value T
	// Age is the time since the value arrived.
	Age time.Duration
}

// NewStream defines a stream. A game has at most 32, and a value takes at most 256
// bytes: as msgpack, or bit-packed if *T is a [bits.Packer].
func NewStream[T any](game *Game, name string) *Stream[T] {
	g := game.rules()
	s := &Stream[T]{game: g, index: len(g.Streams)}
	s.shape = define[T](game, "stream", name, g.Streams, msgs.MaxStreams, func(d rules.Stream) string { return d.Name })
	_, packed := any(new(T)).(bits.Packer)
	g.Streams = append(g.Streams, rules.Stream{Name: name, Layout: fmt.Sprint(s.shape, packed), Decode: s.decode})
	return s
}

func (s *Stream[T]) encode(value *T) ([]byte, error) {
	if packer, ok := any(value).(bits.Packer); ok {
		var w bits.Writer
		packer.Pack(&w)
		return w.Data(), nil
	}
	return s.shape.Encode(value)
}

func (s *Stream[T]) decode(body []byte) (any, error) {
	if packer, ok := any(new(T)).(bits.Packer); ok {
		r := bits.NewReader(body)
		packer.Unpack(r)
		return packer, r.Finish()
	}
	return s.shape.Decode(body)
}

// Publish replaces this player's value. Call it as often as the value changes.
func (s *Stream[T]) Publish(m *Match, value T) error {
	if s.game != m.game {
		return errOtherGame
	}
	body, err := s.encode(&value)
	if err != nil {
		return err
	}
	// The engine keeps the value as the others will see it, and none of the caller's memory.
	sent, err := s.decode(body)
	if err != nil {
		return err
	}
	return m.play(s.game, func(p *core.Peer) error { return p.Publish(s.index, sent, body) })
}

// Get returns a player's value as of the last poll, if the player is present and has one.
func (s *Stream[T]) Get(m *Match, player PlayerID) (Sample[T], bool) {
	if _, present := m.Player(player); !present || s.game != m.game || m.values[player] == nil {
		return Sample[T]{}, false
	}
	newest := m.values[player][s.index]
	value, ok := newest.Value.(*T)
	if !ok {
		return Sample[T]{}, false
	}
	return Sample[T]{*value, m.handle.Driver.Now() - newest.At}, true
}

// Others yields the value of each other player who has one, in order of seat.
func (s *Stream[T]) Others(m *Match) iter.Seq2[Player, Sample[T]] {
	return func(yield func(Player, Sample[T]) bool) {
		for member := range m.seen().ledger.Roster.Present {
			id := member.Contact.Player
			if sample, ok := s.Get(m, id); ok && id != m.Self() && !yield(playerOf(member), sample) {
				return
			}
		}
	}
}

// Seen returns a player's value as the host has it, for use in [Rules.Admit].
func (s *Stream[T]) Seen(at Admission, player PlayerID) (value T, ok bool) {
	if newest, ok := at.value(player, s.index).(*T); ok {
		return *newest, true
	}
	return value, false
}
