package engine

import "github.com/peerfray/peerfray/msgs"

// SetOpen opens or closes the match to newcomers, whose join then fails with [ErrNotOpen]. A closed
// match still lets back anyone who has a seat. It is refused unless this player is an admin.
func (m *Match) SetOpen(open bool) (Request, error) {
	if open {
		return m.amend(msgs.Amendment{Verb: msgs.OpenMatch})
	}
	return m.amend(msgs.Amendment{Verb: msgs.CloseMatch})
}

// Open reports whether the match takes newcomers, as it does at first.
func (m *Match) Open() bool { return !m.seen().ledger.Roster.Closed }

// PreferHost names a player who is given the host's role whenever it is present, visible and well
// connected. The zero id clears the preference, and so does [Match.HandOver]. It is refused unless
// this player is an admin and the other has a seat.
func (m *Match) PreferHost(player PlayerID) (Request, error) {
	return m.amend(msgs.Amendment{Verb: msgs.PreferHost, Player: player})
}

// PreferredHost returns the player named by [Match.PreferHost], or the zero id.
func (m *Match) PreferredHost() PlayerID { return m.seen().ledger.Roster.Preferred }
