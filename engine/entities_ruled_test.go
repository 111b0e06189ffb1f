package engine_test

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

func TestAdmitSeesWhatTheShooterSaw(t *testing.T) {
	type shot struct {
		Target engine.EntityID
		At     time.Duration
		X      int
	}
	s, errMissed := defineSiege(2), &engine.Refusal{Code: "missed"}
	score := engine.NewState(s.game, "score", engine.Hooks[int]{})
	var moved float64
	shoot := engine.NewAction(score, "shoot", engine.Rules[int, shot]{
		For: engine.Players,
		Admit: func(_ *int, at engine.Admission, a shot) error {
			then, _ := s.walkers.SeenAt(at, a.Target, a.At)
			now, _ := s.walkers.Seen(at, a.Target)
			if moved = now.Value.X - then.Value.X; math.Abs(then.Value.X-float64(a.X)) > 1.5 || len(slices.Collect(s.walkers.AllSeen(at))) != 2 {
				return errMissed
			}
			return nil
		},
		Query: func(_ *int, _ engine.Context, a shot) (engine.Quote, error) {
			return engine.Quote{Steps: []engine.Step{s.walkers.Despawning(a.Target)}}, nil
		},
	})
	s.start(t, s.game, 2)
	guest := s.peers[1]
	aim := func(off int) shot {
		s.pass(time.Second)
		e := slices.Collect(s.walkers.Smoothed(guest.Match))[0]
		return shot{e.ID, e.At, int(e.Value.X) + off}
	}
	s.expect(guest, "missed")(shoot.Submit(guest.Match, aim(5)))
	s.expect(guest, engine.OK)(shoot.Submit(guest.Match, aim(0)))
	s.must(moved > 5 && len(s.all(s.peers[0])) == 1, "it had moved %v since, and the host has %+v", moved, s.all(s.peers[0]))
}

func TestActionsSpawnAndDespawn(t *testing.T) {
	game := engine.NewGame("chests", "1")
	loot := engine.NewEntities[string](game, "loot", engine.FollowHost)
	pets := engine.NewEntities[string](game, "pet", engine.Despawn)
	purse := engine.NewState(game, "purse", engine.Hooks[int]{})
	open := engine.NewAction(purse, "open", engine.Rules[int, string]{For: engine.Players,
		Query: func(_ *int, _ engine.Context, name string) (engine.Quote, error) {
			return engine.Quote{Steps: append(slices.Repeat([]engine.Step{loot.Spawning("coin")}, 200), pets.Spawning(name))}, nil
		}})
	pick := engine.NewAction(purse, "pick", engine.Rules[int, engine.EntityID]{For: engine.Players,
		Query: func(_ *int, _ engine.Context, id engine.EntityID) (engine.Quote, error) {
			return engine.Quote{Steps: []engine.Step{loot.Despawning(id)}}, nil
		},
		Execute: func(coins *int, _ engine.Context, _ engine.EntityID) { *coins++ }})
	tb := newTable(t, game, 3, enginetest.Options{Network: enginetest.Conditions{Delay: internet.Delay}})
	host, a, b := tb.peers[0], tb.peers[1], tb.peers[2]

	tb.expect(a, "invalid")(open.Submit(a.Match, string(make([]byte, 300))))
	tb.sent(open.Submit(b.Match, "cat")) // in the same millisecond as the next
	tb.expect(a, engine.OK)(open.Submit(a.Match, "dog"))
	coins := slices.Collect(loot.All(a.Match))
	tb.must(len(coins) == 400 && coins[0].Owner == host.ID() && coins[0].Value == "coin", "%d coins, and the first is %+v", len(coins), coins[0])
	tb.ok(pets.Update(a.Match, func(pet *engine.Entity[string]) { pet.Value += "!" }))

	first, second := tb.sent(pick.Submit(a.Match, coins[0].ID)), tb.sent(pick.Submit(b.Match, coins[0].ID))
	err := errors.Join(tb.result(a, first).Err(), tb.result(b, second).Err())
	tb.must(errors.Is(err, engine.ErrNoSuchEntity) && *purse.Get(host.Match) == 1, "got %v, and %d coins", err, *purse.Get(host.Match))
	tb.must(slices.ContainsFunc(slices.Collect(pets.All(b.Match)), func(e engine.Entity[string]) bool { return e.Value == "dog!" && e.Owner == a.ID() }), "the pet is not its sender's")

	_, err = a.Match.Submit(loot.Despawning(coins[1].ID))
	tb.must(errors.Is(err, engine.ErrInvalid), "a step alone gave %v", err)
}

func TestLaunchedEntitiesNeedNoEntry(t *testing.T) {
	drones, tb := swarm(t, engine.Despawn, 3, enginetest.Conditions{Delay: 50 * time.Millisecond})
	a, b := tb.peers[1], tb.peers[2]
	entries := len(seen[engine.Confirmed](tb, b))
	count := func(p *enginetest.Peer, want int) func() bool {
		return func() bool { return len(values(drones, p.Match)) == want }
	}
	hit, err := drones.Launch(a.Match, drone{Step: 1}, 5*time.Second)
	tb.ok(err)
	missed, err := drones.Launch(a.Match, drone{Step: 2}, 4*time.Second)
	tb.ok(err)
	tb.must(count(a, 2)(), "they do not show at once")
	tb.ok(tb.sim.Until(120*time.Millisecond, count(b, 2))) // an entry would take 200

	tb.ok(drones.Publish(a.Match, missed, drone{Step: 3}))
	tb.sent(drones.Despawn(a.Match, hit))
	tb.ok(tb.sim.Until(120*time.Millisecond, count(b, 1)))
	for _, e := range seen[engine.Confirmed](tb, b)[entries:] {
		tb.must(e.Kind == "check", "there was an entry: %+v", e)
	}
	_, err = drones.Give(a.Match, missed, b.ID())
	tb.must(errors.Is(err, engine.ErrInvalid), "giving it: %v", err)

	late := tb.sim.Add("late")
	tb.ok(tb.sim.Until(3*time.Second, func() bool { return late.Joined() && count(late, 1)() }))
	got, _ := drones.Get(late.Match, missed)
	tb.must(got.Value.Step == 3 && got.Owner == a.ID(), "a joiner has %+v", got)
	a.Kill()
	tb.ok(tb.sim.Until(4*time.Second, count(b, 0)))
}

func TestLaunchIsChecked(t *testing.T) {
	drones, tb := swarm(t, engine.Despawn, 2, internet)
	admin, p := tb.peers[0], tb.peers[1]
	_, err := drones.Launch(p.Match, drone{}, time.Minute)
	tb.must(errors.Is(err, engine.ErrInvalid), "a minute's life: %v", err)

	p.Freeze(true) // so it does not know that it is a spectator
	tb.sent(admin.Match.SetGroup(p.ID(), engine.Spectators))
	tb.pass(time.Second)
	_, err = drones.Launch(p.Match, drone{}, 5*time.Second)
	tb.ok(err)
	p.Freeze(false)
	tb.pass(time.Second)
	_, err = drones.Launch(p.Match, drone{}, time.Second)
	tb.must(errors.Is(err, engine.ErrForbidden) && len(values(drones, admin.Match)) == 0, "got %v, and the host shows %v", err, values(drones, admin.Match))
}
