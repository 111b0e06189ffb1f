package arena

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

const (
	doorTravel = 300 * time.Millisecond
	// A door stays open for doorStay after a ship, and for longer after a trigger, which is
	// somewhere else.
	doorStay, triggeredStay = 4 * time.Second, 10 * time.Second

	maxMines = 256
	mineLife = 2 * time.Minute
	// mineArming lets a mine's owner get away.
	mineArming = time.Second

	never = time.Duration(math.MaxInt64)
)

// Doorway is the state of a door. Its movement follows from the two times, so it needs no
// further entries.
type Doorway struct{ OpenedAt, ClosesAt time.Duration }

// Openness returns how far the door is open at a match time, from 0 to 1.
func (d Doorway) Openness(now time.Duration) float64 {
	return max(0, float64(min(now-d.OpenedAt, d.ClosesAt-now, doorTravel))/float64(doorTravel))
}

func (d *Doorway) open(now, stay time.Duration) {
	if now >= d.ClosesAt {
		d.OpenedAt = now
	}
	d.ClosesAt = max(d.ClosesAt, now+stay)
}

// canOpenDoor lets a ship hold even a locked door, as long as that has not shut.
func (w *World) canOpenDoor(at engine.Context, open world.OpenDoor) error {
	switch doors := w.Level().Doors; {
	case int(open.Door) >= len(doors):
		return invalid("there is no such door")
	case doors[open.Door].Locked && at.Time >= w.Doors[open.Door].ClosesAt:
		return ErrLocked
	}
	return w.inPlay(at)
}

func (w *World) openDoor(at engine.Context, open world.OpenDoor) {
	w.Doors[open.Door].open(at.Time, doorStay)
}

// Armed reports whether a trigger would work at a match time.
func (w *World) Armed(trigger int, now time.Duration) bool {
	t := &w.Level().Triggers[trigger]
	return now >= w.RearmAt[trigger] && (!t.Conditional || w.Variables[t.Variable] >= t.AtLeast)
}

func (w *World) canTrip(at engine.Context, trip world.Trip) error {
	switch {
	case int(trip.Trigger) >= len(w.RearmAt):
		return invalid("there is no such trigger")
	case !w.Armed(int(trip.Trigger), at.Time):
		return ErrDisarmed
	}
	return w.inPlay(at)
}

func (w *World) trip(at engine.Context, trip world.Trip) {
	t := &w.Level().Triggers[trip.Trigger]
	if w.RearmAt[trip.Trigger] = never; t.Seconds > 0 {
		w.RearmAt[trip.Trigger] = at.Time + time.Duration(t.Seconds)*time.Second
	}
	for _, effect := range t.Effects {
		switch effect.Verb {
		case Open:
			w.Doors[effect.Target].open(at.Time, triggeredStay)
		case Set:
			w.Variables[effect.Target] = effect.Value
		case Add:
			w.Variables[effect.Target] += effect.Value
		case Release:
			if slot := &w.Slots[effect.Target]; slot.Dormant() {
				w.appear(slot)
			}
		}
	}
}

// Mine is a mine that has been laid.
type Mine struct {
	ID        world.PickupID
	Owner     world.Seat
	At        space.Point
	ExpiresAt time.Duration
}

// Armed reports whether the mine would go off at a match time.
func (m Mine) Armed(now time.Duration) bool { return now >= m.ExpiresAt-mineLife+mineArming }

func (w *World) removeMines(gone func(Mine) bool) { w.Mines = slices.DeleteFunc(w.Mines, gone) }

func (w *World) mine(id world.PickupID) *Mine {
	if i := slices.IndexFunc(w.Mines, func(m Mine) bool { return m.ID == id }); i >= 0 {
		return &w.Mines[i]
	}
	return nil
}

func (w *World) canLayMine(at engine.Context, _ world.LayMine) error {
	return w.canUse(at, world.Mines)
}

// layMine makes room by removing the oldest. Mines are thus in the order in which they expire.
func (w *World) layMine(at engine.Context, lay world.LayMine) {
	w.spend(at, world.Spend{Item: world.Mines})
	w.Mines = append(w.Mines[max(0, len(w.Mines)+1-maxMines):], Mine{w.nextPickup(), SeatOf(at.Player), lay.At, at.Time + mineLife})
}

// queryDetonation passes the mine on, so that every ship near it can feel the blast.
func (w *World) queryDetonation(at engine.Context, detonate world.Detonate) (engine.Quote, error) {
	mine := w.mine(detonate.Mine)
	if mine == nil {
		return engine.Quote{}, cmp.Or(w.inPlay(at), error(ErrGone))
	}
	return engine.Quote{Position: positionOf(mine.At), Data: *mine}, w.inPlay(at)
}

func (w *World) detonate(_ engine.Context, detonate world.Detonate) {
	w.removeMines(func(m Mine) bool { return m.ID == detonate.Mine })
}
