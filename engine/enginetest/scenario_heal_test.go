package enginetest

import (
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/host"
)

func TestAStragglerDoesNotUndoWhatAMajorityConfirmed(t *testing.T) {
	forSeeds(t, 10, func(seed uint64) {
		// It returns during the takeover, during the grace, or after the survivor has gone on.
		for _, after := range []time.Duration{0, time.Second, 3 * time.Second, 8 * time.Second} {
			s, peers := newScene(t, 3, Options{Seed: seed, Network: internet, Rate: 5})
			victim, survivor := peers[seed%2], peers[1-seed%2]
			mend := s.Partition(peers[2])
			s.write(survivor, 20)
			victim.Kill()
			s.ok(s.Run(after))
			mend()
			s.ok(s.Settle())
			s.must(s.written(peers[2]) == 20 && len(seen[engine.Reset](s, survivor)) == 0, "after %v, %d of 20 stand", after, s.written(peers[2]))
		}
	})
}

func TestTheLastOfAMajorityOutweighsALargerAndBusierSide(t *testing.T) {
	forSeeds(t, 5, func(seed uint64) {
		s, peers := newScene(t, 5, Options{Seed: seed, Network: internet, Rate: 5})
		s.Partition(peers[3], peers[4])
		s.write(peers[2], 2)
		peers[0].Kill()
		peers[1].Kill()
		peers[2].Pause(30 * time.Second)
		s.write(peers[3], 30)
		s.Heal()
		s.ok(s.Settle())
		s.must(s.written(peers[3]) == 2, "%d actions stand", s.written(peers[3]))
		s.must(len(seen[engine.Reset](s, peers[3])[0].Undone()) == 30, "the loser was not told what it lost")
	})
}

func TestASleeperDoesNotUndoTheOthersPlay(t *testing.T) {
	forSeeds(t, 20, func(seed uint64) {
		s, peers := newScene(t, 2, Options{Seed: seed, Network: internet, Rate: 5})
		if seed%4 < 2 { // an earlier takeover is no mark for or against either
			peers[0].Pause(time.Second)
			s.ok(s.Run(3 * time.Second))
		}
		sleeper, awake := peers[seed%2], peers[1-seed%2]
		mend := s.Partition(sleeper)
		sleeper.Pause(time.Minute)
		s.write(awake, 60)
		s.write(sleeper, 8) // its network is slow to return
		mend()
		s.ok(s.Settle())
		s.must(s.written(sleeper) == 60 && len(seen[engine.Reset](s, awake)) == 0, "%d of 60 stand", s.written(sleeper))
	})
}

func TestOfTwoEqualHalvesTheOneThatWasAwakeWins(t *testing.T) {
	forSeeds(t, 8, func(seed uint64) {
		s, peers := newScene(t, 4, Options{Seed: seed, Network: internet, Rate: 5})
		sleepers, awake := peers[seed%2*2:][:2], peers[2-seed%2*2]
		// No link may rest, or the host could miss the other two at different times and keep a majority.
		s.write(awake, 1)
		s.Partition(sleepers...)
		s.ok(s.Run(2 * host.ForkGrace))
		for _, p := range sleepers {
			p.Pause(20 * time.Second)
		}
		s.write(awake, 24)
		s.Heal()
		s.ok(s.Settle())
		s.must(s.written(sleepers[0]) == 25, "%d of 25 stand", s.written(sleepers[0]))
	})
}

func TestASleeperCatchesUpWithNoResetAfterTheLogHasMovedOn(t *testing.T) {
	for who := range 2 {
		s, _ := newScene(t, 0, Options{Network: internet, Rate: 5})
		s.retain = 2
		peers, err := s.Start("a", "b")
		s.ok(err)
		peers[who].Pause(8 * time.Second)
		s.write(peers[1-who], 8)
		s.ok(s.Settle())
		s.undisturbed("a long hitch")
		s.must(len(seen[engine.CaughtUp](s, peers[who])) == 1, "it did not need a snapshot")
	}
}

func TestUndoneActionsThatOptInAreSubmittedAgain(t *testing.T) {
	forSeeds(t, 10, func(seed uint64) {
		s, peers := newScene(t, 2, Options{Seed: seed, Network: internet, Rate: 5})
		s.Partition(peers[0])
		for i, p := range peers {
			_, err := s.game.stamp.Submit(p.Match, stamp{ID: uint64(i)})
			s.ok(err)
			s.write(p, 4)
		}
		s.Heal()
		s.ok(s.Settle())
		stamps := s.game.table.Get(peers[0].Match).Stamps
		s.must(len(stamps) == 2 && s.written(peers[0]) == 4, "stamps %v and %d plain actions stand", stamps, s.written(peers[0]))
	})
}

func TestTheMeshSignalsANewLinkWhenTheTrackerIsGone(t *testing.T) {
	s, peers := newScene(t, 3, Options{Network: internet})
	s.CutTracker(peers...)
	peers[1].run.node.LinkTo(peers[2].run.address).Close()
	s.ok(s.Until(time.Second, func() bool { return peers[1].routeTo(peers[2]) != "direct" }))
	s.ok(s.Until(5*time.Second, func() bool { return peers[1].routeTo(peers[2]) == "direct" }))

	peers[2].ChangeNetwork() // now nothing can carry its signals
	s.ok(s.Run(8 * time.Second))
	s.must(s.Report().MeshSignals > 0 && peers[1].routeTo(peers[2]) == "none", "the route is %s", peers[1].routeTo(peers[2]))
	s.Heal()
	s.ok(s.Settle())
}
