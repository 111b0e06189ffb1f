package enginetest

import (
	"cmp"
	"flag"
	"fmt"
	"hash/fnv"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/host"
)

const usualFaults = 2

var (
	longest  = flag.Int("faults", usualFaults, "the longest sequence that TestEverySequenceOfFaults runs")
	sequence = flag.String("sequence", "", "the one sequence that it runs, with its trace")
)

// A script is a sequence of faults on a match of some size, at one pace. Peer 0 hosts at the
// start, and the others follow it in the succession.
type script struct {
	size   int
	pace   time.Duration
	faults []fault
}

type fault struct {
	verb string
	peer int // for all but split and mend
}

// At the first pace each fault lands in the takeover that the last one caused, and a pause is a
// hitch. At the second it lands after a fork, and a pause outlasts the silence limit.
var paces = []time.Duration{350 * time.Millisecond, host.ForkGrace + 1500*time.Millisecond}

func (c script) String() string {
	words := []string{fmt.Sprint(c.size), c.pace.String()}
	for _, f := range c.faults {
		words = append(words, fmt.Sprint(f.verb, f.peer))
	}
	return strings.Join(words, ",")
}

// next returns every fault that would change something after those so far.
func (c script) next() (faults []fault) {
	stopped, cut, split := map[int]bool{}, map[int]bool{}, false
	for _, f := range c.faults {
		switch f.verb {
		case "crash", "quit":
			stopped[f.peer] = true
		case "cut":
			cut[f.peer] = true
		case "split":
			split = true
		case "mend":
			stopped, cut, split = map[int]bool{}, map[int]bool{}, false
		}
	}
	for peer := range c.size {
		if stopped[peer] {
			continue
		}
		faults = append(faults, fault{"pause", peer})
		if !cut[peer] {
			faults = append(faults, fault{"cut", peer})
		}
		if len(stopped) < c.size-1 {
			faults = append(faults, fault{"crash", peer}, fault{"quit", peer})
		}
	}
	if c.size == 4 && !split {
		faults = append(faults, fault{verb: "split"})
	}
	if len(stopped)+len(cut) > 0 || split {
		faults = append(faults, fault{verb: "mend"})
	}
	return faults
}

// extensions yields every script that is so many faults longer.
func (c script) extensions(more int, yield func(script) bool) bool {
	if more == 0 {
		return yield(c)
	}
	for _, f := range c.next() {
		if !(script{c.size, c.pace, slices.Concat(c.faults, []fault{f})}).extensions(more-1, yield) {
			return false
		}
	}
	return true
}

func (c script) run(g *scramble) (Report, error) {
	seed := fnv.New64()
	_, _ = fmt.Fprint(seed, c)
	options := Options{Seed: seed.Sum64(), Play: g.play, Invariant: g.invariant, Rate: 5, Network: internet, SilenceLimit: 6 * time.Second}
	if *sequence != "" {
		options.Trace = os.Stdout
	}
	s := &storm{Sim: New(g.Game, options)}
	for range c.size {
		s.addPeer()
		_ = s.Run(pollEvery) // so that seats are mostly taken in order
	}
	_ = s.Until(settleTime, func() bool {
		return s.divided() == nil && len(s.peers[0].replica().Ledger().Roster.Succession) == c.size-1
	})
	seat := func(p *Peer) int { player, _ := p.Match.Player(p.ID()); return player.Seat }
	peers := slices.SortedFunc(slices.Values(s.peers), func(a, b *Peer) int { return cmp.Compare(seat(a), seat(b)) })
	for _, f := range c.faults {
		switch p := peers[f.peer]; f.verb {
		case "crash":
			if s.spare(p) {
				p.Kill()
			}
		case "quit":
			if s.spare(p) {
				p.Match.Leave()
			}
		case "pause":
			p.Pause(c.pace * 5 / 2)
		case "cut":
			s.Partition(p)
			s.CutTracker(p)
		case "split":
			s.Partition(peers[:2]...)
		case "mend":
			s.Heal()
			for _, p := range peers {
				if !p.Running() || p.run.core.Playing() != nil {
					p.Restart()
				}
			}
		}
		_ = s.Run(c.pace)
	}
	report, err := s.calm()
	if err != nil {
		err = fmt.Errorf("%w\n\treplay: go test ./engine/enginetest -run EverySequence -faults %d -sequence %v", err, len(c.faults), c)
	}
	return report, err
}

// TestEverySequenceOfFaults leaves nothing to chance in small matches: it runs every order of
// crashes, quits, pauses, cuts and repairs up to a length, under all the simulator's checks.
func TestEverySequenceOfFaults(t *testing.T) {
	if *longest == usualFaults && *sequence == "" {
		skipUnlessAll(t, "it takes half a minute")
	}
	ran, reached := search(t, func(yield func(script) bool) {
		wanted := func(c script) bool { return *sequence != "" && *sequence != c.String() || yield(c) }
		for length := 1; length <= *longest; length++ {
			for size := 2; size <= 4; size++ {
				for _, pace := range paces {
					if !(script{size: size, pace: pace}).extensions(length, wanted) {
						return
					}
					if length > 2 {
						t.Logf("started every sequence of %d faults on %d peers, %v apart", length, size, pace)
					}
				}
			}
		}
	}, func(g *scramble, c script) (Report, error) { return c.run(g) })
	if ran == 0 || *sequence == "" && *longest > 1 && min(reached["ResetsByMajority"], reached["ResetsByPlay"]) == 0 {
		t.Errorf("%d sequences reached too little", ran)
	}
}
