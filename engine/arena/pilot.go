package arena

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/world"
)

const (
	// longestFrame keeps a ship from passing through a wall after a stall.
	longestFrame = 100 * time.Millisecond
	// claimAgainAfter spaces out claims to one pickup, if the first was refused.
	claimAgainAfter = time.Second
	pickupRadius    = 16
)

// Controls are a pilot's input for one frame.
type Controls struct {
	Turn   float64 // -1 to 1; positive turns from X towards Y
	Thrust float64 // -1 to 1
	Fire   bool
}

// Pilot flies one player's ship, and keeps that player's picture of the fight. Give it
// every event, and call Step once a frame.
type Pilot struct {
	// Ship is the player's own, and Others are the rest as they should be drawn.
	Ship   Ship
	Others []Ship
	Bolts  []Bolt

	arena  *Arena
	match  *engine.Match
	random *rand.Rand
	now    time.Duration // match time at the last step

	spawnAt     time.Duration
	protectedTo time.Duration
	reloadedAt  time.Duration
	claims      []claim
	unreported  []world.ShipDied // deaths that the engine has had no room for yet
}

// Ship is a player's ship.
type Ship struct {
	Player engine.Player
	ship.Update
}

// Alive reports whether the ship is in play.
func (s *Ship) Alive() bool { return s.Hull > 0 }

type claim struct {
	request engine.Request
	pickup  world.PickupID
	item    world.Item
	retryAt time.Duration // zero while the request is open
}

// NewPilot returns a pilot whose ship appears at its first step.
func (a *Arena) NewPilot(match *engine.Match, random *rand.Rand) *Pilot {
	return &Pilot{arena: a, match: match, random: random}
}

// World returns the shared state.
func (p *Pilot) World() *World { return p.arena.World.Get(p.match) }

// Handle takes one of the match's events.
func (p *Pilot) Handle(event engine.Event) {
	switch e := event.(type) {
	case engine.Received:
		switch message := e.Value.(type) {
		case ship.Shot:
			p.launch(e.From, message)
		case ship.Hit:
			p.suffer(e.From, message)
		}
	case engine.Confirmed:
		p.settleClaim(e.Request, true)
	case engine.Refused:
		p.settleClaim(e.Request, false)
	}
}

// Step moves the fight on to the present, and tells the others. An error says that the
// engine would not take something; the pilot carries on.
func (p *Pilot) Step(controls Controls) error {
	self, seated := p.match.Player(p.match.Self())
	now := p.match.Time()
	elapsed := min(now-p.now, longestFrame).Seconds()
	p.now = now
	if seated {
		p.Ship.Player = self
	} else if p.Ship.Player.ID != p.match.Self() {
		return nil
	}
	if !p.Ship.Alive() && now >= p.spawnAt {
		p.spawn()
	}
	p.followOthers(elapsed)
	var problems []error
	if p.Ship.Alive() {
		p.fly(controls, elapsed)
		problems = append(problems, p.fire(controls.Fire), p.claimPickups())
	}
	return errors.Join(append(problems, p.flyBolts(elapsed), p.reportDeaths(), p.arena.Ships.Publish(p.match, p.Ship.Update))...)
}

func (p *Pilot) claimPickups() error {
	kept := p.claims[:0]
	for _, c := range p.claims {
		if c.retryAt == 0 || p.now < c.retryAt {
			kept = append(kept, c)
		}
	}
	p.claims = kept
	for _, slot := range p.World().Slots {
		if slot.Pickup == 0 || slot.At.Vector().Sub(p.Ship.Position).Length() > ShipRadius+pickupRadius || p.Claimed(slot.Pickup) {
			continue
		}
		request, err := p.arena.Take.Submit(p.match, world.Take{Pickup: slot.Pickup})
		if err != nil {
			return err
		}
		p.claims = append(p.claims, claim{request: request, pickup: slot.Pickup, item: slot.Item})
	}
	return nil
}

// Claimed reports whether this pilot has just claimed a pickup. A game can stop drawing
// it at once, rather than a round trip later.
func (p *Pilot) Claimed(pickup world.PickupID) bool {
	for _, c := range p.claims {
		if c.pickup == pickup {
			return true
		}
	}
	return false
}

// settleClaim gives an item its effect only now, when nobody else can have it.
func (p *Pilot) settleClaim(request engine.Request, won bool) {
	for i := range p.claims {
		c := &p.claims[i]
		if c.request != request {
			continue
		}
		c.retryAt = p.now + claimAgainAfter
		switch {
		case !won || !p.Ship.Alive():
		case c.item == world.Shield:
			p.Ship.Shield = min(MaxShield, p.Ship.Shield+MaxShield/2)
		case c.item == world.Repair:
			p.Ship.Hull = min(MaxHull, p.Ship.Hull+MaxHull/2)
		}
	}
}

func (p *Pilot) reportDeaths() error {
	for ; len(p.unreported) > 0; p.unreported = p.unreported[1:] {
		if _, err := p.arena.died.Submit(p.match, p.unreported[0]); err != nil {
			return err
		}
	}
	return nil
}
