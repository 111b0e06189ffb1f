package enginetest

import (
	"fmt"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/host"
)

func TestAnAnnouncedBlockHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	const load = 3 * host.SilenceLimit
	for _, size := range []int{2, 3, 5} {
		for who := range 2 {
			s, peers := newScene(t, size, Options{Seed: uint64(size), Network: internet, Rate: 10})
			other := peers[1-who]
			peers[who].Match.WillBlock(load)
			peers[who].Pause(load)
			s.grab(other, 1)
			s.ok(s.Until(280*time.Millisecond, func() bool { return s.score(other, other) == 1 }))
			s.ok(s.Run(load))
			s.ok(s.Settle())
			s.undisturbed(fmt.Sprintf("peer %d of %d", who, size))
			s.must(s.Report().Forks == 0, "the match forked")
		}
	}
}

func TestEveryoneLoadsALevelAtOnce(t *testing.T) {
	forSeeds(t, 30, func(seed uint64) {
		s, peers := newScene(t, 2+int(seed%5), Options{Seed: seed, Network: internet, Rate: 10})
		for _, i := range s.random.Perm(len(peers)) {
			peers[i].Match.WillBlock(20 * time.Second)
			peers[i].Pause(time.Duration(1+s.random.IntN(15)) * time.Second)
			s.ok(s.Run(time.Duration(s.random.IntN(80)) * time.Millisecond))
		}
		s.ok(s.Run(16 * time.Second))
		s.ok(s.Settle())
		s.undisturbed("all blocked")
		s.must(s.Report().Forks == 0, "the match forked")
	})
}

func TestAPlayerThatDiesInABlockLeavesWhenItsTimeAndTheLimitAreUp(t *testing.T) {
	s, peers := newScene(t, 3, Options{Network: internet, Rate: 5})
	peers[2].Match.WillBlock(5 * time.Second)
	peers[2].Pause(time.Second)
	s.ok(s.Run(500 * time.Millisecond))
	peers[2].Kill()
	s.ok(s.Run(4*time.Second + host.SilenceLimit))
	s.undisturbed("it may yet return")
	s.ok(s.Until(2*time.Second, func() bool { return len(seen[engine.Left](s, peers[0])) == 1 }))
}

func TestAHostThatQuitsAsItsPartnerWakesHandsEverythingOver(t *testing.T) {
	for after := time.Duration(0); after < 200*time.Millisecond; after += 30 * time.Millisecond {
		s, peers := newScene(t, 2, Options{Seed: 1, Network: internet, Rate: 10})
		peers[1].Match.WillBlock(2 * time.Second)
		peers[1].Pause(2 * time.Second)
		s.grab(peers[0], 1)
		s.ok(s.Run(2*time.Second + after))
		peers[0].Match.Leave()
		s.ok(s.Until(2*time.Second, func() bool { return len(seen[engine.Left](s, peers[1])) > 0 }))
		s.must(s.Report().Forks == 0 && s.score(peers[0], peers[1]) == 1, "%v after it woke: %+v", after, s.Report())
	}
}

func TestABlockAnnouncedWhileAThirdJoinsForksNothing(t *testing.T) {
	s, peers := newScene(t, 2, Options{Network: internet, Rate: 10})
	s.Add("third")
	s.ok(s.Until(10*time.Second, func() bool { return peers[0].replica().Beat().Size == 3 }))
	peers[1].Match.WillBlock(10 * time.Second)
	peers[1].Pause(10 * time.Second)
	s.grab(peers[0], 1)
	s.ok(s.Until(time.Second, func() bool { return s.score(peers[0], peers[0]) == 1 }))
	s.ok(s.Settle())
	s.must(s.Report().Forks == 0, "the match forked")
}

func TestFollowersThatBlockTogetherForkNothing(t *testing.T) {
	for _, size := range []int{3, 4} {
		for gap := time.Duration(0); gap < 250*time.Millisecond; gap += 35 * time.Millisecond {
			s, peers := newScene(t, size, Options{Network: internet, Rate: 10})
			for _, p := range peers[1:] {
				p.Match.WillBlock(20 * time.Second)
				p.Freeze(true) // a poll would end the block
			}
			s.ok(s.Run(gap))
			for _, p := range peers[1:] {
				p.Freeze(false)
				p.Pause(6 * time.Second)
			}
			s.ok(s.Run(7 * time.Second))
			s.ok(s.Settle())
			s.must(s.Report().Forks == 0, "%d peers, silent after %v: the match forked", size, gap)
		}
	}
}
