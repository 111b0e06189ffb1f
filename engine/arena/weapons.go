package arena

import (
	"math"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

const (
	boltRadius = 3
	// maxBolts is several times what sixteen ships can keep in flight.
	maxBolts = 1024

	secondaryReload = 700 * time.Millisecond
	orbitRadius     = 44
	orbitRate       = 2.5 // radians a second
	// guardRange is how far an orbiting gun fires by itself.
	guardRange = 380

	tauntRange = 700
	tauntEvery = 3 * time.Second
	// Taunts is the number of a taunt's variants.
	Taunts = 6
)

// Bolt is a shot in flight.
type Bolt struct {
	Shooter  engine.PlayerID
	Weapon   ship.Weapon
	Position space.Vector
	Velocity space.Vector

	damage uint8
	endsAt time.Duration
}

type gun struct {
	reload, life  time.Duration
	speed, recoil float64
	damage        float64
	fan           []float64 // the bearing of each bolt, from straight ahead
}

var (
	straight = []float64{0}
	guns     = [ship.Blast + 1]gun{
		ship.Pulse:    {200 * time.Millisecond, 1100 * time.Millisecond, 760, 15, 14, straight},
		ship.Spread:   {300 * time.Millisecond, 1000 * time.Millisecond, 680, 15, 13, []float64{-0.13, 0, 0.13}},
		ship.Lance:    {550 * time.Millisecond, 900 * time.Millisecond, 1400, 90, 48, straight},
		ship.Missile:  {secondaryReload, 2 * time.Second, 560, 260, 65, straight},
		ship.Titan:    {secondaryReload, 1100 * time.Millisecond, 420, 300, 70, straight},
		ship.Shrapnel: {life: 700 * time.Millisecond, speed: 520, recoil: 60, damage: 28},
		ship.Orbiter:  {reload: 450 * time.Millisecond, life: 700 * time.Millisecond, speed: 700, recoil: 5, damage: 6},
		ship.Mine:     {recoil: 420, damage: 90},
		ship.Blast:    {recoil: 320, damage: 20},
	}
)

// Rounds returns how often this player can still fire an item, counting those just fired.
func (p *Pilot) Rounds(item world.Item) int {
	_, rounds := p.World().Holding(p.Seat(), item)
	for _, spent := range p.spending {
		if spent == item {
			rounds--
		}
	}
	return max(0, rounds)
}

func (p *Pilot) useWeapons(seat world.Seat, controls Controls) {
	if weapon := p.World().PrimaryOf(seat); controls.Fire && p.now >= p.until.primary {
		p.until.primary, p.until.primaryFlash = p.now+guns[weapon].reload, p.now+flashTime
		p.fire(weapon)
	}
	switch {
	case p.now < p.until.secondary:
	case controls.Secondary && p.Rounds(world.TitanMissile) > 0:
		p.fireSecondary(world.TitanMissile)
	case controls.Secondary && p.Rounds(world.Missiles) > 0:
		p.fireSecondary(world.Missiles)
	case controls.Mine && p.Rounds(world.Mines) > 0:
		p.spend(world.Mines, p.arena.layMine.With(world.LayMine{At: p.placeBehind(2 * ShipRadius)}))
	}
	if p.now >= p.until.orbiters {
		p.fireOrbiters(controls.Fire)
	}
	if controls.Taunt && p.now >= p.until.taunt {
		p.until.taunt = p.now + tauntEvery
		taunt := ship.Taunt{Variant: uint8(p.random.IntN(Taunts))}
		p.addSight(Taunt, p.Ship.Position, p.match.Self(), taunt.Variant)
		p.noteError(p.arena.taunt.Send(p.match, taunt, p.playersWithin(tauntRange)...))
	}
}

// placeBehind returns a free place behind the ship.
func (p *Pilot) placeBehind(distance float64) space.Point {
	return p.terrain.confine(p.Ship.Position.Sub(p.Ship.Orientation.Forward().Scale(distance)), pickupRadius).Round()
}

// playersWithin returns the other players whose ships are in range, and those who watch.
func (p *Pilot) playersWithin(distance float64) (players []engine.PlayerID) {
	for _, player := range p.match.Players() {
		at, _, flies := p.arena.Locate(p.match, player.ID)
		if player.ID != p.match.Self() && (!flies || at.Distance(p.Ship.Position) <= distance) {
			players = append(players, player.ID)
		}
	}
	return players
}

func (p *Pilot) spend(item world.Item, step engine.Step) bool {
	request, err := p.match.Submit(step)
	if p.noteError(err); err == nil {
		p.spending[request] = item
		p.until.secondary, p.until.secondaryFlash = p.now+secondaryReload, p.now+flashTime
	}
	return err == nil
}

func (p *Pilot) fireSecondary(item world.Item) {
	if p.spend(item, p.arena.spend.With(world.Spend{Item: item})) {
		p.fire(item.Weapon())
	}
}

func (p *Pilot) fire(weapon ship.Weapon) {
	p.until.protection = 0
	fire := ship.Fire{Ship: ship.Update(p.Ship.Body), At: ship.StampOf(p.match.Clock()), Weapon: weapon}
	p.shoot(p.match.Self(), fire)
	p.noteError(p.arena.fire.Broadcast(p.match, fire))
}

// shoot spawns the bolts of a shot from the pose that came with it.
func (p *Pilot) shoot(shooter engine.PlayerID, fire ship.Fire) {
	forward := fire.Ship.Orientation.Forward()
	nose, strength := fire.Ship.Position.Add(forward.Scale(ShipRadius)), 1+float64(fire.Ship.Power)/5
	if fire.Ship.Flags.Has(ship.Super) {
		strength *= 2
	}
	p.addSight(Shot, nose, shooter, uint8(fire.Weapon))
	for _, offset := range guns[fire.Weapon].fan {
		p.launch(shooter, fire.Weapon, nose, space.Facing(forward.Bearing()+offset).Forward(), strength)
	}
}

func (p *Pilot) launch(shooter engine.PlayerID, weapon ship.Weapon, from, direction space.Vector, strength float64) {
	if g := &guns[weapon]; len(p.Bolts) < maxBolts {
		p.Bolts = append(p.Bolts, Bolt{shooter, weapon, from, direction.Unit().Scale(g.speed), uint8(min(255, g.damage*strength)), p.now + g.life})
	}
}

func (p *Pilot) burst(owner engine.PlayerID, titan ship.TitanBits) {
	p.addSight(Explosion, titan.From, owner, uint8(ship.Titan))
	for _, direction := range titan.Directions {
		p.launch(owner, ship.Shrapnel, titan.From, direction, 1)
	}
}

// burstOwn decides for everyone where a titan's shrapnel goes, whoever decides what it hits.
func (p *Pilot) burstOwn(at space.Vector) {
	titan := ship.TitanBits{From: at}
	for i := range titan.Directions {
		titan.Directions[i] = space.Facing(2 * math.Pi * (float64(i) + p.random.Float64()) / float64(len(titan.Directions))).Forward()
	}
	p.burst(p.match.Self(), titan)
	p.noteError(p.arena.titanBits.Broadcast(p.match, titan))
}

// Orbiter is an orbiting gun as it should be drawn.
type Orbiter struct {
	Pet
	Position space.Vector
}

// Orbiters returns a ship's orbiting guns. Their places follow from the ship's and the time.
func (p *Pilot) Orbiters(s *Ship) (orbiters []Orbiter) {
	pets := p.World().pets(SeatOf(s.Player), "")
	for i, pet := range pets[:min(len(pets), int(s.Orbiters))] {
		centre := s.Position
		if pet.Order == world.Stay {
			centre = pet.Post.Vector()
		}
		bearing := orbitRate*p.now.Seconds() + 2*math.Pi*float64(i)/float64(len(pets))
		orbiters = append(orbiters, Orbiter{*pet, centre.Add(space.Facing(bearing).Forward().Scale(orbitRadius))})
	}
	return orbiters
}

func (p *Pilot) fireOrbiters(shipFires bool) {
	for _, orbiter := range p.Orbiters(&p.Ship) {
		bullet := ship.Bullet{From: orbiter.Position, Direction: p.Ship.Orientation.Forward()}
		enemy, distance := p.nearestEnemy(orbiter.Position)
		switch {
		case orbiter.Order != world.Follow && distance < guardRange:
			bullet.Direction = enemy.Position.Sub(orbiter.Position).Unit()
		case orbiter.Order == world.Stay || !shipFires:
			continue
		}
		p.until.orbiters, p.until.orbitersFlash = p.now+guns[ship.Orbiter].reload, p.now+flashTime
		p.launch(p.match.Self(), ship.Orbiter, bullet.From, bullet.Direction, 1)
		p.noteError(p.arena.bullet.Broadcast(p.match, bullet))
	}
}

// nearestEnemy overlooks a cloaked ship, unless it carries a prize.
func (p *Pilot) nearestEnemy(to space.Vector) (enemy *Ship, distance float64) {
	w, seat := p.World(), p.Seat()
	distance = math.Inf(1)
	for i := range p.Others {
		other := &p.Others[i]
		hidden := other.Flags.Has(ship.Stealth) && !other.Flags.Has(ship.CarryingFlag)
		if d := other.Position.Distance(to); other.Alive() && !hidden && d < distance && !w.Allies(seat, SeatOf(other.Player)) {
			enemy, distance = other, d
		}
	}
	return enemy, distance
}

// flyBolts ends a bolt at whatever it meets.
func (p *Pilot) flyBolts(elapsed float64) {
	var bursts []space.Vector
	flying := p.Bolts[:0]
	for _, bolt := range p.Bolts {
		from := bolt.Position
		bolt.Position = from.Add(bolt.Velocity.Scale(elapsed))
		target := p.struck(&bolt, from)
		if target == nil && p.now <= bolt.endsAt && p.terrain.clear(from, bolt.Position, boltRadius) {
			flying = append(flying, bolt)
			continue
		}
		if target != nil {
			p.strike(&bolt, target)
		}
		if bolt.Weapon == ship.Titan && bolt.Shooter == p.match.Self() {
			bursts = append(bursts, from)
		}
	}
	p.Bolts = flying
	for _, at := range bursts {
		p.burstOwn(at)
	}
}

// struck returns the ship that a bolt has met since it was at from, or nil.
func (p *Pilot) struck(bolt *Bolt, from space.Vector) *Ship {
	path := bolt.Position.Sub(from)
	meets := func(s *Ship) bool {
		closest := from.Add(path.Scale(max(0, unit.Clamp(s.Position.Sub(from).Dot(path)/path.Dot(path)))))
		return s.Alive() && s.Player.ID != bolt.Shooter && s.Position.Distance(closest) <= ShipRadius+boltRadius &&
			p.terrain.clear(from, closest, boltRadius)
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
