package engine_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/motion"
	"github.com/peerfray/peerfray/msgs/space"
)

type craft struct{ Place motion.Pose }

func (c *craft) Pose() motion.Pose     { return c.Place }
func (c *craft) SetPose(p motion.Pose) { c.Place = p }

func quantile[T time.Duration | float64](samples []T, share float64) T {
	slices.Sort(samples)
	return samples[int(share*float64(len(samples)-1))]
}

// jumpSize is a quarter of the arena ship's radius. A jump is a frame in which the drawn ship
// moves that much further, or otherwise, than in the frame before; the ship's own engine makes
// at most a twentieth of that difference.
const jumpSize = 4.5

// canvas measures one way of drawing a ship, frame by frame.
type canvas struct {
	at, step      space.Vector
	frames, jumps int
	errors        []float64
}

func (c *canvas) draw(at, truth space.Vector) {
	step := at.Sub(c.at)
	if c.frames++; c.frames > 2 && step.Distance(c.step) > jumpSize {
		c.jumps++
	}
	c.at, c.step, c.errors = at, step, append(c.errors, at.Distance(truth))
}

// forsaken snaps to each update, and flies on at its velocity, which after 56 ms of silence
// decays by 6.11% each 71st of a second.
func forsaken(s engine.Sample[craft]) space.Vector {
	const frame, kept = time.Second / 71, 1 - 0.0611
	travelled := min(s.Age, 4*frame).Seconds()
	if late := s.Age - 4*frame; late > 0 {
		travelled += frame.Seconds() * (1 - math.Pow(kept, float64(late)/float64(frame))) / (1 - kept)
	}
	return s.Value.Place.Position.Add(s.Value.Place.Velocity.Scale(travelled))
}

// The ship handles as the arena's does, and its pilot changes its mind three times a second.
// Time is virtual, so the figures are the same on every machine. Run with -v to read them.
func TestRemoteShipIsDrawnWithoutJumps(t *testing.T) {
	const oneWay, frameTime = 50 * time.Millisecond, time.Second / 60
	game := engine.NewGame("motion", "1")
	ships := engine.NewStream[craft](game, "ship")
	tb := newTable(t, game, 3, enginetest.Options{
		Network: enginetest.Conditions{Delay: oneWay - 10*time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.1}, Rate: 60, Drift: 5e-5,
	})
	tb.expect(tb.peers[0], engine.OK)(tb.peers[0].Match.SetRate(30))
	pilot, viewer := tb.peers[1], tb.peers[2]
	var (
		ship          = motion.Pose{Orientation: space.Facing(0)}
		thrust        float64
		ours, snapped canvas
		delays        []time.Duration
		fidelity      []float64
	)
	tb.frame = func(p *enginetest.Peer) {
		if p == pilot {
			if p.Rand.IntN(20) == 0 {
				thrust, ship.Spin.Z = float64(p.Rand.IntN(4)-1)/2, 3.8*float64(p.Rand.IntN(3)-1)
			}
			ship.Orientation = ship.Orientation.Turned(ship.Spin.Scale(frameTime.Seconds()))
			ship.Velocity = ship.Velocity.Add(ship.Orientation.Forward().Scale(750 * math.Ceil(thrust) * frameTime.Seconds())).Scale(math.Exp(-2.2 * frameTime.Seconds()))
			ship.Position = ship.Position.Add(ship.Velocity.Scale(frameTime.Seconds()))
			tb.ok(ships.Publish(p.Match, craft{ship}))
		}
		for _, drawn := range ships.Smoothed(p.Match) {
			if p == viewer && tb.sim.Now() > 5*time.Second {
				newest, _ := ships.Get(p.Match, pilot.ID())
				then, _ := ships.Rewound(pilot.Match, pilot.ID(), drawn.At)
				ours.draw(drawn.Value.Place.Position, ship.Position)
				snapped.draw(forsaken(newest), ship.Position)
				delays, fidelity = append(delays, pilot.Match.Clock()-drawn.At-oneWay), append(fidelity, drawn.Value.Place.Position.Distance(then.Value.Place.Position))
			}
		}
	}
	tb.pass(10 * time.Minute)
	for name, c := range map[string]*canvas{"smoothed": &ours, "snapped and reckoned": &snapped} {
		t.Logf("%s: %d jumps in %d frames; from the ship's present place p50 %.1f, p99 %.1f units", name, c.jumps, c.frames, quantile(c.errors, 0.5), quantile(c.errors, 0.99))
	}
	t.Logf("smoothed: later than the one-way delay by p50 %v, max %v; from the ship's place at that time p50 %.2f, p99 %.2f units",
		quantile(delays, 0.5), quantile(delays, 1), quantile(fidelity, 0.5), quantile(fidelity, 0.99))
	tb.must(ours.frames > 30000 && ours.jumps*1000 <= ours.frames && snapped.jumps > 10*ours.jumps, "too many jumps, or the measure sees none")
	tb.must(quantile(delays, 1) <= 120*time.Millisecond && quantile(fidelity, 0.99) < jumpSize, "drawn too late, or in the wrong place")
}

func TestClocksAgreeAndNeverRunBackwards(t *testing.T) {
	var spreads []time.Duration
	for seed := range uint64(5) {
		tb := newTable(t, engine.NewGame("clock", "1"), 4, enginetest.Options{
			Seed: seed, Network: enginetest.Conditions{Delay: 40 * time.Millisecond, Jitter: 20 * time.Millisecond}, Rate: 5, Drift: 5e-5,
		})
		tb.pass(3 * time.Second)
		for step := range 1200 {
			if step == 600 {
				tb.peers[0].Kill()
			}
			tb.pass(100 * time.Millisecond) // the simulator checks at every step that no clock goes back
			for _, a := range tb.sim.Peers() {
				for _, b := range tb.sim.Peers() {
					if a.Name < b.Name {
						spreads = append(spreads, (a.Match.Clock() - b.Match.Clock()).Abs())
					}
				}
			}
		}
	}
	t.Logf("between two peers: p50 %v, p95 %v, max %v", quantile(spreads, 0.5), quantile(spreads, 0.95), quantile(spreads, 1))
	if quantile(spreads, 0.95) > 5*time.Millisecond {
		t.Error("the clocks do not agree")
	}
}
