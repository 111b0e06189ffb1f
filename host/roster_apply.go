package host

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/peerfray/peerfray/msgs"
)

// apply never fails: an entry that makes no sense changes nothing, on every peer.
func (r *Roster) apply(e *msgs.Entry) (changes Changes) {
	switch {
	case e.View != nil && len(e.View.Voters) > 0:
		r.replaceVoters(e, &changes)
	case e.View != nil && len(e.View.Roster) > 0:
		r.replacePresent(e, &changes)
	case e.Join != nil:
		r.seat(*e.Join, e, &changes)
	case e.Leave != nil:
		if m := r.Find(e.Leave.Player); m != nil && m.Present {
			m.vacate(e.Leave.Reason, e, &changes)
		}
	case e.Check != nil:
		r.check(e, &changes)
	case e.Request != nil:
		changes.Refusal = r.applyRequest(e, &changes)
	case e.Vote != nil:
		if m := r.Find(e.Vote.Player); m != nil && m.Present {
			m.Stint, m.Votes = e.Vote.Stint, e.Vote.Votes
		}
	case e.Promote != nil:
		if m := r.Find(*e.Promote); m != nil {
			m.Admin = true
		}
	}
	// What a lone voter confirms, it has agreed with nobody.
	if r.voterCount() > 1 {
		r.Agreed = msgs.Position{Counter: e.Epoch.Counter, Index: e.Index}
	}
	return changes
}

func (r *Roster) check(e *msgs.Entry, changes *Changes) {
	r.Succession = e.Check.Succession[:min(len(e.Check.Succession), msgs.MaxPlayers)]
	if msgs.Plausible(r.Play + e.Check.Play) {
		r.Play += e.Check.Play
	}
	r.Bans = slices.DeleteFunc(r.Bans, func(b Ban) bool { return b.Until <= e.Time })
	r.release(changes, func(m *Member) bool { return e.Time-m.LeftAt >= cmp.Or(r.Settings.SeatHold, SeatWait) })
}

func (r *Roster) startLineage(e *msgs.Entry) {
	r.Lineage, r.Agreed = msgs.Lineage{Depth: r.Lineage.Depth + 1, Tag: e.Hash.Tag()}, msgs.Position{}
}

// replaceVoters is a takeover alone or a fork. It changes who is present only to seat a host that
// was on its way back in.
func (r *Roster) replaceVoters(e *msgs.Entry, changes *Changes) {
	// A new slice, since copies of the roster share the old.
	r.Branches = slices.Concat(r.Branches[max(0, len(r.Branches)+1-msgs.MaxBranches):], []msgs.Branch{e.View.Parent})
	r.startLineage(e)
	for m := range r.Present {
		m.Votes = false
	}
	for _, voter := range e.View.Voters {
		if m := r.Find(voter.Contact.Player); m != nil && m.Present && m.Contact != voter.Contact {
			m.vacate(msgs.LeftRejoining, e, changes)
		}
		r.seat(voter, e, changes)
		if m := r.Seated(voter.Contact.Player, voter.Contact.Incarnation); m != nil {
			m.Stint, m.Votes = voter.Stint, true
		}
	}
}

// replacePresent applies [msgs.View.Roster].
func (r *Roster) replacePresent(e *msgs.Entry, changes *Changes) {
	r.startLineage(e)
	for m := range r.Present {
		kept := slices.IndexFunc(e.View.Roster, func(a msgs.Applicant) bool { return a.Contact == m.Contact })
		switch {
		case kept >= 0:
			m.Stint, m.Votes = e.View.Roster[kept].Stint, true
		case r.Barred(m.Contact.Player) != nil:
			m.vacate(msgs.LeftKicked, e, changes)
		case slices.Contains(e.View.Quit, m.Contact.Player):
			m.vacate(msgs.LeftQuit, e, changes)
		default:
			m.vacate(msgs.LeftTimeout, e, changes)
		}
	}
	for _, applicant := range e.View.Roster {
		r.seat(applicant, e, changes)
	}
}

func (m *Member) vacate(reason msgs.LeaveReason, e *msgs.Entry, changes *Changes) {
	m.Present, m.Votes, m.LeftAt, m.Reason = false, false, e.Time, reason
	changes.Left = append(changes.Left, *m)
}

func (r *Roster) release(changes *Changes, due func(*Member) bool) {
	r.Members = slices.DeleteFunc(r.Members, func(m Member) bool {
		if m.Present || !due(&m) {
			return false
		}
		changes.Released = append(changes.Released, m)
		return true
	})
}

func (r *Roster) seat(a msgs.Applicant, e *msgs.Entry, changes *Changes) {
	player := a.Contact.Player
	m := r.Find(player)
	if m != nil && m.Present || r.Size() >= r.Settings.MaxPlayers {
		return
	}
	if r.Founder == (msgs.PlayerID{}) {
		r.Founder = player
	}
	if m == nil {
		m = r.newSeat(changes)
		m.Admin = player == r.Founder
	}
	if m.Contact != a.Contact {
		m.Applied, m.Since = 0, e.Hash
	}
	m.Name = r.uniqueName(a.Name, m)
	m.Contact, m.Stint, m.Door = a.Contact, a.Stint, msgs.CleanText(a.Door, maxDoor)
	m.Present, m.Votes, m.LeftAt, m.Reason = true, true, 0, 0
	changes.Joined = append(changes.Joined, *m)
}

// newSeat takes the lowest free seat, or else the one that has waited longest and is not held.
func (r *Roster) newSeat(changes *Changes) *Member {
	if len(r.Members) >= msgs.MaxPlayers {
		var cheapest *Member
		for i := range r.Members {
			switch m := &r.Members[i]; {
			case m.Present:
			case cheapest == nil, r.holds(cheapest) && !r.holds(m), r.holds(cheapest) == r.holds(m) && m.LeftAt <= cheapest.LeftAt:
				cheapest = m
			}
		}
		seat := cheapest.Seat
		r.release(changes, func(m *Member) bool { return m.Seat == seat })
	}
	seat := 0
	for seat < len(r.Members) && int(r.Members[seat].Seat) == seat {
		seat++
	}
	r.Members = slices.Insert(r.Members, seat, Member{Seat: uint8(seat)})
	return &r.Members[seat]
}

// uniqueName numbers a name that someone present already has, in any letter case.
func (r *Roster) uniqueName(wanted string, owner *Member) string {
	name := msgs.CleanText(wanted, msgs.MaxName)
	if msgs.SameName(name, "") {
		name = "Player"
	}
	stem := msgs.CleanText(name, msgs.MaxName-len(" 16"))
	for number := 2; r.nameTaken(name, owner); number++ {
		name = fmt.Sprintf("%s %d", stem, number)
	}
	return name
}

func (r *Roster) nameTaken(name string, except *Member) bool {
	return slices.ContainsFunc(r.Members, func(m Member) bool {
		return m.Present && m.Seat != except.Seat && msgs.SameName(m.Name, name)
	})
}
