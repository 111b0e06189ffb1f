package host

import (
	"cmp"
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// hosting is the role of the peer that orders an epoch's entries.
type hosting struct {
	*node
	viewIndex uint64 // of the epoch's first entry
	followers []*follower
	inbox     inbox // the host's own requests

	membership membership
	handover   handover

	nextCheck time.Duration // in match time
	tickIndex uint64        // of the last entry logged for one of the game's deadlines
	tickedAt  time.Duration
}

func newHosting(n *node, view *msgs.View, approver approver) *hosting {
	last := n.history.log.Last()
	n.clock.TakeOver(last.Time, n.now.Real)
	h := &hosting{node: n, viewIndex: last.Index + 1, nextCheck: nextCheckAfter(n.matchTime())}
	h.membership = membership{hosting: h, approver: approver, since: n.now.Awake}
	h.handover = handover{hosting: h}
	h.order(msgs.Entry{View: view})
	return h
}

func nextCheckAfter(now time.Duration) time.Duration { return now.Truncate(CheckEvery) + CheckEvery }

func (h *hosting) held() uint64  { return h.history.log.Last().Index }
func (h *hosting) working() bool { return h.quorum(h.isFollowedBy) }

// doubts holds for a host that works on, to confirm its tail, but wants to be replaced.
func (h *hosting) doubts() bool { return h.leaving }

// confirmable is the most that a quorum holds. Nothing counts before the view does: a later host
// could still replace an older epoch's entry, even one that a majority holds.
func (h *hosting) confirmable() uint64 {
	if h.held() == h.history.confirmed() {
		return 0
	}
	index := h.node.confirmable(h.held(), func(p *peer) uint64 {
		if f := h.follower(p); f != nil {
			return f.held
		}
		return 0
	})
	if index < h.viewIndex {
		return 0
	}
	return index
}

func (h *hosting) follower(p *peer) *follower {
	for _, f := range h.followers {
		if f.peer == p {
			return f
		}
	}
	return nil
}

func (h *hosting) forget(p *peer) {
	h.followers = slices.DeleteFunc(h.followers, func(f *follower) bool { return f.peer == p })
}

// isFollowedBy reports whether a peer is heard and follows this host.
func (h *hosting) isFollowedBy(p *peer) bool {
	return p.beat.Epoch.Counter <= h.epoch.Counter && p.up() && h.follower(p) != nil
}

// partnerGaveUpVote reports whether the other of two voters has given up its vote while it followed this
// host. It has then not taken over alone, and no longer can, so the host may. The same goes for
// a witness, which still takes itself for one of two.
func (h *hosting) partnerGaveUpVote() bool {
	set := h.history.quorum()
	partner := cmp.Or(set.Witness, set.PartnerOf(h.id()))
	if partner == nil || !h.votes() || h.leaving {
		return false
	}
	p := h.peers.run(&partner.Contact)
	return p != nil && p.beat.Stint > partner.Stint && p.beat.Epoch == h.epoch.Tag() && h.history.ledger.Epoch == h.epoch
}

func (h *hosting) onFollow(p *peer, m *msgs.Follow) {
	if m.Epoch != h.epoch {
		return
	}
	h.forget(p)
	if m.Confirmed.Index == 0 && h.membership.refuses(p, m.Name) {
		return
	}
	h.followers = append(h.followers, newFollower(p, m, &h.history, h.viewIndex, h.now.Awake))
}

// order appends an entry of this epoch.
func (h *hosting) order(e msgs.Entry) {
	parent := h.history.log.Last()
	e.Epoch, e.Index, e.Time = h.epoch, parent.Index+1, max(parent.Time, h.matchTime())
	e.Hash = e.HashAfter(parent.Hash)
	h.history.hold(&e)
}

func (h *hosting) logIsFull() bool {
	confirmed := h.history.confirmed()
	return h.held()-confirmed >= maxPendingEntries || h.history.log.BytesAfter(confirmed) >= maxPendingBytes
}

// minTickGap stops a deadline that the game never clears from flooding the log.
const minTickGap = 20 * time.Millisecond

func (h *hosting) orderTimers(play *playMeter) {
	now := h.matchTime()
	if h.logIsFull() {
		return
	}
	if now >= h.nextCheck {
		h.nextCheck = nextCheckAfter(now)
		h.order(msgs.Entry{Check: &msgs.Check{Succession: h.handover.succession(), Play: play.take()}})
		h.tickIndex = h.held()
	}
	if h.tickIndex > h.history.confirmed() || now < h.tickedAt+minTickGap {
		return
	}
	if at, set := h.history.ledger.Machine.Deadline(); set && now >= at {
		h.order(msgs.Entry{})
		h.tickIndex, h.tickedAt = h.held(), now
	}
}

// orderRequests takes one request from each inbox in turn, so that a busy player
// cannot starve the rest.
func (h *hosting) orderRequests(listener Listener) {
	for more := true; more && !h.logIsFull(); {
		more = h.orderNext(h.self.Contact, &h.inbox, listener)
		for _, f := range h.followers {
			if h.orderNext(f.contact, &f.inbox, listener) {
				more = true
			}
		}
	}
}

func (h *hosting) orderNext(sender msgs.Contact, inbox *inbox, listener Listener) bool {
	submit, waiting := inbox.next(h.history.confirmed())
	if !waiting {
		return false
	}
	// The count is part of the log, so it holds for requests that earlier hosts ordered.
	m := h.history.latest.Seated(sender.Player, sender.Incarnation)
	if m == nil || submit.After > m.Applied || submit.Number <= m.Applied {
		return true
	}
	request := &msgs.Request{Player: sender.Player, Incarnation: sender.Incarnation, Number: submit.Number, Wish: submit.Wish}
	if submit.Wish.Amendment == nil {
		request.Refusal = listener.Admit(m, submit.Wish)
	}
	h.order(msgs.Entry{Request: request})
	return true
}

func (h *hosting) onSubmit(p *peer, m *msgs.Submit) error {
	switch f := h.follower(p); {
	case f == nil || m.Epoch != h.epoch:
	case !m.Wish.WellFormed():
		return msgs.ErrTooLarge
	case m.After != 0 && len(f.inbox) >= MaxOpenRequests:
		return msgs.ErrBusy
	default:
		f.held = max(f.held, m.Confirmed) // in case its beat was lost
		f.inbox.add(*m)
	}
	return nil
}

// replicate sends each follower what it lacks.
func (h *hosting) replicate() {
	h.followers = slices.DeleteFunc(h.followers, func(f *follower) bool {
		if !h.isFollowedBy(f.peer) {
			return false
		}
		f.followedAt = h.now.Awake
		refusal := f.replicate(h.epoch, &h.history)
		if refusal != nil {
			f.link.Dismiss(refusal)
		}
		return refusal != nil
	})
}
