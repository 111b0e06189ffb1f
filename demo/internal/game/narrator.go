package game

import (
	"fmt"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/world"
)

// Narrator puts a match's events into words for its player.
type Narrator struct {
	Match *engine.Match
	// arrived is false during the burst of Joined events that lists who was already there.
	arrived bool
}

// Tell returns a line about an event, or "" if it deserves none.
func (n *Narrator) Tell(event engine.Event) string {
	switch e := event.(type) {
	case engine.Joined:
		if n.arrived {
			return e.Player.Name + " joined"
		}
	case engine.Left:
		return e.Player.Name + " " + leaving[e.Reason]
	case engine.HostChanged:
		if e.Forked {
			return fmt.Sprintf("Most players are out of reach, so this side plays on with %s as host", n.Name(e.Host))
		}
		return n.Name(e.Host) + " is now the host"
	case engine.Reset:
		if e.Desync {
			return "This copy of the match had gone wrong, and was repaired"
		}
		return "Back with the others: their scores and pickups stand"
	case engine.Confirmed:
		n.arrived = true
		if death, ok := e.Action.(world.ShipDied); ok {
			return fmt.Sprintf("%s shot down %s with the %v", n.Name(death.Killer), n.Name(e.Player), death.Weapon)
		}
	}
	return ""
}

var leaving = map[string]string{
	"quit":      "left",
	"timeout":   "lost the connection",
	"kicked":    "was kicked",
	"rejoining": "is reconnecting",
}

// Name returns a player's name.
func (n *Narrator) Name(id engine.PlayerID) string {
	if player, present := n.Match.Player(id); present {
		return player.Name
	}
	return "someone who has left"
}
