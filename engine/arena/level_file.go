package arena

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

// A level's limits. An index into any of its lists fits a byte.
const (
	maxLevelFile = 1 << 20
	maxOfAKind   = 256
	// defaultWait is the seconds for which a slot stays empty, and a trigger disarmed.
	defaultWait = 5
)

const levelFormat, levelVersion = "peerfray-level", 1

// ParseLevel reads a level file, as docs/arena.md describes it. An error names the line and the cause.
func ParseLevel(file []byte) (Level, error) {
	if len(file) > maxLevelFile {
		return Level{}, fmt.Errorf("a level file takes at most %d bytes", maxLevelFile)
	}
	lines := msgs.Lines(file)
	if err := msgs.CheckLines(lines); err != nil {
		return Level{}, err
	}
	p := &levelParser{names: map[string]map[string]uint8{"door": {}, "variable": {}, "item": {}}}
	for i, text := range lines {
		text, _, _ = strings.Cut(text, "#")
		p.tokens, p.line = tokens{rest: strings.Fields(strings.ReplaceAll(text, ",", " "))}, i+1
		if len(p.rest) == 0 {
			continue
		}
		if p.statement(); p.err == nil && len(p.rest) > 0 {
			p.fail("%q is not expected here", p.rest[0])
		}
		if p.err != nil {
			return Level{}, fmt.Errorf("line %d: %w", p.line, p.err)
		}
	}
	return p.level, p.finish()
}

type levelParser struct {
	tokens
	line    int
	begun   bool
	level   Level
	names   map[string]map[string]uint8 // by kind
	placed  []placed
	centred bool
}

// placed is a point that must turn out to be in the open, once every wall is known.
type placed struct {
	line int
	at   space.Point
}

func (p *levelParser) statement() {
	l := &p.level
	switch keyword := p.keyword(); {
	case !p.begun && keyword != levelFormat:
		p.fail("not a level: a level starts with %q", fmt.Sprint(levelFormat, " ", levelVersion))
	case !p.begun:
		if version := p.number("the format's version", 1, 1<<30); version > levelVersion {
			p.fail("the level has format %d, from a newer peerfray; this one reads format %d", version, levelVersion)
		}
		p.begun = true
	case keyword == "name":
		l.Name, p.rest = msgs.CleanText(strings.Join(p.rest, " "), msgs.MaxName), nil
	case keyword == "size":
		l.Bounds = p.box()
	case keyword == "room":
		grow(p, &l.Rooms, "rooms", ship.MaxRooms, p.room())
	case keyword == "wall":
		grow(p, &l.Walls, "walls", maxOfAKind, p.box())
	case keyword == "door":
		p.declare("door", len(l.Doors))
		grow(p, &l.Doors, "doors", maxOfAKind, Door{p.box(), p.option("locked")})
	case keyword == "spawn":
		grow(p, &l.Spawns, "spawns", maxOfAKind, p.place())
	case keyword == "goal":
		grow(p, &l.Goals, "goals", world.MaxTeams, p.place())
	case keyword == "centre" || keyword == "center":
		l.Centre, p.centred = p.place(), true
	case keyword == "item":
		grow(p, &l.Items, "items", maxOfAKind, p.item())
	case keyword == "variable":
		p.declare("variable", len(l.Variables))
		grow(p, &l.Variables, "variables", maxOfAKind, p.value())
	case keyword == "trigger":
		grow(p, &l.Triggers, "triggers", maxOfAKind, p.trigger())
	default:
		p.fail("%q is none of name, size, room, wall, door, spawn, goal, centre, item, variable and trigger", keyword)
	}
}

func grow[T any](p *levelParser, list *[]T, kind string, limit int, item T) {
	if *list = append(*list, item); len(*list) > limit {
		p.fail("a level has at most %d %s", limit, kind)
	}
}

func (p *levelParser) coordinate() int16 {
	limit := int(ship.PositionRange.Limit)
	return int16(p.number("a coordinate", -limit, limit))
}

func (p *levelParser) value() int32 { return int32(p.number("a value", -1<<30, 1<<30)) }

func (p *levelParser) box() Box {
	b := Box{p.coordinate(), p.coordinate(), p.coordinate(), p.coordinate()}
	if b.Left >= b.Right || b.Top >= b.Bottom {
		p.fail("a box is left, top, right and bottom, with left below right and top below bottom")
	}
	return b
}

func (p *levelParser) place() space.Point {
	at := space.Point{X: p.coordinate(), Y: p.coordinate()}
	p.placed = append(p.placed, placed{p.line, at})
	return at
}

func (p *levelParser) room() Room {
	room := Room{Name: msgs.CleanText(p.word("a name"), msgs.MaxName), Box: p.box()}
	if _, taken := p.level.RoomNamed(room.Name); taken {
		p.fail("there is already a room %q", room.Name)
	}
	p.options(map[string]func(){"water": func() { room.Water = true }, "soundproof": func() { room.Soundproof = true }})
	return room
}

func (p *levelParser) declare(kind string, index int) {
	name := strings.ToLower(p.word("a name"))
	if _, taken := p.names[kind][name]; taken {
		p.fail("there is already a %s %q", kind, name)
	}
	p.names[kind][name] = uint8(index)
}

func (p *levelParser) lookUp(kind string) uint8 {
	name := p.word("a name")
	index, known := p.names[kind][strings.ToLower(name)]
	if !known {
		p.fail("there is no %s %q above this line", kind, name)
	}
	return index
}

func (p *levelParser) seconds() uint8 { return uint8(p.number("a number of seconds", 1, 255)) }

func (p *levelParser) item() Placement {
	item, err := world.ParseItem(p.word("an item"))
	if err != nil {
		p.fail("%v", err)
	}
	slot := Placement{Item: item, At: p.place(), Seconds: defaultWait}
	p.options(map[string]func(){
		"every":  func() { slot.Seconds = p.seconds() },
		"random": func() { slot.Random = true },
		"once":   func() { slot.Once = true },
		"hidden": func() { slot.Hidden = true; p.declare("item", len(p.level.Items)) },
	})
	return slot
}

func (p *levelParser) trigger() Trigger {
	t := Trigger{Box: p.box(), Seconds: defaultWait}
	effect := func(verb Verb, kind string) func() {
		return func() {
			e := Effect{Verb: verb, Target: p.lookUp(kind)}
			if kind == "variable" {
				e.Value = p.value()
			}
			grow(p, &t.Effects, "effects in a trigger", maxOfAKind, e)
		}
	}
	p.options(map[string]func(){
		"every": func() { t.Seconds = p.seconds() },
		"once":  func() { t.Seconds = 0 },
		"if": func() {
			if t.Conditional, t.Variable = true, p.lookUp("variable"); !p.option(">=") {
				p.fail("a condition is: if VARIABLE >= VALUE")
			}
			t.AtLeast = p.value()
		},
		"open": effect(Open, "door"), "set": effect(Set, "variable"), "add": effect(Add, "variable"), "release": effect(Release, "item"),
	})
	if len(t.Effects) == 0 && len(p.rest) == 0 {
		p.fail("a trigger needs an effect: open, set, add or release")
	}
	return t
}

func (p *levelParser) finish() error {
	l := &p.level
	switch {
	case !p.begun:
		return errors.New("not a level: the file is empty")
	case l.Name == "" || l.Bounds == Box{} || len(l.Spawns) == 0:
		return fmt.Errorf("line %d: the file ends, and a level needs a name, a size and a spawn", p.line)
	}
	if i := slices.IndexFunc(p.placed, func(point placed) bool { return !l.free(point.at) }); i >= 0 {
		return fmt.Errorf("line %d: %d %d is in a wall, or outside the level", p.placed[i].line, p.placed[i].at.X, p.placed[i].at.Y)
	}
	if len(l.Rooms) == 0 {
		l.Rooms = []Room{{Name: "Arena", Box: l.Bounds}}
	}
	if middle := l.Bounds.Centre().Round(); !p.centred && l.free(middle) {
		l.Centre = middle
	} else if !p.centred {
		l.Centre = l.Spawns[len(l.Spawns)-1]
	}
	return nil
}
