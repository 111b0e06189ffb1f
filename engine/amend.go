package engine

import (
	"fmt"

	"github.com/peerfray/peerfray/msgs"
)

// Kick puts a player out of the match, and keeps it out for half a minute. Like the
// other requests that change the roster, it is refused unless this player is an admin,
// and every peer enforces it. The founder cannot be kicked, banned or demoted.
func (m *Match) Kick(player PlayerID) (Request, error) {
	return m.amend(msgs.Amendment{Verb: msgs.Kick, Player: player})
}

// Ban puts a player out of the match until [Match.Unban].
func (m *Match) Ban(player PlayerID) (Request, error) {
	return m.amend(msgs.Amendment{Verb: msgs.Ban, Player: player})
}

// Unban lets a kicked or banned player come back.
func (m *Match) Unban(player PlayerID) (Request, error) {
	return m.amend(msgs.Amendment{Verb: msgs.Unban, Player: player})
}

// Barred returns the players who are kicked or banned, with only their ids and their names as
// they were.
func (m *Match) Barred() []Player {
	var players []Player
	for _, ban := range m.seen().ledger.Roster.Bans {
		players = append(players, Player{ID: ban.Player, Name: msgs.CleanText(ban.Name, msgs.MaxName)})
	}
	return players
}

// SetAdmin promotes or demotes a player.
func (m *Match) SetAdmin(player PlayerID, admin bool) (Request, error) {
	if admin {
		return m.amend(msgs.Amendment{Verb: msgs.Promote, Player: player})
	}
	return m.amend(msgs.Amendment{Verb: msgs.Demote, Player: player})
}

// HandOver asks the host to pass its role to a player. [HostChanged] follows, unless the two
// cannot reach each other. It clears [Match.PreferredHost], or the role would come straight back.
func (m *Match) HandOver(player PlayerID) (Request, error) {
	return m.amend(msgs.Amendment{Verb: msgs.PassHost, Player: player})
}

// SetRate changes how many times a second streams are sent: 1 to 100.
func (m *Match) SetRate(hertz int) (Request, error) {
	return m.amend(msgs.Amendment{Verb: msgs.SetRate, Rate: hertz})
}

// Rename changes this player's own name, which needs no admin. It is refused with
// [ErrNameTaken] if another player has the name in any letter case.
func (m *Match) Rename(name string) (Request, error) {
	clean := msgs.CleanText(name, len(name))
	if clean != msgs.CleanText(name, msgs.MaxName) {
		return 0, msgs.ErrTooLarge.Because(fmt.Sprintf("a name has at most %d characters", msgs.MaxName))
	}
	return m.amend(msgs.Amendment{Verb: msgs.Rename, Name: clean})
}

func (m *Match) amend(amendment msgs.Amendment) (Request, error) {
	return m.submit(pending{kind: amendment.Verb.String(), wish: msgs.Wish{Amendment: &amendment}})
}
