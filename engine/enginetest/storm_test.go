package enginetest

import (
	"flag"
	"fmt"
	"iter"
	"os"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	seeds     = flag.Int("seeds", 150, "how many seeds TestStorms runs")
	firstSeed = flag.Uint64("from", 1, "the first seed that TestStorms runs")
	replay    = flag.Uint64("seed", 0, "the seed that TestReplay traces")
	traced    = flag.Bool("story", false, "have scenarios print their traces")
	failures  = flag.Int64("failures", 4, "after how many violations a search stops")
)

func skipUnlessAll(t *testing.T, why string) {
	if os.Getenv("PEERFRAY_ALL") == "" {
		t.Skip(why + "; set PEERFRAY_ALL=1 to run it")
	}
}

func stormOptions(g *scramble, seed uint64) Options {
	return Options{Seed: seed, Play: g.play, Invariant: g.invariant, Rate: 10}
}

// search runs a simulation for each case, on every core. It returns how many it ran, and the
// totals of their reports' counts.
func search[C any](t *testing.T, cases iter.Seq[C], run func(*scramble, C) (Report, error)) (ran int, reached map[string]int) {
	var (
		mutex   sync.Mutex
		failed  atomic.Int64
		workers sync.WaitGroup
	)
	queue := make(chan C)
	reached = map[string]int{}
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			g := newScramble()
			for c := range queue {
				report, err := run(g, c)
				if err != nil {
					failed.Add(1)
					t.Error(err)
				}
				mutex.Lock()
				for field, value := range reflect.ValueOf(report).Fields() {
					if value.CanInt() {
						reached[field.Name] += int(value.Int())
					}
				}
				mutex.Unlock()
			}
		})
	}
	for c := range cases {
		if failed.Load() >= *failures {
			break
		}
		queue <- c
		ran++
	}
	close(queue)
	workers.Wait()
	t.Logf("%d runs reached %v", ran, reached)
	return ran, reached
}

// TestStorms is the main check of every guarantee. It also fails if the storms have
// stopped reaching any of the rare paths that a report counts.
func TestStorms(t *testing.T) {
	if testing.Short() {
		t.Skip("TestReplay runs a few storms")
	}
	ran, reached := search(t, func(yield func(uint64) bool) {
		for i := uint64(0); i < uint64(*seeds) && yield(*firstSeed+i); i++ {
		}
	}, func(g *scramble, seed uint64) (Report, error) {
		report, err := Storm(g.Game, stormOptions(g, seed))
		if err != nil {
			err = fmt.Errorf("%w\n\treplay: go test ./engine/enginetest -run Replay -seed %d", err, seed)
		}
		return report, err
	})
	for kind, count := range reached {
		if !t.Failed() && count < ran/50 {
			t.Errorf("only %d %s in %d seeds", count, kind, ran)
		}
	}
}

// TestStormsThatOnceFailed keeps the seeds that found a rare fault.
func TestStormsThatOnceFailed(t *testing.T) {
	g := newScramble()
	for seed, fault := range map[uint64]string{
		275:   "jitter made a host seem strained",
		1268:  "one link's jitter did",
		3508:  "a peer that set out to follow another side's host, at the same counter as its own side's, was stranded for good",
		3605:  "a heal's snapshot lacked a request that the winner's log held, so it was submitted again",
		4926:  "a peer whose promise came too late for a fork followed it, and lost what a majority had confirmed",
		5894:  "a peer forked before the grace, and left out a banned voter that had not said goodbye",
		7932:  "a newcomer that had been to another fork took the answer to its first Follow for a catch-up",
		15336: "a host that had banned all the others forked before the grace",
		15374: "the bad links were those of a relay to the host",
		16718: "peers that were too far behind to win a fork kept the one that could from claiming",
	} {
		if _, err := Storm(g.Game, stormOptions(g, seed)); err != nil {
			t.Errorf("%v (once, %s)", err, fault)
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
