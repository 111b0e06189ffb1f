package arena

import (
	"math"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/world"
)

const never = time.Duration(math.MaxInt64)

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
