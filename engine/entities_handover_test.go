package engine_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

var faraway = enginetest.Conditions{Delay: 50 * time.Millisecond}

func TestRollingBallIsNotDrawnBackwardsWhenItChangesHands(t *testing.T) {
	type hand func(balls *engine.Entities[walker], id engine.EntityID, from, to *enginetest.Peer) (engine.Request, error)
	for name, handOver := range map[string]hand{
		"given": func(balls *engine.Entities[walker], id engine.EntityID, from, to *enginetest.Peer) (engine.Request, error) {
			return balls.Give(from.Match, id, to.ID())
		},
		"taken": func(balls *engine.Entities[walker], id engine.EntityID, _, to *enginetest.Peer) (engine.Request, error) {
			return balls.Take(to.Match, id)
		},
		"left behind": func(_ *engine.Entities[walker], _ engine.EntityID, from, _ *enginetest.Peer) (engine.Request, error) {
			from.Match.Leave()
			return 0, nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			game := engine.NewGame("pitch", "1")
			balls := engine.NewEntities[walker](game, "ball", engine.PassToHost).WithTake(nil)
			tb := newTable(t, game, 3, enginetest.Options{Network: faraway})
			furthest, back := map[*enginetest.Peer]float64{}, 0.0
			tb.frame = func(p *enginetest.Peer) {
				tb.ok(balls.Update(p.Match, func(e *engine.Entity[walker]) { e.Value.X += 300 * (p.Match.Clock() - e.At).Seconds() }))
				for e := range balls.Smoothed(p.Match) {
					furthest[p] = max(furthest[p], e.Value.X)
					back = max(back, furthest[p]-e.Value.X)
				}
			}
			id, _, err := balls.Spawn(tb.peers[1].Match, walker{Speed: 300})
			tb.ok(err)
			tb.pass(3 * time.Second)
			back = 0
			tb.sent(handOver(balls, id, tb.peers[1], tb.peers[2]))
			tb.pass(3 * time.Second)
			ball, _ := balls.Get(tb.peers[2].Match, id)
			// A frame's travel is 10.
			tb.must(back <= 10 && ball.Value.X > 1760 && ball.Owner != tb.peers[1].ID(), "it was drawn %.0f back, and ended as %+v", back, ball)
		})
	}
}

func TestLastValueOutlivesItsOwner(t *testing.T) {
	type pond struct {
		*table
		ducks       *engine.Entities[int]
		id          engine.EntityID
		host, owner *enginetest.Peer
	}
	move := func(p *pond) { p.ok(p.ducks.Publish(p.owner.Match, p.id, 500)) }
	for name, story := range map[string]func(*pond){
		"the host's game is loading a level": func(p *pond) {
			p.host.Freeze(true)
			move(p)
			p.pass(time.Second)
			p.owner.Match.Leave()
			p.pass(8 * time.Second)
			p.host.Freeze(false)
		},
		"it quits at once": func(p *pond) {
			move(p)
			p.owner.Match.Leave()
		},
		"only an onlooker heard it": func(p *pond) {
			p.host.Pause(300 * time.Millisecond)
			p.sim.Cut(p.owner, p.host)
			move(p)
			p.pass(100 * time.Millisecond)
			p.owner.Kill()
		},
		"it gives it away and dies": func(p *pond) {
			move(p)
			p.sent(p.ducks.Give(p.owner.Match, p.id, p.host.ID()))
			p.pass(time.Millisecond)
			p.owner.Kill()
		},
		"a newcomer joins after its crash, and outlives the rest": func(p *pond) {
			move(p)
			p.pass(time.Second)
			p.owner.Kill()
			late := p.sim.Add("late")
			p.ok(p.sim.Until(5*time.Second, late.Joined))
			duck, _ := p.ducks.Get(late.Match, p.id)
			p.must(duck.Value == 500, "the newcomer first sees %+v", duck)
			p.host.Kill()
			p.peers[2].Kill()
		},
	} {
		t.Run(name, func(t *testing.T) {
			game := engine.NewGame("pond", "1")
			p := &pond{ducks: engine.NewEntities[int](game, "duck", engine.PassToHost)}
			p.table = newTable(t, game, 3, enginetest.Options{Network: internet})
			p.host, p.owner = p.peers[0], p.peers[1]
			p.id, _, _ = p.ducks.Spawn(p.owner.Match, 1)
			p.pass(time.Second)
			story(p)
			p.pass(20 * time.Second)
			for _, peer := range p.sim.Peers() {
				duck, _ := p.ducks.Get(peer.Match, p.id)
				p.must(duck.Value == 500 && duck.Owner == p.sim.Host().ID(), "%s has %+v", peer.Name, duck)
			}
		})
	}
}

func TestOfTwoWhoTakeAtOnceOneWins(t *testing.T) {
	game, errHeavy := engine.NewGame("yard", "1"), &engine.Refusal{Code: "heavy"}
	crates := engine.NewEntities[int](game, "crate", engine.FollowHost).WithTake(func(_ engine.Admission, crate engine.Entity[int]) error {
		if crate.Value > 100 {
			return errHeavy
		}
		return nil
	})
	tb := newTable(t, game, 3, enginetest.Options{Network: internet})
	host, a, b := tb.peers[0], tb.peers[1], tb.peers[2]
	id, _, err := crates.Spawn(host.Match, 1)
	tb.ok(err)
	tb.ok(crates.Publish(host.Match, id, 101))
	tb.settle()
	tb.expect(a, "heavy")(crates.Take(a.Match, id))
	tb.ok(crates.Publish(host.Match, id, 7))

	first, second := tb.sent(crates.Take(a.Match, id)), tb.sent(crates.Take(b.Match, id))
	winner, results := a, []engine.Result{tb.result(a, first), tb.result(b, second)}
	if results[0].Status != engine.OK {
		winner = b
		slices.Reverse(results)
	}
	tb.must(results[0].Status == engine.OK && errors.Is(results[1].Err(), engine.ErrTaken), "got %+v", results)
	expect := func(owner *enginetest.Peer, hosted bool) {
		t.Helper()
		for _, p := range tb.sim.Peers() {
			crate, _ := crates.Get(p.Match, id)
			tb.must(crate.Owner == owner.ID() && crate.Hosted == hosted && crate.Value == 7, "%s has %+v", p.Name, crate)
		}
	}
	expect(winner, false)
	tb.expect(winner, engine.OK)(crates.Give(winner.Match, id, engine.PlayerID{}))
	expect(host, true)
	tb.expect(b, engine.OK)(crates.Take(b.Match, id))
	b.Kill()
	tb.settle()
	expect(host, true)
}

func TestTakeNeedsARule(t *testing.T) {
	drones, tb := swarm(t, engine.Despawn, 2, internet)
	id := spawn(tb, drones, tb.peers[0], 1)[0]
	tb.settle()
	_, err := drones.Take(tb.peers[1].Match, id)
	tb.must(errors.Is(err, engine.ErrForbidden), "got %v", err)
}
