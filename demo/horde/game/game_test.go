package game

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

// player is a simulated player. It presses nothing until it is given a pilot.
type player struct {
	Peer
	sim     *enginetest.Peer
	pilot   func(*Scene) Controls
	refused map[string]int // by code
}

func (p *player) Handle(event engine.Event) {
	if refused, ok := event.(engine.Refused); ok {
		p.refused[string(refused.Result.Status)]++
	}
	p.Peer.Handle(event)
}

func (p *player) Frame() {
	var controls Controls
	if p.pilot != nil {
		controls = p.pilot(&p.Scene)
	}
	if err := p.Peer.Frame(controls); err != nil && !Passing(err) {
		p.sim.Fail(err)
	}
}

type match struct {
	*enginetest.Sim
	t       *testing.T
	players []*player // the first is the host
}

var internet = enginetest.Conditions{Delay: 40 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.02}

func start(t *testing.T, players int, network enginetest.Conditions) *match {
	t.Helper()
	t.Parallel()
	m := &match{t: t}
	m.Sim = enginetest.New(Game, enginetest.Options{Seed: 1, Network: network, Play: func(peer *enginetest.Peer) enginetest.Player {
		m.players = append(m.players, &player{Peer: Peer{Match: peer.Match}, sim: peer, refused: map[string]int{}})
		return m.players[len(m.players)-1]
	}})
	if _, err := m.Start([]string{"Red", "Blue", "Green", "Gold"}[:players]...); err != nil {
		t.Fatal(err)
	}
	m.await("all see the heroes and the ball", 5*time.Second, func(s *Scene) bool { return len(s.Players) == players && s.Ball.ID != 0 })
	return m
}

func (m *match) pilot(pilot func(*Scene) Controls) {
	for _, p := range m.players {
		p.pilot = pilot
	}
}

func (m *match) run(d time.Duration) {
	m.t.Helper()
	if err := m.Run(d); err != nil {
		m.t.Fatal(err)
	}
}

// await runs until something holds of every running player's scene.
func (m *match) await(what string, limit time.Duration, holds func(*Scene) bool) {
	m.t.Helper()
	err := m.Until(limit, func() bool {
		return !slices.ContainsFunc(m.players, func(p *player) bool { return p.sim.Running() && !holds(&p.Scene) })
	})
	if err != nil {
		m.t.Fatalf("waiting until %s: %v", what, err)
	}
}

func onlyReady(*Scene) Controls { return Controls{Ready: true} }

func inPhase(phase Phase) func(*Scene) bool {
	return func(s *Scene) bool { return s.Director.Phase == phase }
}

func kills(s *Scene) (total int) {
	for _, score := range s.Tally.Scores {
		total += score.Kills
	}
	return total + s.Director.Crushed
}

func TestBotsPlayARoundThroughTwoHostsAndThenARematch(t *testing.T) {
	m := start(t, 4, internet)
	m.pilot(Autopilot)
	m.await("wave 2", time.Minute, func(s *Scene) bool { return s.Director.Wave == 2 && len(s.Enemies) > 10 })
	m.Host().Kill()
	m.await("wave 3", time.Minute, func(s *Scene) bool { return s.Director.Wave == 3 && len(s.Enemies) > 10 })
	m.Host().Match.Leave()
	m.await("the round ends", 10*time.Minute, func(s *Scene) bool { return s.Director.Phase.Idle() })
	for _, p := range m.players {
		if score := p.Scene.Score(p.Scene.Me); p.sim.Running() {
			t.Logf("%v at %v: %+v, %+v, refused %v", p.sim.Name, m.Now(), p.Scene.Director, score, p.refused)
			if score.Kills < 50 || score.Gems == 0 || p.Scene.Director.Crushed == 0 || p.refused["missed"]+p.refused["too_far"] > score.Kills/20 {
				t.Error("that is not how a round goes")
			}
		}
	}
	m.await("the rematch", 10*time.Second, func(s *Scene) bool {
		return s.Director.Round == 2 && s.Director.Wave == 1 && kills(s) == 0 && len(s.Gems) == 0 && s.Me.Hero.Health == FullHealth
	})
}

func TestTheHordeOutlivesItsHost(t *testing.T) {
	for name, fault := range map[string]func(*enginetest.Peer){
		"crash":      (*enginetest.Peer).Kill,
		"quit":       func(p *enginetest.Peer) { p.Match.Leave() },
		"hidden tab": func(p *enginetest.Peer) { p.Hide(true); p.Freeze(true) },
	} {
		for _, players := range []int{2, 3} {
			t.Run(fmt.Sprint(name, " of one in ", players), func(t *testing.T) {
				m := start(t, players, internet)
				m.pilot(onlyReady)
				m.await("a wave", 10*time.Second, inPhase(Fighting))
				m.run(500 * time.Millisecond)
				fault(m.Host())

				// Nobody shoots, so each guest must go on drawing the same enemies, a short step at a time.
				guests, first := m.players[1:], m.players[1].Scene.Enemies
				for range 60 {
					var before []Scene
					for _, guest := range guests {
						before = append(before, guest.Scene)
					}
					m.run(time.Second / 30)
					for i, guest := range guests {
						if !slices.EqualFunc(before[i].Enemies, guest.Scene.Enemies, func(was, is engine.Entity[Enemy]) bool {
							return was.ID == is.ID && was.Value.Pos.near(is.Value.Pos, Crawler.Radius())
						}) {
							t.Fatalf("%s saw\n%v and then\n%v", guest.sim.Name, before[i].Enemies, guest.Scene.Enemies)
						}
					}
				}
				if last := m.players[1].Scene.Enemies; len(first) < 20 || last[0].Value.Pos.near(first[0].Value.Pos, 50) {
					t.Errorf("the first of %d enemies went from %v to %v", len(first), first[0].Value.Pos, last[0].Value.Pos)
				}
			})
		}
	}
}

func TestATeamThatStandsStillLoses(t *testing.T) {
	m := start(t, 2, internet)
	m.pilot(onlyReady)
	m.await("a wave", 10*time.Second, inPhase(Fighting))
	m.pilot(nil)
	m.await("defeat", time.Minute, func(s *Scene) bool { return s.Director.Phase == Lost && len(s.Enemies) == 0 })
}

func TestARoundWaitsForThoseWhoAreNotReadyButNotForEver(t *testing.T) {
	m := start(t, 2, internet)
	m.players[1].pilot = onlyReady
	m.run(patience - time.Second)
	m.await("the lobby", time.Second/30, inPhase(Lobby))
	m.await("the round", 2*time.Second, inPhase(Resting))
}

func TestALateJoinerSeesTheWorldAndPlays(t *testing.T) {
	m := start(t, 1, internet)
	m.pilot(onlyReady)
	m.await("a wave", 10*time.Second, inPhase(Fighting))
	wave := len(m.players[0].Scene.Enemies)
	m.Add("Late")
	m.await("the newcomer has it all", 5*time.Second, func(s *Scene) bool { return len(s.Players) == 2 && len(s.Enemies) == wave && s.Ball.ID != 0 })
	m.players[1].pilot = Autopilot
	m.await("the newcomer scores", 20*time.Second, func(s *Scene) bool { return s.Tally.Scores[1].Kills > 0 })
}

func TestAGuestPushesTheBallWithNoLagAndItOutlivesTheGuest(t *testing.T) {
	m := start(t, 3, enginetest.Conditions{Delay: 75 * time.Millisecond})
	guest := m.players[1]
	guest.pilot = func(s *Scene) Controls { return Controls{Move: kickOff.Sub(s.Me.Hero.Pos)} }
	m.players[0].pilot = func(*Scene) Controls { return Controls{Move: Vec{-1, 0}} }
	s := &guest.Scene
	if err := m.Until(5*time.Second, func() bool { return s.Me.Hero.Pos.near(kickOff, BallRadius+HeroRadius) }); err != nil {
		t.Fatal(err)
	}
	guest.pilot = nil
	if m.run(time.Second / 30); s.Ball.Owner != s.Me.ID || !s.Ball.Value.Deadly() {
		t.Fatalf("a frame after the touch the ball is %+v", s.Ball)
	}
	m.run(300 * time.Millisecond)
	last := s.Ball
	guest.sim.Kill()
	m.await("it rolls on", 1500*time.Millisecond, func(s *Scene) bool {
		return s.Ball.ID == last.ID && s.Ball.Owner != last.Owner && !s.Ball.Value.Pos.near(last.Value.Pos, 60)
	})
}

func TestTheHostRefusesFalseClaims(t *testing.T) {
	m := start(t, 2, internet)
	m.pilot(onlyReady)
	m.await("a wave", 10*time.Second, inPhase(Fighting))
	m.run(time.Second)
	guest := m.players[1]
	farthest := slices.MaxFunc(guest.Scene.Enemies, func(a, b engine.Entity[Enemy]) int { return int(b.Value.Pos.Y - a.Value.Pos.Y) })
	elsewhere, brute := hitOn(farthest), hitOn(farthest)
	elsewhere.Where, brute.Breed = guest.Scene.Me.Hero.Pos.spot(), Brute
	_, a := shoot.Submit(guest.Match, hitOn(farthest))
	_, b := shoot.Submit(guest.Match, elsewhere)
	_, c := shoot.Submit(guest.Match, brute)
	_, d := collect.Submit(guest.Match, math.MaxUint32)
	m.run(time.Second)
	if got := fmt.Sprint(guest.refused); errors.Join(a, b, c, d) != nil || got != "map[missed:2 no_such_entity:1 too_far:1]" || kills(&guest.Scene) != 0 {
		t.Errorf("refused: %s", got)
	}
}

func TestStorms(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			_, err := enginetest.Storm(Game, enginetest.Options{Seed: seed, MaxPlayers: 4,
				Play: func(peer *enginetest.Peer) enginetest.Player {
					return &player{Peer: Peer{Match: peer.Match}, sim: peer, pilot: Autopilot, refused: map[string]int{}}
				},
				Invariant: func(m *engine.Match) error {
					if count := len(slices.Collect(balls.All(m))); count > 1 {
						return fmt.Errorf("there are %d balls", count)
					}
					return nil
				},
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
}
