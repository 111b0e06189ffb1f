package host

import "github.com/peerfray/peerfray/msgs"

func (r *Replica) onEnrol(p *peer, m *msgs.Enrol) {
	if p.follower != nil {
		p.follower.applicant = new(p.applicant(m))
	}
}

func (p *peer) applicant(m *msgs.Enrol) msgs.Applicant {
	return msgs.Applicant{
		Contact: p.contact,
		Stint:   m.Stint,
		Name:    msgs.CleanText(m.Name, msgs.MaxName),
		Door:    msgs.CleanText(m.Door, maxDoor),
	}
}

// orderRosterChange logs at most one join or leave, and only when the last one and
// this epoch's view are confirmed. Without the view, a change left unconfirmed by
// an earlier host could come back and make two majorities that share nobody.
func (r *Replica) orderRosterChange() {
	if r.confirmed() < max(r.change.index, r.hosting.viewIndex) {
		return
	}
	for m := range r.latest.Present {
		if reason, due := r.dueToLeave(m); due {
			r.order(msgs.Entry{Leave: &msgs.Leave{Player: m.Contact.Player, Reason: reason}})
			return
		}
	}
	for _, p := range r.peers {
		if !r.backs(p) || p.follower.applicant == nil {
			continue
		}
		applicant := p.follower.applicant
		p.follower.applicant = nil
		if m := r.latest.Find(p.id()); m != nil && m.Present || p.beat.Leaving {
			continue
		}
		if refusal := r.latest.Refuses(p.id()); refusal != nil {
			p.link.Dismiss(refusal)
			continue
		}
		r.order(msgs.Entry{Join: applicant})
		return
	}
}

func (r *Replica) dueToLeave(m *Member) (msgs.LeaveReason, bool) {
	player := m.Contact.Player
	if player == r.id() {
		return 0, false
	}
	p := r.peer(player)
	switch {
	case r.ledger.Roster.Barred(player) != nil:
		return msgs.LeftKicked, true
	case p == nil:
		return 0, false // the owner is about to call Meet
	case p.contact == m.Contact && p.beat.Leaving:
		return msgs.LeftQuit, true
	case r.backs(p) && (p.contact != m.Contact || p.beat.Stint > m.Stint):
		return msgs.LeftRejoining, true
	}
	return msgs.LeftTimeout, r.now.Awake-p.sidedAt > SilenceLimit
}
