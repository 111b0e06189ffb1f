package arena

import (
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

// claimReach is how far from a thing the host lets a ship be that acts on it. It covers the
// second for which a request can wait out a change of host, at top speed.
const claimReach = 600

// admitNear gives a ship that the host has yet to see the benefit of the doubt. What does not
// exist is for the action's Query to refuse.
func (a *Arena) admitNear(at engine.Admission, distance func(space.Vector) float64) error {
	if body, seen := a.Ships.Seen(at, at.Player.ID); seen && distance(body.Position) > claimReach {
		return ErrTooFar
	}
	return nil
}

func (a *Arena) admitTake(w *World, at engine.Admission, take world.Take) error {
	if slot := w.slotOf(take.Pickup); slot != nil {
		return a.admitNear(at, slot.At.Vector().Distance)
	}
	return ErrGone
}

func (a *Arena) admitDrop(_ *World, at engine.Admission, drop world.Drop) error {
	return a.admitNear(at, drop.At.Vector().Distance)
}

func (a *Arena) admitMine(_ *World, at engine.Admission, lay world.LayMine) error {
	return a.admitNear(at, lay.At.Vector().Distance)
}

func (a *Arena) admitDetonation(w *World, at engine.Admission, detonate world.Detonate) error {
	if mine := w.mine(detonate.Mine); mine != nil {
		return a.admitNear(at, mine.At.Vector().Distance)
	}
	return ErrGone
}

func (a *Arena) admitDoor(w *World, at engine.Admission, open world.OpenDoor) error {
	if doors := w.Level().Doors; int(open.Door) < len(doors) {
		return a.admitNear(at, doors[open.Door].Box.distance)
	}
	return nil
}

func (a *Arena) admitTrip(w *World, at engine.Admission, trip world.Trip) error {
	if triggers := w.Level().Triggers; int(trip.Trigger) < len(triggers) {
		return a.admitNear(at, triggers[trip.Trigger].Box.distance)
	}
	return nil
}

func (a *Arena) admitScore(w *World, at engine.Admission, _ world.Score) error {
	if goal, has := w.GoalOf(w.teamOf(SeatOf(at.Player))); has {
		return a.admitNear(at, goal.Vector().Distance)
	}
	return nil
}
