package enginetest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// seat is what the checker keeps of a member at one entry.
type seat struct {
	contact        msgs.Contact
	present, votes bool
	held           bool          // it is kept for a player who has dropped out
	seenAt         time.Duration // the last entry that shows the player to be there, or that it left at
}

// clockSlack covers a match clock that jumps ahead at a change of host.
const clockSlack = 300 * time.Millisecond

// recordSeats checks what an entry has done to seats and to presence.
func (r *run) recordSeats(known *record, roster *host.Roster, e *msgs.Entry) {
	before := known.parent.seats
	if known.seats, known.taken = before, known.parent.taken; e.Request != nil && e.Request.Wish.Amendment == nil {
		return
	}
	for _, ban := range roster.Bans {
		r.sim.checker.barred[ban.Player] = true
	}
	known.seats = make([]seat, len(roster.Members))
	taken := 0
	for i := range roster.Members {
		m, now := &roster.Members[i], &known.seats[i]
		if slices.ContainsFunc(roster.Members[:i], func(o host.Member) bool { return o.Seat == m.Seat || o.Contact.Player == m.Contact.Player }) {
			r.Fail(fmt.Errorf("after entry %d, seat %d or its player is on the roster twice", e.Index, m.Seat))
		}
		var was seat
		if at := slices.IndexFunc(before, func(s seat) bool { return s.contact.Player == m.Contact.Player }); at >= 0 {
			was = before[at]
		}
		*now = seat{m.Contact, m.Present, m.Votes, was.held && !m.Present && roster.Barred(m.Contact.Player) == nil, was.seenAt}
		if was.present && !m.Present {
			r.checkLeft(was, m.Reason, roster, e)
			now.held = m.Reason != msgs.LeftQuit && m.Reason != msgs.LeftKicked && !roster.Settings.FillSeats && roster.Barred(m.Contact.Player) == nil
		}
		if was.present != m.Present || e.Check != nil && m.Present && (slices.Contains(e.Check.Succession, m.Seat) || m.Contact.Player == e.Epoch.Host) {
			now.seenAt = e.Time
		}
		if now.present || now.held {
			taken++
		}
	}
	// A peer that a heal left without a seat takes one if it has to host a fork.
	if known.taken = taken; taken > max(roster.Settings.MaxPlayers, known.parent.taken) && e.View == nil {
		r.Fail(fmt.Errorf("entry %d gives away a seat that was kept for a player who dropped out", e.Index))
	}
	for _, was := range before {
		if roster.Find(was.contact.Player) != nil {
			continue
		}
		r.sim.report.SeatsReleased++
		if waited := e.Time - was.seenAt; was.present || was.held && waited < cmp.Or(roster.Settings.SeatHold, host.SeatWait) {
			r.Fail(fmt.Errorf("entry %d releases the seat of %s after only %v", e.Index, was.contact.Address, waited))
		}
	}
}

// checkLeft demands a true reason for every leave.
func (r *run) checkLeft(was seat, reason msgs.LeaveReason, roster *host.Roster, e *msgs.Entry) {
	var justified bool
	switch reason {
	case msgs.LeftQuit:
		justified = r.sim.checker.goodbyes[was.contact]
	case msgs.LeftKicked:
		justified = r.sim.checker.barred[was.contact.Player]
	case msgs.LeftRejoining:
		justified = slices.ContainsFunc(r.sim.peers, func(p *Peer) bool {
			return p.ID() == was.contact.Player && p.run.core.Contact() != was.contact
		})
	case msgs.LeftTimeout:
		justified = e.Time-was.seenAt >= cmp.Or(roster.Settings.SilenceLimit, host.SilenceLimit)-clockSlack
	}
	if !justified {
		r.Fail(fmt.Errorf("entry %d has %s leave for no reason (%v), %v after it was last seen", e.Index, was.contact.Address, reason, e.Time-was.seenAt))
	}
}
