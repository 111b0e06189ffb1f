package replay_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/replay"
)

// raid has three enemies, which hold the time of the last frame that moved them.
type raid struct {
	*engine.Game
	enemies, bolts *engine.Entities[time.Duration]
	loop           *engine.Loop[int]
}

func newRaid() *raid {
	g := &raid{Game: engine.NewGame("raid", "1")}
	g.enemies, g.bolts = engine.NewEntities[time.Duration](g.Game, "enemy", engine.FollowHost), engine.NewEntities[time.Duration](g.Game, "bolt", engine.Despawn)
	g.loop = engine.NewLoop[int](g.Game, "director", 20, nil)
	return g
}

func (g *raid) run(m *engine.Match) error {
	return g.loop.Run(m, func(f engine.Frame, spawned *int) error {
		for ; *spawned < 3; *spawned++ {
			if _, _, err := g.enemies.Spawn(m, f.Time); err != nil {
				return err
			}
		}
		return g.enemies.Update(m, func(e *engine.Entity[time.Duration]) { e.Value = f.Time })
	})
}

func TestReplayShowsTheHostsWorldAcrossACrashAndLaunchedEntities(t *testing.T) {
	const tick = 50 * time.Millisecond
	for recorded, name := range map[int]string{1: "the successor", 2: "a guest"} {
		t.Run(name, func(t *testing.T) {
			g := newRaid()
			sim := enginetest.New(g.Game, enginetest.Options{Network: enginetest.Conditions{Delay: 20 * time.Millisecond}})
			peers, err := sim.Start("founder", "successor", "guest")
			ok(t, err)
			var file bytes.Buffer
			recorder, err := replay.Record(peers[recorded].Match, &file)
			ok(t, err)
			for at := tick; at <= 6*time.Second; at += tick {
				switch at {
				case 2 * time.Second:
					peers[0].Kill()
				case 4 * time.Second:
					_, err := g.bolts.Launch(peers[2].Match, 0, time.Second)
					ok(t, err)
				}
				for _, p := range sim.Peers() {
					ok(t, g.run(p.Match))
				}
				ok(t, sim.Run(tick))
			}
			ok(t, recorder.Close())
			r, err := open(g.Game, file.Bytes())
			ok(t, err)
			player, err := r.Play()
			ok(t, err)

			for _, want := range []struct {
				at    time.Duration
				host  *enginetest.Peer
				bolts int
			}{{5500 * time.Millisecond, sim.Host(), 0}, {time.Second, peers[0], 0}, {4500 * time.Millisecond, sim.Host(), 1}, {3500 * time.Millisecond, sim.Host(), 0}} {
				ok(t, player.Seek(want.at))
				m := player.Match
				for range m.Poll() {
					continue
				}
				enemies, bolts := slices.Collect(g.enemies.All(m)), slices.Collect(g.bolts.All(m))
				amiss := func(e engine.Entity[time.Duration]) bool {
					return e.Owner != want.host.ID() || (m.Clock()-e.Value).Abs() > 3*tick
				}
				if len(enemies) != 3 || slices.ContainsFunc(enemies, amiss) || len(bolts) != want.bolts {
					t.Errorf("at %v, with the clock at %v, it shows %+v and %d bolts", want.at, m.Clock(), enemies, len(bolts))
				}
			}
		})
	}
}
