package host

import (
	"errors"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// following is a replica's dealings with the host of its epoch.
type following struct {
	// established is false while the host is only a candidate that has our promise.
	established bool
	// subscribed says that the host has been sent a Follow or a Promise.
	subscribed bool
	// matched is the last index known to agree with the host; zero if none yet.
	matched uint64

	enrolAt time.Duration
}

// enterEpoch gives up every role in the old epoch.
func (r *Replica) enterEpoch(epoch msgs.Epoch) {
	r.epoch = epoch
	r.hosting, r.following, r.campaign = nil, nil, nil
	r.requests.resend()
	for _, p := range r.peers {
		p.follower = nil
	}
	if epoch.Host != r.id() {
		r.pledged, r.following = epoch, &following{}
	}
}

// establish starts to follow a peer that is known to host this epoch.
func (r *Replica) establish(host *peer) {
	f := r.following
	if f.established {
		return
	}
	f.established = true
	r.requests.resend()
	r.clock.changeSource()
	if !f.subscribed {
		f.subscribed = true
		host.link.Send(new(r.followMessage()))
	}
}

func (r *Replica) followMessage() msgs.Follow {
	return msgs.Follow{Epoch: r.epoch, Confirmed: r.ledger.Mark, Lineage: r.ledger.Roster.Lineage}
}

var (
	errBrokenChain = errors.New("the entries do not chain onto the log")
	errLogFull     = errors.New("too many unconfirmed entries")
)

func (r *Replica) onAppend(m *msgs.Append) error {
	if m.Epoch != r.epoch || len(m.Entries) == 0 {
		return nil
	}
	entries := m.Entries
	// After a repeated Follow the host starts again from an older place.
	for len(entries) > 0 && entries[0].Index <= r.confirmed() {
		entries = entries[1:]
	}
	if len(entries) > 0 {
		if !r.hasState() || !chains(r.log.at(entries[0].Index-1), entries) {
			if r.following.matched == 0 {
				return nil // they answer an earlier Follow, and ours is on its way
			}
			return errBrokenChain
		}
		if entries[len(entries)-1].Index-r.log.base.Index > MaxLogEntries {
			return errLogFull
		}
		if r.merge(entries) {
			r.forfeitVoteUnless(m.Lineage)
		}
	}
	r.acknowledge(min(m.Entries[len(m.Entries)-1].Index, r.log.last().Index))
	r.followConfirmation(m.Confirmed, m.Lineage)
	return nil
}

// merge adds entries that chain onto the log, and reports whether they displaced
// others. What the log holds beyond them stays unless it conflicts.
func (r *Replica) merge(entries []msgs.Entry) (displaced bool) {
	for i := range entries {
		e := &entries[i]
		if held := r.log.at(e.Index); held != nil {
			if held.Hash == e.Hash {
				continue
			}
			r.log.dropAfter(e.Index - 1)
			r.rebuildLatest()
			r.forgetMatchesAfter(e.Index - 1)
			displaced = true
		}
		r.hold(e)
	}
	return displaced
}

// forfeitVoteUnless is for a peer that has just dropped entries on a host's word.
// Within a lineage the election guarantees that they were unconfirmed. A forking
// host cannot promise that, so the peer may no longer vouch for the lineage that
// it is still in.
func (r *Replica) forfeitVoteUnless(hostLineage msgs.Lineage) {
	if r.latest.Lineage != hostLineage && r.votes() {
		r.self.Stint++
	}
}

// forgetMatchesAfter keeps what is said to match the host within the log.
func (r *Replica) forgetMatchesAfter(index uint64) {
	if r.following != nil {
		r.following.matched = min(r.following.matched, index)
	}
}

func (r *Replica) acknowledge(index uint64) {
	r.following.matched = max(r.following.matched, index)
	r.peer(r.epoch.Host).link.BeatNow()
}

// followConfirmation applies what the host has confirmed. A forking host confirms
// entries from before its view without a majority, so they wait for the view that
// announces the fork.
func (r *Replica) followConfirmation(confirmed uint64, hostLineage msgs.Lineage) {
	if r.latest.Lineage == hostLineage {
		r.confirmUpTo(min(confirmed, r.following.matched))
	}
}

func (r *Replica) onSnapshot(m *msgs.Snapshot) error {
	if m.Epoch != r.epoch {
		return nil
	}
	image, err := ReadImage(m.State)
	if err != nil {
		return err
	}
	inLog := r.hasState() && r.log.holds(image.Mark)
	diverged := m.Diverged && r.following.matched == 0 && (!inLog || image.Mark.Index < r.confirmed())
	if !diverged && (inLog || image.Mark.Index <= r.confirmed()) {
		r.acknowledge(image.Mark.Index)
		r.followConfirmation(image.Mark.Index, m.Lineage)
		return nil
	}
	if err := r.ledger.Restore(image); err != nil {
		return err
	}
	r.log.restartAt(image.Mark, image.Epoch, image.Time)
	r.forgetMatchesAfter(image.Mark.Index)
	cause := CaughtUp
	if diverged {
		cause = Healed
	}
	r.restored(cause)
	r.forfeitVoteUnless(m.Lineage)
	r.acknowledge(image.Mark.Index)
	return nil
}

// restored brings everything else in line with a ledger that was replaced.
func (r *Replica) restored(cause Cause) {
	r.rebuildLatest()
	r.clock.reach(r.ledger.Time, r.now.Real)
	r.audit = audit{}
	r.abandonRequests()
	r.madeProgress()
	r.listener.Restored(cause)
	r.checkReady()
}

// enrol asks for a seat whenever this peer has caught up and has none: as a
// newcomer, after a long silence, or after losing a fork.
func (r *Replica) enrol() {
	f, host := r.following, r.peer(r.epoch.Host)
	if r.votes() || r.leaving || f.matched == 0 || r.latest.Lineage != host.beat.Lineage ||
		r.now.Awake < f.enrolAt || !host.up() {
		return
	}
	f.enrolAt = r.now.Awake + retryEvery
	host.link.Send(new(r.enrolMessage()))
}

func (r *Replica) enrolMessage() msgs.Enrol {
	return msgs.Enrol{Stint: r.self.Stint, Name: r.self.Name, Door: r.self.Door}
}
