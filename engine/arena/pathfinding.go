package arena

import (
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs/space"
)

const (
	cellSize = 40
	// sightCells is how far along its route a bot looks for a straight line.
	sightCells = 16
	// maxRoutes is more than the goals that a bot weighs at once.
	maxRoutes = 64
)

// pathfinder finds a bot's way round walls, on a grid.
type pathfinder struct {
	terrain, latest terrain
	columns, rows   int
	open            []bool
	// routes holds, for a goal's cell, every cell's next one on the way there; or -1 for no way.
	routes map[int][]int32
}

// update rebuilds the grid if a locked door or the level has changed.
func (c *pathfinder) update(w *World, now time.Duration) {
	if c.latest.update(w, now, true); c.routes != nil && c.latest.bounds == c.terrain.bounds && slices.Equal(c.latest.solid, c.terrain.solid) {
		return
	}
	c.terrain, c.latest, c.routes = c.latest, c.terrain, map[int][]int32{}
	bounds := c.terrain.bounds
	c.columns, c.rows = (int(bounds.Right)-int(bounds.Left))/cellSize+1, (int(bounds.Bottom)-int(bounds.Top))/cellSize+1
	c.open = make([]bool, c.columns*c.rows)
	for cell := range c.open {
		c.open[cell] = c.terrain.clear(c.centre(cell), c.centre(cell), ShipRadius)
	}
}

func (c *pathfinder) centre(cell int) space.Vector {
	bounds := c.terrain.bounds
	return space.Vector{X: float64(int(bounds.Left) + cell%c.columns*cellSize + cellSize/2), Y: float64(int(bounds.Top) + cell/c.columns*cellSize + cellSize/2)}
}

// cell returns the open cell nearest to a place, if that is beside one.
func (c *pathfinder) cell(at space.Vector) int {
	bounds := c.terrain.bounds
	column, row := int(at.X-float64(bounds.Left))/cellSize, int(at.Y-float64(bounds.Top))/cellSize
	own := max(0, min(c.rows-1, row))*c.columns + max(0, min(c.columns-1, column))
	for _, cell := range [...]int{own, own - 1, own + 1, own - c.columns, own + c.columns} {
		if cell >= 0 && cell < len(c.open) && c.open[cell] && c.terrain.clear(at, c.centre(cell), 0) {
			return cell
		}
	}
	return own
}

// route floods the grid outwards from a goal.
func (c *pathfinder) route(goal int) []int32 {
	if known := c.routes[goal]; known != nil {
		return known
	}
	next := slices.Repeat([]int32{-1}, len(c.open))
	next[goal] = int32(goal)
	for queue := []int{goal}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		for _, cell := range [...]int{from - 1, from + 1, from - c.columns, from + c.columns} {
			beside := cell/c.columns == from/c.columns || cell%c.columns == from%c.columns
			if cell >= 0 && cell < len(next) && beside && c.open[cell] && next[cell] < 0 {
				next[cell], queue = int32(from), append(queue, cell)
			}
		}
	}
	if len(c.routes) == maxRoutes {
		clear(c.routes)
	}
	c.routes[goal] = next
	return next
}

func (c *pathfinder) reaches(from, goal space.Vector) bool {
	return c.terrain.clear(from, goal, 0) || c.route(c.cell(goal))[c.cell(from)] >= 0
}

// waypoint returns the furthest place on the way to a goal that a ship can fly straight to.
func (c *pathfinder) waypoint(from, goal space.Vector) space.Vector {
	const clearance = ShipRadius - 6
	if c.terrain.clear(from, goal, clearance) {
		return goal
	}
	route, cell, waypoint := c.route(c.cell(goal)), c.cell(from), goal
	for step := 0; step < sightCells && route[cell] >= 0; step++ {
		if cell = int(route[cell]); step == 0 || c.terrain.clear(from, c.centre(cell), clearance) {
			waypoint = c.centre(cell)
		}
	}
	return waypoint
}
