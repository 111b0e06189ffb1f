package game

import (
	"math"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
)

// Scene is what one player sees in one frame. The window draws it, and the bot plays by it.
type Scene struct {
	Clock, Time time.Duration // the match's; only Time stops in a pause
	Tally       Tally
	Director    Director

	Players []Player
	Me      Player // zero until the host has made this player's hero
	Enemies []engine.Entity[Enemy]
	Gems    []engine.Entity[Gem]
	Bolts   []engine.Entity[Bolt]
	Ball    engine.Entity[Ball] // zero until the host has made it
}

// Player is a player who has a hero.
type Player struct {
	engine.Player
	Hero Hero
	Host bool
}

// Controls are what a player asks for in one frame.
type Controls struct {
	// Move and Aim are directions.
	Move, Aim   Vec
	Fire, Ready bool
}

func (c Controls) input() Input {
	move := c.Move.unit().Scale(math.MaxInt8)
	return Input{int8(move.X), int8(move.Y), aimAt(c.Aim)}
}

// Score returns a player's score.
func (s *Scene) Score(p Player) Score { return s.Tally.Scores[p.Seat] }

// AllReady reports whether every player has asked for the next round.
func (s *Scene) AllReady() bool {
	return !slices.ContainsFunc(s.Players, func(p Player) bool { return !s.Score(p).Ready })
}

// Target returns the direction of the nearest enemy that a bolt could reach.
func (s *Scene) Target() (direction Vec, ok bool) {
	nearest := boltRange
	for _, e := range s.Enemies {
		if to := e.Value.Pos.Sub(s.Me.Hero.Pos); to.Length() < nearest && e.Value.Pos == e.Value.Pos.inside(0) {
			direction, nearest, ok = to.Add(e.Value.Vel.Scale(to.Length()/boltSpeed)), to.Length(), true
		}
	}
	return direction, ok
}

// wantsReady holds the request back while a round is on, or has begun but for the host's word.
func (s *Scene) wantsReady(c Controls) bool {
	return c.Ready && s.Director.Phase.Idle() && s.Director.Round == s.Tally.Round && !s.Score(s.Me).Ready
}

// wantsBall reports whether this player's hero is about to push the ball, and no other is nearer.
// The host also steps in for an owner who has gone quiet while it rolled.
func (s *Scene) wantsBall() bool {
	if s.Me.Host && s.Ball.Age > stale && s.Ball.Value.Vel != (Vec{}) {
		return true
	}
	distance := s.Ball.Value.Pos.Sub(s.Me.Hero.Pos).Length()
	return s.Ball.ID != 0 && distance < ballReach &&
		!slices.ContainsFunc(s.Players, func(p Player) bool { return p.Hero.Pos.near(s.Ball.Value.Pos, distance-HeroRadius) })
}

// strike takes out of the scene an enemy that a bolt has passed through since the last frame.
// Those still outside the arena are safe.
func (s *Scene) strike(b Bolt, elapsed time.Duration) (engine.Entity[Enemy], bool) {
	from, to := b.At(s.Clock-elapsed), b.At(s.Clock)
	for i, e := range s.Enemies {
		pos, radius := e.Value.Pos, e.Value.Breed.Radius()
		closest := from.towards(to, max(0, pos.Sub(from).dot(to.Sub(from).unit())))
		if closest.near(pos, radius+boltRadius) && pos == pos.inside(-radius) {
			s.Enemies = slices.Delete(s.Enemies, i, i+1)
			return e, true
		}
	}
	return engine.Entity[Enemy]{}, false
}
