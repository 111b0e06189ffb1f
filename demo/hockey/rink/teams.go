package rink

import (
	"slices"

	"github.com/peerfray/peerfray/engine/fixed"
	"github.com/peerfray/peerfray/engine/rollback"
)

// leastTeam is the size to which bots bring a team. They also make the teams equal.
const leastTeam = 2

// botSeat is the seat of a skater who has no player.
const botSeat = -1

// ID tells skaters apart. A bot has a seat below zero.
type ID struct{ Seat, Local int }

// Nobody is no skater's ID.
var Nobody = ID{botSeat, -1}

func idOf(p rollback.Player[Stick]) ID { return ID{p.Seat, p.Local} }

// Skater is a player or a bot.
type Skater struct {
	ID   ID
	Team Team
	Body Body
	// Stick is what it did in the last frame. A bot did that if the skater is Silent.
	Stick  Stick
	Silent bool
	// Reload and Recovery are the frames until it can shoot and dash again.
	Reload, Recovery int
}

// Bot reports whether the skater has no player.
func (s *Skater) Bot() bool { return s.ID.Seat == botSeat }

// Skater returns nil if there is no such skater.
func (r *Rink) Skater(id ID) *Skater {
	if i := slices.IndexFunc(r.Skaters, func(s Skater) bool { return s.ID == id }); i >= 0 {
		return &r.Skaters[i]
	}
	return nil
}

// changeSkaters has a newcomer take over from a bot, and a bot from a leaver, where they stand.
func (r *Rink) changeSkaters(f *frame) {
	changed := len(f.Left) > 0
	for _, p := range f.Left {
		r.Skater(idOf(p)).ID = r.newBotID()
	}
	for _, p := range f.Players {
		if p.Joined {
			r.admit(idOf(p))
			changed = true
		}
	}
	if changed {
		r.fillWithBots()
	}
}

func (r *Rink) admit(id ID) {
	players, _ := r.count()
	team := Red
	if players[Blue] < players[Red] {
		team = Blue
	}
	if r.botOf(team) < 0 {
		r.addBot(team)
	}
	r.Skaters[r.botOf(team)].ID = id
}

func (r *Rink) fillWithBots() {
	players, skaters := r.count()
	size := max(leastTeam, players[Red], players[Blue])
	for team := range Team(2) {
		for range size - skaters[team] {
			r.addBot(team)
		}
		for range skaters[team] - size {
			bot := r.botOf(team)
			r.Skaters = slices.Delete(r.Skaters, bot, bot+1)
		}
	}
}

func (r *Rink) count() (players, skaters [2]int) {
	for i := range r.Skaters {
		s := &r.Skaters[i]
		if skaters[s.Team]++; !s.Bot() {
			players[s.Team]++
		}
	}
	return players, skaters
}

func (r *Rink) botOf(team Team) int {
	return slices.IndexFunc(r.Skaters, func(s Skater) bool { return s.Bot() && s.Team == team })
}

func (r *Rink) addBot(team Team) {
	_, skaters := r.count()
	r.Skaters = append(r.Skaters, Skater{ID: r.newBotID(), Team: team, Body: Body{At: startingPlace(team, skaters[team])}})
}

func (r *Rink) newBotID() ID {
	id := ID{Seat: botSeat}
	for r.Skater(id) != nil {
		id.Local++
	}
	return id
}

// startingPlace is that of a team's nth skater: in the centre, in goal, and then in rows on the wings.
func startingPlace(team Team, n int) fixed.Vec2 {
	const perRow = 8
	x, y := 130, 0
	if wing := n - 2; n == 1 {
		x = 400
	} else if n > 1 {
		x, y = 170+wing/perRow*60, (1-wing%2*2)*(80+wing%perRow/2*50)
	}
	return fixed.Vec2{X: fixed.Int(-x), Y: fixed.Int(y)}.Scale(team.forward() * fixed.One)
}
