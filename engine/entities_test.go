package engine_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

// drone is a plain struct with one of everything.
type drone struct {
	X     float32
	Step  int
	Armed bool
	Tag   string
	Path  [2]int16
}

func swarm(t *testing.T, orphans engine.Orphans, size int, network enginetest.Conditions) (*engine.Entities[drone], *table) {
	game := engine.NewGame("swarm", "1")
	drones := engine.NewEntities[drone](game, "drone", orphans)
	return drones, newTable(t, game, size, enginetest.Options{Network: network})
}

func spawn(tb *table, drones *engine.Entities[drone], p *enginetest.Peer, count int) (ids []engine.EntityID) {
	tb.Helper()
	for i := range count {
		id, _, err := drones.Spawn(p.Match, drone{X: float32(i), Tag: p.Name, Path: [2]int16{-1, 300}})
		tb.ok(err)
		ids = append(ids, id)
	}
	return ids
}

func values(drones *engine.Entities[drone], m *engine.Match) (all []engine.Entity[drone]) {
	for entity := range drones.All(m) {
		entity.At, entity.Age = 0, 0
		all = append(all, entity)
	}
	return all
}

func (t *table) agreeOn(drones *engine.Entities[drone], count int) {
	t.Helper()
	t.ok(t.sim.Until(20*time.Second, func() bool {
		peers := t.sim.Peers()
		first := values(drones, peers[0].Match)
		return len(first) == count && !slices.ContainsFunc(peers, func(p *enginetest.Peer) bool { return !slices.Equal(values(drones, p.Match), first) })
	}))
}

func TestEntitiesSpawnMoveAndReachALateJoiner(t *testing.T) {
	drones, tb := swarm(t, engine.Despawn, 3, enginetest.Conditions{Delay: 25 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.1})
	a, b := tb.peers[1], tb.peers[2]
	ids := spawn(tb, drones, a, 300)
	spawn(tb, drones, b, 5)
	tb.must(len(values(drones, a.Match)) == 300, "a spawn does not show at once")
	for step := range 30 {
		for _, id := range ids {
			tb.ok(drones.Publish(a.Match, id, drone{Step: -step, Armed: true}))
		}
		tb.pass(33 * time.Millisecond)
	}
	tb.agreeOn(drones, 305)
	tb.must(errors.Is(drones.Publish(b.Match, ids[0], drone{}), engine.ErrNotOwner), "another player moved it")

	tb.pass(time.Minute)
	late := tb.add()
	tb.sent(drones.Despawn(a.Match, ids[0]))
	tb.agreeOn(drones, 304)
	got, _ := drones.Get(late.Match, ids[1])
	tb.must(got.Value == drone{Step: -29, Armed: true} && got.Owner == a.ID(), "the joiner has %+v", got)

	a.Kill()
	tb.agreeOn(drones, 5)
}

func TestEntitiesAreHandedOverAndPassToTheHost(t *testing.T) {
	drones, tb := swarm(t, engine.PassToHost, 4, internet)
	founder, a, b := tb.peers[0], tb.peers[1], tb.peers[2]
	ids := spawn(tb, drones, a, 2)
	tb.ok(drones.Publish(a.Match, ids[0], drone{Step: 1}))
	tb.expect(a, engine.OK)(drones.Give(a.Match, ids[0], b.ID()))
	got, _ := drones.Get(b.Match, ids[0])
	tb.must(got.Value.Step == 1 && errors.Is(drones.Publish(a.Match, ids[0], drone{}), engine.ErrNotOwner), "after the handover: %+v", got)
	tb.ok(drones.Publish(b.Match, ids[0], drone{Step: 2}))
	tb.expect(b, engine.OK)(drones.Give(b.Match, ids[0], a.ID()))
	tb.ok(drones.Publish(a.Match, ids[1], drone{Step: 3}))
	tb.agreeOn(drones, 2)

	for _, leaver := range []*enginetest.Peer{a, founder} {
		leaver.Kill()
		tb.settle()
		late := tb.add()
		tb.agreeOn(drones, 2)
		all := values(drones, late.Match)
		tb.must(all[0].Value.Step == 2 && all[1].Value.Step == 3 && all[0].Owner == tb.sim.Host().ID(), "after %s left: %+v", leaver.Name, all)
	}
}

func TestRefusedSpawnVanishes(t *testing.T) {
	drones, tb := swarm(t, engine.Despawn, 2, internet)
	p := tb.peers[1]
	tb.expect(tb.peers[0], engine.OK)(tb.peers[0].Match.SetGroup(p.ID(), engine.Spectators))
	spawn(tb, drones, p, 1)
	tb.settle()
	tb.agreeOn(drones, 0)
}

func sentBytes(tb *table, from, to *enginetest.Peer, during time.Duration) (total int) {
	tb.sim.Eavesdrop(func(sender, receiver *enginetest.Peer, packet []byte) {
		if sender == from && receiver == to {
			total += len(packet)
		}
	})
	tb.pass(during)
	return total
}

func TestUnchangedValuesAreSentRarely(t *testing.T) {
	drones, tb := swarm(t, engine.Despawn, 2, enginetest.Conditions{Delay: internet.Delay})
	p := tb.peers[1]
	idle := sentBytes(tb, p, tb.peers[0], 16*time.Second)
	ids := spawn(tb, drones, p, 100)
	tb.frame = func(frame *enginetest.Peer) {
		for i := 0; frame == p && i < len(ids); i++ {
			tb.ok(drones.Publish(p.Match, ids[i], drone{Step: 7}))
		}
	}
	tb.pass(20 * time.Second)
	still := sentBytes(tb, p, tb.peers[0], 16*time.Second)
	tb.must(still-idle <= 60*len(ids), "%d bytes with none, and %d with 100 at rest", idle, still)
}

func TestInterestThinsUpdatesAndStarvesNobody(t *testing.T) {
	game := engine.NewGame("shy", "1")
	shares := map[engine.PlayerID]float64{}
	step := engine.NewStream[int](game, "step").WithInterest(func(_ *engine.Match, _ int, viewer engine.PlayerID) float64 { return shares[viewer] })
	tb := newTable(t, game, 5, enginetest.Options{Network: internet, Rate: 60})
	sender, steps := tb.peers[1], 0
	shares[tb.peers[2].ID()], shares[tb.peers[3].ID()] = 1, 0.25
	tb.frame = func(p *enginetest.Peer) {
		if steps++; p == sender {
			tb.ok(step.Publish(p.Match, steps))
		}
	}
	tb.pass(3 * time.Second)
	for viewer, want := range map[int][2]int{2: {57, 61}, 3: {14, 18}, 4: {3, 6}} {
		got := tb.peers[viewer].Match.Stats().Links[sender.ID()].Updates
		tb.must(got >= want[0] && got <= want[1], "with a share of %v it got %d updates a second", shares[tb.peers[viewer].ID()], got)
	}
}

func TestStatsDescribeTheLink(t *testing.T) {
	game := engine.NewGame("stats", "1")
	step := engine.NewStream[[100]byte](game, "step").Steady()
	tb := newTable(t, game, 2, enginetest.Options{Network: enginetest.Conditions{Delay: 40 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.2}, Rate: 60})
	noise := rand.NewChaCha8([32]byte{})
	tb.frame = func(p *enginetest.Peer) {
		var value [100]byte
		_, _ = noise.Read(value[:])
		tb.ok(step.Publish(p.Match, value))
	}
	tb.pass(10 * time.Second)
	link := tb.peers[1].Match.Stats().Links[tb.peers[0].ID()]
	tb.must(link.RTT > 80*time.Millisecond && link.RTT < 100*time.Millisecond && link.Jitter > time.Millisecond && link.Jitter < 10*time.Millisecond &&
		link.Loss > 0.1 && link.Loss < 0.35 && link.Sent > 6000 && link.Received > 4000 && link.Budget >= link.Sent, "got %+v", link)
}

func TestMessagesDroppedWhileNotPollingAreReported(t *testing.T) {
	game := engine.NewGame("deaf", "1")
	note := engine.NewMessage[[]byte](game, "note", engine.Reliable)
	tb := newTable(t, game, 2, enginetest.Options{Network: enginetest.Conditions{Delay: time.Millisecond}})
	sender, idle := tb.peers[0], tb.peers[1]
	idle.Freeze(true)
	const count = 12
	for range count {
		tb.ok(note.Broadcast(sender.Match, make([]byte, 4<<20-16)))
		tb.pass(4 * time.Second)
	}
	idle.Freeze(false)
	tb.settle()
	missed := seen[engine.Missed](tb, idle)
	tb.must(len(missed) == 1 && missed[0].From == sender.ID() && missed[0].Messages+len(seen[engine.Received](tb, idle)) == count, "missed %+v", missed)
}

func TestARuleCanLetPlayersTakeFromAnOwnerWhoHasGoneQuiet(t *testing.T) {
	game := engine.NewGame("swarm", "1")
	drones := engine.NewEntities[drone](game, "drone", engine.PassToHost).WithTake(func(_ engine.Admission, wanted engine.Entity[drone]) error {
		if wanted.Age < time.Second {
			return &engine.Refusal{Code: "in_use"}
		}
		return nil
	})
	tb := newTable(t, game, 3, enginetest.Options{})
	owner, taker := tb.peers[1], tb.peers[2]
	id := spawn(tb, drones, owner, 1)[0]
	tb.agreeOn(drones, 1)
	tb.expect(taker, "in_use")(drones.Take(taker.Match, id))
	owner.Kill()
	tb.ok(tb.sim.Run(2 * time.Second))
	tb.expect(taker, engine.OK)(drones.Take(taker.Match, id))
}

func TestAHostThatTakesFromADeadOwnerDoesNotWaitForIt(t *testing.T) {
	game := engine.NewGame("swarm", "1")
	drones := engine.NewEntities[drone](game, "drone", engine.PassToHost).WithTake(nil)
	tb := newTable(t, game, 3, enginetest.Options{})
	host, owner := tb.peers[0], tb.peers[1]
	id := spawn(tb, drones, owner, 1)[0]
	tb.agreeOn(drones, 1)
	owner.Kill()
	tb.ok(tb.sim.Run(time.Second))
	request := tb.sent(drones.Take(host.Match, id))
	tb.pass(300 * time.Millisecond)
	told := slices.ContainsFunc(seen[engine.Confirmed](tb, host), func(e engine.Confirmed) bool { return e.Request == request })
	tb.must(told, "the host's events are still held up")
}
