package arena

import (
	"time"

	"github.com/peerfray/peerfray/msgs/space"
)

// terrain is what is solid at one moment.
type terrain struct {
	bounds Box
	solid  []Box
}

// update takes the walls, and the doors that are shut. With passable set, it leaves out those
// that would open to a ship.
func (t *terrain) update(w *World, now time.Duration, passable bool) {
	level := w.Level()
	t.bounds, t.solid = level.Bounds, append(t.solid[:0], level.Walls...)
	for i, door := range level.Doors {
		if w.Doors[i].Openness(now) < 0.5 && (door.Locked || !passable) {
			t.solid = append(t.solid, door.Box)
		}
	}
}

// confine returns the place nearest to p where a circle overlaps nothing.
func (t *terrain) confine(p space.Vector, radius float64) space.Vector {
	for _, wall := range t.solid {
		edge := wall.nearest(p, 0)
		switch gap := p.Distance(edge); {
		case gap == 0:
			p = wall.exit(p, radius)
		case gap < radius:
			p = edge.Add(p.Sub(edge).Scale(radius / gap))
		}
	}
	return t.bounds.nearest(p, radius)
}

// exit returns where a circle whose centre is in the box leaves it by the nearest side.
func (b Box) exit(p space.Vector, radius float64) space.Vector {
	best := space.Vector{X: float64(b.Left) - radius, Y: p.Y}
	for _, way := range [...]space.Vector{{X: float64(b.Right) + radius, Y: p.Y}, {X: p.X, Y: float64(b.Top) - radius}, {X: p.X, Y: float64(b.Bottom) + radius}} {
		if way.Distance(p) < best.Distance(p) {
			best = way
		}
	}
	return best
}

// clear reports whether a circle can travel straight between two points.
func (t *terrain) clear(from, to space.Vector, radius float64) bool {
	for _, wall := range t.solid {
		if wall.crossedBy(from, to, radius) {
			return false
		}
	}
	return t.bounds.nearest(to, radius) == to
}

// crossedBy clips a path to the box grown by a margin, one axis after the other.
func (b Box) crossedBy(from, to space.Vector, margin float64) bool {
	enter, leave := 0.0, 1.0
	for _, axis := range [...][4]float64{{from.X, to.X, float64(b.Left), float64(b.Right)}, {from.Y, to.Y, float64(b.Top), float64(b.Bottom)}} {
		start, travel, low, high := axis[0], axis[1]-axis[0], axis[2]-margin, axis[3]+margin
		if max(start, start+travel) <= low || min(start, start+travel) >= high {
			return false
		}
		if travel != 0 {
			a, b := (low-start)/travel, (high-start)/travel
			enter, leave = max(enter, min(a, b)), min(leave, max(a, b))
		}
	}
	return enter < leave
}
