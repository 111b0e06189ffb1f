//go:build js

package main

import (
	"errors"
	"math"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
)

// scene is all that the page shows in one frame. The page's types.d.ts mirrors it.
type scene struct {
	End   *ending `json:"end"`
	Lines []line  `json:"lines"`
	Match *view   `json:"match"` // nil until the player has a seat
}

type ending struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func endingOf(err error) *ending {
	if err == nil {
		return &ending{"left", "You have left the match"}
	}
	if refusal, ok := errors.AsType[*engine.Refusal](err); ok {
		return &ending{refusal.Code, err.Error()}
	}
	return &ending{"failed", err.Error()}
}

type line struct {
	Kind string `json:"kind"`
	From string `json:"from"`
	Seat int    `json:"seat"`
	Text string `json:"text"`
}

type view struct {
	Code    string   `json:"code"`
	Invite  string   `json:"invite"`
	Millis  int64    `json:"millis"`
	Epoch   uint64   `json:"epoch"`
	Index   uint64   `json:"index"`
	Stalled bool     `json:"stalled"`
	Weapon  string   `json:"weapon"`
	Bounds  box      `json:"bounds"`
	Walls   []box    `json:"walls"`
	Players []player `json:"players"`
	Ships   []craft  `json:"ships"` // the player's own comes first
	Bolts   []bolt   `json:"bolts"`
	Pickups []pickup `json:"pickups"`
}

type box [4]int16

type player struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Seat   int    `json:"seat"`
	Score  int    `json:"score"`
	Deaths int    `json:"deaths"`
	Self   bool   `json:"self"`
	Host   bool   `json:"host"`
	Away   bool   `json:"away"`
	Route  string `json:"route"`
	RTT    int64  `json:"rtt"`
}

type craft struct {
	Name         string  `json:"name"`
	Seat         int     `json:"seat"`
	X            float64 `json:"x"`
	Y            float64 `json:"y"`
	Bearing      float64 `json:"bearing"`
	Hull         float64 `json:"hull"`   // 0 to 1
	Shield       float64 `json:"shield"` // 0 to 1
	Thrusting    bool    `json:"thrusting"`
	Invulnerable bool    `json:"invulnerable"`
}

type bolt struct {
	Seat    int     `json:"seat"`
	Weapon  string  `json:"weapon"`
	X       float64 `json:"x"`
	Y       float64 `json:"y"`
	Bearing float64 `json:"bearing"`
}

type pickup struct {
	Item  string `json:"item"`
	X     int16  `json:"x"`
	Y     int16  `json:"y"`
	There bool   `json:"there"`
}

func (c *client) scene() scene {
	s := scene{End: c.end, Lines: append([]line{}, c.lines...)}
	c.lines = c.lines[:0]
	if c.ready && c.end == nil {
		s.Match = c.view()
	}
	return s
}

func (c *client) view() *view {
	pilot, stats := c.bot.Pilot, c.match.Stats()
	world := pilot.World()
	host, epoch := c.match.Host()
	v := &view{
		Code: c.match.Code(), Invite: c.match.Invite(), Millis: c.match.Time().Milliseconds(), Epoch: epoch, Index: c.match.Index(),
		Stalled: stats.Stalled, Weapon: world.WeaponOf(c.match.Self()).String(), Bounds: boxOf(world.Level.Bounds),
		Walls: []box{}, Players: []player{}, Bolts: []bolt{}, Pickups: []pickup{},
	}
	for _, wall := range world.Level.Walls {
		v.Walls = append(v.Walls, boxOf(wall))
	}
	for _, p := range c.match.Players() {
		tally, link := world.Tallies[p.ID], stats.Links[p.ID]
		v.Players = append(v.Players, player{
			ID: p.ID.String(), Name: p.Name, Seat: p.Seat, Score: tally.Score, Deaths: tally.Deaths,
			Self: p.ID == c.match.Self(), Host: p.ID == host, Away: link.Away, Route: link.Route, RTT: link.RTT.Milliseconds(),
		})
	}
	for _, s := range append([]arena.Ship{pilot.Ship}, pilot.Others...) {
		v.Ships = append(v.Ships, craft{
			s.Player.Name, s.Player.Seat, short(s.Position.X), short(s.Position.Y), short(s.Orientation.Forward().Bearing()),
			float64(s.Hull) / arena.MaxHull, float64(s.Shield) / arena.MaxShield, s.Thrusting, s.Invulnerable,
		})
	}
	for _, b := range pilot.Bolts {
		shooter, _ := c.match.Player(b.Shooter)
		v.Bolts = append(v.Bolts, bolt{shooter.Seat, b.Weapon.String(), short(b.Position.X), short(b.Position.Y), short(b.Velocity.Bearing())})
	}
	for _, slot := range world.Slots {
		v.Pickups = append(v.Pickups, pickup{slot.Item.String(), slot.At.X, slot.At.Y, slot.Pickup != 0 && !pilot.Claimed(slot.Pickup)})
	}
	return v
}

func boxOf(b arena.Box) box { return box{b.Left, b.Top, b.Right, b.Bottom} }

// short drops the digits that no screen could show.
func short(f float64) float64 { return math.Round(f*100) / 100 }
