package main

import (
	"fmt"

	"github.com/peerfray/peerfray/demo/hockey/rink"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/fixed"
	"github.com/peerfray/peerfray/engine/rollback"
	"github.com/peerfray/peerfray/msgs/space"
)

// tab is a peer that is drawn.
type tab struct {
	*peer
	smoother *rollback.Smoother[rink.Rink, rink.ID]
	end      string // why the match is over for this player, if it is
}

// puck is the smoother's key for it.
var puck = rink.Nobody

func newTab(p *peer) *tab {
	vector := func(v fixed.Vec2) space.Vector { return space.Vector{X: v.X.Float(), Y: v.Y.Float()} }
	t := &tab{peer: p, smoother: rollback.NewSmoother(p.session, func(r *rink.Rink, found func(rink.ID, space.Vector)) {
		found(puck, vector(r.Puck.At))
		for _, s := range r.Skaters {
			found(s.ID, vector(s.Body.At))
		}
	})}
	t.smoother.Snap = 120 // a face-off should not glide
	return t
}

// scene is all that the page shows in one frame. Its types.d.ts mirrors it.
type scene struct {
	End string
	// Took says that the sticks were used, so the page may forget the buttons that were tapped.
	Took    bool
	Phase   rink.Phase
	Seconds int
	Score   [2]int
	Paused  bool
	Puck    space.Vector
	Skaters []skater
	Effects []effect

	Wins  [2]int
	Draws int
	Host  string
	Stats rollback.Stats
}

type skater struct {
	At             space.Vector
	Team           rink.Team
	Name           string
	Goals          int
	Own, First     bool
	Silent, Shoots bool
	// Recovery runs from one, just after a dash, to zero.
	Recovery float64
}

type effect struct {
	Kind      string
	At        space.Vector
	Name      string // a scorer's
	Cancelled bool
}

func (t *tab) frame(sticks []rink.Stick) scene {
	for event := range t.match.Poll() {
		if closed, is := event.(engine.Closed); is {
			if t.end = "You have left"; closed.Err != nil {
				t.end = closed.Err.Error()
			}
		}
	}
	if t.end != "" {
		return scene{End: t.end}
	}
	took := t.session.Advance(sticks...)
	r, standings := t.session.State(), t.game.Standings.Get(t.match)
	hostID, _ := t.match.Host()
	host, _ := t.match.Player(hostID)
	s := scene{
		Took: took, Phase: r.Phase, Seconds: (max(0, r.Clock) + rink.Rate - 1) / rink.Rate, Score: r.Score, Paused: t.match.Paused(),
		Puck: t.position(puck), Wins: standings.Wins, Draws: standings.Draws, Host: host.Name, Stats: t.session.Stats(),
	}
	for _, k := range r.Skaters {
		shown := skater{
			At: t.position(k.ID), Team: k.Team, Name: t.nameOf(k.ID), Own: k.ID.Seat == t.seat(), First: k.ID.Local == 0,
			Silent: k.Silent && !k.Bot(), Shoots: k.Stick.Shoot, Recovery: float64(k.Recovery) / rink.RecoveryTime,
		}
		if !k.Bot() && k.ID.Local == 0 {
			shown.Goals = standings.Goals[k.ID.Seat]
		}
		s.Skaters = append(s.Skaters, shown)
	}
	for _, e := range t.session.Effects() {
		s.Effects = append(s.Effects, t.describe(e))
	}
	return s
}

func (t *tab) position(id rink.ID) space.Vector {
	at, _ := t.smoother.Position(id)
	return at
}

func (t *tab) describe(e rollback.Effect) effect {
	shown := effect{At: t.position(puck), Cancelled: e.Cancelled}
	switch value := e.Value.(type) {
	case rink.Shot:
		shown.Kind = "shot"
	case rink.Dash:
		shown.Kind, shown.At = "dash", t.position(value.By)
	case rink.Rebound:
		if shown.Kind = "boards"; value.Post {
			shown.Kind = "post"
		}
	case rink.Whistle:
		shown.Kind = "whistle"
	case rink.Goal:
		shown.Kind, shown.Name = "goal", t.nameOf(value.Scorer)
	case rink.Result:
		shown.Kind = "horn"
	}
	return shown
}

// nameOf returns "" for a bot.
func (t *tab) nameOf(id rink.ID) string {
	for _, player := range t.match.Players() {
		switch {
		case player.Seat != id.Seat:
		case id.Local > 0:
			return fmt.Sprint(player.Name, " +", id.Local)
		default:
			return player.Name
		}
	}
	return ""
}
