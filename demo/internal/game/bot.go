package game

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/world"
)

const (
	fightRange = 480
	// keepAway is the distance at which a bot stops closing in.
	keepAway = 170
	// A bot's aim is off by up to aimError radians, and is off differently every
	// rethinkEvery, so that a person can win.
	aimError     = 0.22
	rethinkEvery = 600 * time.Millisecond
	fireCone     = 0.25
	// lookAhead is how far a bot checks for walls.
	lookAhead = 110
)

// Bot works a pilot's controls: it fetches what it needs, and fights whom it meets.
type Bot struct {
	Pilot  *arena.Pilot
	Random *rand.Rand

	rethinkAt time.Duration
	aimOff    float64
}

// Controls returns the bot's input at a match time.
func (b *Bot) Controls(now time.Duration) arena.Controls {
	if now >= b.rethinkAt {
		b.rethinkAt, b.aimOff = now+rethinkEvery, aimError*(2*b.Random.Float64()-1)
	}
	own := &b.Pilot.Ship
	enemy, enemyDistance := b.nearestEnemy()
	pickup, pickupCost := b.bestPickup()
	switch {
	case enemy != nil && enemyDistance < min(fightRange, 1.5*pickupCost) && b.Pilot.World().Level.Clear(own.Position, enemy.Position, 1):
		return b.attack(enemy, enemyDistance)
	case pickup != nil:
		return b.travel(pickup.At.Vector())
	case enemy != nil:
		return b.travel(enemy.Position)
	}
	return arena.Controls{Turn: 0.4, Thrust: 0.6}
}

func (b *Bot) nearestEnemy() (enemy *arena.Ship, distance float64) {
	distance = math.Inf(1)
	for i := range b.Pilot.Others {
		other := &b.Pilot.Others[i]
		if d := other.Position.Sub(b.Pilot.Ship.Position).Length(); other.Alive() && d < distance {
			enemy, distance = other, d
		}
	}
	return enemy, distance
}

// bestPickup weighs distance against need.
func (b *Bot) bestPickup() (best *arena.Slot, cost float64) {
	own, w := &b.Pilot.Ship, b.Pilot.World()
	cost = math.Inf(1)
	for i := range w.Slots {
		slot := &w.Slots[i]
		need := 0.3
		switch {
		case slot.Pickup == 0 || b.Pilot.Claimed(slot.Pickup):
			continue
		case slot.Item == world.Repair:
			need += 1 - float64(own.Hull)/arena.MaxHull
		case slot.Item == world.Shield:
			need += (1 - float64(own.Shield)/arena.MaxShield) / 3
		case w.WeaponOf(own.Player.ID) == ship.Pulse:
			need = 1
		}
		if c := slot.At.Vector().Sub(own.Position).Length() / need; c < cost {
			best, cost = slot, c
		}
	}
	return best, cost
}

func (b *Bot) attack(enemy *arena.Ship, distance float64) arena.Controls {
	own := &b.Pilot.Ship
	flight := distance / arena.BoltSpeed(b.Pilot.World().WeaponOf(own.Player.ID))
	turn, off := b.turnTo(enemy.Position.Add(enemy.Velocity.Scale(flight)).Sub(own.Position).Bearing() + b.aimOff)
	controls := arena.Controls{Turn: turn, Thrust: 0.7, Fire: off < fireCone}
	if distance < keepAway {
		controls.Thrust = -0.5
	}
	return controls
}

// travel takes the bearing nearest to the goal's that is free of walls.
func (b *Bot) travel(goal ship.Vector) arena.Controls {
	own, level := &b.Pilot.Ship, &b.Pilot.World().Level
	way := goal.Sub(own.Position)
	bearing := way.Bearing()
	for _, swerve := range []float64{0, 0.5, -0.5, 1, -1, 1.6, -1.6, 2.4} {
		ahead := ship.Facing(bearing + swerve).Forward().Scale(min(lookAhead, way.Length()))
		if level.Clear(own.Position, own.Position.Add(ahead), arena.ShipRadius-1) {
			bearing += swerve
			break
		}
	}
	turn, off := b.turnTo(bearing)
	return arena.Controls{Turn: turn, Thrust: max(0, 1-off)}
}

// turnTo returns the control that turns towards a bearing, and how far off that is.
func (b *Bot) turnTo(bearing float64) (turn, off float64) {
	const firmness = 4 // full lock beyond a quarter of a radian
	gap := math.Remainder(bearing-b.Pilot.Ship.Orientation.Forward().Bearing(), 2*math.Pi)
	return firmness * gap, math.Abs(gap)
}
