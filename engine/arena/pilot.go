package arena

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

// longestFrame keeps a ship from passing through a wall after a stall.
const longestFrame = 100 * time.Millisecond

// Controls are a pilot's input for one frame.
type Controls struct {
	Turn   float64 // -1 to 1; positive turns from X towards Y
	Thrust float64 // -1 to 1
	Turbo  bool

	Fire, Secondary, Mine bool
	// Drop puts down a flag, the bounty or else a gun.
	Drop       bool
	Taunt      bool
	Headlights bool
}

// Pilot flies one player's ship, and keeps that player's picture of the fight. Give it
// every event, and call Step once a frame. It works for a player who watches, and in a replay.
type Pilot struct {
	// Ship is the player's own, and Others are the rest as they should be drawn.
	Ship   Ship
	Others []Ship
	Bolts  []Bolt

	arena   *Arena
	match   *engine.Match
	random  *rand.Rand
	now     time.Duration // match time at the last step
	terrain terrain
	round   uint32      // in which the ship was last spawned
	start   space.Point // where it waited for that round to begin
	joins   bool        // it has yet to ask for a part in the fight
	watches bool        // it has yet to give up a part that its seat kept
	fought  bool        // it had a part in the fight at the last step
	ready   bool        // as the player last said
	unready bool        // the player has taken that back since the last step

	sights   []Sight
	until    timers
	requests map[requestKey]*openRequest
	unsent   []engine.Step // reports that the engine has had no room for yet
	spending map[engine.Request]world.Item
	errs     []error
}

// timers are the match times until which something lasts.
type timers struct {
	dying, limbo, protection, cloak, overdrive, glow, spin time.Duration
	primary, secondary, orbiters, taunt, regeneration      time.Duration
	primaryFlash, secondaryFlash, orbitersFlash            time.Duration
}

// Ship is a player's ship.
type Ship struct {
	Player engine.Player
	Body
	// At is the time on the clock that the body shows.
	At time.Duration
}

// Alive reports whether the ship is in play.
func (s *Ship) Alive() bool { return s.Mode == ship.Flying }

// Sight is a passing thing to draw or to play a sound for.
type Sight struct {
	Kind SightKind
	At   space.Vector
	// Who caused it, if anyone.
	Who engine.PlayerID
	// Variant is a taunt's, or the weapon of a shot or a hit, or the item that was picked up.
	Variant uint8
}

// SightKind tells sights apart.
type SightKind uint8

// The kinds of sight.
const (
	Shot SightKind = iota
	Impact
	Explosion
	Shockwave
	Taunt
	Pickup
)

// maxSights bounds those that the game has yet to take.
const maxSights = 256

// Sights returns those that have come since it was last called.
func (p *Pilot) Sights() []Sight {
	sights := p.sights
	p.sights = nil
	return sights
}

// NewPilot returns a pilot. If fights is set, it asks for a ship at its first step; after that
// the player's part is whatever the action Status last made it.
func (a *Arena) NewPilot(match *engine.Match, fights bool, random *rand.Rand) *Pilot {
	return &Pilot{
		arena: a, match: match, random: random, joins: fights, watches: !fights,
		requests: map[requestKey]*openRequest{}, spending: map[engine.Request]world.Item{},
	}
}

// World returns the shared state.
func (p *Pilot) World() *World { return p.arena.World.Get(p.match) }

// Seat returns this player's seat, or zero if it has none.
func (p *Pilot) Seat() world.Seat { return p.World().Find(p.match.Self()) }

// Handle takes one of the match's events.
func (p *Pilot) Handle(event engine.Event) {
	switch e := event.(type) {
	case engine.Received:
		p.receive(e.From, e.Value)
	case engine.Confirmed:
		p.settle(e.Request)
		p.applyEntry(e)
	case engine.Refused:
		p.settle(e.Request)
	}
}

func (p *Pilot) receive(from engine.PlayerID, message any) {
	switch m := message.(type) {
	case ship.Fire:
		p.arena.Ships.Overhear(p.match, from, m.At.Near(p.match.Clock()), Body(m.Ship))
		p.shoot(from, m)
	case ship.Bullet:
		p.launch(from, ship.Orbiter, m.From, m.Direction, 1)
	case ship.TitanBits:
		p.burst(from, m)
	case ship.Hit:
		p.checkHit(from, m)
	case ship.Shockwave:
		p.addSight(Shockwave, m.At.Vector(), from, 0)
		p.blast(from, ship.Blast, m.At.Vector())
	case ship.Taunt:
		at, _, _ := p.arena.Locate(p.match, from)
		p.addSight(Taunt, at, from, m.Variant)
	}
}

// applyEntry does to the ship what an entry means for it. An item takes effect only now, when nobody
// else can have it.
func (p *Pilot) applyEntry(e engine.Confirmed) {
	switch action := e.Action.(type) {
	case world.Take:
		item, at := e.Result.Data.(world.Item), e.Result.Position
		if p.addSight(Pickup, space.Vector{X: float64(at.X), Y: float64(at.Y)}, e.Player, uint8(item)); e.Request != 0 {
			p.use(item)
		}
	case world.Detonate:
		mine := e.Result.Data.(Mine)
		owner := p.World().Fighters[mine.Owner-1].ID
		p.addSight(Explosion, mine.At.Vector(), owner, uint8(ship.Mine))
		p.blast(owner, ship.Mine, mine.At.Vector())
	case world.ShipDied:
		p.addSight(Explosion, action.At.Vector(), e.Player, uint8(action.Weapon))
	case world.Status:
		if e.Request != 0 {
			p.joins, p.watches = false, false
			p.ready, p.unready = action.Ready, p.ready && !action.Ready
		}
	case world.Give:
		if action.Who == p.Seat() {
			p.use(action.Item)
		}
	case world.Adjust:
		if action.Who == p.Seat() {
			p.adjust(action)
		}
	case world.Warp:
		if action.Who == p.Seat() {
			p.warp(action.Room)
		}
	}
}

func (p *Pilot) addSight(kind SightKind, at space.Vector, who engine.PlayerID, variant uint8) {
	if len(p.sights) < maxSights {
		p.sights = append(p.sights, Sight{kind, at, who, variant})
	}
}

// noteError notes what the engine would not take, for Step to return.
func (p *Pilot) noteError(err error) {
	if err != nil && len(p.errs) < 8 {
		p.errs = append(p.errs, err)
	}
}

// Step moves the fight on to the present, and tells the others. An error says that the
// engine would not take something; the pilot carries on.
func (p *Pilot) Step(controls Controls) error {
	now := p.match.Time()
	if now < p.now { // a lost fork, or a replay that was wound back
		p.Bolts, p.until = p.Bolts[:0], timers{}
	}
	elapsed := max(0, min(now-p.now, longestFrame)).Seconds()
	p.now = now
	p.terrain.update(p.World(), now, false)
	p.followOthers()
	if seat := p.Seat(); seat != 0 {
		p.play(seat, controls, elapsed)
	}
	p.flyBolts(elapsed)

	err := errors.Join(p.errs...)
	p.errs = p.errs[:0]
	return err
}

func (p *Pilot) play(seat world.Seat, controls Controls, elapsed float64) {
	w := p.World()
	if self, present := p.match.Player(p.match.Self()); present {
		p.Ship.Player = self
		p.updateStatus(w.Fighter(seat))
	}
	p.updateLife(w.Fighter(seat))
	moving := p.Ship.Alive() && w.Phase == Playing && !p.match.Paused()
	if moving {
		p.fly(controls, elapsed)
	}
	p.updateFlags(seat)
	if moving {
		p.useWeapons(seat, controls)
		p.requestNearby(seat, controls)
	}
	p.sendReports()

	body := p.Ship.Body
	if !moving {
		body.Velocity, body.Spin = space.Vector{}, space.Vector{}
	}
	// A player who has never had a ship streams nothing.
	if _, streams := p.arena.Ships.Get(p.match, p.match.Self()); streams || body.Mode != ship.Watching {
		p.noteError(p.arena.Ships.Publish(p.match, body))
	}
}

// followOthers keeps what is drawn out of the walls, which reckoning knows nothing of.
func (p *Pilot) followOthers() {
	p.Others = p.Others[:0]
	for player, sample := range p.arena.Ships.Smoothed(p.match) {
		if sample.Age <= ghostTime && sample.Value.Mode != ship.Watching {
			sample.Value.Position = p.terrain.confine(sample.Value.Position, ShipRadius/2)
			p.Others = append(p.Others, Ship{player, sample.Value, sample.At})
		}
	}
}
