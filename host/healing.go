package host

import (
	"maps"
	"slices"
	"time"

	"github.com/peerfray/peerfray/host/internal/heal"
	"github.com/peerfray/peerfray/msgs"
)

// healing is a peer's dealings with the other sides of a fork. A host decides for its side, and
// a peer that has no working host for itself. Each states its side to the other, and both judge
// by [heal.Judge]. The winner raises its epoch above the loser's, so that epochs never fall, and
// the loser then follows it.
type healing struct {
	*node
	sides map[*peer]*msgs.Side // as rivals have stated them
	askAt time.Duration
	// behindSince is when a peer was first heard that needs a higher epoch to follow; zero if none is.
	behindSince time.Duration
}

// verdict is what a peer has to do about the rivals that it hears.
type verdict struct {
	// winner is the host of a side that beats this one, if any. A host logs nothing more while
	// there is one: it would be undone, and might change the verdict.
	winner *peer
	// undecided says that a rival host has yet to state its side.
	undecided bool
	// raise says that this host must be elected again, above a peer that cannot follow it as it is.
	raise bool
}

// rival reports whether a peer is heard, and is on another side of a fork.
func (h *healing) rival(p *peer) bool {
	return p.beat.Lineage != h.history.latest.Lineage && p.beat.Size > 0 && p.beat.Epoch != h.epoch.Tag() && p.up() && !h.leaves(p)
}

// cannotFollow reports whether a peer is in an epoch that this one does not outrank. Another side
// may have reached the same counter, and its host died before the peer had gone over to it.
func (h *healing) cannotFollow(p *peer) bool {
	return p.beat.Epoch.Counter >= h.epoch.Counter && p.beat.Epoch != h.epoch.Tag()
}

func (h *healing) onAsk(p *peer, m *msgs.Ask) error {
	if m.Side == nil {
		return nil
	}
	if n := len(m.Side.Branches); n == 0 || n > msgs.MaxBranches+1 {
		return errImplausible
	}
	h.sides[p] = m.Side
	return nil
}

// judge weighs the rivals, for a peer that either is a working host or has none.
func (h *healing) judge(hosts bool) (v verdict) {
	maps.DeleteFunc(h.sides, func(p *peer, side *msgs.Side) bool {
		return !p.up() || side.Branches[len(side.Branches)-1].Lineage != p.beat.Lineage
	})
	var ours *msgs.Side
	var beaten, behind bool
	for _, p := range h.peers {
		behind = behind || h.cannotFollow(p) && h.onSameSide(p) && !h.leaves(p)
		if !h.rival(p) {
			continue
		}
		if ours == nil {
			ours = h.side()
		}
		theirs, working := h.sides[p], p.beat.Standing == msgs.Working
		switch {
		case working && !p.hosts(): // its host speaks for it
		case theirs == nil:
			v.undecided = v.undecided || working
		case working && loses(ours, theirs, hosts):
			if v.winner == nil || p.beat.Epoch.Counter > v.winner.beat.Epoch.Counter {
				v.winner = p
			}
		case p.beat.Epoch.Counter >= h.epoch.Counter && loses(theirs, ours, working):
			beaten = true
		}
	}
	h.ask(ours)
	v.raise = h.raiseDue(hosts && (beaten || behind), beaten)
	return v
}

// loses judges a side against a working host's. A side with no host has no key to stand on.
func loses(side, hosted *msgs.Side, hasHost bool) bool {
	lost, ground := heal.Judge(side, hosted)
	return lost || ground == heal.Key && !hasHost
}

// ask states this side to every rival, and not only to their host: its followers decide for
// themselves the moment that it has gone over.
func (h *healing) ask(ours *msgs.Side) {
	if ours == nil || h.now.Awake < h.askAt {
		return
	}
	h.askAt = h.now.Awake + askEvery
	for _, p := range h.peers {
		if h.rival(p) {
			p.link.Send(&msgs.Ask{Lineage: h.history.latest.Lineage, Confirmed: h.history.confirmed(), Side: ours})
		}
	}
}

// raiseDue waits longer for a peer of this lineage than for a beaten rival, since its higher epoch
// may be a rightful election that is about to finish.
func (h *healing) raiseDue(needed, forRival bool) bool {
	switch {
	case !needed:
		h.behindSince = 0
		return false
	case h.behindSince == 0:
		h.behindSince = h.now.Awake
	}
	waited := h.now.Awake - h.behindSince
	return waited >= raiseAfter || forRival && waited >= stagger
}

// maySwitchSides reports whether to follow the winner now. A peer with no host leaves that to any of
// its own side who has confirmed more, and so may know better.
func (h *healing) maySwitchSides(winner *peer, hosts bool) bool {
	return winner.beat.Epoch.Counter > h.epoch.Counter && (hosts || !slices.ContainsFunc(h.peers, func(p *peer) bool {
		return h.joinsFork(p) && p.beat.Confirmed > h.history.confirmed() && p.beat.Epoch != winner.beat.Epoch
	}))
}
