package arena

import (
	"errors"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/world"
)

const (
	boltRadius = 3
	boltLife   = 1100 * time.Millisecond
	// maxBolts is several times what sixteen ships can keep in flight.
	maxBolts = 1024
	// aimLength keeps a direction to a twentieth of a degree in whole units.
	aimLength = 1000

	deathTime = 2 * time.Second
)

// Bolt is a shot in flight.
type Bolt struct {
	Shooter  engine.PlayerID
	Weapon   ship.Weapon
	Position ship.Vector
	Velocity ship.Vector

	endsAt time.Duration
}

type gun struct {
	reload time.Duration
	speed  float64
	damage uint8
	fan    []float64 // the bearing of each bolt, from straight ahead
}

var guns = map[ship.Weapon]gun{
	ship.Pulse:  {200 * time.Millisecond, 760, 14, []float64{0}},
	ship.Spread: {300 * time.Millisecond, 680, 13, []float64{-0.13, 0, 0.13}},
	ship.Lance:  {550 * time.Millisecond, 1400, 48, []float64{0}},
}

// BoltSpeed returns how fast a weapon's bolts fly, in units a second.
func BoltSpeed(weapon ship.Weapon) float64 { return guns[weapon].speed }

func (p *Pilot) fire(trigger bool) error {
	if !trigger || p.now < p.reloadedAt {
		return nil
	}
	weapon, forward := p.World().WeaponOf(p.match.Self()), p.Ship.Orientation.Forward()
	shot := ship.Shot{Weapon: weapon, From: p.Ship.Position.Add(forward.Scale(ShipRadius)).Round(), Aim: forward.Scale(aimLength).Round()}
	p.reloadedAt, p.protectedTo = p.now+guns[weapon].reload, 0
	p.launch(p.match.Self(), shot)
	return p.arena.shots.Broadcast(p.match, shot)
}

func (p *Pilot) launch(shooter engine.PlayerID, shot ship.Shot) {
	g := guns[shot.Weapon]
	for _, offset := range g.fan {
		if len(p.Bolts) < maxBolts {
			velocity := ship.Facing(shot.Aim.Vector().Bearing() + offset).Forward().Scale(g.speed)
			p.Bolts = append(p.Bolts, Bolt{shooter, shot.Weapon, shot.From.Vector(), velocity, p.now + boltLife})
		}
	}
}

// flyBolts ends a bolt at whatever it meets, and claims a hit only for this pilot's own.
func (p *Pilot) flyBolts(elapsed float64) error {
	var problems []error
	flying := p.Bolts[:0]
	for _, bolt := range p.Bolts {
		from := bolt.Position
		bolt.Position = from.Add(bolt.Velocity.Scale(elapsed))
		switch target := p.struck(&bolt, from); {
		case p.now > bolt.endsAt:
		case target == nil && p.World().Level.Clear(from, bolt.Position, boltRadius):
			flying = append(flying, bolt)
		case target != nil && bolt.Shooter == p.match.Self():
			problems = append(problems, p.arena.hits.Send(p.match, ship.Hit{Weapon: bolt.Weapon, Life: target.Life}, target.Player.ID))
		}
	}
	p.Bolts = flying
	return errors.Join(problems...)
}

// struck returns the ship that a bolt has met since it was at from, or nil.
func (p *Pilot) struck(bolt *Bolt, from ship.Vector) *Ship {
	path := bolt.Position.Sub(from)
	meets := func(s *Ship) bool {
		closest := from.Add(path.Scale(within(s.Position.Sub(from).Dot(path)/path.Dot(path), 0, 1)))
		return s.Alive() && s.Player.ID != bolt.Shooter && s.Position.Sub(closest).Length() <= ShipRadius+boltRadius &&
			p.World().Level.Clear(from, closest, boltRadius)
	}
	for i := range p.Others {
		if meets(&p.Others[i]) {
			return &p.Others[i]
		}
	}
	if meets(&p.Ship) {
		return &p.Ship
	}
	return nil
}

func (p *Pilot) suffer(shooter engine.PlayerID, hit ship.Hit) {
	s := &p.Ship
	if !s.Alive() || s.Invulnerable || hit.Life != s.Life {
		return
	}
	damage := guns[hit.Weapon].damage
	absorbed := min(damage, s.Shield)
	s.Shield -= absorbed
	if s.Hull -= min(damage-absorbed, s.Hull); !s.Alive() {
		s.Velocity, s.Thrusting, p.spawnAt = ship.Vector{}, false, p.now+deathTime
		p.unreported = append(p.unreported, world.ShipDied{Killer: shooter, Weapon: hit.Weapon})
	}
}
