package engine

import (
	"iter"
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/msgs"
)

// Stream is a value of which each player owns one. It goes straight to the other
// peers at the match's rate. Updates may be lost, but a value is only ever replaced
// by a newer one, and the last always arrives.
type Stream[T any] struct{ channel *channel[T] }

// NewStream defines a stream. A game has at most 32 streams and kinds of entity, and a value
// takes at most 256 bytes. A plain struct is packed as it is; a type that is a [bits.Packer]
// packs itself. If *T is a [motion.Body], the stream can be drawn smoothly and rewound.
func NewStream[T any](game *Game, name string) *Stream[T] {
	return &Stream[T]{newChannel[T](game, name, false)}
}

// WithInterest has the stream sent less often to those who need it less. It is part of the
// definition, and returns the stream.
func (s *Stream[T]) WithInterest(interest Interest[T]) *Stream[T] {
	s.channel.interest = interest
	return s
}

// Steady has a value sent even if it equals the last, so that [Sample.Age] tells a player at
// rest from one that is gone. It is part of the definition, and returns the stream.
func (s *Stream[T]) Steady() *Stream[T] {
	s.channel.steady = true
	return s
}

// Publish replaces this player's value. Call it every frame: one that has not changed costs nothing.
func (s *Stream[T]) Publish(m *Match, value T) error {
	if s.channel.game != m.game {
		return errOtherGame
	}
	f := s.channel.feed(m)
	return f.publish(m, f.trackOf(m, m.view.self), 0, value)
}

// track returns nil unless the player is present and has a value.
func (s *Stream[T]) track(m *Match, player PlayerID) *track[T] {
	if s.channel.game != m.game {
		return nil
	}
	roster := &m.seen().ledger.Roster
	if t := s.channel.feed(m).players[player]; t != nil && t.body != nil && roster.Seated(player, t.owner.Incarnation) != nil {
		return t
	}
	return nil
}

// Get returns a player's newest value as of the last poll, if the player is present and has one.
func (s *Stream[T]) Get(m *Match, player PlayerID) (Sample[T], bool) {
	if t := s.track(m, player); t != nil {
		return s.channel.feed(m).newest(m, t), true
	}
	return Sample[T]{}, false
}

// Overhear adds a value that another player had at a time on [Match.Clock], and that came some
// other way, as a pose does with a shot. It does nothing unless that is news.
func (s *Stream[T]) Overhear(m *Match, player PlayerID, at time.Duration, value T) {
	t := s.track(m, player)
	if t == nil || at <= t.at || player == m.Self() {
		return
	}
	f := s.channel.feed(m)
	if body, err := f.encode(value); err == nil {
		t.overheard = true
		f.record(m, t, &core.Sample{At: at, Arrived: m.polledAt, Body: body})
	}
}

// Rewound returns a player's value at a time on [Match.Clock], up to [motion.History] ago. With
// the At of a sample that another peer drew, it is what that peer saw.
func (s *Stream[T]) Rewound(m *Match, player PlayerID, at time.Duration) (Sample[T], bool) {
	if t := s.track(m, player); t != nil {
		return s.channel.feed(m).rewound(m, t, at), true
	}
	return Sample[T]{}, false
}

// Others yields the newest value of each other player who has one, in order of seat.
func (s *Stream[T]) Others(m *Match) iter.Seq2[Player, Sample[T]] {
	return func(yield func(Player, Sample[T]) bool) { s.each(m, false, yield) }
}

// Smoothed is [Stream.Others] for drawing: a body is shown a little in the past, between two
// of its updates, and never jumps unless it teleports.
func (s *Stream[T]) Smoothed(m *Match) iter.Seq2[Player, Sample[T]] {
	return func(yield func(Player, Sample[T]) bool) { s.each(m, true, yield) }
}

func (s *Stream[T]) each(m *Match, smooth bool, yield func(Player, Sample[T]) bool) {
	for member := range m.seen().ledger.Roster.Present {
		t := s.track(m, member.Contact.Player)
		if t != nil && member.Contact.Player != m.Self() && !yield(playerOf(member), s.channel.feed(m).sample(m, t, smooth)) {
			return
		}
	}
}

func (f *feed[T]) sample(m *Match, t *track[T], smooth bool) Sample[T] {
	if smooth {
		return f.smoothed(m, t)
	}
	return f.newest(m, t)
}

// Seen returns a player's value as the host has it, for use in [Rules.Admit].
func (s *Stream[T]) Seen(at Admission, player PlayerID) (value T, ok bool) {
	if newest, ok := at.value(player, msgs.ValueKey{Stream: s.channel.index}).(*T); ok {
		return *newest, true
	}
	return value, false
}
