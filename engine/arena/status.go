package arena

import "github.com/peerfray/peerfray/msgs/world"

// updateStatus asks for what follows from the player's part in the match.
func (p *Pilot) updateStatus(f *Fighter) {
	// Only a new fighter has never fought. So the seat was released, as in a long sleep.
	if p.fought && !f.Fighting && !f.Watched {
		p.joins = true
	}
	p.takePart(f)
	if p.unready && f.Active() && p.World().leavingLobby() {
		p.ask(requestKey{kind: "stop"}, p.arena.stop.With(stopCountdown{}))
	}
	p.splitLoneTeam(f)
	p.fought, p.unready = f.Fighting, false
}

// takePart asks once for a ship, or gives up one that waited with the seat. It also gives it up while
// the player's group may not play.
func (p *Pilot) takePart(f *Fighter) {
	allowed := p.match.Permits(p.match.Account(f.ID).Group, "take")
	switch {
	case p.joins && allowed && !f.Fighting:
		p.askStatus(world.Status{Fighting: true})
	case f.Fighting && (p.watches || !allowed):
		p.askStatus(world.Status{})
	default:
		p.joins, p.watches = false, false
	}
}

// splitLoneTeam has every second player change sides, if a round is about to start with all on one.
func (p *Pilot) splitLoneTeam(f *Fighter) {
	w := p.World()
	alone := f.Team != 0 && w.members(f.Team) == w.count((*Fighter).Active)
	if w.Phase == Countdown && f.Active() && alone && w.rankInTeam(p.Seat())%2 == 1 {
		p.askStatus(world.Status{Fighting: true, Ready: f.Ready, Team: f.Team%w.Rules.TeamCount() + 1})
	}
}

func (p *Pilot) askStatus(status world.Status) {
	p.ask(requestKey{kind: "status"}, p.arena.Status.With(status))
}

// rankInTeam counts a player's team-mates in lower seats. With no teams it counts every fighter there.
func (w *World) rankInTeam(seat world.Seat) (rank int) {
	for i := range seat - 1 {
		if f := &w.Fighters[i]; f.Active() && f.Team == w.teamOf(seat) {
			rank++
		}
	}
	return rank
}
