package arena

import (
	"fmt"
	"slices"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/world"
)

// maxSlots leaves room for gifts beside a full level's items and flags.
const maxSlots = 2 * maxOfAKind

// startingStats leaves the hull and shield at zero: a ship's own pilot keeps those.
var startingStats = [world.Stats]int32{world.Speed: 100, world.MaxHull: 100, world.MaxShield: 100, world.MaxSpeed: 150}

// statLimits are the least and the most that each stat can be.
var statLimits = [world.Stats][2]int32{
	world.Experience: {0, 1e9}, world.Gold: {0, 1e9},
	world.Hull: {1, 255}, world.ShieldCharge: {0, 255}, world.Speed: {10, 200},
	world.MaxHull: {1, 255}, world.MaxShield: {0, 255}, world.MaxSpeed: {10, 200},
	world.TurboLevel: {0, 5}, world.RegenLevel: {0, 5}, world.ArmourLevel: {0, 5},
}

func (f *Fighter) adjust(stat world.Stat, value int32) {
	total := int64(value)
	if stat == world.Experience || stat == world.Gold {
		total += int64(f.Stats[stat])
	}
	f.Stats[stat] = int32(max(int64(statLimits[stat][0]), min(int64(statLimits[stat][1]), total)))
	f.Stats[world.Speed] = min(f.Stats[world.Speed], f.Stats[world.MaxSpeed])
}

func (w *World) hasShip(seat world.Seat) error {
	if f := w.Fighter(seat); f == nil || !f.Active() {
		return ErrNoShip
	}
	return nil
}

func (w *World) canAdjust(_ engine.Context, a world.Adjust) error {
	switch {
	case w.Fighter(a.Who) == nil:
		return engine.ErrNoSuchPlayer
	case a.Stat >= world.Stats:
		return invalid("there is no such stat")
	case a.Stat > world.Gold && (a.Value < statLimits[a.Stat][0] || a.Value > statLimits[a.Stat][1]):
		return invalid(fmt.Sprintf("%v goes from %d to %d", a.Stat, statLimits[a.Stat][0], statLimits[a.Stat][1]))
	case a.Stat == world.Hull || a.Stat == world.ShieldCharge:
		return w.hasShip(a.Who)
	}
	return nil
}

func (w *World) adjust(_ engine.Context, a world.Adjust) { w.Fighter(a.Who).adjust(a.Stat, a.Value) }

// canWarp is all that a warp does to the state. The ship's pilot moves it.
func (w *World) canWarp(_ engine.Context, warp world.Warp) error {
	if int(warp.Room) >= len(w.Level().Rooms) {
		return invalid("there is no such room")
	}
	return w.hasShip(warp.Who)
}

func (w *World) giftSlot() int {
	return slices.IndexFunc(w.Slots[len(w.Level().Items):], func(s Slot) bool { return s.Dormant() && !s.prize() })
}

func (w *World) canGive(_ engine.Context, give world.Give) error {
	switch {
	case give.Item >= world.Flag:
		return invalid("that item cannot be given")
	case w.giftSlot() < 0 && len(w.Slots) >= maxSlots:
		return engine.ErrTooLarge
	case !w.wants(give.Who, &Slot{Item: give.Item}):
		return ErrNoUse
	}
	return w.hasShip(give.Who)
}

func (w *World) give(at engine.Context, give world.Give) {
	if old := w.gunOf(give.Who); old != nil && isGun(give.Item) {
		w.returnToSlot(old, at.Time)
	}
	if w.giftSlot() < 0 {
		w.Slots = append(w.Slots, Slot{})
	}
	slot := &w.Slots[len(w.Level().Items)+w.giftSlot()]
	slot.Item, slot.Rounds = give.Item, give.Item.Rounds()
	w.giveItem(slot, give.Who, at.Time)
}

func (w *World) canSwap(_ engine.Context, swap world.Swap) error {
	if err := w.hasShip(swap.A); err != nil {
		return err
	}
	return w.hasShip(swap.B)
}

func (w *World) swap(_ engine.Context, swap world.Swap) {
	for i := range w.Slots {
		if slot := &w.Slots[i]; !slot.prize() && (slot.Carrier == swap.A || slot.Carrier == swap.B) {
			slot.Carrier = swap.A + swap.B - slot.Carrier
		}
	}
}

func (w *World) canSetWeather(_ engine.Context, set world.SetWeather) error {
	if set.Weather > world.Storm || int(set.Room) >= len(w.Weather) {
		return invalid("there is no such weather or room")
	}
	return nil
}

func (w *World) setWeather(_ engine.Context, set world.SetWeather) {
	for room := range w.Weather {
		if set.Everywhere || room == int(set.Room) {
			w.Weather[room] = set.Weather
		}
	}
}

// WeatherIn returns the weather in a room.
func (w *World) WeatherIn(room uint8) world.Weather {
	if int(room) < len(w.Weather) {
		return w.Weather[room]
	}
	return world.Sun
}
