package arena

import (
	"math"

	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/world"
)

// Level is a place to fight in.
type Level struct {
	Name   string
	Bounds Box
	Walls  []Box
	Spawns []ship.Point
	Items  []Placement
}

// Box is a rectangle in the plane of play.
type Box struct{ Left, Top, Right, Bottom int16 }

// Placement is a place where an item appears.
type Placement struct {
	Item world.Item
	At   ship.Point
}

// Foundry returns the built-in level: an open hall with cover, and a prize in the middle.
func Foundry() Level {
	level := Level{
		Name:   "Foundry",
		Bounds: Box{-900, -600, 900, 600},
		Items: []Placement{
			{world.LanceGun, ship.Point{}},
			{world.SpreadGun, ship.Point{X: -740}}, {world.SpreadGun, ship.Point{X: 740}},
			{world.Repair, ship.Point{Y: -470}}, {world.Repair, ship.Point{Y: 470}},
		},
		Walls: []Box{{-90, -290, 90, -240}, {-90, 240, 90, 290}, {-590, -90, -540, 90}, {540, -90, 590, 90}},
	}
	for _, x := range []int16{-1, 1} {
		for _, y := range []int16{-1, 1} {
			level.Walls = append(level.Walls, Box{380*x - 45, 300*y - 45, 380*x + 45, 300*y + 45})
			level.Items = append(level.Items,
				Placement{world.Shield, ship.Point{X: 260 * x, Y: 130 * y}},
				Placement{world.Repair, ship.Point{X: 620 * x, Y: 380 * y}})
			level.Spawns = append(level.Spawns,
				ship.Point{X: 800 * x, Y: 510 * y}, ship.Point{X: 260 * x, Y: 510 * y}, ship.Point{X: 800 * x, Y: 220 * y})
		}
	}
	return level
}

// nearest returns the point of the box, shrunk by inset, that is closest to p.
func (b Box) nearest(p ship.Vector, inset float64) ship.Vector {
	p.X = max(float64(b.Left)+inset, min(float64(b.Right)-inset, p.X))
	p.Y = max(float64(b.Top)+inset, min(float64(b.Bottom)-inset, p.Y))
	return p
}

// confine returns the place nearest to p where a circle overlaps nothing.
func (l *Level) confine(p ship.Vector, radius float64) ship.Vector {
	for _, wall := range l.Walls {
		edge := wall.nearest(p, 0)
		switch gap := p.Sub(edge).Length(); {
		case gap == 0:
			p.X = float64(wall.Left) - radius
		case gap < radius:
			p = edge.Add(p.Sub(edge).Scale(radius / gap))
		}
	}
	return l.Bounds.nearest(p, radius)
}

// Clear reports whether a circle can travel straight between two points.
func (l *Level) Clear(from, to ship.Vector, radius float64) bool {
	const stride = 12 // less than any wall is thick
	steps := math.Ceil(to.Sub(from).Length() / stride)
	for step := 1.0; step <= steps; step++ {
		if p := from.Add(to.Sub(from).Scale(step / steps)); l.confine(p, radius) != p {
			return false
		}
	}
	return true
}
