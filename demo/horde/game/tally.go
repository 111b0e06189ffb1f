package game

import (
	"cmp"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
)

// A round starts soon after all are ready, and later without those who have wandered off.
const (
	countdown = 2 * time.Second
	patience  = 20 * time.Second
)

// Tally is what every peer must agree on: when a round starts, and the scores.
type Tally struct {
	Round    int
	Seed     uint64                   // of the round's waves
	StartsAt time.Duration            // the match time of the next round, or zero if nobody is ready
	Scores   [engine.MaxPlayers]Score // by seat
}

// Score is one player's part of the tally.
type Score struct {
	Ready       bool
	Kills, Gems int
}

func (t *Tally) ready(at engine.Context, _ struct{}) {
	t.Scores[at.Player.Seat].Ready = true
	start := at.Time + countdown
	if slices.ContainsFunc(at.Players(), func(p engine.Player) bool { return !t.Scores[p.Seat].Ready }) {
		start = at.Time + patience
	}
	t.StartsAt = min(start, cmp.Or(t.StartsAt, start))
}

func (t *Tally) deadline() (time.Duration, bool) { return t.StartsAt, t.StartsAt != 0 }

func (t *Tally) start(at engine.Context) { *t = Tally{Round: t.Round + 1, Seed: at.Rand().Uint64()} }

func (t *Tally) forget(at engine.Context) { t.Scores[at.Player.Seat] = Score{} }
