package arena

import (
	"maps"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/world"
)

const (
	pickupRadius = 16
	// GoalRadius is how near a flag must be brought.
	GoalRadius = 60
	mineRadius = 34
	// doorReach has a door open by the time that a ship gets there.
	doorReach = 150
	// askAgainAfter spaces out requests for one thing. A first can overtake the news of a teleport.
	askAgainAfter = 300 * time.Millisecond
)

// requestKey names something that a ship asks for by being somewhere, and so would ask for every frame.
type requestKey struct {
	kind   string
	target int
}

type openRequest struct {
	request engine.Request
	retryAt time.Duration // on the clock; zero while the request is open
}

func (p *Pilot) ask(e requestKey, step engine.Step) {
	if p.requests[e] != nil {
		return
	}
	request, err := p.match.Submit(step)
	if p.noteError(err); err == nil {
		p.requests[e] = &openRequest{request: request}
	}
}

func (p *Pilot) settle(request engine.Request) {
	delete(p.spending, request)
	for _, a := range p.requests {
		if a.request == request {
			a.retryAt = p.match.Clock() + askAgainAfter
		}
	}
}

// Claimed reports whether this pilot has just claimed a pickup. A game can stop drawing
// it at once, rather than a round trip later.
func (p *Pilot) Claimed(pickup world.PickupID) bool {
	return p.requests[requestKey{"take", int(pickup)}] != nil
}

func (p *Pilot) requestNearby(seat world.Seat, controls Controls) {
	w, a, at := p.World(), p.arena, p.Ship.Position
	for i := range w.Slots {
		if slot := &w.Slots[i]; slot.Pickup != 0 && slot.At.Vector().Distance(at) <= ShipRadius+pickupRadius && w.wants(seat, slot) {
			p.ask(requestKey{"take", int(slot.Pickup)}, a.Take.With(world.Take{Pickup: slot.Pickup}))
		}
	}
	for _, mine := range w.Mines {
		if mine.At.Vector().Distance(at) <= ShipRadius+mineRadius && mine.Armed(p.now) && !w.Allies(seat, mine.Owner) {
			p.ask(requestKey{"detonate", int(mine.ID)}, a.detonate.With(world.Detonate{Mine: mine.ID}))
		}
	}
	for i, door := range w.Level().Doors {
		distance, left := door.Box.distance(at), w.Doors[i].ClosesAt-p.now
		if left < time.Second && (!door.Locked && distance <= doorReach || left > 0 && distance <= ShipRadius) {
			p.ask(requestKey{"door", i}, a.openDoor.With(world.OpenDoor{Door: uint8(i)}))
		}
	}
	for i := range w.Level().Triggers {
		if w.Level().Triggers[i].Box.distance(at) < ShipRadius && w.Armed(i, p.now) {
			p.ask(requestKey{"trip", i}, a.trip.With(world.Trip{Trigger: uint8(i)}))
		}
	}
	if goal, has := w.GoalOf(w.teamOf(seat)); has && goal.Vector().Distance(at) <= GoalRadius && w.Deliverable(seat) == nil {
		p.ask(requestKey{kind: "score"}, a.score.With(world.Score{}))
	}
	for _, item := range [...]world.Item{world.Flag, world.Bounty, world.LanceGun, world.SpreadGun} {
		if controls.Drop && w.carried(seat, item) != nil {
			p.ask(requestKey{kind: "drop"}, a.drop.With(world.Drop{Item: item, At: p.placeBehind(4 * ShipRadius)}))
		}
	}
}

func (p *Pilot) sendReports() {
	if clock := p.match.Clock(); len(p.requests) > 0 {
		maps.DeleteFunc(p.requests, func(_ requestKey, a *openRequest) bool { return a.retryAt != 0 && clock >= a.retryAt })
	}
	for ; len(p.unsent) > 0; p.unsent = p.unsent[1:] {
		if _, err := p.match.Submit(p.unsent[0]); err != nil {
			p.noteError(err)
			return
		}
	}
}
