package engine

import "time"

// GainedHost tells a game with a [Loop] or with [FollowHost] entities that this peer now runs the
// world. Each of those entities has the newest value that any peer had.
type GainedHost struct{}

// LostHost follows a [GainedHost] when another peer has taken the world over.
type LostHost struct{}

func (GainedHost) event() {}
func (LostHost) event()   {}

// role is whether the game runs the world, as of the last event.
type role struct {
	held bool
	// reigns rises whenever what a loop has kept may no longer be the world's.
	reigns uint64
	// since is the time on the clock of the last entry before this reign.
	since time.Duration
}

// followRole takes the time of the last entry that another host may have logged, and whether one
// may have done so unseen.
func (v *view) followRole(since time.Duration, interrupted bool) {
	held := v.game.Simulates && v.ledger.Epoch.Host == v.self.Player
	if held && (!v.role.held || interrupted) {
		v.role.reigns, v.role.since = v.role.reigns+1, since
	}
	switch {
	case held && !v.role.held:
		v.emit(GainedHost{})
	case !held && v.role.held:
		v.emit(LostHost{})
	}
	v.role.held = held
}
