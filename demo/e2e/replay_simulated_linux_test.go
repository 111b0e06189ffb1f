package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/replay"
	"github.com/peerfray/peerfray/msgs/world"
)

// replaysVariable names a folder in which simulated replays are kept between runs.
const replaysVariable = "PEERFRAY_REPLAYS"

// simulatedBot flies a ship in the simulator.
type simulatedBot struct {
	*arena.Pilot
	bot *arena.Bot
}

func (s simulatedBot) Frame() { _ = s.Step(s.bot.Controls()) } // what cannot be sent is tried again

// simulatedReplay returns a file in which eight bots fight in the demo's arena.
func simulatedReplay(t testing.TB, length time.Duration) string {
	folder := os.Getenv(replaysVariable)
	if folder == "" {
		folder = programs
	}
	path := filepath.Join(folder, fmt.Sprintf("arena-%.0fm.replay", length.Minutes()))
	if _, err := os.Stat(path); err == nil {
		return path
	}
	g := game.New(arena.Options{Rules: world.Rules{Seconds: 600}})
	sim := enginetest.New(g.Game, enginetest.Options{
		Seed: 1, Network: enginetest.Conditions{Delay: 20 * time.Millisecond},
		Play: func(p *enginetest.Peer) enginetest.Player {
			pilot := g.Arena.NewPilot(p.Match, true, p.Rand)
			return simulatedBot{pilot, arena.NewBot(pilot)}
		},
	})
	peers, err := sim.Start("Ada", "Bob", "Cy", "Di", "Ed", "Flo", "Gus", "Hal")
	must(t, err)
	recordFor(t, sim, peers[1].Match, length, path+".part")
	must(t, os.Rename(path+".part", path))
	return path
}

// recordFor flushes as often as the command does.
func recordFor(t testing.TB, sim *enginetest.Sim, match *engine.Match, length time.Duration, path string) {
	file, err := os.Create(path)
	must(t, err)
	out := bufio.NewWriter(file)
	recorder, err := replay.Record(match, out)
	must(t, err)
	for end := sim.Now() + length; sim.Now() < end; {
		must(t, sim.Run(200*time.Millisecond))
		must(t, recorder.Flush())
	}
	must(t, recorder.Close())
	must(t, out.Flush())
	must(t, file.Close())
}
