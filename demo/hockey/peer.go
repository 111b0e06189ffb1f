package main

import (
	"github.com/peerfray/peerfray/demo/hockey/rink"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/rollback"
)

// peer is one program's time in a match, in a terminal or in a browser.
type peer struct {
	game    *rink.Game
	match   *engine.Match
	session *rollback.Session[rink.Rink, rink.Stick]
}

func newPeer(game *rink.Game, match *engine.Match) *peer {
	return &peer{game, match, game.Play.Start(match)}
}

func (p *peer) seat() int {
	self, _ := p.match.Player(p.match.Self())
	return self.Seat
}

// advice is what a bot would do for this peer's first player.
func (p *peer) advice() rink.Stick {
	return p.session.State().Advise(rink.ID{Seat: p.seat()}, p.session.Stats().Frame)
}
