package core

import (
	"sync"
	"time"
)

// Handle shares a peer between the driver that steps it and the game that plays it.
type Handle struct {
	// Mutex guards Peer. Neither side blocks while holding it.
	sync.Mutex
	Peer   *Peer
	Driver Driver
	// Taps belong to the game's goroutine, and need no lock.
	Taps []Tap
}

// Tap is a part of the engine that is shown each event as the game polls, just before the game is.
type Tap interface {
	// See reports whether the event is the tap's own, and is to be kept from the game.
	See(event any) (own bool)
}

// Tapped shows an event to the taps, and reports whether one has kept it.
func (h *Handle) Tapped(event any) bool {
	for _, tap := range h.Taps {
		if tap.See(event) {
			return true
		}
	}
	return false
}

// Driver is what a game's side needs from whatever steps the peer.
type Driver interface {
	// Now is the peer's real time.
	Now() time.Duration
	// Wake asks for a step soon.
	Wake()
	// Wait returns when the peer has ended and everything it used is released.
	Wait()
	// Invite returns a link by which others can join, or just the code.
	Invite() string
}

// NewMatch returns the *engine.Match for a handle. Package engine sets it, so that its siblings can
// make a match and a game cannot.
var NewMatch func(*Handle) any

// Attachment lets the engine's other packages reach the handle of a match that embeds it.
type Attachment struct{ handle *Handle }

// Attach returns an attachment to a handle.
func Attach(handle *Handle) Attachment { return Attachment{handle} }

func (a Attachment) attached() *Handle { return a.handle }

// HandleOf returns the handle behind an *engine.Match.
func HandleOf(match interface{ attached() *Handle }) *Handle { return match.attached() }
