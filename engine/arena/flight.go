package arena

import (
	"math"
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs/ship"
)

// A ship's size and strength.
const (
	ShipRadius = 18
	MaxHull    = 100
	MaxShield  = 100
)

const (
	turnRate = 3.8 // radians a second
	// Thrust and drag balance at a top speed of about 340 units a second.
	acceleration = 750
	drag         = 2.2
	reversePower = 0.6

	protectionTime = 1500 * time.Millisecond

	// A silent ship coasts for longestCoast and then waits. Once heard again it is eased
	// to its place, closing 1/e of the gap in easeTime, unless that is beyond snapDistance.
	longestCoast = 250 * time.Millisecond
	easeTime     = 0.06
	snapDistance = 200
	// ghostTime is when a silent ship vanishes, well before the roster gives up on its player.
	ghostTime = 2500 * time.Millisecond
)

// spawn picks the better of two places, which avoids crowds without being predictable.
func (p *Pilot) spawn() {
	var at ship.Vector
	room := -1.0
	for spawns, tries := p.World().Level.Spawns, 0; len(spawns) > 0 && tries < 2; tries++ {
		place, nearest := spawns[p.random.IntN(len(spawns))].Vector(), math.Inf(1)
		for _, other := range p.Others {
			nearest = min(nearest, other.Position.Sub(place).Length())
		}
		if nearest > room {
			at, room = place, nearest
		}
	}
	p.Ship.Update = ship.Update{Position: at, Orientation: ship.Facing(at.Scale(-1).Bearing()), Hull: MaxHull, Life: p.Ship.Life + 1}
	p.protectedTo = p.now + protectionTime
}

func (p *Pilot) fly(controls Controls, elapsed float64) {
	s := &p.Ship
	thrust := within(controls.Thrust, -reversePower, 1)
	s.Orientation = ship.Facing(s.Orientation.Forward().Bearing() + within(controls.Turn, -1, 1)*turnRate*elapsed)
	s.Velocity = s.Velocity.Add(s.Orientation.Forward().Scale(thrust * acceleration * elapsed)).Scale(math.Exp(-drag * elapsed))
	s.Thrusting, s.Invulnerable = thrust > 0, p.now < p.protectedTo

	// Half a step is less than the ship's radius, so its centre never enters a wall.
	for range 2 {
		free := s.Position.Add(s.Velocity.Scale(elapsed / 2))
		s.Position = p.World().Level.confine(free, ShipRadius)
		if push := s.Position.Sub(free); push.Length() > 0 {
			normal := push.Scale(1 / push.Length())
			s.Velocity = s.Velocity.Sub(normal.Scale(min(0, s.Velocity.Dot(normal))))
		}
	}
}

func within(v, low, high float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return max(low, min(high, v))
}

// followOthers reckons where each other ship is by now.
func (p *Pilot) followOthers(elapsed float64) {
	before, level := p.Others, &p.World().Level
	p.Others = make([]Ship, 0, len(before))
	for player, sample := range p.arena.Ships.Others(p.match) {
		if sample.Age > ghostTime {
			continue
		}
		s := Ship{player, sample.Value}
		s.Position = level.confine(s.Position.Add(s.Velocity.Scale(min(sample.Age, longestCoast).Seconds())), ShipRadius)
		if sample.Age > longestCoast {
			s.Velocity, s.Thrusting = ship.Vector{}, false
		}
		if i := slices.IndexFunc(before, func(old Ship) bool { return old.Player.ID == player.ID && old.Life == s.Life }); i >= 0 {
			if gap := before[i].Position.Add(s.Velocity.Scale(elapsed)).Sub(s.Position); gap.Length() < snapDistance {
				s.Position = s.Position.Add(gap.Scale(math.Exp(-elapsed / easeTime)))
			}
		}
		p.Others = append(p.Others, s)
	}
}
