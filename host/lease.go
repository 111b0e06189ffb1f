package host

import (
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

const (
	// HeartbeatEvery is how often a host renews its match's listing.
	HeartbeatEvery = 2 * time.Second
	// LeaseTime outlasts an election and a few lost heartbeats.
	LeaseTime = 10 * time.Second
	// LeaseMemory is how long after its last renewal a lease still fences out older epochs.
	// It has to end: the holder may have been a fork that has since died.
	LeaseMemory = 3 * LeaseTime
)

// Lease is a tracker's record of which host speaks for a match. The listing belongs to the
// match. The caller vouches that every claim and pledge comes from a holder of the match key,
// and from the player that it names.
type Lease struct {
	Epoch   msgs.Epoch
	Renewed time.Duration
	Roster  []Voter // as the holder last gave it
}

// Voter is a player on a lease's roster, and the highest later epoch that it has promised to follow.
type Voter struct {
	Player  msgs.PlayerID
	Pledged msgs.Epoch
}

// Live reports whether the lease is held.
func (l *Lease) Live(now time.Duration) bool { return l.Remembered(now) && now < l.Renewed+LeaseTime }

// Remembered reports whether the lease is held, or was until lately.
func (l *Lease) Remembered(now time.Duration) bool {
	return l.Epoch.Counter > 0 && now < l.Renewed+LeaseMemory
}

func (l *Lease) voter(player msgs.PlayerID) *Voter {
	if at := slices.IndexFunc(l.Roster, func(v Voter) bool { return v.Player == player }); at >= 0 {
		return &l.Roster[at]
	}
	return nil
}

// Pledge records that a player follows an epoch, and reports whether that is news.
func (l *Lease) Pledge(player msgs.PlayerID, epoch msgs.Epoch) bool {
	v := l.voter(player)
	if v == nil || epoch.Counter <= l.Epoch.Counter || epoch.Counter < v.Pledged.Counter || epoch == v.Pledged {
		return false
	}
	l.Roster = slices.Clone(l.Roster) // copies of a lease share nothing that changes
	l.voter(player).Pledged = epoch
	return true
}

// Claim takes or renews the lease for an epoch's host, and reports whether it could.
func (l *Lease) Claim(epoch msgs.Epoch, roster []msgs.PlayerID, now time.Duration) bool {
	if l.Remembered(now) && epoch != l.Epoch && !l.yieldsTo(epoch, now) {
		return false
	}
	voters := make([]Voter, len(roster))
	for i, player := range roster {
		voters[i].Player = player
		if old := l.voter(player); old != nil && old.Pledged.Counter > epoch.Counter {
			voters[i] = *old
		}
	}
	*l = Lease{Epoch: epoch, Renewed: now, Roster: voters}
	return true
}

// yieldsTo wants a higher epoch, and either the holder's own word or a player from the roster.
// That player needs a majority's pledges, or the lease to have lapsed. The follower in a
// roster of two needs nobody.
func (l *Lease) yieldsTo(epoch msgs.Epoch, now time.Duration) bool {
	if epoch.Counter <= l.Epoch.Counter {
		return false
	}
	agreed := 0
	for _, v := range l.Roster {
		if v.Player == epoch.Host || v.Pledged == epoch {
			if agreed++; v.Player == l.Epoch.Host {
				return true
			}
		}
	}
	return l.voter(epoch.Host) != nil && (2*agreed > len(l.Roster) || len(l.Roster) == 2 || !l.Live(now))
}

// Players returns the ids of the members who are present, as a heartbeat gives them.
func (r *Roster) Players() (players []msgs.PlayerID) {
	for m := range r.Present {
		players = append(players, m.Contact.Player)
	}
	return players
}
