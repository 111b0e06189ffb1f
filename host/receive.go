package host

import (
	"errors"
	"fmt"

	"github.com/peerfray/peerfray/host/internal/heal"
	"github.com/peerfray/peerfray/msgs"
)

// ErrNotEntitled is what Receive returns when the catalogue does not let the peer
// send such a message. That is no proof of malice: it may just have lost its role.
var ErrNotEntitled = errors.New("the sender does not hold the role for this message")

var errImplausible = errors.New("an index, epoch or time that no match reaches")

func (r *protocol) maySend(p *peer, sender msgs.Sender) bool {
	switch sender {
	case msgs.FromHost:
		_, follows := r.role.(*following)
		return follows && r.epoch.Host == p.id()
	case msgs.FromPlayer:
		return r.history.latest.Seated(p.id(), p.contact.Incarnation) != nil
	default:
		return true
	}
}

func (r *protocol) onBeat(p *peer, beat msgs.Beat) {
	if beat.Blocks > 0 || p.blocks() {
		p.aliveAt = r.now.Awake + min(max(0, beat.Blocks), msgs.MaxBlock)
	}
	if p.beat, p.beaten = beat, true; beat.Epoch != r.epoch.Tag() {
		return
	}
	switch role := r.role.(type) {
	case *hosting:
		if f := role.follower(p); f != nil {
			f.held = max(f.held, beat.Held)
		}
	case *following:
		if p.hosts() {
			role.told = max(role.told, beat.Confirmed)
		}
	}
}

// receive takes a message that its sender is entitled to send.
func (r *protocol) receive(p *peer, message msgs.Message) error {
	switch m := message.(type) {
	case *msgs.Follow, *msgs.Enrol, *msgs.Submit, *msgs.ReqTime:
		if h, hosts := r.role.(*hosting); hosts {
			return h.receive(p, message)
		}
	case *msgs.Snapshot, *msgs.Append, *msgs.SetTime, *msgs.Handover:
		return r.receiveFromHost(r.role.(*following), message)
	case *msgs.ReqState:
		r.stateCheck.onReqState(p)
	case *msgs.SetState:
		repaired, err := r.stateCheck.onSetState(p, m)
		if repaired {
			r.restored(Repaired)
		}
		return err
	case *msgs.Ask:
		return r.healing.onAsk(p, m)
	case *msgs.Grant: // a beat says as much
	case *msgs.Claim:
		return r.onClaim(p, m)
	case *msgs.Promise:
		r.onPromise(p, m)
	default:
		return fmt.Errorf("%T is not for the log", message)
	}
	return nil
}

func (h *hosting) receive(p *peer, message msgs.Message) error {
	switch m := message.(type) {
	case *msgs.Follow:
		h.onFollow(p, m)
	case *msgs.Enrol:
		if f := h.follower(p); f != nil {
			f.applicant = new(p.applicant(m))
		}
	case *msgs.Submit:
		return h.onSubmit(p, m)
	case *msgs.ReqTime:
		p.link.Send(&msgs.SetTime{Sent: m.Sent, Time: h.matchTime()})
	}
	return nil
}

func (r *protocol) receiveFromHost(f *following, message msgs.Message) (err error) {
	switch m := message.(type) {
	case *msgs.Append:
		err = f.onAppend(m)
		r.confirm() // so that a long run of appends cannot fill the log
	case *msgs.Snapshot:
		err = r.onSnapshot(f, m)
	case *msgs.SetTime:
		if !msgs.Plausible(m.Time) || !msgs.Plausible(m.Sent) || m.Sent > r.now.Real {
			return errImplausible
		}
		r.clock.Sample(m.Sent, m.Time, r.now.Real)
	case *msgs.Handover:
		err = r.onHandover(m)
	}
	return err
}

func (r *protocol) onSnapshot(f *following, m *msgs.Snapshot) error {
	before, confirmed := r.side(), r.history.confirmed()
	replaced, cause, err := f.onSnapshot(m)
	if errors.Is(err, errLeftOut) {
		// Its promise came too late. In an epoch of its own it is a rival, and the sides are judged.
		r.claim(r.highestCounter()+1, true)
		return nil
	}
	if cause == Healed {
		var known bool
		if r.shared, known = heal.Shared(before, r.side()); !known {
			r.shared = confirmed
		}
	}
	if replaced {
		r.restored(cause)
	}
	return err
}

func (r *protocol) onHandover(m *msgs.Handover) error {
	switch successor := r.peers.find(m.Heir); {
	case !msgs.Plausible(m.Claim.Counter):
		return errImplausible
	case m.Epoch != r.epoch || r.leaving: // when many leave at once, the successor may be one of them
	case m.Heir != r.id() && m.Heir != msgs.PlayerID{}:
		if successor != nil && r.onSameSide(successor) && !r.leaves(successor) && !successor.blocks() {
			return r.promiseEarly(successor, &m.Claim)
		}
	case !r.votes():
	case r.election.mayTakeOverAlone():
		r.takeOverAlone()
	default:
		r.claim(max(r.epoch.Counter+1, m.Claim.Counter), false)
	}
	return nil
}

// promiseEarly answers a claim that the successor has yet to make. The successor drops a promise that comes
// before its own handover does, so this one does not stand for a Follow.
func (r *protocol) promiseEarly(successor *peer, claim *msgs.Claim) error {
	err := r.onClaim(successor, claim)
	if f, follows := r.role.(*following); follows && !f.established {
		f.subscribed = false
	}
	return err
}

// onClaim promises to at most one candidate for each counter, so a lineage has one host for each.
// It may promise to that one twice, since a promise made on a handover can overtake the claim.
func (r *protocol) onClaim(p *peer, m *msgs.Claim) error {
	h, epoch := &r.history, msgs.Epoch{Counter: m.Counter, Host: p.id()}
	f, follows := r.role.(*following)
	switch {
	case !msgs.Plausible(m.Counter):
		return errImplausible
	case !h.hasState() || m.Lineage != h.latest.Lineage || m.Confirmed < h.log.Base() || m.Fork && !r.election.stranded:
	case m.Counter > r.epoch.Counter:
		r.follow(epoch).promise(p, m)
		r.election.observe(r.role)
		r.election.yield(m.Counter)
	case follows && epoch == r.epoch && f.matched == 0:
		f.promise(p, m)
	}
	return nil
}

func (r *protocol) onPromise(p *peer, m *msgs.Promise) {
	if m.Follow.Epoch != r.epoch {
		return
	}
	switch role := r.role.(type) {
	case *claiming:
		role.onPromise(p, m)
	case *hosting:
		if f := role.follower(p); f == nil || f.stint < m.Follow.Stint {
			role.onFollow(p, &m.Follow)
		}
	}
}
