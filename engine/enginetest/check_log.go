package enginetest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// checker knows everything that any peer has confirmed.
type checker struct {
	records map[msgs.Hash]*record
	// sequence is the one entry allowed at each index, between announced forks.
	sequence map[place]msgs.Hash
	hosts    map[office]msgs.PlayerID
	// idleBefore is how long the host that began each lineage had confirmed nothing.
	idleBefore map[msgs.Lineage]time.Duration
	// published holds the hash of each value of each stream, in order.
	published map[streamOf][]uint64
	goodbyes  map[msgs.Contact]bool
	barred    map[msgs.PlayerID]bool // at any time, in any history
	relayed   map[[2]string]bool
	// tampered says that the test has altered a state, so that states may differ.
	tampered bool
	// corrupted says that a peer's state has been altered in the one part that digests leave out.
	corrupted bool
	// skipDigests is for tests whose states are too large to hash at every entry.
	skipDigests bool
}

// record is a confirmed entry, and the history that leads to it.
type record struct {
	mark    msgs.Mark
	parent  *record
	epoch   msgs.Epoch
	fork    msgs.Hash // of the last view that announced one
	digest  msgs.Hash
	applied map[requester]uint64 // shared with the parent unless this is a request

	lineage msgs.Lineage
	// agreed says that some peer has applied the entry on the word of a majority of two or more.
	agreed  bool
	play    time.Duration // in all the checks up to here
	checkAt time.Duration // the time of the last
	seats   []seat        // shared with the parent unless they have changed
	taken   int           // seats, by those present and those that they are kept for
}

type place struct {
	fork  msgs.Hash
	index uint64
}

type office struct {
	lineage msgs.Lineage
	counter uint64
}

type requester struct {
	player      msgs.PlayerID
	incarnation uint64
}

func (c *checker) init() {
	*c = checker{
		records:    map[msgs.Hash]*record{{}: {applied: map[requester]uint64{}}},
		sequence:   map[place]msgs.Hash{},
		hosts:      map[office]msgs.PlayerID{},
		idleBefore: map[msgs.Lineage]time.Duration{},
		published:  map[streamOf][]uint64{},
		goodbyes:   map[msgs.Contact]bool{},
		barred:     map[msgs.PlayerID]bool{},
		relayed:    map[[2]string]bool{},
	}
}

var errNondeterministic = errors.New("two peers applied the same entries and reached different states: " +
	"a hook or an action is not deterministic")

// Applied checks one confirmed entry against all that other peers have confirmed.
func (r *run) Applied(ledger *host.Ledger, e *msgs.Entry) {
	c, w := &r.sim.checker, &r.watch
	parent := c.records[w.mark.Hash]
	if parent == nil || e.Index != parent.mark.Index+1 {
		r.Fail(fmt.Errorf("applied entry %d after entry %d", e.Index, w.mark.Index))
		return
	}
	known := c.records[e.Hash]
	if known == nil {
		known = r.recordEntry(parent, ledger, e)
	} else if known.digest != r.digest(ledger) && !c.tampered {
		r.Fail(fmt.Errorf("entry %d (%s): %w", e.Index, describe(e), r.sim.divergence()))
	}
	// A fork confirms its host's older entries together with the view that announces it.
	if e.View != nil && e.View.Forked {
		w.fresh = w.fresh[:0]
	}
	w.mark, w.fresh = ledger.Mark, append(w.fresh, known)
	r.noteAgreement(known, e)
	r.checkHeal(known)
}

func (r *run) digest(ledger *host.Ledger) msgs.Hash {
	if r.sim.checker.skipDigests {
		return msgs.Hash{}
	}
	sound := *ledger
	sound.Roster.Settings.Name = matchName
	return sound.Digest()
}

// recordEntry checks an entry that no peer has confirmed before.
func (r *run) recordEntry(parent *record, ledger *host.Ledger, e *msgs.Entry) *record {
	s := r.sim
	s.tracef("%s confirms %d in epoch %v: %s", r.Name, e.Index, e.Epoch, describe(e))
	s.report.Entries++
	s.fingerprint(uint64(e.Hash.Tag()))
	known := &record{
		mark: ledger.Mark, parent: parent, epoch: e.Epoch, fork: parent.fork, digest: r.digest(ledger), applied: parent.applied,
		lineage: ledger.Roster.Lineage, play: parent.play, checkAt: parent.checkAt,
	}
	s.checker.records[e.Hash] = known
	r.recordSeats(known, &ledger.Roster, e)

	if isView := e.View != nil; isView == (e.Epoch == parent.epoch) || isView && e.Epoch.Counter <= parent.epoch.Counter {
		r.Fail(fmt.Errorf("entry %d of epoch %v follows one of epoch %v", e.Index, e.Epoch, parent.epoch))
	}
	switch {
	case e.View != nil && e.Index > 1:
		r.recordView(known, ledger, e.View)
	case e.Check != nil:
		r.recordPlay(known, e)
	case e.Join != nil:
		if ledger.Roster.Barred(e.Join.Contact.Player) != nil {
			r.Fail(fmt.Errorf("entry %d seats %s, who is barred", e.Index, e.Join.Name))
		}
		if m := ledger.Roster.Find(e.Join.Contact.Player); m != nil && (m.Since != e.Hash || s.restarted(m.Contact)) {
			s.report.Rejoins++
		}
	case e.Request != nil:
		from := requester{e.Request.Player, e.Request.Incarnation}
		if e.Request.Number <= parent.applied[from] {
			r.Fail(fmt.Errorf("entry %d applies request %d again, or out of order", e.Index, e.Request.Number))
		}
		known.applied = maps.Clone(parent.applied)
		known.applied[from] = e.Request.Number
	}
	return known
}

func (s *Sim) restarted(contact msgs.Contact) bool {
	return slices.ContainsFunc(s.peers, func(p *Peer) bool { return p.runs > 1 && p.ID() == contact.Player })
}

func (r *run) recordView(known *record, ledger *host.Ledger, view *msgs.View) {
	s := r.sim
	s.report.Elections++
	if !view.Forked {
		if len(view.Voters) > 0 {
			s.report.LoneTakeovers++
		}
		return
	}
	s.report.Forks++
	known.fork = known.mark.Hash
	const drift = 10 * time.Millisecond
	idle, earlier := s.checker.idleBefore[ledger.Roster.Lineage]
	if !earlier {
		idle = s.Now() - r.watch.confirmedAt
	}
	if idle >= host.ForkGrace-drift {
		return
	}
	for _, was := range known.parent.seats {
		if m := ledger.Roster.Find(was.contact.Player); was.votes && (m == nil || !m.Votes) && !s.checker.goodbyes[was.contact] {
			r.Fail(fmt.Errorf("forked after only %v, although %s had not said goodbye", idle, was.contact.Address))
		}
	}
}

// checkSequence holds the entries confirmed in this step against everyone else's.
func (r *run) checkSequence() {
	c, w := &r.sim.checker, &r.watch
	for _, known := range w.fresh {
		at := place{known.fork, known.mark.Index}
		if other, taken := c.sequence[at]; taken && other != known.mark.Hash {
			r.Fail(fmt.Errorf("two different entries were confirmed at index %d with no fork", at.index))
		}
		c.sequence[at], w.confirmedAt = known.mark.Hash, r.sim.Now()
	}
	w.fresh = w.fresh[:0]
}

// Restored checks that a snapshot equals a replay, and loses nothing unannounced.
func (r *run) Restored(ledger *host.Ledger, cause host.Cause) {
	s, w := r.sim, &r.watch
	s.tracef("%s takes a snapshot at %d, cause %d", r.Name, ledger.Mark.Index, cause)
	known := s.checker.records[ledger.Mark.Hash]
	switch {
	case known == nil:
		r.Fail(fmt.Errorf("a snapshot at %d, which nobody confirmed", ledger.Mark.Index))
	case known.digest != r.digest(ledger) && !s.checker.tampered:
		r.Fail(fmt.Errorf("the snapshot at %d differs from a replay of the log", ledger.Mark.Index))
	case cause == host.Healed && !r.core.Ready(): // its game has seen nothing
	case cause == host.Healed && s.report.Forks == 0:
		r.Fail(errors.New("reset with no fork"))
	case cause == host.Healed && known.descendsFrom(w.mark):
		r.Fail(errors.New("reset, although nothing was undone"))
	case cause == host.Healed:
		s.report.Resets++
		w.heal = &heal{s.checker.records[w.mark.Hash], w.agreed, r.core.Replica().Epoch()}
	case !known.descendsFrom(w.mark):
		r.Fail(fmt.Errorf("confirmed entry %d was lost with no reset", w.mark.Index))
	case cause == host.Repaired:
		s.report.Repairs++
	}
	if w.mark = ledger.Mark; known != nil && cause != host.Repaired {
		w.agreed = nil
		r.checkHeal(known)
	}
}

func (known *record) descendsFrom(mark msgs.Mark) bool {
	for known.mark.Index > mark.Index {
		known = known.parent
	}
	return known.mark == mark
}

func describe(e *msgs.Entry) string {
	switch {
	case e.View != nil && len(e.View.Voters) > 0:
		var names []string
		for _, applicant := range e.View.Voters {
			names = append(names, applicant.Name)
		}
		return fmt.Sprintf("view of %v, forked %t", names, e.View.Forked)
	case e.View != nil:
		return "view"
	case e.Join != nil:
		return fmt.Sprintf("join of %s in stint %d", e.Join.Name, e.Join.Stint)
	case e.Leave != nil:
		return fmt.Sprintf("leave of %08x, %v", e.Leave.Player.Tag(), e.Leave.Reason)
	case e.Check != nil:
		return fmt.Sprint("check, play ", e.Check.Play.Round(time.Millisecond))
	case e.Vote != nil:
		return fmt.Sprintf("vote of %08x in stint %d: %t", e.Vote.Player.Tag(), e.Vote.Stint, e.Vote.Votes)
	case e.Promote != nil:
		return fmt.Sprintf("promotion of %08x", e.Promote.Tag())
	case e.Request != nil:
		return fmt.Sprintf("request %d of %08x, action %d", e.Request.Number, e.Request.Player.Tag(), e.Request.Wish.Action)
	}
	return "tick"
}
