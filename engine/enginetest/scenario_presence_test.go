package enginetest

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/host"
)

// undisturbed fails if any game has been told of a leave or a reset.
func (s *scene) undisturbed(story string) {
	s.t.Helper()
	for _, p := range s.Peers() {
		s.must(len(seen[engine.Left](s, p))+len(seen[engine.Reset](s, p)) == 0,
			"%s: %s saw %+v and %+v", story, p.Name, seen[engine.Left](s, p), seen[engine.Reset](s, p))
	}
}

// write has a peer add a byte to the paper each second.
func (s *scene) write(p *Peer, seconds int) {
	s.t.Helper()
	for range seconds {
		_, err := s.game.scribble.Submit(p.Match, scribble{[]byte{1}})
		s.ok(err)
		s.ok(s.Run(time.Second))
	}
}

func (s *scene) written(seenBy *Peer) int { return len(s.game.table.Get(seenBy.Match).Paper) }

func TestAHitchCostsNothing(t *testing.T) {
	t.Parallel()
	for size := 2; size <= 4; size++ {
		for _, hitch := range []time.Duration{350 * time.Millisecond, 700 * time.Millisecond, 2 * time.Second, 5 * time.Second, 9 * time.Second} {
			for who := range 2 {
				s, peers := newScene(t, size, Options{Seed: uint64(hitch), Network: internet})
				pet, _, err := s.game.pets.Spawn(peers[who].Match, 1)
				s.ok(err)
				s.write(peers[who], 1)
				peers[who].Pause(hitch)
				s.write(peers[1-who], 10)
				s.ok(s.Settle())
				s.undisturbed(fmt.Sprintf("peer %d of %d stopped for %v", who, size, hitch))
				_, kept := s.game.pets.Get(peers[who].Match, pet)
				s.must(kept && s.written(peers[who]) == 11, "the entity is kept: %t; %d actions stand", kept, s.written(peers[who]))
			}
		}
	}
}

func TestNobodyLeavesBeforeTheSilenceLimit(t *testing.T) {
	t.Parallel()
	for _, limit := range []time.Duration{2 * time.Second, host.SilenceLimit, 30 * time.Second} {
		for _, test := range []struct{ size, victim, dead int }{{2, 0, 1}, {2, 1, 1}, {3, 0, 2}, {5, 0, 1}} {
			s, peers := newScene(t, test.size, Options{Network: internet, SilenceLimit: limit, Rate: 5})
			for _, p := range peers[test.victim:][:test.dead] {
				p.Kill()
			}
			witness := s.Peers()[0]
			s.ok(s.Run(limit))
			s.undisturbed(fmt.Sprintf("%+v, %v", test, limit))
			s.ok(s.Until(host.ForkGrace+2*time.Second, func() bool { return len(seen[engine.Left](s, witness)) == test.dead }))
		}
	}
}

func TestASuccessorThatCannotHearAPlayerStillWaitsForIt(t *testing.T) {
	s, peers := newScene(t, 3, Options{Network: internet, Rate: 5})
	s.Cut(peers[2], peers[1])
	s.ok(s.Run(2 * host.SilenceLimit))
	peers[0].Kill()
	s.ok(s.Run(host.SilenceLimit - time.Second))
	s.undisturbed("the relay died")
}

func TestTwoCrashesInARowAmongThreeForkNothing(t *testing.T) {
	forSeeds(t, 5, func(seed uint64) {
		s, peers := newScene(t, 3, Options{Seed: seed, Network: internet})
		peers[0].Kill()
		s.ok(s.Run(1500 * time.Millisecond))
		s.Host().Kill()
		s.ok(s.Until(time.Second, func() bool { return s.Host() != nil }))
		s.must(s.Report().Forks == 0, "the match forked")
	})
}

func TestKickingEveryoneForksNothing(t *testing.T) {
	t.Parallel()
	for _, size := range []int{2, 3, 4, 7, engine.MaxPlayers} {
		for _, hosts := range []bool{true, false} {
			s, peers := newScene(t, size, Options{Network: Conditions{Delay: 75 * time.Millisecond, Loss: 0.02}, Rate: 5})
			if !hosts {
				s.request(peers[0].Match.HandOver(peers[1].ID()))
				s.must(s.Host() == peers[1], "the role did not move")
			}
			for _, p := range peers[1:] {
				_, err := peers[0].Match.Kick(p.ID())
				s.ok(err)
			}
			s.ok(s.Until(10*time.Second, func() bool { return len(s.Peers()) == 1 }))
			s.ok(s.Settle())
			s.must(s.Report().Forks == 0, "%d peers, the admin hosts: %t; the match forked", size, hosts)
			s.must(!slices.ContainsFunc(peers[1:], func(p *Peer) bool { return !errors.Is(p.Err(), engine.ErrKicked) }), "one was not told")
		}
	}
}

func TestADroppedPlayersSeatIsKeptUntilTheHoldEnds(t *testing.T) {
	t.Parallel()
	for _, size := range []int{2, 4, engine.MaxPlayers} {
		s, peers := newScene(t, size, Options{Network: internet, MaxPlayers: size, SeatHold: 20 * time.Second, Rate: 5})
		dropOut := func() (stranger *Peer) {
			peers[1].Kill()
			s.ok(s.Settle())
			added, err := s.Start("stranger")
			s.ok(err)
			return added[0]
		}
		s.must(errors.Is(dropOut().Err(), engine.ErrFull), "a stranger took the seat")
		peers[1].Restart()
		s.ok(s.Settle())
		s.must(peers[1].Joined(), "it could not come back: %v", peers[1].Err())
		stranger := dropOut()
		s.ok(s.Run(21 * time.Second))
		stranger.Restart()
		s.ok(s.Settle())
		s.must(stranger.Joined(), "the seat was never released: %v", stranger.Err())
	}
}

func TestAGameMayPreferToFillTheSeat(t *testing.T) {
	s, peers := newScene(t, 3, Options{Network: internet, MaxPlayers: 3, FillSeats: true, Rate: 5})
	peers[2].Kill()
	s.ok(s.Settle())
	added, err := s.Start("stranger")
	s.ok(err)
	peers[2].Restart()
	s.ok(s.Settle())
	s.must(added[0].Joined() && errors.Is(peers[2].Err(), engine.ErrFull), "they ended with %v and %v", added[0].Err(), peers[2].Err())
}
