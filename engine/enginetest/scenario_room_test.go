package enginetest

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
)

// request waits for a request to take effect.
func (s *scene) request(_ engine.Request, err error) {
	s.t.Helper()
	s.ok(err)
	s.ok(s.Run(time.Second))
	s.ok(s.Settle())
}

func TestAClosedMatchLetsBackOnlyThoseWithSeats(t *testing.T) {
	s, peers := newScene(t, 3, Options{Network: internet, Rate: 5, PassAdmin: true})
	s.request(peers[0].Match.SetOpen(false))
	peers[0].Kill()
	s.ok(s.Settle())
	added, err := s.Start("stranger")
	s.ok(err)
	s.must(errors.Is(added[0].Err(), engine.ErrNotOpen), "the stranger got %v", added[0].Err())
	peers[0].Restart()
	s.ok(s.Settle())
	s.must(peers[0].Joined(), "the founder got %v", peers[0].Err())
	s.request(peers[0].Match.SetOpen(true))
	added[0].Restart()
	s.ok(s.Settle())
	s.must(added[0].Joined(), "the stranger got %v", added[0].Err())
}

func TestApproveTurnsANewcomerAwayBeforeItHasTheState(t *testing.T) {
	errNotInvited := &engine.Refusal{Code: "not_invited", Message: "you are not on the list"}
	game := engine.NewGame("club", "1")
	engine.NewState(game, "list", engine.Hooks[[]string]{
		New: func() []string { return []string{"b", "c", "d"} },
		Approve: func(list *[]string, at engine.Context) error {
			if at.Player.Name == "bomb" {
				panic("boom")
			}
			if !slices.Contains(*list, at.Player.Name) {
				return errNotInvited
			}
			return nil
		},
	})
	s := &scene{t: t, events: map[*Peer][]engine.Event{}}
	s.Sim = New(game, Options{Network: internet, Play: func(p *Peer) Player { return recorder{s, p} }})
	peers, err := s.Start("a", "b", "c")
	s.ok(err)
	peers[0].Kill() // the rule moves with the role
	s.ok(s.Settle())
	added, err := s.Start("d", "x", "bomb")
	s.ok(err)
	s.must(added[0].Joined() && errors.Is(added[1].Err(), errNotInvited) && !added[2].Running(), "they got %v, %v and %v", added[0].Err(), added[1].Err(), added[2].Err())
	s.must(added[1].replica().Ledger().Mark.Index == 0, "one that was refused has the state")
	panics := seen[engine.Panicked](s, s.Host())
	s.must(len(panics) == 1 && panics[0].Rule == "list.Approve", "the host's game saw %+v", panics)
	peers[0].Restart()
	s.ok(s.Settle())
	s.must(peers[0].Joined(), "a player with a seat was asked about: %v", peers[0].Err())
}

func TestThePreferredHostTakesTheRoleWheneverItCan(t *testing.T) {
	for _, size := range []int{2, 4} {
		s, peers := newScene(t, size, Options{Network: internet, Rate: 5})
		favourite := peers[size-1]
		hosts := func(want bool) {
			t.Helper()
			s.ok(s.Until(8*time.Second, func() bool { return s.Host() != nil && (s.Host() == favourite) == want }))
			elections := s.Report().Elections
			s.ok(s.Run(5 * time.Second))
			s.must(s.Report().Elections == elections, "the role did not stay")
		}
		s.request(peers[0].Match.PreferHost(favourite.ID()))
		hosts(true)
		favourite.Hide(true)
		hosts(false)
		favourite.Hide(false)
		hosts(true)
		favourite.Kill()
		hosts(false)
		favourite.Restart()
		hosts(true)
		s.request(peers[0].Match.HandOver(peers[0].ID()))
		hosts(false)
	}
}

func TestTheAdminsRolePassesOnOnlyIfTheMatchSaysSo(t *testing.T) {
	for _, passes := range []bool{false, true} {
		s, peers := newScene(t, 3, Options{Network: internet, Rate: 5, PassAdmin: passes})
		admins := func() (count int) {
			s.ok(s.Run(time.Second))
			s.ok(s.Settle())
			for _, player := range peers[2].Match.Players() {
				if player.Admin {
					count++
				}
			}
			return count
		}
		peers[0].Pause(5 * time.Second)
		s.ok(s.Run(6 * time.Second))
		peers[0].Restart()
		s.must(admins() == 1, "a hitch or a restart made another admin")
		peers[0].Match.Leave()
		s.must((admins() == 1) == passes, "passes: %t; %d admins", passes, admins())
	}
}

func TestAFollowerCountsAcknowledgementsItself(t *testing.T) {
	const trip = 25 * time.Millisecond
	for size, trips := range map[int]time.Duration{2: 2, 3: 2, 4: 3, 8: 3} {
		s, peers := newScene(t, size, Options{Network: Conditions{Delay: trip}})
		s.grab(peers[1], 1)
		s.ok(s.Until(trips*trip+pollEvery, func() bool { return peers[1].replica().OpenRequests() == 0 }))
	}
}

func TestAdmitSeesWhatTheSenderHadSeenConfirmed(t *testing.T) {
	game := engine.NewGame("ladder", "1")
	height := engine.NewState(game, "height", engine.Hooks[int]{})
	climb := engine.NewAction(height, "climb", engine.Rules[int, int]{
		For: engine.Players,
		Admit: func(height *int, _ engine.Admission, from int) error {
			if *height != from {
				return errors.New("the host is behind")
			}
			return nil
		},
		Execute: func(height *int, _ engine.Context, _ int) { *height++ },
	})
	for _, names := range [][]string{{"a", "b"}, {"a", "b", "c", "d", "e"}} {
		s := &scene{t: t, Sim: New(game, Options{Network: Conditions{Delay: 10 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.1}, Rate: 100})}
		peers, err := s.Start(names...)
		s.ok(err)
		for from := range 100 {
			_, err := climb.Submit(peers[1].Match, from)
			s.ok(err)
			s.ok(s.Until(5*time.Second, func() bool { return *height.Get(peers[1].Match) > from }))
		}
	}
}

func TestATakeoverTakesTwoRoundTripsAfterTheSuspicion(t *testing.T) {
	forSeeds(t, 10, func(seed uint64) {
		s, peers := newScene(t, 8, Options{Seed: seed, Network: Conditions{Delay: 25 * time.Millisecond}})
		var step uint32
		s.move(peers[7], &step, 5, 30*time.Second, func() {}) // so that the links show themselves clean, and the host does not rest
		peers[0].Kill()
		s.ok(s.Until(440*time.Millisecond, func() bool { return s.Host() != nil }))
		second := s.Host()
		s.ok(s.Run(2 * time.Second))
		second.Match.Leave()
		s.ok(s.Until(110*time.Millisecond, func() bool { return s.Host() != nil && s.Host() != second }))
	})
}
