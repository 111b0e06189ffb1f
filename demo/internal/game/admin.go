package game

import (
	"slices"

	"github.com/peerfray/peerfray/engine"
)

// passAdminOn has a filler that has inherited the admin's role give it to the first player who can
// use it. Fillers sit in the lowest seats, so the engine picks them first.
func (p *Player) passAdminOn() {
	if self, _ := p.Match.Player(p.Match.Self()); !self.Admin || p.promoting != 0 {
		return
	}
	var others []engine.Player
	for _, player := range p.Match.Players() {
		if _, isFiller := p.Filler.Get(p.Match, player.ID); !isFiller && player.ID != p.Match.Self() {
			others = append(others, player)
		}
	}
	if len(others) > 0 && !slices.ContainsFunc(others, func(other engine.Player) bool { return other.Admin }) {
		p.promoting, _ = p.Match.SetAdmin(others[0].ID, true) // it asks again next frame
	}
}
