package arena

import (
	"math"
	"time"

	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/space"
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
	// detour is how far a bot on a mission goes out of its way, for something that it needs badly.
	detour = 160
)

// Bot works a pilot's controls. It goes for what wins the mode, fetches what it needs, and
// fights whom it meets.
type Bot struct {
	pilot *Pilot
	paths pathfinder

	rethinkAt time.Duration
	aimOff    float64
	chance    float64 // from 0 to 1, and drawn anew at each rethink
	kills     int
}

// NewBot returns a bot for a pilot.
func NewBot(pilot *Pilot) *Bot { return &Bot{pilot: pilot} }

// Controls returns the bot's input for the pilot's next step.
func (b *Bot) Controls() Controls {
	p := b.pilot
	w, seat := p.World(), p.Seat()
	if seat == 0 || !p.Ship.Alive() || w.Phase != Playing {
		return Controls{}
	}
	if p.now >= b.rethinkAt || b.rethinkAt > p.now+rethinkEvery {
		b.rethinkAt, b.aimOff, b.chance = p.now+rethinkEvery, aimError*(2*p.random.Float64()-1), p.random.Float64()
	}
	b.paths.update(w, p.now)
	controls := b.steer(seat)
	kills := w.Fighter(seat).Kills
	controls.Taunt, b.kills = kills > b.kills, kills
	controls.Mine, controls.Headlights = b.chance < 0.15, w.WeatherIn(p.Ship.Room) == world.Fog
	// A spread gun is worth giving up for a lance that someone has dropped.
	controls.Drop = w.PrimaryOf(seat) == ship.Spread && !p.Ship.Flags.Has(ship.CarryingFlag) && b.seesDropped(world.LanceGun)
	return controls
}

func (b *Bot) steer(seat world.Seat) Controls {
	p := b.pilot
	enemy, distance := p.nearestEnemy(p.Ship.Position)
	inSight := distance < fightRange && p.terrain.clear(p.Ship.Position, enemy.Position, 1)
	destination, cost := b.bestPickup(seat)
	mission, target, onMission := b.mission(seat)
	switch carrying := p.Ship.Flags.Has(ship.CarryingFlag); {
	case target != nil && target.Position.Distance(p.Ship.Position) < fightRange && p.terrain.clear(p.Ship.Position, target.Position, 1):
		return b.attack(target)
	case inSight && (!onMission && distance < 1.5*cost || onMission && !carrying && distance < keepAway):
		return b.attack(enemy)
	case onMission && cost > detour:
		destination = mission
	case math.IsInf(cost, 1) && enemy != nil:
		destination = enemy.Position
	case math.IsInf(cost, 1):
		return Controls{Turn: 0.4, Thrust: 0.6}
	}
	controls := b.travel(destination)
	if inSight {
		_, off := b.turnTo(enemy.Position.Sub(p.Ship.Position).Bearing())
		controls.Fire = off < fireCone
	}
	return controls
}

// mission returns where the mode wants this bot, and whose ship is there if one must be shot down.
func (b *Bot) mission(seat world.Seat) (at space.Vector, target *Ship, onMission bool) {
	p := b.pilot
	w := p.World()
	if goal, has := w.GoalOf(w.teamOf(seat)); has && w.Deliverable(seat) == nil {
		return goal.Vector(), nil, true
	}
	nearest := math.Inf(1)
	for i := range w.Slots {
		prize, place, carrier := &w.Slots[i], w.Slots[i].At.Vector(), (*Ship)(nil)
		if !prize.prize() {
			continue
		}
		for j := range p.Others {
			if other := &p.Others[j]; SeatOf(other.Player) == prize.Carrier && !w.Allies(seat, prize.Carrier) && other.Alive() {
				place, carrier = other.Position, other
			}
		}
		if d := place.Distance(p.Ship.Position); d < nearest && (carrier != nil || prize.Pickup != 0 && w.wants(seat, prize)) {
			at, target, nearest = place, carrier, d
		}
	}
	return at, target, !math.IsInf(nearest, 1)
}

// bestPickup weighs the distance of each pickup and trigger against the need for it.
func (b *Bot) bestPickup(seat world.Seat) (at space.Vector, cost float64) {
	p := b.pilot
	w := p.World()
	cost = math.Inf(1)
	weigh := func(place space.Vector, need float64) {
		if c := place.Distance(p.Ship.Position) / need; c < cost && b.paths.reaches(p.Ship.Position, place) {
			at, cost = place, c
		}
	}
	for i := range w.Slots {
		if slot := &w.Slots[i]; slot.Pickup != 0 && !slot.prize() && !p.Claimed(slot.Pickup) && w.wants(seat, slot) {
			weigh(slot.At.Vector(), b.need(seat, slot.Item))
		}
	}
	for i := range w.Level().Triggers {
		if trigger := &w.Level().Triggers[i]; w.Armed(i, p.now) && (trigger.Seconds != 1 || math.IsInf(cost, 1)) {
			weigh(trigger.Box.Centre(), 0.6)
		}
	}
	return at, cost
}

func (b *Bot) need(seat world.Seat, item world.Item) float64 {
	w, own := b.pilot.World(), &b.pilot.Ship
	switch {
	case item == world.Repair:
		return 1.2 - float64(own.Hull)/float64(w.Fighter(seat).Stats[world.MaxHull])
	case item == world.Shield:
		return 0.6 - min(0.4, float64(own.Shield)/250)
	case isGun(item) && w.gunOf(seat) != nil:
		return 0.15
	}
	return 1
}

func (b *Bot) seesDropped(item world.Item) bool {
	for _, slot := range b.pilot.World().Slots {
		if slot.Item == item && slot.Dropped() && slot.At.Vector().Distance(b.pilot.Ship.Position) < fightRange {
			return true
		}
	}
	return false
}

func (b *Bot) attack(enemy *Ship) Controls {
	own := &b.pilot.Ship
	distance := enemy.Position.Distance(own.Position)
	flight := distance / guns[b.pilot.World().PrimaryOf(b.pilot.Seat())].speed
	turn, off := b.turnTo(enemy.Position.Add(enemy.Velocity.Scale(flight)).Sub(own.Position).Bearing() + b.aimOff)
	controls := Controls{Turn: turn, Thrust: 0.7, Fire: off < fireCone, Secondary: off < fireCone/2}
	if distance < keepAway {
		controls.Thrust = -0.5
	}
	return controls
}

// travel steers so as to cancel its drift, or it would circle what it is after.
func (b *Bot) travel(goal space.Vector) Controls {
	const cruise = 420
	own := &b.pilot.Ship
	way := b.paths.waypoint(own.Position, goal).Sub(own.Position)
	turn, off := b.turnTo(way.Unit().Scale(cruise).Sub(own.Velocity.Scale(0.6)).Bearing())
	return Controls{Turn: turn, Thrust: max(0, 1-off), Turbo: off < 0.1 && way.Length() > fightRange}
}

// turnTo returns the control that turns towards a bearing, and how far off that is.
func (b *Bot) turnTo(bearing float64) (turn, off float64) {
	const firmness = 4 // full lock beyond a quarter of a radian
	gap := math.Remainder(bearing-b.pilot.Ship.Orientation.Forward().Bearing(), 2*math.Pi)
	return firmness * gap, math.Abs(gap)
}
