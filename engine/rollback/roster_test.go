package rollback_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/rollback"
)

// TestNoMishapStallsTheOthers also checks that none costs them an input, or rewrites a settled frame.
func TestNoMishapStallsTheOthers(t *testing.T) {
	mishaps := map[string]func(*room, *racer){
		"crashes":      func(_ *room, victim *racer) { victim.Kill() },
		"quits":        func(_ *room, victim *racer) { victim.Match.Leave() },
		"is hidden":    func(_ *room, victim *racer) { victim.Hide(true) },
		"loads a game": func(_ *room, victim *racer) { victim.Freeze(true) },
	}
	for name, mishap := range mishaps {
		for _, players := range []int{2, 3, 4} {
			for place, role := range []string{"host", "guest"} {
				t.Run(fmt.Sprintf("the %s of %d %s", role, players, name), func(t *testing.T) {
					t.Parallel()
					r := startRace(t, players, usualLink)
					r.makeRestless()
					others, before, deepest := slices.Delete(slices.Clone(r.racers), place, place+1), map[*racer]rollback.Stats{}, 0
					for _, other := range others {
						before[other] = other.Stats()
					}
					mishap(r, r.racers[place])
					r.run(6 * time.Second)
					for other, was := range before {
						is := other.Stats()
						r.expect(is.Stalls == 0 && is.Replaced == was.Replaced, "%s went from %+v to %+v", other.Name, was, is)
						r.expect(is.Frame-was.Frame >= 6*60-2 && is.Frame-is.Settled < 60, "%s went from frame %d to %+v", other.Name, was.Frame, is)
						deepest = max(deepest, other.depths.percentile(1))
					}
					t.Logf("the deepest rollback was %d frames", deepest)
					r.expectAgreement()
				})
			}
		}
	}
}

func TestAJoinerPlaysWithinASecondOfItsSeat(t *testing.T) {
	r := startRace(t, 4, link(100*time.Millisecond, 0.05))
	r.makeRestless()
	for i := range 4 {
		joiner, host := r.Add(fmt.Sprint("joiner", i)), r.racers[0]
		r.until("it is seated", func() bool { _, seated := host.Match.Player(joiner.ID()); return seated })
		seatedAt := r.Now()
		r.until("everyone has settled a frame in which it runs", func() bool {
			return !slices.ContainsFunc(r.racers, func(other *racer) bool { return !r.last().runsIn(other.final()) })
		})
		t.Log(r.Now() - seatedAt)
		r.expect(r.Now()-seatedAt < time.Second, "that is too long")
	}
	r.expectAgreement()
}

func TestAStepSeesEveryComingAndGoing(t *testing.T) {
	r := startRace(t, 3, usualLink)
	host, guest := r.racers[0], r.racers[2]
	seen := len(host.final().Comings)
	expect := func(what string, comings ...string) {
		t.Helper()
		r.until(what, func() bool { return len(host.final().Comings) >= seen+len(comings) })
		r.run(time.Second)
		got := host.final().Comings[seen:]
		r.expect(slices.Equal(got, comings), "when %s, the step saw %v", what, got)
		seen += len(got)
	}
	guest.pads = []pad{{Stride: 1}, {Stride: 2}, {Stride: -3}}
	expect("two more sit down at one peer", "+2.1", "+2.2")
	runners := host.final().Runners
	pace := runners[runnerID{2, 0}].At
	r.expect(pace > 0 && runners[runnerID{2, 1}].At == 2*pace && runners[runnerID{2, 2}].At == -3*pace, "they are at %v", runners)

	guest.pads = nil
	expect("they only watch", "-2.0", "-2.1", "-2.2")
	r.expect(guest.State().Frame >= host.State().Frame-2, "the watcher is behind")
	guest.pads = []pad{{}}
	expect("one plays again", "+2.0")

	r.must(host.Match.SetGroup(guest.ID(), engine.Spectators))
	expect("it is made a spectator", "-2.0")
	r.must(host.Match.SetGroup(guest.ID(), engine.Players))
	expect("it is made a player", "+2.0")

	guest.Restart()
	expect("it restarts", "-2.0", "+2.0")
	r.last().Kill()
	r.run(time.Second)
	r.expect(host.final().Runners[runnerID{2, 0}].Silent && !host.final().Runners[runnerID{1, 0}].Silent, "after a crash they are %v", host.final().Runners)
	expect("it times out", "-2.0")
	guest.Restart()
	expect("it comes back", "+2.0")
	r.expectAgreement()
}

func TestALatePlayersInputIsFilledInByThePredictor(t *testing.T) {
	for name, c := range map[string]struct {
		predict func(pad, int) pad
		further int
	}{
		"by default": {nil, 30 * 10},
		"its own":    {func(last pad, missed int) pad { return pad{Stride: max(0, last.Stride-int8(min(missed, 9)))} }, 9 + 7 + 4},
	} {
		t.Run(name, func(t *testing.T) {
			g := newRaceGame(rollback.Rules[race, pad]{Predict: c.predict})
			r := startRaceOf(t, g, g.Game, 3, enginetest.Options{Network: enginetest.Conditions{Delay: 10 * time.Millisecond}})
			late := r.racers[2]
			late.pads[0].Stride = 10
			r.run(time.Second)
			late.Freeze(true)
			stoppedAt := late.at(late.State())
			r.run(2 * time.Second)
			further := late.at(r.racers[0].final()) - stoppedAt
			r.expect(further == c.further, "it ran %d further", further)
			late.Freeze(false)
			r.run(time.Second)
			replaced := late.Stats().Replaced
			r.expect(replaced >= 118 && replaced <= 122, "%d of its inputs were replaced in two seconds", replaced)
			r.expectAgreement()
		})
	}
}

func TestAFarPlayerDelaysItsInputsToMeetTheDeadline(t *testing.T) {
	r := startRace(t, 2, link(500*time.Millisecond, 0))
	host, far := r.racers[0], r.racers[1]
	r.makeRestless()
	r.run(2 * time.Second)
	before := far.Stats()
	r.run(5 * time.Second)
	r.expect(before.Delay > 3 && far.Stats().Replaced == before.Replaced, "it went from %+v to %+v", before, far.Stats())
	far.SetConditions(usualLink)
	r.run(5 * time.Second)
	r.expect(host.Stats().Delay == 0 && far.Stats().Delay == 0, "once it is near, it has %+v", far.Stats())
}

func TestAThinUplinkCostsFewInputs(t *testing.T) {
	t.Parallel()
	var frames, replaced int
	for seed := range uint64(8) { // the losses come in rare bursts, so one run says little
		g := newRaceGame(rollback.Rules[race, pad]{})
		r := startRaceOf(t, g, g.Game, 4, enginetest.Options{Seed: seed, Network: usualLink})
		thin := r.racers[3]
		thin.LimitUplink(16_000, time.Second) // less than half of what it would use
		r.makeRestless()
		r.run(8 * time.Second)
		before := thin.Stats()
		r.run(30 * time.Second)
		after := thin.Stats()
		r.expect(after.Stalls == 0, "it has %+v", after)
		frames, replaced = frames+after.Frame-before.Frame, replaced+after.Replaced-before.Replaced
	}
	if t.Logf("%d of %d inputs were replaced", replaced, frames); replaced >= frames/20 {
		t.Fail()
	}
}

func TestTheGameStandsStillWhenTheWindowIsFull(t *testing.T) {
	g := newRaceGame(rollback.Rules[race, pad]{Window: 40})
	r := startRaceOf(t, g, g.Game, 4, enginetest.Options{Network: usualLink})
	r.makeRestless()
	survivor := r.racers[3]
	last := survivor.Stats()
	survivor.onFrame = func() {
		now := survivor.Stats()
		r.expect(now.Frame-now.Settled <= 40 && now.Frame >= last.Frame && now.Frame <= last.Frame+15, "it went from %+v to %+v", last, now)
		last = now
	}
	r.racers[0].Kill()
	r.racers[1].Kill()
	r.run(6 * time.Second)
	stalls := survivor.Stats().Stalls
	r.run(time.Second)
	r.expect(stalls > 120 && survivor.Stats().Stalls == stalls, "half of the room died, and it stalled %d and then %d times", stalls, survivor.Stats().Stalls)
	r.expectAgreement()
}

func TestTheGameWaitsWhileNobodyRunsIt(t *testing.T) {
	r := startRace(t, 2, usualLink)
	before := r.racers[0].Stats().Frame
	for _, frozen := range []bool{true, false} {
		for _, racer := range r.racers {
			racer.Freeze(frozen)
		}
		r.run(8 * time.Second)
	}
	for _, racer := range r.racers {
		ran := racer.Stats().Frame - before
		r.expect(ran > 7*60 && ran < 8*60+10, "%s ran %d frames in the eight seconds since", racer.Name, ran)
	}
	r.expectAgreement()
}

func TestTheLoserOfAForkPlaysOnInTheWinnersGame(t *testing.T) {
	r := startRace(t, 4, usualLink)
	r.makeRestless()
	host, loser := r.racers[0], r.racers[3]
	r.Partition(loser.Peer)
	r.run(7 * time.Second)
	r.expect(loser.Stats().Stalls == 0 && loser.Stats().Frame-loser.Stats().Settled < 60, "alone it has %+v", loser.Stats())
	r.Heal()
	r.until("it is reset", func() bool { return len(eventsOf[engine.Reset](loser)) > 0 })
	reset := eventsOf[engine.Reset](loser)[0]
	r.expect(len(reset.Undone()) == 0, "its game is told of %d undone batches", len(reset.Undone()))
	clear(loser.settled)
	r.run(time.Second)
	replaced := loser.Stats().Replaced
	r.run(2 * time.Second)
	r.expect(loser.Stats().Replaced == replaced && !host.final().Runners[runnerID{3, 0}].Silent, "its inputs are still replaced")
	r.expectAgreement()
}

func eventsOf[E engine.Event](r *racer) (found []E) {
	for _, event := range r.events {
		if e, is := event.(E); is {
			found = append(found, e)
		}
	}
	return found
}
