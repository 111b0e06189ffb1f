package enginetest

import (
	"flag"
	"os"
	"runtime"
	"sync"
	"testing"
)

var (
	seeds     = flag.Int("seeds", 60, "how many seeds TestStorms runs")
	firstSeed = flag.Uint64("from", 1, "the first seed that TestStorms runs")
	replay    = flag.Uint64("seed", 0, "the seed that TestReplay traces")
	traced    = flag.Bool("story", false, "have scenarios print their traces")
)

func stormOptions(g *scramble, seed uint64) Options {
	return Options{Seed: seed, Play: g.play, Invariant: g.invariant, Rate: 10}
}

// TestStorms is the main check of every guarantee. It also fails if the storms have
// stopped reaching the rare paths that they are there for.
func TestStorms(t *testing.T) {
	var (
		mutex    sync.Mutex
		reached  = map[string]int{}
		failures int
		workers  sync.WaitGroup
	)
	const maxFailures = 4
	if testing.Short() {
		t.Skip("TestReplay runs a few storms")
	}
	queue := make(chan uint64)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			g := newScramble()
			for seed := range queue {
				report, err := Storm(g.Game, stormOptions(g, seed))
				mutex.Lock()
				for kind, count := range map[string]int{
					"elections": report.Elections, "lone takeovers": report.LoneTakeovers, "forks": report.Forks,
					"heals": report.Heals, "resets": report.Resets, "relays": report.Relays,
					"rejoins": report.Rejoins, "interrupted joins": report.InterruptedJoins,
					"resets by majority": report.ResetsByMajority, "resets by play": report.ResetsByPlay,
					"compactions": report.Compactions, "repairs": report.Repairs, "seats released": report.SeatsReleased,
					"session restarts": report.SessionRestarts, "mesh signals": report.MeshSignals,
				} {
					reached[kind] += count
				}
				if err != nil {
					failures++
					t.Errorf("%v\n\treplay: go test ./engine/enginetest -run Replay -seed %d", err, seed)
				}
				mutex.Unlock()
			}
		})
	}
	for i := range uint64(*seeds) {
		queue <- *firstSeed + i
		mutex.Lock()
		enough := failures >= maxFailures
		mutex.Unlock()
		if enough {
			break
		}
	}
	close(queue)
	workers.Wait()
	t.Logf("%d seeds reached %v", *seeds, reached)
	for kind, count := range reached {
		if !t.Failed() && count < *seeds/20 {
			t.Errorf("only %d %s in %d seeds", count, kind, *seeds)
		}
	}
}

// TestReplay runs one storm twice and demands the same run. With -seed it prints the trace.
func TestReplay(t *testing.T) {
	g := newScramble()
	list := []uint64{1, 2, 3, 4}
	if *replay != 0 {
		list = []uint64{*replay}
	}
	for _, seed := range list {
		options := stormOptions(g, seed)
		first, _ := Storm(g.Game, options)
		if *replay != 0 {
			options.Trace = os.Stdout
		}
		second, err := Storm(g.Game, options)
		if err != nil {
			t.Error(err)
		}
		if first != second {
			t.Errorf("seed %d ran as %+v and then as %+v", seed, first, second)
		}
	}
}
