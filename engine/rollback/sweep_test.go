package rollback_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/internal/budget"
	"github.com/peerfray/peerfray/engine/rollback"
)

var sweepFor = flag.Duration("sweep", 10*time.Second, "how much virtual time TestSweep measures")

func (h histogram) percentile(share float64) int {
	total, below := 0, 0
	for _, count := range h {
		total += count
	}
	for _, depth := range slices.Sorted(maps.Keys(h)) {
		if below += h[depth]; float64(below) >= share*float64(total) {
			return depth
		}
	}
	return 0
}

// noise is a game of which only the inputs matter: four random bytes in every frame, so that
// every guess is wrong and nothing can be compressed.
type noise struct {
	*enginetest.Peer
	*rollback.Session[uint64, uint32]
	depths, leads, delays histogram
}

func (n *noise) Frame() {
	n.Advance(n.Rand.Uint32())
	stats := n.Stats()
	n.delays[stats.Delay]++
	if n.leads[stats.Frame-stats.Settled]++; stats.Depth > 0 {
		n.depths[stats.Depth]++
	}
}

// TestSweep checks the figures in docs/rollback.md. They are in virtual time, so no machine's
// speed changes them.
func TestSweep(t *testing.T) {
	for _, row := range []struct {
		players  int
		rtt      time.Duration
		loss     float64
		p99, kiB int
	}{
		{2, 100 * time.Millisecond, 0.05, 7, 8},
		{4, 50 * time.Millisecond, 0.01, 5, 17},
		{16, 100 * time.Millisecond, 0.01, 8, 50},
	} {
		t.Run(fmt.Sprint(row.players), func(t *testing.T) {
			t.Parallel()
			f := sweep(t, row.players, link(row.rtt, row.loss))
			t.Logf("%d stalls, %.4f%% of inputs replaced; depth p50 %d, p99 %d, of %v; frames beyond the settled p50 %d, most %d",
				f.stalls, 100*f.replaced, f.depths.percentile(0.5), f.depths.percentile(0.99), f.depths, f.leads.percentile(0.5), f.leads.percentile(1))
			t.Logf("KiB/s sent: mean %.1f, host %.1f; with every header: mean %.1f, host %.1f", f.payload.mean, f.payload.host, f.wire.mean, f.wire.host)
			if f.stalls > 0 || f.delays.percentile(1) > 0 || f.replaced >= 0.001 || f.depths.percentile(0.99) > row.p99 || f.payload.mean > float64(row.kiB) {
				t.Errorf("that misses a target, with input delays of %v", f.delays)
			}
		})
	}
}

type figures struct {
	stalls                int
	replaced              float64
	depths, leads, delays histogram
	payload, wire         traffic
}

type traffic struct{ mean, host float64 }

func sweep(t *testing.T, players int, network enginetest.Conditions) figures {
	f, peers := figures{depths: histogram{}, leads: histogram{}, delays: histogram{}}, []*noise{}
	game, shared := define(rollback.Rules[uint64, uint32]{Step: func(chain *uint64, frame *rollback.Frame[uint32]) {
		for _, p := range frame.Players {
			*chain = *chain*1099511628211 + uint64(p.Input)
		}
	}})
	sim := enginetest.New(game, enginetest.Options{Seed: 1, Rate: 60, Network: network, Play: func(p *enginetest.Peer) enginetest.Player {
		peers = append(peers, &noise{p, shared.Start(p.Match), f.depths, f.leads, f.delays})
		return peers[len(peers)-1]
	}})
	for i := range players {
		sim.Add(fmt.Sprint("p", i))
		must(t, sim.Run(205*time.Millisecond)) // so that their loops are out of step
	}
	must(t, sim.Run(5*time.Second))

	clear(f.delays)
	clear(f.depths)
	clear(f.leads)
	replaced := 0
	total := func(sign int) {
		for _, p := range peers {
			f.stalls += sign * p.Stats().Stalls
			replaced += sign * p.Stats().Replaced
		}
	}
	sim.Eavesdrop(func(from, _ *enginetest.Peer, packet []byte) {
		for sum, bytes := range map[*traffic]int{&f.payload: len(packet), &f.wire: budget.OnWire(len(packet))} {
			rate := float64(bytes) / 1024 / sweepFor.Seconds()
			if sum.mean += rate / float64(players); from == sim.Host() {
				sum.host += rate
			}
		}
	})
	total(-1)
	must(t, sim.Run(*sweepFor))
	total(1)
	f.replaced = float64(replaced) / float64(players*60) / sweepFor.Seconds()
	return f
}

func (*noise) Handle(engine.Event) {}

func define[S any, I comparable](rules rollback.Rules[S, I]) (*engine.Game, *rollback.Game[S, I]) {
	game := engine.NewGame("test", "1")
	return game, rollback.New(game, "test", rules)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
