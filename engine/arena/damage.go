package arena

import (
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

const (
	// claimSlack is how far a shooter may have drawn its target from where that really was: what
	// a quarter of a second of reckoning can be off by.
	claimSlack = 110

	// BlastRadius is how far a mine or a shockwave is felt. A shockwave is seen further.
	BlastRadius    = 150
	shockwaveRange = 500
	spinTime       = 400 * time.Millisecond

	dyingTime = 600 * time.Millisecond
	limboTime = 2 * time.Second
	glowTime  = 150 * time.Millisecond
	boostTime = 12 * time.Second // of a cloak or an overdrive
)

// strike lets one end judge a bolt that has met a ship, as the match's settings say.
func (p *Pilot) strike(bolt *Bolt, target *Ship) {
	p.addSight(Impact, bolt.Position, bolt.Shooter, uint8(bolt.Weapon))
	settings := p.World().Net
	hit := ship.Hit{
		Full: settings.FullUpdates, Weapon: bolt.Weapon, Damage: bolt.damage, Recoil: bolt.Velocity.Unit().Scale(guns[bolt.Weapon].recoil),
		Life: target.Life, At: ship.StampOf(target.At), Where: target.Position,
	}
	switch {
	case settings.TargetDecides && target == &p.Ship:
		p.takeDamage(bolt.Shooter, hit)
	case !settings.TargetDecides && bolt.Shooter == p.match.Self():
		p.noteError(p.arena.hit.Send(p.match, hit, target.Player.ID))
	}
}

// checkHit believes a hit if this ship was where the shooter says, at the time that it drew.
func (p *Pilot) checkHit(shooter engine.PlayerID, hit ship.Hit) {
	then, known := p.arena.Ships.Rewound(p.match, p.match.Self(), hit.At.Near(p.match.Clock()))
	if known && !p.World().Net.TargetDecides && hit.Life == p.Ship.Life && then.Value.Position.Distance(hit.Where) <= claimSlack {
		p.takeDamage(shooter, hit)
	}
}

// blast fades with distance, and is stopped by walls.
func (p *Pilot) blast(owner engine.PlayerID, weapon ship.Weapon, at space.Vector) {
	away := p.Ship.Position.Sub(at)
	force := min(1, 1.5*(1-away.Length()/BlastRadius))
	if force <= 0 || !p.vulnerable() || !p.terrain.clear(at, p.Ship.Position, 0) {
		return
	}
	p.until.spin = p.now + spinTime
	p.takeDamage(owner, ship.Hit{Weapon: weapon, Damage: uint8(guns[weapon].damage * force), Recoil: away.Unit().Scale(guns[weapon].recoil * force)})
}

func (p *Pilot) vulnerable() bool {
	return p.Ship.Alive() && p.now >= p.until.protection && p.World().Phase == Playing && p.Seat() != 0
}

func (p *Pilot) takeDamage(shooter engine.PlayerID, hit ship.Hit) {
	if !p.vulnerable() {
		return
	}
	s, armour := &p.Ship, p.World().Fighter(p.Seat()).Stats[world.ArmourLevel]
	damage := uint8(int32(hit.Damage) * (10 - armour) / 10)
	absorbed := min(damage, s.Shield)
	s.Shield, s.Velocity, p.until.glow = s.Shield-absorbed, s.Velocity.Add(hit.Recoil), p.now+glowTime
	if s.Hull -= min(damage-absorbed, s.Hull); s.Hull > 0 {
		return
	}
	s.Mode, s.Flags, p.until = ship.Dying, 0, timers{dying: p.now + dyingTime, limbo: p.now + limboTime}
	at := s.Position.Round()
	p.unsent = append(p.unsent, p.arena.died.With(world.ShipDied{Killer: p.World().Find(shooter), Weapon: hit.Weapon, At: at}))
	p.addSight(Shockwave, s.Position, p.match.Self(), 0)
	p.noteError(p.arena.shockwave.Send(p.match, ship.Shockwave{At: at}, p.playersWithin(shockwaveRange)...))
}

func raise(value *uint8, by int32) { *value = uint8(min(255, int32(*value)+by)) }

// use may overfill the hull or the shield, which the next step caps.
func (p *Pilot) use(item world.Item) {
	switch s := &p.Ship; {
	case !s.Alive():
	case item == world.Shield:
		raise(&s.Shield, 50)
	case item == world.Repair:
		raise(&s.Hull, 50)
	case item == world.Cloak:
		p.until.cloak = p.now + boostTime
	case item == world.Overdrive:
		p.until.overdrive = p.now + boostTime
	}
}

func (p *Pilot) adjust(a world.Adjust) {
	switch s := &p.Ship; {
	case !s.Alive():
	case a.Stat == world.Hull:
		s.Hull = uint8(a.Value)
	case a.Stat == world.ShieldCharge:
		s.Shield = uint8(a.Value)
	}
}

func (p *Pilot) regenerate(stats *[world.Stats]int32) {
	if p.now >= p.until.regeneration {
		p.until.regeneration = p.now + time.Second/2
		raise(&p.Ship.Hull, stats[world.RegenLevel])
	}
}
