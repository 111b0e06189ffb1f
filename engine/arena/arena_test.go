package arena_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/world"
)

// flyer is a pilot whose controls the test holds.
type flyer struct {
	*arena.Pilot
	peer     *enginetest.Peer
	controls arena.Controls
	parked   bool // it has no ship
	takers   []engine.PlayerID
	refusals []error
}

func (f *flyer) Handle(event engine.Event) {
	f.Pilot.Handle(event)
	switch e := event.(type) {
	case engine.Confirmed:
		if _, ok := e.Action.(world.Take); ok {
			f.takers = append(f.takers, e.Player)
		}
	case engine.Refused:
		f.refusals = append(f.refusals, e.Err)
	}
}

func (f *flyer) Frame() {
	if f.parked {
		return
	}
	if err := f.Step(f.controls); err != nil {
		f.peer.Fail(err)
	}
}

type duel struct {
	*testing.T
	*enginetest.Sim
	arena  *arena.Arena
	flyers []*flyer
}

func newDuel(t *testing.T, seed uint64, size int, level arena.Level) *duel {
	game := engine.NewGame("test", "1")
	d := &duel{T: t, arena: arena.New(game, level)}
	d.Sim = enginetest.New(game, enginetest.Options{
		Seed: seed, Network: enginetest.Conditions{Delay: 15 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.02},
		Play: func(p *enginetest.Peer) enginetest.Player {
			d.flyers = append(d.flyers, &flyer{Pilot: d.arena.NewPilot(p.Match, p.Rand), peer: p, parked: true})
			return d.flyers[len(d.flyers)-1]
		},
	})
	for i := range size {
		d.Add(fmt.Sprint("p", i))
	}
	d.ok(d.Settle())
	return d
}

func (d *duel) ok(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *duel) pass(time time.Duration) { d.Helper(); d.ok(d.Sim.Run(time)) }

// place puts a ship somewhere, at rest.
func (d *duel) place(f *flyer, at ship.Vector, bearing float64) {
	f.parked = false
	d.ok(d.Until(3*time.Second, f.Ship.Alive))
	f.Ship.Position, f.Ship.Orientation = at, ship.Facing(bearing)
}

var hall = arena.Level{
	Bounds: arena.Box{Left: -1000, Top: -1000, Right: 1000, Bottom: 1000},
	Walls:  []arena.Box{{Left: 100, Top: 400, Right: 130, Bottom: 600}},
	Spawns: []ship.Point{{X: -900, Y: -900}},
	Items:  []arena.Placement{{Item: world.LanceGun}},
}

func TestSixteenClaimOnePickupWhileTheHostDies(t *testing.T) {
	seeds := uint64(100)
	if testing.Short() {
		seeds = 3
	}
	for seed := range seeds {
		d := newDuel(t, seed, engine.MaxPlayers, hall)
		for _, f := range d.flyers {
			_, err := d.arena.Take.Submit(f.peer.Match, world.Take{Pickup: 1})
			d.ok(err)
		}
		// From before the host has ordered anything until after it has confirmed.
		if wait := time.Duration(seed) * 1500 * time.Microsecond; wait > 0 {
			d.pass(wait)
		}
		host, survivors := d.flyers[0], d.flyers[1:]
		host.peer.Kill()
		d.ok(d.Until(3*time.Second, func() bool {
			for _, f := range survivors {
				if len(f.takers) == 0 || f.takers[0] != f.peer.ID() && len(f.refusals) == 0 {
					return false
				}
			}
			return true
		}))
		d.pass(200 * time.Millisecond)
		winner := survivors[0].takers[0]
		for _, f := range d.flyers {
			if len(f.takers) > 1 || len(f.takers) == 1 && f.takers[0] != winner {
				t.Fatalf("seed %d: %s saw the pickup go to %v, and another to %v", seed, f.peer.Name, f.takers, winner)
			}
			if f != host && f.peer.ID() != winner && (len(f.refusals) != 1 || !errors.Is(f.refusals[0], arena.ErrGone)) {
				t.Fatalf("seed %d: %s lost, and was told %v", seed, f.peer.Name, f.refusals)
			}
		}
	}
}

func TestShotKillsScoresAndReturnsTheGun(t *testing.T) {
	d := newDuel(t, 1, 3, hall)
	shooter, victim, witness := d.flyers[1], d.flyers[2], d.flyers[0]
	d.place(shooter, ship.Vector{X: -300}, 0)
	d.place(victim, ship.Vector{}, 0)
	d.pass(2 * time.Second)
	if witness.World().WeaponOf(victim.peer.ID()) != ship.Lance || witness.World().Slots[0].Pickup != 0 {
		t.Fatalf("the ship on the gun does not have it: %+v", witness.World().Slots)
	}
	shooter.controls.Fire = true
	d.ok(d.Until(4*time.Second, func() bool { return !victim.Ship.Alive() }))
	d.pass(time.Second)
	if tallies := witness.World().Tallies; tallies[shooter.peer.ID()] != (arena.Tally{Score: 1}) || tallies[victim.peer.ID()] != (arena.Tally{Deaths: 1}) {
		t.Errorf("tallies: %+v", tallies)
	}
	d.pass(5 * time.Second)
	if slot := witness.World().Slots[0]; slot.Pickup != 2 || !victim.Ship.Alive() {
		t.Errorf("the gun or the ship is not back: %+v", slot)
	}
}

func TestWallsStopShipsAndBolts(t *testing.T) {
	d := newDuel(t, 1, 2, hall)
	shooter, sheltered := d.flyers[0], d.flyers[1]
	d.place(shooter, ship.Vector{X: -200, Y: 500}, 0)
	d.place(sheltered, ship.Vector{X: 200, Y: 500}, 0)
	shooter.controls = arena.Controls{Thrust: 1, Fire: true}
	d.pass(5 * time.Second)
	if x := shooter.Ship.Position.X; x < 80 || x > 100-arena.ShipRadius+0.01 || sheltered.Ship.Hull != arena.MaxHull {
		t.Errorf("the shooter is at %v, and its target has a hull of %d", x, sheltered.Ship.Hull)
	}
	if gap := sheltered.Others[0].Position.Sub(shooter.Ship.Position).Length(); gap > 2 {
		t.Errorf("the other peer draws the ship %v away", gap)
	}
}

func TestHostRefusesAClaimFromAfar(t *testing.T) {
	d := newDuel(t, 1, 2, hall)
	cheat := d.flyers[1]
	d.place(cheat, ship.Vector{X: 800}, 0)
	d.pass(time.Second)
	if err := d.arena.Take.Query(cheat.peer.Match, world.Take{Pickup: 7}); !errors.Is(err, arena.ErrGone) {
		t.Errorf("a query for no pickup gave %v", err)
	}
	_, err := d.arena.Take.Submit(cheat.peer.Match, world.Take{Pickup: 1})
	d.ok(errors.Join(err, d.Settle()))
	if len(cheat.refusals) != 1 || !errors.Is(cheat.refusals[0], arena.ErrTooFar) {
		t.Errorf("refusals: %v", cheat.refusals)
	}
}
