// Package rink is the rules of hockey: a rollback game for the skating, and an ordinary state for the
// standings, which the settled goals and results feed.
package rink

import (
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/rollback"
)

const (
	// Rate is the frames a second.
	Rate = 60
	// DefaultPeriod is how long a game lasts, unless it is level then.
	DefaultPeriod = time.Minute
)

// Game is hockey's definition.
type Game struct {
	*engine.Game
	Play      *rollback.Game[Rink, Stick]
	Standings *engine.State[Standings]
}

// Standings last for the whole match. They never hold a goal that a rollback took back.
type Standings struct {
	Goals [engine.MaxPlayers]int // by seat
	Wins  [2]int                 // by team
	Draws int
}

// New defines the game. Only the founder's period counts, since the others are given its state.
func New(period time.Duration) *Game {
	g := &Game{Game: engine.NewGame("hockey", "1")}
	g.Play = rollback.New(g.Game, "rink", rollback.Rules[Rink, Stick]{
		Rate: Rate,
		New:  func() Rink { return newRink(int(period * Rate / time.Second)) },
		Step: (*Rink).step,
	})
	g.Standings = engine.NewState(g.Game, "standings", engine.Hooks[Standings]{
		Released: func(s *Standings, at engine.Context) { s.Goals[at.Player.Seat] = 0 },
	})
	rollback.Feed(g.Play, engine.NewAction(g.Standings, "goal", engine.Rules[Standings, Goal]{
		WhilePaused: true,
		Execute: func(s *Standings, _ engine.Context, goal Goal) {
			if goal.Scorer.Seat >= 0 && goal.Scorer.Seat < len(s.Goals) {
				s.Goals[goal.Scorer.Seat]++
			}
		},
	}))
	rollback.Feed(g.Play, engine.NewAction(g.Standings, "result", engine.Rules[Standings, Result]{
		WhilePaused: true,
		Execute: func(s *Standings, _ engine.Context, result Result) {
			if winner, won := leader(result.Score); won {
				s.Wins[winner]++
			} else {
				s.Draws++
			}
		},
	}))
	return g
}
