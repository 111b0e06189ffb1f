package arena

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

// dropTime is how long a dropped item lies before it goes back to its slot.
const dropTime = 15 * time.Second

// Slot is one item, which is always in exactly one condition: lying somewhere, carried, waiting
// to appear, or dormant. So none can be lost or doubled.
type Slot struct {
	Item   world.Item
	Team   world.Team // of a flag
	Rounds uint8      // of a secondary weapon
	Pet    *Pet       // of an orbiting gun that is carried

	At      space.Point
	Pickup  world.PickupID // not zero while it lies there
	Carrier world.Seat     // not zero while it is carried
	// DueAt is when an item that waits appears, or when one that was dropped expires.
	DueAt time.Duration
}

// Dormant reports whether the item is out of play until something calls for it.
func (s *Slot) Dormant() bool { return s.Pickup == 0 && s.Carrier == 0 && s.DueAt == 0 }

// Dropped reports whether the item lies away from its home.
func (s *Slot) Dropped() bool { return s.Pickup != 0 && s.DueAt != 0 }

func (s *Slot) prize() bool { return s.Item == world.Flag || s.Item == world.Bounty }

// Carried yields the slots of what a player carries.
func (w *World) Carried(seat world.Seat) iter.Seq[*Slot] {
	return func(yield func(*Slot) bool) {
		for i := range w.Slots {
			if seat != 0 && w.Slots[i].Carrier == seat && !yield(&w.Slots[i]) {
				return
			}
		}
	}
}

// Holding returns how many of an item a player carries, and the rounds in them.
func (w *World) Holding(seat world.Seat, item world.Item) (count, rounds int) {
	for slot := range w.Carried(seat) {
		if slot.Item == item {
			count, rounds = count+1, rounds+int(slot.Rounds)
		}
	}
	return count, rounds
}

// PrimaryOf returns the gun that a player fires.
func (w *World) PrimaryOf(seat world.Seat) ship.Weapon {
	if slot := w.gunOf(seat); slot != nil {
		return slot.Item.Weapon()
	}
	return ship.Pulse
}

func isGun(item world.Item) bool { return item == world.SpreadGun || item == world.LanceGun }

func (w *World) gunOf(seat world.Seat) *Slot {
	return cmp.Or(w.carried(seat, world.SpreadGun), w.carried(seat, world.LanceGun))
}

func (w *World) carried(seat world.Seat, item world.Item) *Slot {
	for slot := range w.Carried(seat) {
		if slot.Item == item {
			return slot
		}
	}
	return nil
}

func (w *World) slotOf(pickup world.PickupID) *Slot {
	for i := range w.Slots {
		if pickup != 0 && w.Slots[i].Pickup == pickup {
			return &w.Slots[i]
		}
	}
	return nil
}

// placementOf returns nil for a prize or a gift, which the level knows nothing of.
func (w *World) placementOf(slot *Slot) *Placement {
	items := w.Level().Items
	for i := range items {
		if &w.Slots[i] == slot {
			return &items[i]
		}
	}
	return nil
}

func (w *World) placeItems() {
	w.Slots = make([]Slot, len(w.Level().Items))
	for i, placement := range w.Level().Items {
		if w.Slots[i] = (Slot{Item: placement.Item, At: placement.At}); !placement.Hidden {
			w.appear(&w.Slots[i])
		}
	}
}

func (w *World) appear(slot *Slot) {
	slot.Pickup, slot.DueAt, slot.Rounds = w.nextPickup(), 0, slot.Item.Rounds()
}

// returnToSlot sends an item back to its slot, where the level says what becomes of it.
func (w *World) returnToSlot(slot *Slot, now time.Duration) {
	if slot.prize() {
		w.sendHome(slot)
		return
	}
	placement := w.placementOf(slot)
	if *slot = (Slot{Item: slot.Item}); placement == nil {
		return
	}
	if slot.At = placement.At; !placement.Once && !placement.Hidden {
		slot.DueAt = now + time.Duration(cmp.Or(placement.Seconds, defaultWait))*time.Second
	}
}

func (w *World) tickSlots(at engine.Context) {
	random := at.Rand()
	for i := range w.Slots {
		switch slot := &w.Slots[i]; {
		case slot.DueAt == 0 || slot.DueAt > at.Time:
		case slot.Dropped():
			if slot.Item == world.Flag {
				w.announce(FlagDrifted, 0, slot.Team)
			}
			w.returnToSlot(slot, at.Time)
		default:
			if w.placementOf(slot).Random {
				slot.Item = world.Item(random.IntN(int(world.Flag)))
			}
			w.appear(slot)
		}
	}
}

// wants reports whether a player has any use for a pickup.
func (w *World) wants(seat world.Seat, slot *Slot) bool {
	switch count, _ := w.Holding(seat, slot.Item); slot.Item {
	case world.Flag:
		variant := w.Rules.Variant
		return slot.Team != w.teamOf(seat) || slot.Dropped() && (variant.TouchReturns() || variant.CarriesOwnFlag())
	case world.OrbitingGun:
		return count < ship.MaxOrbiters
	case world.PowerPod:
		return count < ship.MaxPower
	case world.SpreadGun, world.LanceGun:
		// Taking a gun drops the other, which must not be picked straight up again.
		return count == 0 && (!slot.Dropped() || w.gunOf(seat) == nil)
	}
	return true
}

func (w *World) queryTake(at engine.Context, take world.Take) (engine.Quote, error) {
	slot := w.slotOf(take.Pickup)
	switch err := w.inPlay(at); {
	case err != nil:
		return engine.Quote{}, err
	case slot == nil:
		return engine.Quote{}, ErrGone
	case !w.wants(SeatOf(at.Player), slot):
		return engine.Quote{}, ErrNoUse
	}
	return engine.Quote{Position: positionOf(slot.At), Data: slot.Item}, nil
}

func positionOf(p space.Point) *engine.Position {
	return &engine.Position{X: int32(p.X), Y: int32(p.Y), Z: int32(p.Z)}
}

func (w *World) take(at engine.Context, take world.Take) {
	seat, slot := SeatOf(at.Player), w.slotOf(take.Pickup)
	if old := w.gunOf(seat); old != nil && isGun(slot.Item) {
		w.putDown(old, slot.At, at.Time)
	}
	w.giveItem(slot, seat, at.Time)
}

func (w *World) giveItem(slot *Slot, seat world.Seat, now time.Duration) {
	slot.Pickup, slot.DueAt, slot.Carrier = 0, 0, seat
	switch {
	case slot.prize():
		w.prizeTaken(slot, now)
	case slot.Item == world.OrbitingGun:
		slot.Pet = &Pet{Name: w.freePetName(seat)}
	case !slot.Item.Carried():
		w.returnToSlot(slot, now)
	}
}

// putDown sends an item home if the place is none where it could be taken.
func (w *World) putDown(slot *Slot, at space.Point, now time.Duration) {
	if slot.Item == world.Flag {
		w.announce(FlagDropped, slot.Carrier, slot.Team)
	}
	if slot.Item == world.Bounty {
		w.BountyDue = 0
	}
	if at.Z = 0; !w.Level().free(at) {
		w.returnToSlot(slot, now)
		return
	}
	slot.At, slot.Pickup, slot.DueAt, slot.Carrier, slot.Pet = at, w.nextPickup(), now+dropTime, 0, nil
}

// scatter drops all that a player carries round a place.
func (w *World) scatter(seat world.Seat, at space.Point, now time.Duration) {
	ring := [...][2]int16{{0, 0}, {36, 0}, {-36, 0}, {0, 36}, {0, -36}, {26, 26}, {-26, -26}, {26, -26}, {-26, 26}}
	for i, slot := range slices.Collect(w.Carried(seat)) {
		place := space.Point{X: at.X + ring[i%len(ring)][0], Y: at.Y + ring[i%len(ring)][1]}
		if !w.Level().free(place) {
			place = at
		}
		w.putDown(slot, place, now)
	}
}

// returnItems puts back into the level what a player carried who has no ship any more.
func (w *World) returnItems(seat world.Seat, now time.Duration) {
	for slot := range w.Carried(seat) {
		if slot.Item == world.Flag {
			w.announce(FlagEscaped, seat, slot.Team)
		}
		w.returnToSlot(slot, now)
	}
}

func (w *World) canUse(at engine.Context, item world.Item) error {
	if w.carried(SeatOf(at.Player), item) == nil {
		return ErrNotCarried
	}
	return w.inPlay(at)
}

func (w *World) canDrop(at engine.Context, drop world.Drop) error { return w.canUse(at, drop.Item) }

func (w *World) drop(at engine.Context, drop world.Drop) {
	w.putDown(w.carried(SeatOf(at.Player), drop.Item), drop.At, at.Time)
}

func (w *World) canSpend(at engine.Context, spend world.Spend) error {
	if spend.Item.Rounds() == 0 {
		return invalid("the item has no rounds")
	}
	return w.canUse(at, spend.Item)
}

func (w *World) spend(at engine.Context, spend world.Spend) {
	slot := w.carried(SeatOf(at.Player), spend.Item)
	if slot.Rounds--; slot.Rounds == 0 {
		w.returnToSlot(slot, at.Time)
	}
}
