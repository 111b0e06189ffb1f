package enginetest

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/host"
)

var internet = Conditions{Delay: 25 * time.Millisecond, Jitter: 5 * time.Millisecond}

// scene is a simulation whose peers do only what the test says, and remember what they see.
type scene struct {
	*Sim
	t      *testing.T
	game   *scramble
	events map[*Peer][]engine.Event
}

type recorder struct {
	scene *scene
	peer  *Peer
}

func (r recorder) Handle(event engine.Event) {
	r.scene.events[r.peer] = append(r.scene.events[r.peer], event)
}
func (recorder) Frame() {}

func newScene(t *testing.T, size int, options Options) (*scene, []*Peer) {
	t.Helper()
	s := &scene{t: t, game: newScramble(), events: map[*Peer][]engine.Event{}}
	if *traced {
		options.Trace = os.Stdout
	}
	options.Invariant = s.game.invariant
	options.Play = func(p *Peer) Player { return recorder{s, p} }
	s.Sim = New(s.game.Game, options)
	var names []string
	for i := range size {
		names = append(names, fmt.Sprintf("p%d", i))
	}
	peers, err := s.Start(names...)
	s.ok(err)
	s.ok(s.Run(2 * host.CheckEvery)) // so that a succession is logged
	clear(s.events)
	return s, peers
}

func (s *scene) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) must(holds bool, format string, args ...any) {
	s.t.Helper()
	if !holds {
		s.t.Fatalf("seed %d: %s", s.options.Seed, fmt.Sprintf(format, args...))
	}
}

func (s *scene) grab(p *Peer, coin uint64) {
	s.t.Helper()
	_, err := s.game.take.Submit(p.Match, take{coin})
	s.ok(err)
}

func (s *scene) score(of, seenBy *Peer) int { return s.game.table.Get(seenBy.Match).Scores[of.ID()] }

// seen returns the events of one type that a peer has had.
func seen[E engine.Event](s *scene, p *Peer) []E {
	var found []E
	for _, event := range s.events[p] {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

// winners returns who has taken the first coin.
func winners(s *scene, p *Peer) (players []engine.PlayerID) {
	for _, e := range seen[engine.Confirmed](s, p) {
		if e.Action == (take{1}) {
			players = append(players, e.Player)
		}
	}
	return players
}

func forSeeds(t *testing.T, count uint64, test func(seed uint64)) {
	t.Parallel()
	if testing.Short() {
		count = min(count, 3)
	}
	for seed := range count {
		test(seed + 1)
	}
}

func TestHostAndItsSuccessorDieDuringARaceForAPickup(t *testing.T) {
	forSeeds(t, 30, func(seed uint64) {
		s, peers := newScene(t, 8, Options{Seed: seed, Network: internet})
		seat := func(p *Peer) int { player, _ := p.Match.Player(p.ID()); return player.Seat }
		slices.SortFunc(peers, func(a, b *Peer) int { return seat(a) - seat(b) }) // the claimants are last to succeed
		s.grab(peers[6], 1)
		s.grab(peers[7], 1)
		s.ok(s.Run(time.Duration(seed) * 4 * time.Millisecond))
		peers[0].Kill()
		if seed%2 == 0 {
			var successor *Peer
			s.ok(s.Until(2*time.Second, func() bool {
				at := slices.IndexFunc(peers[1:], func(p *Peer) bool { return p.replica().Epoch().Host == p.ID() })
				successor = peers[at+1]
				return at >= 0
			}))
			s.must(successor != peers[6] && successor != peers[7], "the test needs both claimants alive")
			s.ok(s.Run(time.Duration(seed) * 4 * time.Millisecond))
			successor.Kill()
		}
		ninth := s.Add("ninth")
		s.ok(s.Settle())
		s.must(ninth.Joined(), "the ninth player is not in: %v", ninth.Err())
		s.must(s.Report().Forks == 0, "the match forked")
		s.must(len(winners(s, peers[6])) == 1 && slices.Equal(winners(s, peers[6]), winners(s, peers[7])),
			"winners are %v and %v", winners(s, peers[6]), winners(s, peers[7]))
		refused := slices.Concat(seen[engine.Refused](s, peers[6]), seen[engine.Refused](s, peers[7]))
		s.must(len(refused) == 1 && errors.Is(refused[0].Err, errGone), "the loser was told %v", refused)
	})
}

func TestHostOfTwoDies(t *testing.T) {
	forSeeds(t, 10, func(seed uint64) {
		s, peers := newScene(t, 2, Options{Seed: seed, Network: internet})
		s.grab(peers[0], 1)
		s.ok(s.Until(time.Second, func() bool { return len(winners(s, peers[0])) == 1 }))
		peers[0].Kill()
		s.ok(s.Until(time.Second, func() bool { return len(seen[engine.HostChanged](s, peers[1])) > 0 }))
		change := seen[engine.HostChanged](s, peers[1])[0]
		s.must(change.Host == peers[1].ID() && !change.Forked, "the change was %+v", change)
		s.must(s.score(peers[0], peers[1]) == 1, "what the dead host saw confirmed is gone")
	})
}

func TestLinkOfTwoIsCutAndHeals(t *testing.T) {
	forSeeds(t, 10, func(seed uint64) {
		s, peers := newScene(t, 2, Options{Seed: seed, Network: internet})
		s.Partition(peers[0])
		s.grab(peers[0], 1)
		s.grab(peers[1], 1)
		s.ok(s.Run(10 * time.Second))
		s.must(len(winners(s, peers[0]))+len(winners(s, peers[1])) == 2, "each side should have awarded the coin")
		s.Heal()
		s.ok(s.Settle())
		for _, p := range peers {
			s.must((len(seen[engine.Reset](s, p)) == 1) == (p != s.Host()), "%s had %d resets", p.Name, len(seen[engine.Reset](s, p)))
			s.must(s.score(peers[0], p)+s.score(peers[1], p) == 1, "one award should stand")
		}
	})
}

func TestMajorityWinsTheHealEvenIfTheForkHasGrownLarger(t *testing.T) {
	forSeeds(t, 5, func(seed uint64) {
		s, peers := newScene(t, 5, Options{Seed: seed, Network: internet})
		s.Partition(peers[0], peers[1])
		s.ok(s.Run(host.SilenceLimit + 3*time.Second))
		peers[3].Match.Leave()
		peers[4].Match.Leave()
		s.ok(s.Run(2 * time.Second))
		s.grab(peers[2], 1)
		s.grab(peers[1], 2)
		s.ok(s.Run(time.Second))
		s.must(seen[engine.HostChanged](s, peers[1])[0].Forked, "the minority did not announce its fork")
		s.Heal()
		s.ok(s.Settle())
		s.must(len(seen[engine.Reset](s, peers[2])) == 0, "the side that kept its majority was reset")
		s.must(s.score(peers[2], peers[0]) == 1 && s.score(peers[1], peers[0]) == 0, "the majority's history should stand")
		player, _ := peers[2].Match.Player(peers[0].ID())
		s.must(player.Seat == 0 && player.Admin, "a loser lost its seat: %+v", player)
	})
}

func TestAShortOutageForksNothing(t *testing.T) {
	forSeeds(t, 10, func(seed uint64) {
		s, peers := newScene(t, 4, Options{Seed: seed, Network: internet})
		s.Partition(peers[0], peers[1])
		s.grab(peers[3], 1)
		s.ok(s.Run(host.ForkGrace - 500*time.Millisecond))
		s.must(len(winners(s, peers[3])) == 0, "half of the roster confirmed an entry")
		s.Heal()
		s.ok(s.Settle())
		s.must(s.Report().Forks == 0 && s.score(peers[3], peers[0]) == 1, "report %+v", s.Report())
	})
}

func TestQuittingHostHandsOverWithoutDetection(t *testing.T) {
	forSeeds(t, 10, func(seed uint64) {
		s, peers := newScene(t, 2+int(seed%5), Options{Seed: seed, Network: internet})
		peers[0].Match.Leave()
		s.ok(s.Until(300*time.Millisecond, func() bool { return len(seen[engine.HostChanged](s, peers[1])) > 0 }))
		s.ok(s.Settle())
		left := seen[engine.Left](s, peers[1])
		s.must(len(left) == 1 && left[0].Reason == "quit" && s.Report().Forks == 0, "left %+v, report %+v", left, s.Report())
		s.must(slices.Equal(seen[engine.Closed](s, peers[0]), []engine.Closed{{}}), "the quitter did not close cleanly")
	})
}

func TestMostOfTheRoomQuitsAtOnceWithoutAFork(t *testing.T) {
	forSeeds(t, 40, func(seed uint64) {
		s, peers := newScene(t, 6, Options{Seed: seed, Network: internet})
		stay := 1 + int(seed%3)
		for _, p := range peers[:6-stay] {
			p.Match.Leave()
		}
		s.ok(s.Until(2*time.Second, func() bool { return len(peers[5].Match.Players()) == stay }))
		s.must(s.Report().Forks == 0, "the match forked")
	})
}

func TestSilentPeerStallsAndThenLeavesOnce(t *testing.T) {
	s, peers := newScene(t, 4, Options{Network: internet})
	peers[2].Kill()
	s.ok(s.Until(time.Second, func() bool { return peers[1].Match.Stats().Links[peers[2].ID()].Route == "none" }))
	s.ok(s.Run(2 * host.SilenceLimit))
	left := seen[engine.Left](s, peers[1])
	s.must(len(left) == 1 && left[0].Player.ID == peers[2].ID() && left[0].Reason == "timeout", "left: %+v", left)
}

func TestPausedHostWakesAndAccusesNobody(t *testing.T) {
	for _, size := range []int{2, 3, 5} {
		for _, pause := range []time.Duration{2 * time.Second, 15 * time.Second, time.Minute} {
			s, peers := newScene(t, size, Options{Seed: uint64(size), Network: internet})
			peers[0].Pause(pause)
			s.ok(s.Run(pause))
			successor := s.Host()
			s.ok(s.Settle())
			s.must(successor != peers[0] && s.Host() == successor, "%d peers, %v: the sleeper took the role back", size, pause)
			s.must(s.Report().Forks+s.Report().Resets == 0, "%d peers, %v: %+v", size, pause, s.Report())
		}
	}
}

func TestPausedFollowerOfTwoDoesNotUndoTheHostsPlay(t *testing.T) {
	forSeeds(t, 10, func(seed uint64) {
		s, peers := newScene(t, 2, Options{Seed: seed, Network: internet})
		peers[1].Pause(8 * time.Second)
		s.grab(peers[0], 1)
		s.ok(s.Run(8 * time.Second))
		s.ok(s.Settle())
		s.must(s.Report().Resets == 0 && s.score(peers[0], peers[1]) == 1, "report %+v", s.Report())
	})
}

func TestHiddenHostHandsOverAndStays(t *testing.T) {
	for _, size := range []int{2, 4} {
		s, peers := newScene(t, size, Options{Network: internet})
		peers[0].Hide(true)
		s.ok(s.Until(time.Second, func() bool { return s.Host() != nil && s.Host() != peers[0] }))
		s.ok(s.Run(3 * time.Minute))
		s.must(peers[1].Match.Stats().Links[peers[0].ID()].Away, "the hidden player is not shown as away")
		peers[0].Hide(false)
		s.ok(s.Run(5 * time.Second))
		s.must(s.Report().Elections == 1 && len(seen[engine.Left](s, peers[1])) == 0, "report %+v", s.Report())
	}
}

func TestEveryTabHiddenKeepsTheMatch(t *testing.T) {
	s, peers := newScene(t, 2, Options{Network: internet})
	peers[1].Hide(true)
	s.ok(s.Run(time.Second))
	peers[0].Hide(true)
	s.ok(s.Run(3 * time.Minute))
	s.must(s.Report().Elections == 0 && len(seen[engine.Left](s, peers[1])) == 0, "report %+v", s.Report())
}

func TestAnHourOfHeavyLossChangesNoHost(t *testing.T) {
	skipUnlessAll(t, "it takes half a minute")
	for _, size := range []int{2, 5} {
		t.Run(fmt.Sprint(size, " peers"), func(t *testing.T) {
			t.Parallel()
			g := newScramble()
			options := stormOptions(g, 1)
			options.Network = Conditions{Delay: 70 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.2}
			s := New(g.Game, options)
			peers, err := s.Start([]string{"a", "b", "c", "d", "e"}[:size]...)
			before := s.Report()
			if err := errors.Join(err, s.Run(time.Hour), s.Settle()); err != nil {
				t.Fatal(err)
			}
			if after := s.Report(); after.Elections != before.Elections || after.Rejoins != before.Rejoins {
				t.Errorf("from %+v to %+v", before, after)
			}
			if entries, held := s.Report().Entries, peers[0].replica().LogLength(); entries < 2*host.MaxLogEntries || held > host.MaxLogEntries/2 {
				t.Errorf("%d of %d entries are still held", held, entries)
			}
		})
	}
}

func TestClocksAgreeAcrossAChangeOfHost(t *testing.T) {
	s, peers := newScene(t, 4, Options{Network: Conditions{Delay: 40 * time.Millisecond, Jitter: 20 * time.Millisecond}})
	before, began := peers[0].Match.Time(), s.Now()
	peers[0].Kill()
	s.ok(s.Run(10 * time.Second))
	for _, p := range peers[1:] {
		off := p.Match.Time() - before - (s.Now() - began)
		s.must(off.Abs() < 40*time.Millisecond, "%s is %v from where the dead host's clock would be", p.Name, off)
	}
}

// The quitting host's last words reach only one follower, which promises to the heir before the
// heir has claimed, and then has a hitch during the election.
func TestAPromiseThatTheHeirDroppedIsNotTakenForAFollow(t *testing.T) {
	forSeeds(t, 10, func(seed uint64) {
		s, peers := newScene(t, 5, Options{Seed: seed, Network: internet, Rate: 10})
		for _, p := range peers[1:4] {
			s.Cut(peers[0], p)
		}
		peers[0].Match.Leave()
		s.ok(s.Run(45 * time.Millisecond))
		peers[0].Kill()
		peers[4].Pause(1500 * time.Millisecond)
		s.ok(s.Run(2 * time.Second))
		s.Heal()
		s.ok(s.Settle())
	})
}
