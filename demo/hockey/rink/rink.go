package rink

import (
	"github.com/peerfray/peerfray/engine/fixed"
	"github.com/peerfray/peerfray/engine/rollback"
)

// Rink is all that a frame changes.
type Rink struct {
	Skaters []Skater
	Puck    Body
	// Touched is, by team, who last played the puck.
	Touched [2]ID
	// Frozen is for how many frames the puck has stayed near FrozenAt.
	Frozen   int
	FrozenAt fixed.Vec2
	Score    [2]int

	Phase Phase
	Wait  int // frames until a phase other than Playing ends
	// Clock is the frames left of the period, and below zero in overtime.
	Clock, Period int
}

// Phase is a part of a game.
type Phase uint8

// A game goes from FaceOff to Playing to Scored and round again, until it is Over. Then the next begins.
const (
	FaceOff Phase = iota
	Playing
	Scored
	Over
)

// Team is Red, which defends the goal on the left, or Blue.
type Team uint8

// The teams.
const (
	Red Team = iota
	Blue
)

// forward is the sign of X at the goal that the team attacks.
func (t Team) forward() fixed.Num { return 1 - 2*fixed.Num(t) }

func (t Team) String() string { return [...]string{"Red", "Blue"}[t] }

// Stick is a player's input.
type Stick struct {
	X, Y        int8
	Shoot, Dash bool
}

// These are the effects. None holds a position, which a rollback would change.
type (
	// Shot is a skater's.
	Shot struct{ By ID }
	// Dash is a skater's.
	Dash struct{ By ID }
	// Rebound is the puck's, off the boards or a post.
	Rebound struct{ Post bool }
	// Whistle starts play, or stops it for a frozen puck.
	Whistle struct{}
	// Goal is for a team. The scorer is [Nobody] if the team had not touched the puck.
	Goal struct {
		For    Team
		Scorer ID
	}
	// Result ends a game.
	Result struct{ Score [2]int }
)

// In frames.
const (
	faceOffTime = Rate
	scoredTime  = 3 * Rate / 2
	overTime    = 5 * Rate
	// frozenTime is how long the puck may be pinned against the boards before a new face-off.
	frozenTime = 4 * Rate
	// suddenDeath is how long a level game goes on for.
	suddenDeath = 20 * Rate
)

type frame = rollback.Frame[Stick]

func newRink(period int) Rink {
	r := Rink{Period: period, Clock: period}
	r.fillWithBots()
	r.faceOff()
	return r
}

func (r *Rink) step(f *frame) {
	r.changeSkaters(f)
	if r.Phase != FaceOff {
		r.move(f)
	}
	if r.Phase == Playing {
		r.referee(f)
	} else if r.Wait--; r.Wait == 0 {
		r.nextPhase(f)
	}
}

func (r *Rink) referee(f *frame) {
	r.Clock--
	for team := range Team(2) {
		if r.Puck.At.X*team.forward() > HalfLength+PuckRadius {
			r.Score[team]++
			r.Phase, r.Wait = Scored, scoredTime
			f.Emit(Goal{team, r.Touched[team]})
			return
		}
	}
	if _, _, near := apart(r.FrozenAt, r.Puck.At, reach); !near {
		r.Frozen, r.FrozenAt = 0, r.Puck.At
	}
	if r.Frozen++; r.decided() {
		r.end(f)
	} else if r.Frozen > frozenTime {
		r.faceOff()
		f.Emit(Whistle{})
	}
}

func (r *Rink) decided() bool {
	_, led := leader(r.Score)
	return r.Clock <= 0 && led || r.Clock <= -suddenDeath
}

func leader(score [2]int) (team Team, leads bool) {
	if score[Blue] > score[Red] {
		team = Blue
	}
	return team, score[Red] != score[Blue]
}

func (r *Rink) nextPhase(f *frame) {
	switch {
	case r.Phase == FaceOff:
		r.Phase = Playing
		f.Emit(Whistle{})
	case r.Phase == Over:
		r.Score, r.Clock = [2]int{}, r.Period
		r.faceOff()
	case r.decided():
		r.end(f)
	default:
		r.faceOff()
	}
}

func (r *Rink) end(f *frame) {
	r.Phase, r.Wait = Over, overTime
	f.Emit(Result{r.Score})
}

func (r *Rink) faceOff() {
	r.Phase, r.Wait = FaceOff, faceOffTime
	r.Puck, r.Touched, r.Frozen = Body{}, [2]ID{Nobody, Nobody}, 0
	var placed [2]int
	for i := range r.Skaters {
		s := &r.Skaters[i]
		*s = Skater{ID: s.ID, Team: s.Team, Body: Body{At: startingPlace(s.Team, placed[s.Team])}}
		placed[s.Team]++
	}
}
