package rink

import (
	"fmt"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/rollback"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestHockeyIsDeterministic(t *testing.T) {
	must(t, New(20*time.Second).Play.SyncTest(Rate*60, Exhibition))
}

func TestNothingLeavesTheIceAndTheTeamsStayEqual(t *testing.T) {
	_, err := New(DefaultPeriod).Play.Run(Rate*600, func(r *Rink, frame int) [][]Stick {
		for _, s := range r.Skaters {
			if s.Body.At.X.Abs() > HalfLength-SkaterRadius+percent || s.Body.At.Y.Abs() > HalfWidth-SkaterRadius+percent {
				t.Fatalf("in frame %d a skater is at %v", frame, s.Body.At)
			}
		}
		if at := r.Puck.At; at.Y.Abs() > HalfWidth || at.X.Abs() > HalfLength && at.Y.Abs() > HalfMouth || at.X.Abs() > HalfLength+NetDepth {
			t.Fatalf("in frame %d the puck is at %v", frame, at)
		}
		if _, skaters := r.count(); skaters[Red] != skaters[Blue] || skaters[Red] < leastTeam {
			t.Fatalf("in frame %d the teams have %v", frame, skaters)
		}
		return Exhibition(r, frame)
	})
	must(t, err)
}

func TestBotsMakeAGameOfIt(t *testing.T) {
	const minutes = 30
	for _, players := range []int{0, 6, 16} {
		var goals [2]int
		frozen := 0
		_, err := New(DefaultPeriod).Play.Run(minutes*60*Rate/max(1, players/3), func(r *Rink, frame int) (bySeat [][]Stick) {
			if r.Phase == Scored && r.Wait == 1 {
				goals[min(1, max(0, -r.Puck.At.X))]++
			}
			if r.Frozen == frozenTime {
				frozen++
			}
			for seat := range players {
				bySeat = append(bySeat, []Stick{r.Advise(ID{Seat: seat}, frame)})
			}
			return bySeat
		})
		must(t, err)
		perMinute := float64((goals[Red]+goals[Blue])*max(1, players/3)) / minutes
		t.Logf("%d players: goals %v, %.1f a minute; %d frozen pucks", players, goals, perMinute, frozen)
		if perMinute < 1.5 || perMinute > 10 || min(goals[Red], goals[Blue])*3 < max(goals[Red], goals[Blue]) || frozen*5 > goals[Red]+goals[Blue] {
			t.Error("that is no fun")
		}
	}
}

func TestAFullRinkHasRoomForEveryone(t *testing.T) {
	r, err := New(DefaultPeriod).Play.Run(10*Rate, func(*Rink, int) (bySeat [][]Stick) {
		for range engine.MaxPlayers {
			bySeat = append(bySeat, make([]Stick, rollback.MaxLocal))
		}
		return bySeat
	})
	must(t, err)
	r.faceOff()
	for _, s := range r.Skaters {
		if s.Bot() || s.Body.keepOnIce(SkaterRadius, 0) > 0 {
			t.Errorf("%+v is a bot, or starts off the ice", s)
		}
	}
}

// autopilot plays, and counts the goals and results that it has been shown and that still stand.
type autopilot struct {
	*rollback.Session[Rink, Stick]
	match *engine.Match
	shown Standings
}

func (*autopilot) Handle(engine.Event) {}

func (a *autopilot) Frame() {
	self, _ := a.match.Player(a.match.Self())
	a.Advance(a.State().Advise(ID{Seat: self.Seat}, a.Stats().Frame))
	for _, effect := range a.Effects() {
		if goal, is := effect.Value.(Goal); is && goal.Scorer.Seat >= 0 {
			if a.shown.Goals[goal.Scorer.Seat]++; effect.Cancelled {
				a.shown.Goals[goal.Scorer.Seat] -= 2
			}
		}
	}
}

func TestTheStandingsHoldTheGoalsThatWereShownThroughAKillOfTheHost(t *testing.T) {
	g, pilots := New(40*time.Second), []*autopilot{}
	network := enginetest.Conditions{Delay: 40 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.02}
	sim := enginetest.New(g.Game, enginetest.Options{Rate: Rate, Network: network, Play: func(p *enginetest.Peer) enginetest.Player {
		pilots = append(pilots, &autopilot{Session: g.Play.Start(p.Match), match: p.Match})
		return pilots[len(pilots)-1]
	}})
	for i := range 4 {
		sim.Add(fmt.Sprint("p", i))
	}
	must(t, sim.Run(15*time.Second))
	sim.Host().Kill()
	must(t, sim.Until(2*time.Minute, func() bool { _, r := pilots[1].Settled(); return r.Phase == Over && r.Wait < Rate }))
	for _, pilot := range pilots[1:] {
		s := g.Standings.Get(pilot.match)
		if s.Goals != pilot.shown.Goals || s.Goals == (Standings{}).Goals || s.Wins[Red]+s.Wins[Blue]+s.Draws != 1 || pilot.Stats().Stalls > 0 {
			t.Errorf("the standings are %+v; it was shown %v, with %+v", s, pilot.shown.Goals, pilot.Stats())
		}
	}
}
