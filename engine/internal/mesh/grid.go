package mesh

import "time"

// grid is the times at which frames go, unless they are urgent. All sessions share it, since waking
// the program costs more than a datagram does. It drifts to just after one of the game's frames, so
// that a value does not wait for its tick.
type grid struct {
	tick        time.Duration // between stream updates
	origin      time.Duration
	publishedAt time.Duration
}

// maxDrift is the share of a tick by which the grid moves at once, and so the most that a game
// whose frames do not fit the rate can change it.
const maxDrift = 32

// nearest returns the closest time on the grid, with ticks of a length.
func (g *grid) nearest(at, tick time.Duration) time.Duration {
	return g.origin + (at - g.origin).Round(tick)
}

// extrasTick is the tick for everything but values.
func (g *grid) extrasTick() time.Duration { return min(g.tick, slowestTick) }

// follow takes the time of a publication. The grid gives way to a late one at once and to an early
// one slowly, so it settles behind their jitter.
func (g *grid) follow(at time.Duration) {
	frame := at - g.publishedAt
	if frame < urgentGap {
		return // one more value of the same frame
	}
	g.publishedAt = at
	offset := at - g.nearest(at, g.tick)
	if offset.Abs() > frame/2 {
		return // another frame is nearer
	}
	if offset < 0 {
		offset /= 8
	}
	g.origin += max(-g.tick/maxDrift, min(g.tick/maxDrift, offset))
}
