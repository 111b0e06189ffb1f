package park

import (
	"iter"

	"github.com/peerfray/peerfray/engine"
)

// Area is a rectangle of tiles between two corners, both included. They may be in any order, and
// off the map.
type Area struct{ X0, Y0, X1, Y1 int32 }

// clamp orders the corners and cuts off what is outside the map. What is left may be empty.
func (p *Park) clamp(a Area) Area {
	last := int32(p.Size - 1)
	return Area{max(0, min(a.X0, a.X1)), max(0, min(a.Y0, a.Y1)), min(last, max(a.X0, a.X1)), min(last, max(a.Y0, a.Y1))}
}

func (p *Park) whole() Area { return Area{0, 0, int32(p.Size - 1), int32(p.Size - 1)} }

// holds reports whether an area, whose corners are in order, includes a point.
func (a Area) holds(at [2]int32) bool {
	return a.X0 <= at[0] && at[0] <= a.X1 && a.Y0 <= at[1] && at[1] <= a.Y1
}

// tiles yields the index of each tile of an area that is on the map.
func (p *Park) tiles(a Area) iter.Seq[int] {
	a = p.clamp(a)
	return func(yield func(int) bool) {
		for y := a.Y0; y <= a.Y1; y++ {
			for x := a.X0; x <= a.X1; x++ {
				if !yield(int(y)*p.Size + int(x)) {
					return
				}
			}
		}
	}
}

func (p *Park) middle(a Area) *engine.Position {
	a = p.clamp(a)
	return &engine.Position{X: (a.X0 + a.X1) / 2, Y: (a.Y0 + a.Y1) / 2}
}
