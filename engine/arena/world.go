package arena

import (
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/world"
)

// respawnAfter is how long a slot stays empty once its item is used up or lost.
const respawnAfter = 5 * time.Second

// World is an arena's shared state.
type World struct {
	Level   Level
	Slots   []Slot // one for each of the level's items
	Tallies map[engine.PlayerID]Tally
	// LastPickup is the last id given out.
	LastPickup world.PickupID
}

// Slot is one item, which is always in exactly one condition: lying there, carried, or
// waiting to appear. So none can be lost or doubled.
type Slot struct {
	Item world.Item
	At   ship.Point

	Pickup  world.PickupID  // not zero while it lies there
	Carrier engine.PlayerID // not zero while it is carried
	DueAt   time.Duration   // not zero while it waits
}

// Tally is a player's record. Score is the kills, less one for each death by its own hand.
type Tally struct{ Score, Deaths int }

func newWorld(level Level) World {
	w := World{Level: level, Tallies: map[engine.PlayerID]Tally{}}
	for _, placement := range level.Items {
		w.LastPickup++
		w.Slots = append(w.Slots, Slot{Item: placement.Item, At: placement.At, Pickup: w.LastPickup})
	}
	return w
}

// WeaponOf returns the gun that a player carries.
func (w *World) WeaponOf(player engine.PlayerID) ship.Weapon {
	for _, slot := range w.Slots {
		if weapon, isGun := slot.Item.Weapon(); isGun && slot.Carrier == player {
			return weapon
		}
	}
	return ship.Pulse
}

func (w *World) slotOf(pickup world.PickupID) *Slot {
	for i := range w.Slots {
		if pickup != 0 && w.Slots[i].Pickup == pickup {
			return &w.Slots[i]
		}
	}
	return nil
}

func (w *World) canTake(_ engine.Context, take world.Take) error {
	if w.slotOf(take.Pickup) == nil {
		return ErrGone
	}
	return nil
}

func (w *World) take(at engine.Context, take world.Take) {
	slot := w.slotOf(take.Pickup)
	slot.Pickup = 0
	if _, isGun := slot.Item.Weapon(); isGun {
		w.disarm(at)
		slot.Carrier = at.Player.ID
	} else {
		slot.DueAt = at.Time + respawnAfter
	}
}

// disarm puts what a player carries back into the level.
func (w *World) disarm(at engine.Context) {
	for i := range w.Slots {
		if slot := &w.Slots[i]; slot.Carrier == at.Player.ID {
			slot.Carrier, slot.DueAt = engine.PlayerID{}, at.Time+respawnAfter
		}
	}
}

func (w *World) died(at engine.Context, death world.ShipDied) {
	w.disarm(at)
	victim := w.Tallies[at.Player.ID]
	victim.Deaths++
	if death.Killer == at.Player.ID {
		victim.Score--
	}
	w.Tallies[at.Player.ID] = victim
	for _, player := range at.Players() {
		if player.ID == death.Killer && player.ID != at.Player.ID {
			killer := w.Tallies[player.ID]
			killer.Score++
			w.Tallies[player.ID] = killer
		}
	}
}

func (w *World) left(at engine.Context)     { w.disarm(at) }
func (w *World) released(at engine.Context) { delete(w.Tallies, at.Player.ID) }

func (w *World) nextRespawn() (at time.Duration, waiting bool) {
	for _, slot := range w.Slots {
		if slot.DueAt != 0 && (!waiting || slot.DueAt < at) {
			at, waiting = slot.DueAt, true
		}
	}
	return at, waiting
}

func (w *World) respawn(at engine.Context) {
	for i := range w.Slots {
		if slot := &w.Slots[i]; slot.DueAt != 0 && slot.DueAt <= at.Time {
			w.LastPickup++
			slot.Pickup, slot.DueAt = w.LastPickup, 0
		}
	}
}
