package arena

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

// flyer is a pilot whose controls the test holds, or a bot does.
type flyer struct {
	*Pilot
	peer     *enginetest.Peer
	bot      *Bot
	controls Controls
	takers   []engine.PlayerID
	refusals []error
	handled  map[string]int // messages and entries, by kind
}

func (f *flyer) Handle(event engine.Event) {
	f.Pilot.Handle(event)
	switch e := event.(type) {
	case engine.Confirmed:
		if f.handled[e.Kind]++; e.Kind == "take" {
			f.takers = append(f.takers, e.Player)
		}
	case engine.Received:
		f.handled[e.Kind]++
	case engine.Refused:
		f.refusals = append(f.refusals, e.Err)
	}
}

func (f *flyer) Frame() {
	if f.bot != nil {
		f.controls = f.bot.Controls()
	}
	if err := f.Step(f.controls); err != nil {
		f.peer.Fail(err)
	}
}

func (f *flyer) fighter() *Fighter { return f.World().Fighter(f.Seat()) }

// duel is a simulated arena, whose items are counted after every entry.
type duel struct {
	*testing.T
	sim    *enginetest.Sim
	game   *engine.Game
	arena  *Arena
	flyers []*flyer
	bots   bool
}

func newDuel(t *testing.T, options Options) *duel {
	d := &duel{T: t, game: engine.NewGame("test", "1")}
	d.arena = New(d.game, options)
	return d
}

func (d *duel) simOptions(seed uint64) enginetest.Options {
	return enginetest.Options{
		Seed: seed, Invariant: func(m *engine.Match) error { return conserved(d.arena.World.Get(m)) },
		Play: func(p *enginetest.Peer) enginetest.Player {
			f := &flyer{Pilot: d.arena.NewPilot(p.Match, true, p.Rand), peer: p, handled: map[string]int{}}
			if d.flyers = append(d.flyers, f); d.bots {
				f.bot = NewBot(f.Pilot)
			}
			return f
		},
	}
}

func (d *duel) start(seed uint64, size int) *duel {
	d.Helper()
	options := d.simOptions(seed)
	options.Network = enginetest.Conditions{Delay: 15 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.02}
	d.sim = enginetest.New(d.game, options)
	for range size {
		d.add()
	}
	d.until(10*time.Second, func() bool { return d.world().count((*Fighter).Active) == size })
	d.ok(d.sim.Settle())
	return d
}

func (d *duel) add() *flyer {
	d.sim.Add(fmt.Sprint("p", len(d.flyers)))
	return d.flyers[len(d.flyers)-1]
}

func (d *duel) world() *World { return d.arena.World.Get(d.sim.Peers()[0].Match) }

func (d *duel) ok(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *duel) must(holds bool, format string, args ...any) {
	d.Helper()
	if !holds {
		d.Fatalf(format, args...)
	}
}

func (d *duel) pass(time time.Duration) { d.Helper(); d.ok(d.sim.Run(time)) }
func (d *duel) until(limit time.Duration, done func() bool) {
	d.Helper()
	d.ok(d.sim.Until(limit, done))
}

// do submits a step, and waits until it has been applied.
func (d *duel) do(f *flyer, step engine.Step) {
	d.Helper()
	f.refusals = nil
	_, err := f.peer.Match.Submit(step)
	d.ok(errors.Join(err, d.sim.Settle(), errors.Join(f.refusals...)))
}

// place puts a ship somewhere, at rest and open to fire, and lets the others see it there.
func (d *duel) place(f *flyer, x, y float64) {
	d.Helper()
	d.until(5*time.Second, f.Ship.Alive)
	f.Ship.Spin = space.Vector{}
	f.teleport(space.Vector{X: x, Y: y})
	f.Ship.Orientation, f.until.protection = space.Facing(0), 0
	d.pass(800 * time.Millisecond)
}

func (d *duel) visit(f *flyer, at space.Point) {
	d.Helper()
	d.place(f, float64(at.X), float64(at.Y))
}

func (d *duel) announced(kind Happening) bool {
	return slices.ContainsFunc(d.world().News, func(a Announcement) bool { return a.Kind == kind })
}

// conserved checks that no item, flag or bounty is lost, doubled or held by a ghost.
func conserved(w *World) error {
	prizes, ids := 0, map[world.PickupID]bool{}
	for i := range w.Slots {
		slot, placement := &w.Slots[i], w.placementOf(&w.Slots[i])
		mayRest := placement != nil && (placement.Once || placement.Hidden) || placement == nil && !slot.prize() || slot.Team != 0 && w.members(slot.Team) == 0
		switch {
		case slot.Pickup != 0 && (ids[slot.Pickup] || slot.Carrier != 0), slot.Carrier != 0 && slot.DueAt != 0:
			return fmt.Errorf("item %d is doubled: %+v", i, slot)
		case slot.Carrier != 0 && w.hasShip(slot.Carrier) != nil, slot.Dormant() && !mayRest:
			return fmt.Errorf("item %d is lost: %+v", i, slot)
		}
		if ids[slot.Pickup] = true; slot.prize() {
			prizes++
		}
	}
	want := map[world.Mode]int{world.FlagChase: 1, world.BountyHunt: 1, world.CaptureTheFlag: int(w.Rules.TeamCount())}[w.Rules.Mode]
	if prizes != want || len(w.Slots) < len(w.Level().Items)+prizes {
		return fmt.Errorf("%d items and %d prizes", len(w.Slots), prizes)
	}
	return nil
}

func levelOf(t *testing.T, text string) []Level {
	t.Helper()
	level, err := ParseLevel([]byte("peerfray-level 1\nname Hall\nsize -1000 -1000 1000 1000\nspawn -900 -900\ngoal -800 800\ngoal 800 800\ncentre 0 800\n" + text))
	if err != nil {
		t.Fatal(err)
	}
	return []Level{level}
}

func hall(t *testing.T, size int, rules world.Rules, text string) (*duel, []*flyer) {
	t.Helper()
	d := newDuel(t, Options{Levels: levelOf(t, text), Rules: rules}).start(1, size)
	slices.SortFunc(d.flyers, func(a, b *flyer) int { return int(a.Seat()) - int(b.Seat()) })
	return d, d.flyers
}

func TestSixteenClaimOnePickupWhileTheHostDies(t *testing.T) {
	t.Parallel()
	step := uint64(6)
	if os.Getenv("PEERFRAY_ALL") != "" {
		step = 1
	}
	for seed := uint64(0); seed < 30; seed += step {
		d := newDuel(t, Options{Levels: levelOf(t, "item lance -600 -900")}).start(seed, engine.MaxPlayers)
		for _, f := range d.flyers {
			_, err := d.arena.Take.Submit(f.peer.Match, world.Take{Pickup: 1})
			d.ok(err)
		}
		// From before the host has ordered anything until after it has confirmed.
		if wait := time.Duration(seed) * 5 * time.Millisecond; wait > 0 {
			d.pass(wait)
		}
		host, survivors := d.flyers[0], d.flyers[1:]
		host.peer.Kill()
		d.until(3*time.Second, func() bool {
			return !slices.ContainsFunc(survivors, func(f *flyer) bool {
				return len(f.takers) == 0 || f.takers[0] != f.peer.ID() && len(f.refusals) == 0
			})
		})
		d.pass(200 * time.Millisecond)
		winner := survivors[0].takers[0]
		for _, f := range d.flyers {
			d.must(len(f.takers) == 0 || slices.Equal(f.takers, []engine.PlayerID{winner}), "seed %d: %s saw the pickup go to %v", seed, f.peer.Name, f.takers)
			d.must(f == host || f.peer.ID() == winner || len(f.refusals) == 1 && errors.Is(f.refusals[0], ErrGone), "seed %d: a loser was told %v", seed, f.refusals)
		}
	}
}

func TestKillScoresDropsTheGunAndSendsAShockwave(t *testing.T) {
	for _, net := range []world.NetSettings{{}, {TargetDecides: true}, {FullUpdates: true}} {
		d, f := hall(t, 4, world.Rules{}, "item lance 0 0")
		shooter, victim, near, far := f[0], f[1], f[2], f[3]
		d.do(shooter, d.arena.NetSettings.With(net))
		d.place(shooter, -300, 0)
		d.place(victim, 0, 0)
		d.place(near, 0, 80)
		d.must(far.World().PrimaryOf(victim.Seat()) == ship.Lance && near.Others[0].Full == net.FullUpdates, "the ship on the gun does not have it")
		shooter.controls.Fire = true
		d.until(4*time.Second, func() bool { return !victim.Ship.Alive() })
		shooter.controls.Fire = false
		d.pass(time.Second)

		w := far.World()
		d.must(shooter.fighter().Score == 1 && w.Fighter(victim.Seat()).Deaths == 1 && w.Slots[0].Dropped(), "after the kill: %+v", w.Slots)
		d.must((victim.handled["hit"] == 0) == net.TargetDecides, "with %+v there were %d claims", net, victim.handled["hit"])
		d.must(near.Ship.Hull < 100 && near.Ship.Position.Y > 100 && far.handled["shockwave"] == 0, "the shockwave left %+v", near.Ship)
		d.pass(dropTime + defaultWait*time.Second)
		d.must(w.Slots[0].Pickup == 3 && !w.Slots[0].Dropped() && victim.Ship.Alive(), "the gun or the ship is not back: %+v", w.Slots[0])
	}
}

func TestHitClaimIsCheckedAgainstWhereTheTargetWas(t *testing.T) {
	d, f := hall(t, 2, world.Rules{}, "")
	shooter, target := f[0], f[1]
	d.place(target, -800, 0)
	target.controls.Thrust = 1
	d.pass(2 * time.Second)
	drawn := shooter.Others[0]
	d.pass(600 * time.Millisecond)
	claim := func(at time.Duration) uint8 {
		d.ok(d.arena.hit.Send(shooter.peer.Match, ship.Hit{Damage: 10, Life: drawn.Life, At: ship.StampOf(at), Where: drawn.Position}, target.peer.ID()))
		d.pass(100 * time.Millisecond)
		return target.Ship.Hull
	}
	d.must(claim(shooter.peer.Match.Clock()) == 100, "a claim was believed for a place that the ship had left")
	d.must(claim(drawn.At) == 90, "a true claim was refused")
}

func TestWallsStopShipsAndBolts(t *testing.T) {
	d, f := hall(t, 2, world.Rules{}, "wall 100 400 130 600")
	shooter, sheltered := f[0], f[1]
	d.place(shooter, -200, 500)
	d.place(sheltered, 200, 500)
	shooter.controls = Controls{Thrust: 1, Turbo: true, Fire: true}
	d.pass(5 * time.Second)
	x := shooter.Ship.Position.X
	d.must(x > 80 && x < 100-ShipRadius+0.01 && sheltered.Ship.Hull == 100, "the shooter is at %v, and its target has a hull of %d", x, sheltered.Ship.Hull)
	d.must(sheltered.Others[0].Position.Distance(shooter.Ship.Position) < 2, "the other peer draws it at %v", sheltered.Others[0].Position)
}

func TestHostRefusesAClaimFromAfar(t *testing.T) {
	d, f := hall(t, 2, world.Rules{}, "item lance 0 0")
	d.place(f[1], 800, 0)
	_, err := d.arena.Take.Submit(f[1].peer.Match, world.Take{Pickup: 1})
	d.ok(errors.Join(err, d.sim.Settle()))
	d.must(len(f[1].refusals) == 1 && errors.Is(f[1].refusals[0], ErrTooFar), "refusals: %v", f[1].refusals)
}

func TestSecondaryWeaponsOrbitersAndTaunts(t *testing.T) {
	d, f := hall(t, 3, world.Rules{}, "")
	owner, victim, far := f[0], f[1], f[2]
	for _, item := range []world.Item{world.Mines, world.TitanMissile, world.OrbitingGun} {
		d.do(owner, d.arena.Give.With(world.Give{Who: owner.Seat(), Item: item}))
	}
	d.place(owner, 0, 0)
	owner.controls.Mine = true
	d.pass(4 * time.Second)
	d.must(len(far.World().Mines) == 3 && owner.Rounds(world.Mines) == 0 && owner.Ship.Hull == 100, "mines: %+v", far.World().Mines)
	d.place(owner, 0, 500)
	d.place(victim, -36, 0)
	d.must(len(far.World().Mines) == 0 && owner.fighter().Kills == 1, "the mines left %+v", victim.Ship)

	owner.controls = Controls{Secondary: true}
	d.until(2*time.Second, func() bool { return len(far.Bolts) == 10 && far.Bolts[0].Weapon == ship.Shrapnel })
	d.must(owner.Rounds(world.TitanMissile) == 0 && far.handled["fire"] == 1, "the titan was fired %d times", far.handled["fire"])
	d.pass(time.Second)

	d.place(victim, -200, 500)
	d.do(owner, d.arena.CommandPet.With(world.CommandPet{Pet: "pip", Order: world.Attack}))
	owner.controls = Controls{Taunt: true}
	d.pass(2 * time.Second)
	d.must(victim.Ship.Hull < 100 && len(far.Orbiters(&far.Others[0])) == 1, "the orbiter did nothing")
	d.must(victim.handled["taunt"] == 1 && far.handled["taunt"] == 0, "the taunt was not for those in range alone")
}

func TestDoorsTriggersAndVariablesReachALateJoiner(t *testing.T) {
	d, f := hall(t, 2, world.Rules{}, `
		door plain 0 -100 20 100
		door safe 0 300 20 500 locked
		item titan 500 500 hidden prize
		variable keys 0
		trigger -500 0 -400 100 every 2 add keys 1
		trigger -500 300 -400 400 once if keys >= 2 open safe release prize`)
	p, w := f[1], f[0].World()
	flyEast := func(y float64) float64 {
		d.place(p, -250, y)
		p.controls.Thrust = 1
		d.pass(2 * time.Second)
		p.controls.Thrust = 0
		return p.Ship.Position.X
	}
	d.must(flyEast(0) > 100 && flyEast(400) < 0, "a door is in the way, or a locked one is not")
	d.place(p, -450, 350)
	d.must(w.Slots[0].Dormant(), "the trigger ignored its condition")
	d.place(p, -450, 50)
	d.pass(2 * time.Second)
	d.place(p, -450, 350)
	d.must(flyEast(400) > 100, "the trigger did not open the door")

	// A ship in the doorway holds even a locked door.
	d.place(p, 10, 400)
	d.pass(2 * triggeredStay)
	late := d.add()
	d.ok(d.sim.Settle())
	w, now := late.World(), late.peer.Match.Time()
	d.must(w.Variables[0] == 2 && w.Slots[0].Pickup != 0 && !w.Armed(1, now) && w.Doors[1].Openness(now) == 1 && w.Doors[0].Openness(now) == 0, "the joiner has %+v", w)
}

func TestWhatAVanishedPlayerCarriedComesBack(t *testing.T) {
	d, f := hall(t, 3, world.Rules{Mode: world.FlagChase}, "item orbiter 0 0\nitem repair 300 0 once\nitem shield 600 0 every 1 random")
	for _, at := range []space.Point{{}, {X: 300}, {Y: 800}} {
		d.visit(f[0], at)
	}
	f[0].peer.Kill()
	kinds := map[world.Item]bool{}
	for range 12 {
		d.place(f[1], 600, 0)
		d.place(f[1], 600, 300)
		d.do(f[1], d.arena.Status.With(world.Status{}))
		d.do(f[1], d.arena.Status.With(world.Status{Fighting: true}))
		d.pass(time.Second)
		kinds[d.world().Slots[2].Item] = true
	}
	w := d.world()
	d.must(w.Slots[0].Pickup != 0 && w.Slots[1].Dormant() && w.FlagOf(0).Pickup != 0 && len(kinds) > 3, "got %+v, and the random slot gave %v", w.Slots, kinds)
}

func TestAdminActionsChangeTheShip(t *testing.T) {
	d, f := hall(t, 2, world.Rules{}, "room Hall -1000 -1000 1000 1000\nroom Pool 400 400 600 600 water")
	admin, p := f[0], f[1]
	adjust := func(stat world.Stat, value int32) {
		d.do(admin, d.arena.Adjust.With(world.Adjust{Who: p.Seat(), Stat: stat, Value: value}))
		d.pass(100 * time.Millisecond)
	}
	topSpeed := func() float64 {
		d.place(p, -900, 0)
		p.controls = Controls{Thrust: 1, Turbo: true}
		d.pass(1500 * time.Millisecond)
		p.controls = Controls{}
		return p.Ship.Velocity.X
	}
	plain := topSpeed()
	adjust(world.Speed, 150)
	faster := topSpeed()
	adjust(world.TurboLevel, 5)
	d.must(faster > 1.4*plain && topSpeed() > 1.2*faster, "the speed went from %v to %v", plain, faster)
	adjust(world.MaxHull, 200)
	adjust(world.Hull, 150)
	d.must(p.Ship.Hull == 150, "the hull is %d", p.Ship.Hull)
	adjust(world.RegenLevel, 5)
	d.until(10*time.Second, func() bool { return p.Ship.Hull == 200 })

	d.do(admin, d.arena.Warp.With(world.Warp{Who: p.Seat(), Room: 1}))
	d.do(admin, d.arena.SetWeather.With(world.SetWeather{Weather: world.Wind, Room: 1}))
	d.pass(time.Second)
	seen := admin.Others[0]
	d.must(seen.Room == 1 && seen.Flags.Has(ship.InWater) && seen.Position.X > 510 && admin.World().WeatherIn(0) == world.Sun, "it is seen as %+v", seen)
}

func TestWatcherGivesUpTheShipThatWaitedWithItsSeat(t *testing.T) {
	d, f := hall(t, 2, world.Rules{}, "")
	f[1].Pilot = d.arena.NewPilot(f[1].peer.Match, false, f[1].peer.Rand)
	d.until(2*time.Second, func() bool { return d.world().count((*Fighter).Active) == 1 })
}
