package host

import (
	"cmp"
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// approver is a [Listener] that has a say on newcomers.
type approver interface {
	Approve(msgs.Applicant) *msgs.Refusal
}

// membership is the host's say in who is present and who votes. A vote follows the network: it
// goes within a second of a silence, and comes back at once. Presence follows the player.
type membership struct {
	*hosting
	approver approver      // may be nil
	since    time.Duration // when this peer became host
}

// next returns the change to log now, if any. It waits until the last change of voters and this
// epoch's view are confirmed. Without the view, a change left unconfirmed by an earlier host could
// come back and make two majorities that share nobody.
func (ms *membership) next() (msgs.Entry, bool) {
	if ms.history.confirmed() < max(ms.history.changedAt, ms.viewIndex) {
		return msgs.Entry{}, false
	}
	if e, due := ms.removal(); due {
		return e, true
	}
	if e, due := ms.admission(); due {
		return e, true
	}
	successor := ms.nextAdmin()
	return msgs.Entry{Promote: successor}, successor != nil
}

// removal takes silent voters off before any who can still answer, or the majority would shrink
// onto those who cannot.
func (ms *membership) removal() (e msgs.Entry, due bool) {
	var silent *Member
	for m := range ms.history.latest.Present {
		if m.Contact.Player == ms.id() {
			continue
		}
		f := ms.follower(ms.peers.run(&m.Contact))
		answers := f != nil && ms.isFollowedBy(f.peer)
		change, changes := ms.removalOf(m, f)
		switch {
		case changes && (!answers || !m.Votes):
			return change, true
		case changes && !due:
			e, due = change, true
		case m.Votes && !answers:
			silent = m
		}
	}
	if due && silent != nil {
		return revokeVote(silent), true
	}
	return e, due
}

func revokeVote(m *Member) msgs.Entry {
	return msgs.Entry{Vote: &msgs.Vote{Player: m.Contact.Player, Stint: m.Stint}}
}

// removalOf returns the entry that ends a member's presence or its vote, if one is due. The
// follower is nil unless this very run of the member follows.
func (ms *membership) removalOf(m *Member, f *follower) (msgs.Entry, bool) {
	if reason, due := ms.dueToLeave(m); due {
		return msgs.Entry{Leave: &msgs.Leave{Player: m.Contact.Player, Reason: reason}}, true
	}
	followedAt := ms.since
	if f != nil {
		followedAt = f.followedAt
	}
	silence := ms.now.Awake - followedAt
	silent := (f == nil || !ms.isFollowedBy(f.peer)) && silence > voteSilence && silence > voteSilence+2*ms.peers.slowestRTT()
	if !m.Votes || !silent && (f == nil || f.beat.Stint <= m.Stint && !f.blocks()) {
		return msgs.Entry{}, false
	}
	return revokeVote(m), true
}

func (ms *membership) dueToLeave(m *Member) (msgs.LeaveReason, bool) {
	roster, p := &ms.history.ledger.Roster, ms.peers.find(m.Contact.Player)
	switch {
	case roster.Barred(m.Contact.Player) != nil:
		return msgs.LeftKicked, true
	case p == nil:
		return 0, false // the owner is about to call Meet
	case p.contact == m.Contact && p.beat.Leaving:
		return msgs.LeftQuit, true
	case p.contact != m.Contact && ms.isFollowedBy(p):
		return msgs.LeftRejoining, true
	}
	return msgs.LeftTimeout, ms.now.Awake-p.aliveAt > cmp.Or(roster.Settings.SilenceLimit, SilenceLimit)
}

// admission seats an applicant, or gives one that is present its vote back.
func (ms *membership) admission() (msgs.Entry, bool) {
	for _, f := range ms.followers {
		if f.applicant == nil || !ms.isFollowedBy(f.peer) || !ms.mayEnter(f) {
			continue
		}
		a, m := f.applicant, ms.history.latest.Find(f.id())
		if m != nil && m.Present && m.Votes && m.Stint < a.Stint {
			continue // its old vote is about to go
		}
		switch f.applicant = nil; {
		case ms.leaves(f.peer) || a.Stint < f.beat.Stint:
		case m == nil || !m.Present:
			if !ms.refuses(f.peer, a.Name) {
				return msgs.Entry{Join: a}, true
			}
		case m.Contact == a.Contact && !m.Votes && !f.blocks():
			return msgs.Entry{Vote: &msgs.Vote{Player: f.id(), Stint: a.Stint, Votes: true}}, true
		}
	}
	return msgs.Entry{}, false
}

// mayEnter holds an applicant back until it has the state, without which it cannot vote. To save a
// round trip, it is enough that a small state is on its way if the other voters could replace this
// host by themselves.
func (ms *membership) mayEnter(f *follower) bool {
	const spareVote = 4
	return !f.newcomer || f.held > 0 || f.needs == needsEntries && f.link.Backlog() <= smallState && len(ms.history.voters) >= spareVote
}

// refuses dismisses a peer that cannot be seated. The game is asked only about one that has no seat.
func (ms *membership) refuses(p *peer, name string) bool {
	roster := &ms.history.latest
	refusal := roster.Refuses(p.id())
	if refusal == nil && ms.approver != nil && roster.Find(p.id()) == nil {
		refusal = ms.approver.Approve(p.applicant(&msgs.Enrol{Name: name}))
	}
	if refusal != nil {
		p.link.Dismiss(refusal)
	}
	return refusal != nil
}

// nextAdmin returns the voter in the lowest seat, if the match passes the role of admin on, and
// no admin is present or on its way back in.
func (ms *membership) nextAdmin() *msgs.PlayerID {
	roster := &ms.history.latest
	if !roster.Settings.PassAdmin || slices.ContainsFunc(roster.Members, func(m Member) bool {
		if !m.Admin || m.Present {
			return m.Admin
		}
		p := ms.peers.find(m.Contact.Player)
		return p != nil && ms.isFollowedBy(p) && !ms.leaves(p)
	}) {
		return nil
	}
	for m := range roster.voters {
		return new(m.Contact.Player)
	}
	return nil
}
