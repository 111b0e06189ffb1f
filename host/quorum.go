package host

import "github.com/peerfray/peerfray/msgs"

// change is a join or a leave. The next is logged only once this one is confirmed,
// so any majority of the old roster and any of the new have a voter in common, and
// it is enough to count the new.
type change struct {
	index uint64
	// witness is set if the old roster had two members. It is the one that did not
	// log the change: until it holds the change it may take over alone, so nothing
	// can be confirmed without it.
	witness *Member
}

// hold appends an entry to the log.
func (r *Replica) hold(e *msgs.Entry) {
	r.log.append(e)
	r.track(e)
}

// track moves the latest roster on by one entry.
func (r *Replica) track(e *msgs.Entry) {
	switch {
	case e.View != nil && len(e.View.Roster) > 0:
		r.change = change{index: e.Index}
	case e.Join != nil, e.Leave != nil:
		r.change = change{index: e.Index}
		if other := r.latest.partnerOf(e.Epoch.Host); other != nil {
			r.change.witness = new(*other)
		}
	}
	r.latest.apply(e)
	r.revision++
}

// partnerOf returns the other member of a roster of two, or nil.
func (r *Roster) partnerOf(player msgs.PlayerID) *Member {
	if m := r.Find(player); m == nil || !m.Present || r.Size() != 2 {
		return nil
	}
	for m := range r.Present {
		if m.Contact.Player != player {
			return m
		}
	}
	return nil
}

// rebuildLatest is for when the log has changed other than by growing.
func (r *Replica) rebuildLatest() {
	r.latest, r.change = r.ledger.Roster.clone(), change{}
	r.revision++
	for _, e := range r.log.after(r.confirmed()) {
		r.track(e)
	}
}

// quorum reports whether this peer and those that agree are enough to elect a host
// or confirm an entry.
func (r *Replica) quorum(agrees func(*peer) bool) bool {
	counts := func(m *Member) bool {
		if m.Contact == r.self.Contact {
			return m.Stint == r.self.Stint
		}
		p := r.voter(m)
		return p != nil && agrees(p)
	}
	return r.quorumOfMembers(counts)
}

func (r *Replica) quorumOfMembers(counts func(*Member) bool) bool {
	if witness := r.witness(); witness != nil && !counts(witness) {
		return false
	}
	size, agreed := 0, 0
	for m := range r.latest.Present {
		if size++; counts(m) {
			agreed++
		}
	}
	return 2*agreed > size
}

// witness returns the member without whom there is no quorum, if any. One whose ban is
// confirmed holds that ban, and will not take over.
func (r *Replica) witness() *Member {
	w := r.change.witness
	if w == nil || r.change.index <= r.confirmed() ||
		r.ledger.Roster.Barred(w.Contact.Player) != nil && r.latest.Barred(w.Contact.Player) != nil {
		return nil
	}
	return w
}

// voter returns the peer that casts a member's vote: the same run of the program,
// in the same stint.
func (r *Replica) voter(m *Member) *peer {
	if p := r.peer(m.Contact.Player); p != nil && p.beaten && p.contact == m.Contact && p.beat.Stint == m.Stint {
		return p
	}
	return nil
}

// kin reports whether a peer is heard, and is on this side of any fork.
func (r *Replica) kin(p *peer) bool {
	return p.up() && p.beat.Size > 0 && p.beat.Lineage == r.latest.Lineage
}
