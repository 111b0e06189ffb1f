//go:build js

package main

import (
	"math"

	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

// level is the part of the picture that lasts a round.
type level struct {
	Bounds   box    `json:"bounds"`
	Rooms    []room `json:"rooms"`
	Walls    []box  `json:"walls"`
	Doors    []door `json:"doors"`
	Triggers []box  `json:"triggers"`
}

type box [4]int16

type room struct {
	Name  string `json:"name"`
	Box   box    `json:"box"`
	Water bool   `json:"water"`
}

type door struct {
	Box    box  `json:"box"`
	Locked bool `json:"locked"`
}

func boxOf(b arena.Box) box { return box{b.Left, b.Top, b.Right, b.Bottom} }

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func levelOf(l *arena.Level) *level {
	return &level{
		Bounds: boxOf(l.Bounds), Walls: each(l.Walls, boxOf),
		Rooms:    each(l.Rooms, func(r arena.Room) room { return room{r.Name, boxOf(r.Box), r.Water} }),
		Doors:    each(l.Doors, func(d arena.Door) door { return door{boxOf(d.Box), d.Locked} }),
		Triggers: each(l.Triggers, func(t arena.Trigger) box { return boxOf(t.Box) }),
	}
}

// objects are the part that moves.
type objects struct {
	Ships   []shipView `json:"ships"` // the player's own comes first, if it has one
	Bolts   []bolt     `json:"bolts"`
	Things  []thing    `json:"things"`
	Doors   []float64  `json:"doors"` // how far each is open
	Armed   []bool     `json:"armed"` // by trigger
	Weather []string   `json:"weather"`
	Sights  []sight    `json:"sights"`
}

type place struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// rounded drops the digits that no screen could show.
func rounded(f float64) float64 { return math.Round(f*100) / 100 }

func placeOf(v space.Vector) place { return place{rounded(v.X), rounded(v.Y)} }

type shipView struct {
	place
	ID       string     `json:"id"`
	Name     string     `json:"name"`
	Seat     int        `json:"seat"`
	Own      bool       `json:"own"`
	Ally     bool       `json:"ally"`
	Mode     ship.Mode  `json:"mode"`
	Flags    ship.Flags `json:"flags"`
	Bearing  float64    `json:"bearing"`
	Bank     float64    `json:"bank"`
	Hull     uint8      `json:"hull"`
	Shield   uint8      `json:"shield"`
	Limits   [2]int32   `json:"limits"` // of the hull and the shield
	Power    uint8      `json:"power"`
	Prizes   []thing    `json:"prizes"`
	Orbiters []orbiter  `json:"orbiters"`
}

type orbiter struct {
	place
	Name string `json:"name"`
}

type bolt struct {
	place
	Seat    int     `json:"seat"`
	Weapon  string  `json:"weapon"`
	Bearing float64 `json:"bearing"`
}

// thing is a pickup, a goal or a mine that has been laid.
type thing struct {
	place
	Kind  string     `json:"kind"`
	Team  world.Team `json:"team"`
	Seat  int        `json:"seat"` // of a mine's owner
	There bool       `json:"there"`
}

type sight struct {
	place
	Kind  string `json:"kind"`
	ID    string `json:"id"`
	Seat  int    `json:"seat"`
	Label string `json:"label"`
}

func (c *client) objects() objects {
	pilot, now := c.player.Pilot, c.player.Match.Time()
	w := pilot.World()
	f := objects{
		Things: c.things(), Weather: each(w.Weather, world.Weather.String), Sights: each(pilot.Sights(), c.sightOf),
		Doors: each(w.Doors, func(d arena.Doorway) float64 { return rounded(d.Openness(now)) }),
		Bolts: each(pilot.Bolts, func(b arena.Bolt) bolt {
			return bolt{placeOf(b.Position), int(w.Find(b.Shooter)) - 1, b.Weapon.String(), rounded(b.Velocity.Bearing())}
		}),
		Ships: each(pilot.Others, c.shipViewOf), Armed: make([]bool, len(w.RearmAt)),
	}
	if pilot.Ship.Mode != ship.Watching {
		f.Ships = append([]shipView{c.shipViewOf(pilot.Ship)}, f.Ships...)
	}
	for i := range f.Armed {
		f.Armed[i] = w.Armed(i, now)
	}
	return f
}

func (c *client) shipViewOf(s arena.Ship) shipView {
	pilot, seat := c.player.Pilot, arena.SeatOf(s.Player)
	w := pilot.World()
	stats := &w.Fighters[s.Player.Seat].Stats
	drawn := shipView{
		place: placeOf(s.Position), ID: s.Player.ID.String(), Name: s.Player.Name, Seat: s.Player.Seat,
		Own: seat == pilot.Seat(), Ally: w.Allies(seat, pilot.Seat()) || pilot.Ship.Mode == ship.Watching,
		Mode: s.Mode, Flags: s.Flags, Bearing: rounded(s.Orientation.Forward().Bearing()), Bank: rounded(s.Bank),
		Hull: s.Hull, Shield: s.Shield, Limits: [2]int32{stats[world.MaxHull], stats[world.MaxShield]}, Power: s.Power,
		Orbiters: each(pilot.Orbiters(&s), func(o arena.Orbiter) orbiter { return orbiter{placeOf(o.Position), o.Name} }), Prizes: []thing{},
	}
	for slot := range w.Carried(seat) {
		if slot.Item >= world.Flag {
			drawn.Prizes = append(drawn.Prizes, thing{Kind: slot.Item.String(), Team: slot.Team, There: true})
		}
	}
	return drawn
}

func (c *client) things() []thing {
	pilot, things := c.player.Pilot, []thing{}
	w := pilot.World()
	for team := range w.Rules.TeamCount() {
		if goal, has := w.GoalOf(team + 1); has && (w.Rules.Mode == world.FlagChase || w.Rules.Mode == world.CaptureTheFlag) {
			things = append(things, thing{place: placeOf(goal.Vector()), Kind: "goal", Team: team + 1, There: true})
		}
	}
	for i := range w.Slots {
		if slot := &w.Slots[i]; slot.Pickup != 0 || slot.DueAt != 0 {
			things = append(things, thing{place: placeOf(slot.At.Vector()), Kind: slot.Item.String(), Team: slot.Team, There: slot.Pickup != 0 && !pilot.Claimed(slot.Pickup)})
		}
	}
	for _, mine := range w.Mines {
		things = append(things, thing{place: placeOf(mine.At.Vector()), Kind: "laid", Seat: int(mine.Owner) - 1, There: mine.Armed(c.player.Match.Time())})
	}
	return things
}

var sightKinds = [...]string{arena.Shot: "shot", arena.Impact: "impact", arena.Explosion: "explosion", arena.Shockwave: "shockwave", arena.Taunt: "taunt", arena.Pickup: "pickup"}

func (c *client) sightOf(s arena.Sight) sight {
	label := ship.Weapon(s.Variant).String()
	switch s.Kind {
	case arena.Taunt:
		label = game.Taunts[s.Variant%arena.Taunts]
	case arena.Pickup:
		label = world.Item(s.Variant).String()
	}
	return sight{placeOf(s.At), sightKinds[s.Kind], s.Who.String(), int(c.player.Pilot.World().Find(s.Who)) - 1, label}
}
