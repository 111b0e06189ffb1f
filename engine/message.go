package engine

import (
	"slices"

	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
)

// Delivery says what a [Message] promises.
type Delivery bool

const (
	// Reliable messages from one player to another arrive once and in order, for as
	// long as both stay in the match. One takes at most 4 MiB.
	Reliable Delivery = true
	// Unreliable messages arrive at most once, in order, and promptly or never. Each is
	// sent four times, so few are lost. One takes at most 512 bytes.
	Unreliable Delivery = false
)

// Message is something that a player sends straight to others, who get it as a
// [Received] event. It never passes through the host or the log.
type Message[T any] struct {
	game  *rules.Game
	index int
}

// NewMessage defines a message. It goes as msgpack, or bit-packed if *T is a [bits.Packer].
func NewMessage[T any](game *Game, name string, delivery Delivery) *Message[T] {
	g := game.rules()
	shape := define[T](game, "message", name, g.Messages, maxDefinitions, func(d rules.Message) string { return d.Name })
	g.Messages = append(g.Messages, rules.Message{Name: name, Reliable: bool(delivery), Shape: shape, New: func() any { return new(T) }})
	return &Message[T]{g, len(g.Messages) - 1}
}

// Replayed has the message kept in replays, by its sender and by those who receive it. By
// default none is, since it may be private. It is part of the definition, and returns the message.
func (d *Message[T]) Replayed() *Message[T] {
	d.game.Messages[d.index].Replayed = true
	return d
}

// Send sends value to the players named. If one of them is not another player in the
// match, it sends nothing and returns [ErrNoSuchPlayer]. If one has too much waiting,
// the rest still get it and the error is [ErrBusy].
func (d *Message[T]) Send(m *Match, value T, to ...PlayerID) error {
	if d.game != m.game {
		return errOtherGame
	}
	for _, id := range to {
		if _, present := m.Player(id); !present || id == m.Self() {
			return msgs.ErrNoSuchPlayer.Because(id.String())
		}
	}
	body, err := d.game.Messages[d.index].Encode(&value)
	if err != nil {
		return err
	}
	if !m.lockPlaying(&err) {
		return err
	}
	defer m.unlock()
	return m.handle.Peer.Send(d.index, body, to)
}

// Broadcast sends value to every other player.
func (d *Message[T]) Broadcast(m *Match, value T) error {
	others := make([]PlayerID, 0, MaxPlayers)
	for member := range m.seen().ledger.Roster.Present {
		others = append(others, member.Contact.Player)
	}
	return d.Send(m, value, slices.DeleteFunc(others, func(id PlayerID) bool { return id == m.Self() })...)
}

// Flush sends this player's unreliable messages now. Otherwise they wait for the next tick, which
// is up to 34 ms away, and share a datagram with the streams. Each call may cost a datagram for
// each receiver, so make one after a frame's messages and not after each. A peer whose uplink is
// full, or the receiver's, still spaces its datagrams out.
func (m *Match) Flush() {
	m.handle.Lock()
	defer m.unlock()
	m.handle.Peer.Flush(m.handle.Driver.Now())
}
