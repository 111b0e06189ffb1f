package entity

import (
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// MaxPerKind bounds the entities of one kind that the log knows, and also those that are launched.
const MaxPerKind = 4096

// Three makers of ids never collide, since each has a range. All are below 2^53, so that
// JavaScript can hold them.
//
//	a player's Spawn:  count × MaxPlayers + seat
//	a rule's:          FirstRuled + (milliseconds × 2^16 + count)
//	a Launch:          firstLaunched + ((expiry × MaxPerKind + count) × MaxPlayers + seat) × 2
//
// A launched entity's id says all that the log would: whose it is, and when it ends. Its odd
// neighbour is streamed in its place if it ends early.
const (
	FirstRuled    = 1 << 51
	firstLaunched = 1 << 52

	// lastMillisecond is the latest time that an id can hold, which is more than a year.
	lastMillisecond = 1<<35 - 1
	// MaxLifetime is the longest that a launched entity lives.
	MaxLifetime = 10 * time.Second
)

// Ruled returns the first id that a rule may use at a time on the clock.
func Ruled(clock time.Duration) uint64 {
	return FirstRuled + uint64(clock.Milliseconds()&lastMillisecond)<<16
}

// Launch is what a launched entity's id says.
type Launch struct {
	Expiry time.Duration // on the clock
	Count  int           // tells apart those with one seat and expiry
	Seat   int
	Ended  bool
}

// ID returns the id that [Launched] reads.
func (l Launch) ID() uint64 {
	n := (uint64(l.Expiry.Milliseconds()&lastMillisecond)*MaxPerKind+uint64(l.Count%MaxPerKind))*msgs.MaxPlayers + uint64(l.Seat)
	if l.Ended {
		return firstLaunched + 2*n + 1
	}
	return firstLaunched + 2*n
}

// Launched reads an id, if it is that of a launched entity.
func Launched(id uint64) (l Launch, ok bool) {
	if id < firstLaunched || id >= 2*firstLaunched {
		return l, false
	}
	n := (id - firstLaunched) / 2
	return Launch{
		Expiry: time.Duration(n/msgs.MaxPlayers/MaxPerKind) * time.Millisecond,
		Count:  int(n / msgs.MaxPlayers % MaxPerKind), Seat: int(n % msgs.MaxPlayers), Ended: id%2 == 1,
	}, true
}
