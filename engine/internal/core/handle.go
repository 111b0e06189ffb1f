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
