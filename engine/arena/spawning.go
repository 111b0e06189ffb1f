package arena

import (
	"math"
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

// protectionTime is how long a new ship cannot be hurt.
const protectionTime = 1500 * time.Millisecond

// updateLife moves the ship through its life: out of the match, into it, down, and back.
func (p *Pilot) updateLife(f *Fighter) {
	w, s := p.World(), &p.Ship
	switch {
	case !f.Fighting || w.Phase == Lobby:
		s.Mode = ship.Watching
	case w.Phase == Scores:
		s.Mode = ship.GameOver
	case w.Phase == Countdown:
		// Ranks spread the first spawns with no need to agree, and rounds vary them. The place
		// changes if the teams do.
		spawns := w.spawnsOf(f.Team)
		if at := spawns[(w.rankInTeam(p.Seat())+int(w.Round))%len(spawns)]; p.round != w.Round || !s.Alive() || at != p.start {
			p.start = at
			p.spawn(f, at.Vector())
		}
	case p.round != w.Round, s.Mode == ship.Watching, s.Mode == ship.GameOver, s.Mode == ship.Limbo && p.now >= p.until.limbo:
		p.spawn(f, p.quietSpawn(f.Team))
	case s.Mode == ship.Dying && p.now >= p.until.dying:
		s.Mode = ship.Limbo
	}
}

// spawnsOf returns the spawns on a team's side: those that no other team's goal is nearer to.
// If there are none, or no teams, it returns all.
func (w *World) spawnsOf(team world.Team) []space.Point {
	all := w.Level().Spawns
	distance := func(spawn space.Point, team world.Team) float64 {
		if goal, has := w.GoalOf(team); has {
			return goal.Vector().Distance(spawn.Vector())
		}
		return math.Inf(1)
	}
	own := slices.DeleteFunc(slices.Clone(all), func(spawn space.Point) bool {
		for other := range w.Rules.TeamCount() {
			if distance(spawn, other+1) < distance(spawn, team) {
				return true
			}
		}
		return false
	})
	if len(own) == 0 {
		return all
	}
	return own
}

// quietSpawn picks the better of two places, which avoids enemies without being predictable.
func (p *Pilot) quietSpawn(team world.Team) (at space.Vector) {
	spawns, room := p.World().spawnsOf(team), -1.0
	for range 2 {
		place := spawns[p.random.IntN(len(spawns))].Vector()
		if _, nearest := p.nearestEnemy(place); nearest > room {
			at, room = place, nearest
		}
	}
	return at
}

func (p *Pilot) spawn(f *Fighter, at space.Vector) {
	p.Ship.Body = Body{
		Mode: ship.Flying, Hull: uint8(f.Stats[world.MaxHull]), Life: p.Ship.Life,
		Orientation: space.Facing(p.World().Level().Centre.Vector().Sub(at).Bearing()),
	}
	p.round, p.until = p.World().Round, timers{protection: p.now + protectionTime}
	p.teleport(at)
}
