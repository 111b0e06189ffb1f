package arena

import (
	"embed"
	"slices"
	"strings"

	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

// Level is a place to fight in. [ParseLevel] reads one from a file.
type Level struct {
	Name   string
	Bounds Box
	// Rooms may overlap: a place is in the last that holds it, or else in the first.
	Rooms  []Room
	Walls  []Box
	Doors  []Door
	Spawns []space.Point
	// Goals are the teams' homes, and Centre is that of the neutral flag and the bounty.
	Goals     []space.Point
	Centre    space.Point
	Items     []Placement
	Variables []int32 // as they start
	Triggers  []Trigger
}

// Box is a rectangle in the plane of play.
type Box struct{ Left, Top, Right, Bottom int16 }

// Room is a named part of a level.
type Room struct {
	Name string
	Box  Box
	// Water slows ships down. What is said in a Soundproof room is heard only there.
	Water, Soundproof bool
}

// Door is a wall that opens for a while: to any ship that comes near or, if it is locked,
// to a trigger.
type Door struct {
	Box    Box
	Locked bool
}

// Placement is a regeneration slot: a place where an item appears.
type Placement struct {
	Item world.Item
	At   space.Point
	// Seconds is the wait for the next item, once one is used up.
	Seconds uint8
	// A Random slot gives any item after the first. A Once slot gives no other, and a Hidden one
	// gives each only when a trigger releases it.
	Random, Once, Hidden bool
}

// Trigger is a place that has effects when a ship flies into it.
type Trigger struct {
	Box Box
	// Seconds is how long it takes to rearm. Zero is never.
	Seconds uint8
	// If Conditional, it works only while a variable has at least a value.
	Conditional bool
	Variable    uint8
	AtLeast     int32
	Effects     []Effect
}

// Effect is one thing that a trigger does, to the door, variable or item with an index.
type Effect struct {
	Verb   Verb
	Target uint8
	Value  int32
}

// Verb is a kind of [Effect].
type Verb uint8

// The kinds of effect.
const (
	Open Verb = iota
	Set
	Add
	Release
)

//go:embed levels/*.level
var levelFiles embed.FS

// Levels returns the levels that come with the arena: Foundry, Reservoir and Vaults.
func Levels() []Level {
	var levels []Level
	files, _ := levelFiles.ReadDir("levels") // it is embedded above
	for _, file := range files {
		text, _ := levelFiles.ReadFile("levels/" + file.Name())
		level, err := ParseLevel(text)
		if err != nil {
			panic(file.Name() + ": " + err.Error())
		}
		levels = append(levels, level)
	}
	return levels
}

// RoomAt returns the index of the room that a place is in.
func (l *Level) RoomAt(p space.Vector) uint8 {
	for i, room := range slices.Backward(l.Rooms) {
		if room.Box.holds(p.Round()) {
			return uint8(i)
		}
	}
	return 0
}

// RoomNamed returns the index of the room with a name, in any letter case.
func (l *Level) RoomNamed(name string) (uint8, bool) {
	i := slices.IndexFunc(l.Rooms, func(r Room) bool { return strings.EqualFold(r.Name, name) })
	return uint8(i), i >= 0
}

// Room returns the room with an index, or one with no name if there is none.
func (l *Level) Room(index uint8) Room {
	if int(index) < len(l.Rooms) {
		return l.Rooms[index]
	}
	return Room{}
}

// free reports whether a point is in the level and in no wall.
func (l *Level) free(p space.Point) bool {
	return l.Bounds.holds(p) && !slices.ContainsFunc(l.Walls, func(wall Box) bool { return wall.holds(p) })
}

func (b Box) holds(p space.Point) bool {
	return p.X >= b.Left && p.X <= b.Right && p.Y >= b.Top && p.Y <= b.Bottom
}

// Centre returns the middle of the box.
func (b Box) Centre() space.Vector {
	return space.Vector{X: (float64(b.Left) + float64(b.Right)) / 2, Y: (float64(b.Top) + float64(b.Bottom)) / 2}
}

// nearest returns the point of the box, shrunk by inset, that is closest to p.
func (b Box) nearest(p space.Vector, inset float64) space.Vector {
	p.X = max(float64(b.Left)+inset, min(float64(b.Right)-inset, p.X))
	p.Y = max(float64(b.Top)+inset, min(float64(b.Bottom)-inset, p.Y))
	return p
}

func (b Box) distance(p space.Vector) float64 { return b.nearest(p, 0).Distance(p) }
