package rollback_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/rollback"
)

var (
	firstSeed = flag.Uint64("from", 1, "the first seed of TestStorms")
	seeds     = flag.Uint64("seeds", 8, "how many storms TestStorms runs")
	story     = flag.Bool("story", false, "print what happens in each storm")
)

// patientChecks is how many of the host's checks, which come each second, may pass with no frame settled.
const patientChecks = 8

// shortestPlay is how many turns of a survivor's loop, two seconds' worth, must have settled a frame.
const shortestPlay = 60

// stormer runs, rings and changes its number of players at random.
type stormer struct {
	*enginetest.Peer
	*rollback.Session[race, pad]
	game *raceGame
	pads []pad

	// settled holds a hash for each frame that this run has seen settled, and not undone.
	settled map[int]uint64
	checks  int // those with frames between them, since the last batch
	ran     bool
	played  int // turns of its loop
}

func (s *stormer) Handle(event engine.Event) {
	frame, state := s.Settled()
	switch e := event.(type) {
	case engine.Reset:
		s.settled = map[int]uint64{frame: s.game.race.Hash(state)}
	case engine.HostChanged:
		s.checks = 0
	case engine.Confirmed:
		switch {
		case e.Kind == "race.frames":
			s.settled[frame], s.checks = s.game.race.Hash(state), 0
		case e.Kind == "check" && s.ran:
			if s.ran, s.checks = false, s.checks+1; s.checks > patientChecks {
				s.Fail(fmt.Errorf("the log goes on, and nothing has been settled since frame %d", frame))
			}
		}
	}
}

func (s *stormer) Frame() {
	if s.Rand.IntN(200) == 0 {
		s.pads = make([]pad, s.Rand.IntN(3))
	}
	for i := range s.pads {
		if s.Rand.IntN(6) == 0 {
			s.pads[i] = pad{Stride: int8(s.Rand.IntN(10)), Bell: uint8(max(0, s.Rand.IntN(200)-180)), Noise: uint16(s.Rand.Uint32())}
		}
	}
	s.Advance(s.pads...)
	s.played++
	if s.ran = true; s.Stats().Mismatches > 0 || s.State().Frame != s.Stats().Frame {
		s.Fail(fmt.Errorf("it shows frame %d, with %+v", s.State().Frame, s.Stats()))
	}
}

// TestStorms adds to the simulator's checks of the log. What a peer has shown for a frame, once
// corrected, is what the log settled; the survivors agree on every frame; and frames keep being settled.
func TestStorms(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			g, runs := newRaceGame(rollback.Rules[race, pad]{Rate: 30}), map[*enginetest.Peer]*stormer{}
			options := enginetest.Options{Seed: seed, Play: func(p *enginetest.Peer) enginetest.Player {
				runs[p] = &stormer{Peer: p, Session: g.race.Start(p.Match), game: g, pads: []pad{{}}, settled: map[int]uint64{}}
				return runs[p]
			}}
			if *story {
				options.Trace = os.Stdout
			}
			report, err := enginetest.Storm(g.Game, options)
			if err != nil {
				t.Fatalf("%v\nTo read its story: go test ./engine/rollback -run TestStorms -from %d -seeds 1 -story", err, seed)
			}
			agreed, played := map[int]uint64{}, 0
			for peer, run := range runs {
				if !peer.Joined() {
					continue // it may have ended on the losing side of a fork
				}
				played = max(played, run.played)
				for frame, hash := range run.settled {
					if first, seen := agreed[frame]; seen && first != hash {
						t.Fatalf("%s differs at frame %d", peer.Name, frame)
					}
					agreed[frame] = hash
				}
			}
			if len(agreed) == 0 && played < shortestPlay {
				t.Log("no survivor has played: the storm put everyone out, or kept their loops idle")
				return
			}
			if len(agreed) == 0 {
				t.Fatal("no frame was settled")
			}
			t.Logf("%d runs settled %d frames, through %d elections, %d forks and %d repairs",
				len(runs), slices.Max(slices.Collect(maps.Keys(agreed))), report.Elections, report.Forks, report.Repairs)
		})
	}
}
