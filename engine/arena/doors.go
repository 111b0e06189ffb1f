package arena

import (
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/world"
)

const (
	doorTravel = 300 * time.Millisecond
	// A door stays open for doorStay after a ship, and for longer after a trigger, which is
	// somewhere else.
	doorStay, triggeredStay = 4 * time.Second, 10 * time.Second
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
