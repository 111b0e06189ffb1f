package rollback_test

import (
	"bytes"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/replay"
	"github.com/peerfray/peerfray/engine/rollback"
	"github.com/peerfray/peerfray/msgs/space"
)

func TestAnInputTakesEffectAfterItsDelay(t *testing.T) {
	for _, delay := range []int{0, 2, 6} {
		r := startRace(t, 2, enginetest.Conditions{Delay: 60 * time.Millisecond})
		own, other := r.racers[1], r.racers[0]
		own.SetDelay(delay)
		r.run(time.Second)
		clear(other.depths)
		own.pads[0].Stride = 1
		givenAt := own.Stats().Frame + 1
		r.until("it moves", func() bool { return own.at(own.State()) > 0 })
		r.expect(own.Stats().Frame == givenAt+delay, "with a delay of %d it moved after %d frames", delay, own.Stats().Frame-givenAt)
		r.run(time.Second)
		depth := other.depths.percentile(1)
		r.expect(depth >= 3-delay && depth <= max(0, 5-delay), "with a delay of %d the other rolled back %d frames", delay, depth)
		r.expect(len(eventsOf[engine.Received](other)) == 0, "its game was given the packets of inputs")
		r.expect(r.game.race.Start(own.Match) == own.Session, "a second Start gave another session")
	}
}

func TestALoopOfAnyRateKeepsTimeAndLosesNoInput(t *testing.T) {
	for _, rate := range []int{10, 30, 50, 100} {
		g := newRaceGame(rollback.Rules[race, pad]{})
		// No loss: at ten a second, the packet after a lost one is past the deadline.
		r := startRaceOf(t, g, g.Game, 2, enginetest.Options{Rate: rate, Network: link(50*time.Millisecond, 0)})
		guest := r.racers[1]
		before := guest.Stats()
		r.run(3 * time.Second)
		after := guest.Stats()
		ran := after.Frame - before.Frame
		r.expect(ran >= 179 && ran <= 181 && after.Replaced == before.Replaced, "at %d a second it went from %+v to %+v", rate, before, after)
		r.expectAgreement()
	}
}

func TestEffectsFireOnceAndResultsFeedTheirActionOnce(t *testing.T) {
	r := startRace(t, 4, link(100*time.Millisecond, 0.05))
	ringer := r.racers[3]
	var rung []bell
	for note := 1; note <= 40; note++ {
		if note == 20 {
			r.Host().Kill()
		}
		r.racers[2].pads[0].Noise++ // so that the frames are run again
		ringer.pads[0].Bell = uint8(note)
		rung = append(rung, bell{3, note})
		r.run(70 * time.Millisecond)
	}
	r.run(2 * time.Second)
	for _, racer := range r.racers[1:] {
		var heard []bell
		for _, effect := range racer.effects {
			heard = append(heard, effect.Value.(bell))
		}
		r.expect(slices.Equal(heard, rung), "%s heard %v", racer.Name, heard)
		listed := *r.game.bells.Get(racer.Match)
		r.expect(slices.Equal(listed, slices.Delete(slices.Clone(rung), crackedBell-1, crackedBell)), "%s lists %v", racer.Name, listed)
	}
}

func TestAnEffectThatNeverHappenedIsCancelledAndFeedsNothing(t *testing.T) {
	r := startRace(t, 3, usualLink)
	cutOff := r.racers[2]
	r.Partition(cutOff.Peer)
	cutOff.pads[0].Bell = 7
	r.run(50 * time.Millisecond)
	cutOff.pads[0].Bell = 0
	r.run(1500 * time.Millisecond) // for longer than states are kept
	r.Heal()
	r.run(2 * time.Second)
	effects := cutOff.effects
	r.expect(len(effects) == 2 && !effects[0].Cancelled && effects[1].Cancelled && effects[1].Value == bell{2, 7}, "it was told %+v", effects)
	r.expect(len(r.racers[0].effects)+len(*r.game.bells.Get(cutOff.Match)) == 0, "the bell was rung")
	r.expectAgreement()
}

func TestASmootherGlidesWhereTheStateJumps(t *testing.T) {
	r := startRace(t, 2, enginetest.Conditions{Delay: 100 * time.Millisecond})
	viewer, mover, id := r.racers[0], r.racers[1], runnerID{1, 0}
	locate := func(state *race, found func(runnerID, space.Vector)) {
		for id, runner := range state.Runners {
			found(id, space.Vector{X: float64(runner.At)})
		}
	}
	smoother, snapper := rollback.NewSmoother(viewer.Session, locate), rollback.NewSmoother(viewer.Session, locate)
	snapper.Snap = 30
	var last, longest [3]float64
	viewer.onFrame = func() {
		smooth, _ := smoother.Position(id)
		snapped, _ := snapper.Position(id)
		for i, x := range []float64{float64(mover.at(viewer.State())), smooth.X, snapped.X} {
			last[i], longest[i] = x, max(longest[i], math.Abs(x-last[i]))
		}
	}
	mover.pads[0].Stride = 10
	r.run(time.Second)
	r.expect(longest[0] >= 60 && longest[1] < 27 && longest[2] >= 50, "the longest moves, as run, smoothed and snapped, were %v", longest)
	r.expect(last[1] <= last[0] && last[1] >= last[0]-10.01, "it is drawn at %v, and is at %v", last[1], last[0])
	mover.pads = nil
	r.run(time.Second)
	_, exists := smoother.Position(id)
	r.expect(!exists, "it is drawn after it has gone")
}

func TestAPauseStopsTheFrames(t *testing.T) {
	r := startRace(t, 3, usualLink)
	r.makeRestless()
	host, guest := r.racers[0], r.racers[2]
	r.must(host.Match.Pause())
	r.run(time.Second)
	before := guest.Stats()
	r.Add("joiner")
	r.run(7 * time.Second)
	r.expect(guest.Stats().Frame == before.Frame && r.last().Stats().Frame > before.Frame-12, "in the pause they are at %d and %d", guest.Stats().Frame, r.last().Stats().Frame)
	r.must(host.Match.Resume())
	r.run(time.Second)
	after := guest.Stats()
	r.expect(after.Frame > before.Frame+45 && after.Frame < before.Frame+62, "it went from frame %d to %d", before.Frame, after.Frame)
	r.expect(after.Stalls == 0 && after.Replaced == before.Replaced && r.last().runsIn(guest.final()), "it has %+v", after)
	r.expectAgreement()
}

func TestADesyncIsFoundAndRepaired(t *testing.T) {
	r := startRace(t, 3, enginetest.Conditions{Delay: 20 * time.Millisecond})
	vandal := r.racers[1]
	vandal.State().Chain++
	r.run(time.Second)
	r.expect(vandal.Stats().Mismatches == 1 && vandal.State().Chain == 0, "it has %+v, and a chain of %d", vandal.Stats(), vandal.State().Chain)
}

func TestAFrameWhoseStepPanicsChangesNothing(t *testing.T) {
	r := startRace(t, 3, usualLink)
	host, clumsy := r.racers[0], r.racers[2]
	clumsy.pads[0].Stride = stumble
	r.run(500 * time.Millisecond)
	clumsy.pads[0].Stride = 0
	r.run(2 * time.Second)
	for _, racer := range r.racers {
		stats := racer.Stats()
		r.expect(stats.Panics > 0 && stats.Frame-stats.Settled < 30 && clumsy.at(racer.final()) == 0, "%s has %+v and %+v", racer.Name, stats, racer.final())
	}
	r.expect(len(eventsOf[engine.Panicked](host)) > 0, "the game was not told")
	r.expectAgreement()
}

func TestAMatchGoesOnFromASave(t *testing.T) {
	r := startRace(t, 2, usualLink)
	r.racers[0].pads[0].Stride = 1
	r.run(time.Second)
	frame, state := r.racers[0].Settled()
	save, err := r.racers[0].Match.Save()
	must(t, err)

	g := newRaceGame(rollback.Rules[race, pad]{Rate: 30})
	resumed, err := g.From(save)
	must(t, err)
	next := startRaceOf(t, g, resumed, 1, enginetest.Options{})
	after := next.racers[0].final()
	r.expect(after.Frame > frame+20 && after.Frame < frame+45, "it went on from frame %d to %d", frame, after.Frame)
	r.expect(slices.Equal(after.Comings[len(state.Comings):], []string{"-0.0", "-1.0", "+0.0"}), "the step saw %v", after.Comings)
}

func TestAReplayShowsEveryFrameWithItsEffects(t *testing.T) {
	r := startRace(t, 3, usualLink)
	var file bytes.Buffer
	witness := r.racers[1]
	recorder, err := replay.Record(witness.Match, &file)
	must(t, err)
	r.racers[2].restless = true
	r.run(time.Second)
	witness.pads[0].Bell = 5
	r.run(time.Second)
	r.Host().Kill()
	r.run(3 * time.Second)
	must(t, recorder.Close())

	recording, err := replay.Read(r.game.Game, file.Bytes())
	must(t, err)
	_, err = recording.Verify()
	must(t, err)
	player, err := recording.Play()
	must(t, err)
	session := r.game.race.Start(player.Match)
	watch := func(until time.Duration) (frames []int, effects []rollback.Effect) {
		for player.Position() < until {
			must(t, player.Advance(time.Second/60))
			for range player.Match.Poll() {
			}
			session.Advance()
			frame := session.Stats().Frame
			if hash, known := witness.settled[frame]; known && hash != r.game.race.Hash(session.State()) {
				t.Fatalf("frame %d differs", frame)
			}
			frames, effects = append(frames, frame), append(effects, session.Effects()...)
		}
		return frames, effects
	}
	for range 2 {
		frames, effects := watch(2 * time.Second)
		steady := frames[30:]
		r.expect(len(slices.Compact(slices.Clone(steady))) == len(steady) && steady[len(steady)-1]-steady[0] == len(steady)-1, "it showed %v", frames)
		r.expect(len(effects) == 1 && effects[0].Value == bell{1, 5}, "its effects were %v", effects)
		rest, _ := watch(recording.Length)
		r.expect(rest[len(rest)-1] > frames[0]+250, "it ended at frame %d", rest[len(rest)-1])
		must(t, player.Seek(0))
	}
}
