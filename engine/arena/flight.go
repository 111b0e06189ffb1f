package arena

import (
	"math"
	"time"

	"github.com/peerfray/peerfray/msgs/bits"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

// ShipRadius is a ship's size.
const ShipRadius = 18

const (
	turnRate = 3.8 // radians a second
	// Thrust and drag balance at a top speed of about 340 units a second.
	acceleration = 750
	drag         = 2.2
	waterDrag    = 4.0
	reversePower = 0.6
	// Turbo adds this much thrust, and each level of the ability a tenth more. It halves the turn rate.
	turboPower = 0.5
	windForce  = 160
	// spinOut is how fast a blast spins a ship, which its pilot cannot help.
	spinOut = 7.0

	flashTime = 120 * time.Millisecond
)

func (p *Pilot) teleport(to space.Vector) {
	s := &p.Ship
	s.Position, s.Velocity, s.Life = p.terrain.confine(to, ShipRadius), space.Vector{}, (s.Life+1)%ship.Lives
}

// warp goes to a room's first spawn, or else to its middle.
func (p *Pilot) warp(room uint8) {
	level := p.World().Level()
	to := level.Room(room).Box.Centre()
	for i := len(level.Spawns) - 1; i >= 0; i-- {
		if spawn := level.Spawns[i].Vector(); level.RoomAt(spawn) == room {
			to = spawn
		}
	}
	p.teleport(to)
}

var unit = bits.Range{Limit: 1}

func (p *Pilot) fly(controls Controls, elapsed float64) {
	w, s := p.World(), &p.Ship
	stats, room := &w.Fighter(p.Seat()).Stats, w.Level().Room(s.Room)
	thrust, turn, slowing := max(-reversePower, unit.Clamp(controls.Thrust)), unit.Clamp(controls.Turn)*turnRate, drag
	turbo := controls.Turbo && thrust > 0
	if turbo {
		thrust, turn = thrust*(1+turboPower+float64(stats[world.TurboLevel])/10), turn/2
	}
	if room.Water {
		slowing = waterDrag
	}
	if p.now < p.until.spin {
		turn = spinOut
	}
	s.Spin, s.Orientation = space.Vector{Z: turn}, space.Facing(s.Orientation.Forward().Bearing()+turn*elapsed)
	s.Bank += (ship.BankRange.Clamp(turn/turnRate*ship.BankRange.Limit) - s.Bank) * min(1, 8*elapsed)
	force := s.Orientation.Forward().Scale(thrust * acceleration * float64(stats[world.Speed]) / 100)
	if weather := w.WeatherIn(s.Room); weather == world.Wind || weather == world.Storm {
		force.X += windForce
	}
	s.Velocity = s.Velocity.Add(force.Scale(elapsed)).Scale(math.Exp(-slowing * elapsed))
	s.Velocity = s.Velocity.Unit().Scale(min(s.Velocity.Length(), ship.VelocityRange.Limit))
	p.advance(elapsed)

	s.Flags.Set(ship.Thrusting, thrust > 0)
	s.Flags.Set(ship.Turbo, turbo)
	s.Flags.Set(ship.Headlights, controls.Headlights)
	p.regenerate(stats)
}

// advance takes steps shorter than the ship's radius, so that its centre never enters a wall.
func (p *Pilot) advance(elapsed float64) {
	s := &p.Ship
	steps := 1 + int(s.Velocity.Length()*elapsed/(ShipRadius-1))
	for range steps {
		free := s.Position.Add(s.Velocity.Scale(elapsed / float64(steps)))
		s.Position = p.terrain.confine(free, ShipRadius)
		normal := s.Position.Sub(free).Unit()
		s.Velocity = s.Velocity.Sub(normal.Scale(min(0, s.Velocity.Dot(normal))))
	}
}

// updateFlags puts into the update what follows from the state and from the pilot's timers.
func (p *Pilot) updateFlags(seat world.Seat) {
	w, s, until := p.World(), &p.Ship, &p.until
	orbiters, _ := w.Holding(seat, world.OrbitingGun)
	pods, _ := w.Holding(seat, world.PowerPod)
	stats := &w.Fighter(seat).Stats
	s.Full, s.Room, s.Orbiters, s.Power = w.Net.FullUpdates, w.Level().RoomAt(s.Position), uint8(orbiters), uint8(pods)
	s.Hull, s.Shield = min(s.Hull, uint8(stats[world.MaxHull])), min(s.Shield, uint8(stats[world.MaxShield]))
	s.Flags.Set(ship.InWater, w.Level().Room(s.Room).Water)
	s.Flags.Set(ship.CarryingFlag, w.carried(seat, world.Flag) != nil || w.BountyHolder() == seat)
	s.Flags.Set(ship.Charging, p.now < until.primary && w.PrimaryOf(seat) == ship.Lance)
	for _, timed := range [...]struct {
		flag  ship.Flags
		until time.Duration
	}{
		{ship.Invulnerable, until.protection}, {ship.Stealth, until.cloak}, {ship.Super, until.overdrive},
		{ship.LitUp, until.glow}, {ship.Scattered, until.spin},
		{ship.PrimaryFire, until.primaryFlash}, {ship.SecondaryFire, until.secondaryFlash}, {ship.OrbitersFire, until.orbitersFlash},
	} {
		s.Flags.Set(timed.flag, p.now < timed.until)
	}
}
