package enginetest

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

func TestThreeJoinAtOnceUnderLossAndReordering(t *testing.T) {
	forSeeds(t, 20, func(seed uint64) {
		s, _ := newScene(t, 3, Options{Seed: seed, Network: internet})
		s.network.Conditions = Conditions{Delay: 25 * time.Millisecond, Jitter: 60 * time.Millisecond, Loss: 0.2, Duplicate: 0.05}
		newcomers, err := s.Start("x", "y", "z")
		s.ok(err)
		for _, p := range newcomers {
			s.must(p.Joined() || errors.Is(p.Err(), engine.ErrNoRoute), "%s ended with %v", p.Name, p.Err())
		}
	})
}

// joinSteps covers a whole join on the internet network, in steps shorter than any of its trips.
const joinSteps, joinStep = 40, 20 * time.Millisecond

func TestHostDiesAtEachStepOfAJoin(t *testing.T) {
	forSeeds(t, joinSteps, func(seed uint64) {
		for _, size := range []int{2, 3, 4} { // four seat it before it has the state
			s, peers := newScene(t, size, Options{Seed: seed, Network: internet})
			newcomer := s.Add("newcomer")
			s.ok(s.Run(time.Duration(seed) * joinStep))
			s.must(seed < joinSteps || newcomer.Joined(), "the steps no longer cover a whole join")
			peers[0].Kill()
			s.ok(s.Settle())
			s.must(newcomer.Joined() && s.Report().Forks == 0, "joined %t, %v, report %+v", newcomer.Joined(), newcomer.Err(), s.Report())
		}
	})
}

func TestANewcomerIsSeatedSoonAfterItIsGivenTheKey(t *testing.T) {
	const delay = 50 * time.Millisecond
	s, _ := newScene(t, 8, Options{Network: Conditions{Delay: delay}})
	s.ok(s.Run(time.Second))
	newcomer := s.Add("newcomer")
	s.ok(s.Until(5*time.Second, func() bool { return newcomer.run.core.MatchKey() != nil }))
	// At most two one-way trips to hear the host, then its Follow, the state with its join, and the others' beats.
	s.ok(s.Until(6*delay, newcomer.Joined))
}

func TestJoinerDiesOrIsKickedAtEachStep(t *testing.T) {
	forSeeds(t, joinSteps, func(seed uint64) {
		for _, kick := range []bool{false, true} {
			s, peers := newScene(t, 2, Options{Seed: seed, Network: internet, MaxPlayers: 3, FillSeats: true})
			first := s.Add("Ada")
			s.ok(s.Run(time.Duration(seed) * joinStep))
			if kick {
				_, err := peers[0].Match.Kick(first.ID())
				s.ok(err)
			} else {
				first.Kill()
			}
			s.ok(s.Run(time.Second))
			s.ok(s.Settle())
			s.must(!kick || errors.Is(first.Err(), engine.ErrKicked), "the kicked player ended with %v", first.Err())
			second, err := s.Start("Ada")
			s.ok(err)
			player, _ := peers[1].Match.Player(second[0].ID())
			s.must(player.Name == "Ada", "the seat or the name was not freed: %+v, %v", player, second[0].Err())
		}
	})
}

func TestSayingHelloAHundredTimesHoldsOneSeat(t *testing.T) {
	s, peers := newScene(t, 4, Options{Network: internet})
	pest := peers[3]
	for i := range 100 {
		if i == 50 {
			peers[0].Kill()
		}
		for _, session := range pest.run.core.Mesh().Sessions() {
			session.Send(&msgs.Enrol{Name: fmt.Sprint("alias ", i)})
			if i%10 == 0 {
				pest.run.node.Dial(peers[1+i%20/10].run.address) // a new link, and so a new Hello
			}
		}
		s.ok(s.Run(50 * time.Millisecond))
	}
	s.ok(s.Settle())
	s.must(len(seen[engine.Joined](s, peers[1])) == 0 && len(peers[1].Match.Players()) == 3, "players: %v", peers[1].Match.Players())
}

func TestRestartedPlayerKeepsSeatAndScoreAndDropsItsCoinOnce(t *testing.T) {
	for _, away := range []time.Duration{0, 2 * time.Second, time.Minute} {
		for _, who := range []int{0, 2} {
			s, peers := newScene(t, 4, Options{Network: internet})
			p, witness := peers[who], peers[3]
			before, _ := witness.Match.Player(p.ID())
			s.grab(p, 1)
			s.ok(s.Until(time.Second, func() bool { return s.score(p, witness) == 1 }))
			p.Kill()
			s.ok(s.Run(away))
			p.Restart()
			s.ok(s.Settle())
			after, _ := witness.Match.Player(p.ID())
			s.must(after == before && s.score(p, p) == 1, "was %+v, is %+v with score %d", before, after, s.score(p, p))
			s.must(s.game.table.Get(p.Match).Minted == coins+1, "%d coins were made", s.game.table.Get(p.Match).Minted)
			s.must(len(seen[engine.Left](s, witness)) == 1, "left: %+v", seen[engine.Left](s, witness))
		}
	}
}

func TestChangeOfNetworkKeepsThePlayerIn(t *testing.T) {
	s, peers := newScene(t, 4, Options{Network: internet})
	peers[2].ChangeNetwork()
	s.ok(s.Run(time.Second))
	s.ok(s.Settle())
	s.must(len(seen[engine.Left](s, peers[0])) == 0 && s.Report().Forks == 0, "left %v, report %+v", seen[engine.Left](s, peers[0]), s.Report())
}

func TestSeatStopsWaitingAfterTwoMinutes(t *testing.T) {
	s, peers := newScene(t, 3, Options{Rate: 5})
	s.grab(peers[2], 1)
	s.ok(s.Run(time.Second))
	peers[2].Match.Leave()
	s.ok(s.Run(host.SeatWait - time.Second))
	s.must(s.score(peers[2], peers[0]) == 1, "the score did not wait")
	s.ok(s.Run(3 * time.Second))
	s.must(len(s.game.table.Get(peers[0].Match).Scores) == 0, "the score was never released")
}

func TestNewcomerTakesAWaitingSeatAndNotItsRequests(t *testing.T) {
	s, peers := newScene(t, engine.MaxPlayers, Options{Network: internet, Rate: 5})
	s.grab(peers[5], 1)
	leaver, _ := peers[0].Match.Player(peers[5].ID())
	peers[5].Match.Leave()
	s.ok(s.Settle())
	added, err := s.Start("newcomer")
	s.ok(err)
	newcomer, _ := peers[0].Match.Player(added[0].ID())
	s.must(newcomer.Seat == leaver.Seat && s.score(added[0], peers[0]) == 0, "the newcomer is %+v", newcomer)
	s.must(len(winners(s, peers[0])) == len(winners(s, peers[9])), "only some applied the leaver's action")
}

func (s *scene) startTwin(of *Peer) *Peer {
	twin := s.newPeer("twin", s.game.Game, "")
	twin.key = of.key
	twin.start()
	return twin
}

func TestSameIdentityElsewhereReplacesTheOlder(t *testing.T) {
	for _, who := range []int{0, 2} {
		s, peers := newScene(t, 3, Options{Network: internet})
		twin := s.startTwin(peers[who])
		s.ok(s.Until(20*time.Second, func() bool { return twin.Joined() && !peers[who].Running() }))
		s.must(errors.Is(peers[who].Err(), engine.ErrReplaced), "the older ended with %v", peers[who].Err())
		s.ok(s.Settle())
	}
}

func TestRunThatWasReplacedWhileCutOffIsToldWhenItIsBack(t *testing.T) {
	for _, size := range []int{2, 3} {
		for who := range 2 {
			for _, cut := range []time.Duration{500 * time.Millisecond, 5 * time.Second, 20 * time.Second} {
				t.Run(fmt.Sprintf("peer %d of %d for %v", who, size, cut), func(t *testing.T) {
					s, peers := newScene(t, size, Options{Network: internet})
					s.Partition(peers[who])
					twin := s.startTwin(peers[who])
					s.ok(s.Run(cut))
					s.Heal()
					s.ok(s.Until(10*time.Second, func() bool { return twin.Joined() && !peers[who].Running() }))
					s.must(errors.Is(peers[who].Err(), engine.ErrReplaced), "the older ended with %v", peers[who].Err())
					s.ok(s.Settle())
				})
			}
		}
	}
}

func TestRefusedJoinsNameTheirCause(t *testing.T) {
	otherSchema := newScramble()
	engine.NewStream[int](otherSchema.Game, "extra")
	for _, test := range []struct {
		name       string
		game       *engine.Game
		password   string
		maxPlayers int
		want       error
		mentions   string
	}{
		{"full", nil, "sesame", 2, engine.ErrFull, "2 players"},
		{"password", nil, "Sesame", 0, engine.ErrWrongPassword, "password"},
		{"no password", nil, "", 0, engine.ErrWrongPassword, "password"},
		{"version", engine.NewGame("scramble", "2"), "sesame", 0, engine.ErrWrongVersion, "scramble 1, and this program is scramble 2"},
		{"schema", otherSchema.Game, "sesame", 0, engine.ErrWrongVersion, "schema"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s, peers := newScene(t, 2, Options{Network: internet, Password: "sesame", MaxPlayers: test.maxPlayers})
			if test.game == nil {
				test.game = s.game.Game
			}
			p := s.newPeer("newcomer", test.game, test.password)
			p.start()
			s.ok(s.Until(time.Second, func() bool { return !p.Running() }))
			s.must(errors.Is(p.Err(), test.want) && strings.Contains(p.Err().Error(), test.mentions), "got %v", p.Err())
			s.must(p.run.core.MatchKey() == nil && len(seen[engine.Joined](s, peers[0])) == 0, "the refused peer got in")
		})
	}
}

func TestLastSeatGoesToOneOfTwo(t *testing.T) {
	s, _ := newScene(t, 2, Options{Network: internet, MaxPlayers: 3})
	rivals, err := s.Start("x", "y")
	s.ok(err)
	s.must(rivals[0].Joined() != rivals[1].Joined() && errors.Is(errors.Join(rivals[0].Err(), rivals[1].Err()), engine.ErrFull),
		"they ended with %v and %v", rivals[0].Err(), rivals[1].Err())
}

func TestUnreachableMatchIsNoRoute(t *testing.T) {
	s, _ := newScene(t, 2, Options{Network: internet})
	p := s.Add("far")
	s.Partition(p)
	s.ok(s.Until(10*time.Second, func() bool { return !p.Running() }))
	s.must(errors.Is(p.Err(), engine.ErrNoRoute), "got %v", p.Err())
}

func TestNamesAreCleanAndUnique(t *testing.T) {
	s, _ := newScene(t, 1, Options{})
	for _, test := range [][2]string{
		{"Ada", "Ada"}, {"ADA", "ADA 2"}, {" ada\n", "ada 3"}, {"\x1b[31m\u202eRed", "[31mRed"}, {"\x00", "Player"},
		{strings.Repeat("é", 40), strings.Repeat("é", 32)}, {strings.Repeat("É", 40), strings.Repeat("É", 29) + " 2"},
	} {
		p := s.newPeer("p", s.game.Game, "")
		p.Name = test[0]
		p.start()
		s.ok(s.Settle())
		player, _ := p.Match.Player(p.ID())
		s.must(player.Name == test[1], "%q became %q", test[0], player.Name)
	}
}
