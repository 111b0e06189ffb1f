package host

import (
	"errors"
	"time"

	"github.com/peerfray/peerfray/host/internal/entrylog"
	"github.com/peerfray/peerfray/host/internal/heal"
	"github.com/peerfray/peerfray/msgs"
)

// following is the role of a peer whose epoch is another's.
type following struct {
	*node
	// stint is this peer's when it took up the role. A newcomer may have followed the same epoch
	// before, with another history, and what the host sent it then does not fit this one.
	stint uint64
	// established is false while the host is only a candidate that has our promise.
	established bool
	// subscribed says that the host has been sent a Follow or a Promise.
	subscribed bool
	// promised says that this peer came to the epoch by an election, and not by losing a heal.
	promised bool
	// matched is the last index known to agree with the host; zero if none yet.
	matched uint64
	told    uint64 // the last index that the host has said is confirmed

	enrolAt time.Duration
}

// host returns nil only while the role is not established.
func (f *following) host() *peer { return f.peers.find(f.epoch.Host) }

func (f *following) held() uint64 { return f.matched }

func (f *following) working() bool {
	if !f.established {
		return false
	}
	host := f.host()
	return host.hosts() && host.epoch() == f.epoch && host.beat.Standing == msgs.Working && !f.leaves(host) && !f.suspects(host, 0)
}

// doubts speaks up a little before the host is suspected, so that the first in line already
// knows of a majority when its own patience ends.
func (f *following) doubts() bool { return f.suspects(f.host(), f.host().link.RTT()/2+doubtLead) }

// confirmable counts the voters' beats as the host does, which saves a trip. It takes only an
// entry of this epoch, even on the host's word, so that the entries that a forking host inherited
// are applied together with the view that announces the fork.
func (f *following) confirmable() uint64 {
	if f.matched <= f.history.confirmed() {
		return 0
	}
	tag := f.epoch.Tag()
	index := max(min(f.told, f.matched), f.node.confirmable(f.matched, func(p *peer) uint64 {
		switch {
		case p.id() == f.epoch.Host:
			return f.matched // it holds what it has sent
		case p.beat.Epoch == tag:
			return p.beat.Held
		}
		return 0
	}))
	if e := f.history.log.At(index); e == nil || e.Epoch != f.epoch {
		return 0
	}
	return index
}

// establish starts to follow a peer that is known to host this epoch.
func (f *following) establish(host *peer) {
	f.established = true
	f.clock.ChangeSource()
	if !f.subscribed {
		f.subscribed = true
		host.link.Send(new(f.followMessage()))
		if !f.history.hasState() {
			host.link.Send(new(f.enrolMessage())) // see [membership.mayEnter]
		}
	}
}

// promise answers a claim to this epoch.
func (f *following) promise(candidate *peer, claim *msgs.Claim) {
	log := &f.history.log
	promise := &msgs.Promise{Follow: f.followMessage(), Enrol: f.enrolMessage(), Last: log.Position(), Agreed: f.history.branch().Agreed}
	if log.Position().After(claim.Last) && claim.Confirmed <= log.Last().Index {
		for _, e := range log.After(claim.Confirmed) {
			promise.Tail = append(promise.Tail, *e)
		}
	}
	f.subscribed, f.promised = true, true
	candidate.link.Send(promise)
}

func (f *following) step() {
	if !f.established || !f.host().up() {
		return
	}
	f.enrol()
	link, rests := f.host().link.(restingLink)
	if f.clock.Probe(f.now.Awake, rests && link.Resting()) {
		f.host().link.Send(&msgs.ReqTime{Sent: f.now.Real})
	}
}

// enrol asks for a seat and a vote whenever this peer has caught up and lacks either: as a
// newcomer, after a silence, or after losing a fork.
func (f *following) enrol() {
	if f.votes() || f.leaving || f.blocks() && f.ready || f.matched == 0 || f.now.Awake < f.enrolAt ||
		f.history.latest.Lineage != f.host().beat.Lineage {
		return
	}
	f.enrolAt = f.now.Awake + retryEvery
	f.host().link.Send(new(f.enrolMessage()))
}

var (
	errBrokenChain = errors.New("the entries do not chain onto the log")
	errLogFull     = errors.New("too many unconfirmed entries")
	errLeftOut     = errors.New("the host has forked without what this peer knows a majority to have confirmed")
)

func (f *following) onAppend(m *msgs.Append) error {
	if m.Epoch != f.epoch || m.Stint < f.stint || len(m.Entries) == 0 {
		return nil
	}
	h, entries := &f.history, m.Entries
	// After a repeated Follow the host starts again from an older place.
	for len(entries) > 0 && entries[0].Index <= h.confirmed() {
		entries = entries[1:]
	}
	if len(entries) > 0 {
		if !h.hasState() || !entrylog.Chains(h.log.At(entries[0].Index-1), entries) {
			if f.matched == 0 {
				return nil // they answer an earlier Follow, and ours is on its way
			}
			return errBrokenChain
		}
		if entries[len(entries)-1].Index-h.log.Base() > MaxLogEntries {
			return errLogFull
		}
		if h.merge(entries) {
			f.gaveUpEntries(m.Lineage)
		}
	}
	f.acknowledge(m.Entries[len(m.Entries)-1].Index, m.Confirmed)
	f.tellSenders(entries)
	return nil
}

// gaveUpEntries is for a peer that has just dropped entries on a host's word. Within a lineage
// the election guarantees that they were unconfirmed. A forking host cannot promise that, so the
// peer may no longer vouch for the lineage that it is still in.
func (f *following) gaveUpEntries(hostLineage msgs.Lineage) {
	f.matched = min(f.matched, f.history.log.Last().Index)
	if f.history.latest.Lineage != hostLineage && f.votes() {
		f.self.Stint++
	}
}

func (f *following) acknowledge(held, confirmed uint64) {
	f.matched, f.told = max(f.matched, min(held, f.history.log.Last().Index)), max(f.told, confirmed)
	f.host().link.BeatNow()
}

// tellSenders acknowledges requests and joins straight to the players who wait for them. Among three
// voters or fewer, the host and the sender are a majority already.
func (f *following) tellSenders(entries []msgs.Entry) {
	if len(f.history.voters) <= 3 || !f.votes() {
		return
	}
	for i := range entries {
		var sender *peer
		switch e := &entries[i]; {
		case e.Request != nil:
			sender = f.peers.find(e.Request.Player)
		case e.Join != nil:
			sender = f.peers.find(e.Join.Contact.Player)
		}
		if sender != nil {
			sender.link.BeatNow()
		}
	}
}

// outweighs reports whether this peer would win a heal against a fork by the majority's rule.
func (f *following) outweighs(fork *Roster) bool {
	lost, ground := heal.Judge(f.side(), &msgs.Side{Branches: fork.Branches})
	return !lost && ground == heal.Majority
}

// onSnapshot reports whether the snapshot replaced the ledger, and why.
func (f *following) onSnapshot(m *msgs.Snapshot) (replaced bool, cause Cause, err error) {
	if m.Epoch != f.epoch || m.Stint < f.stint {
		return false, cause, nil
	}
	image, err := ReadImage(m.State)
	if err != nil {
		return false, cause, err
	}
	h, index := &f.history, image.Mark.Index
	inLog := h.hasState() && h.log.Holds(image.Mark)
	if m.Diverged && f.matched == 0 && (!inLog || index < h.confirmed()) {
		cause = Healed
	}
	if cause == Healed && f.promised && f.outweighs(&image.Roster) {
		return false, cause, errLeftOut
	}
	if replaced = cause == Healed || !inLog && index > h.confirmed(); replaced {
		if err := h.restart(image); err != nil {
			return false, cause, err
		}
		f.gaveUpEntries(m.Lineage)
	}
	f.acknowledge(index, index)
	return replaced, cause, nil
}
