package host

import (
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// handover is the host's say in who comes after it.
type handover struct {
	*hosting
	named    msgs.PlayerID // whom an admin has asked to host, until it has been told
	retryAt  time.Duration
	fitSince time.Duration // when the preferred host became fit for the role; zero while it is not
}

// succession ranks the voters that follow as hosts: those that will not block, then the visible,
// then those with an uplink to spare, then the preferred host, then the best connected. Ties keep seat order, so that the ranking
// changes only for a reason.
func (h *handover) succession() []uint8 {
	type candidate struct {
		seat  uint8
		score int
	}
	var candidates []candidate
	for m := range h.history.latest.voters {
		p := h.peers.run(&m.Contact)
		if p == nil || p.beat.Stint != m.Stint || !h.isFollowedBy(p) || h.leaves(p) {
			continue
		}
		score := int(p.beat.Hears)
		for weight, earned := range []bool{p.id() == h.history.latest.Preferred, !p.beat.Strained, !p.beat.Away, !p.blocks()} {
			if earned {
				score += (msgs.MaxPlayers + 1) << weight
			}
		}
		candidates = append(candidates, candidate{m.Seat, score})
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return b.score - a.score })
	seats := make([]uint8, len(candidates))
	for i, c := range candidates {
		seats[i] = c.seat
	}
	return seats
}

// step passes the role on if there is a reason to. The message follows the log's tail down the
// same stream.
func (h *handover) step(hears uint8) {
	if successor := h.peers.find(h.named); successor != nil && h.isFollowedBy(successor) {
		h.passTo(successor, false)
	}
	h.named = msgs.PlayerID{}
	urgent, preferred := h.leaving || h.blocks(), h.preferredIsFit(hears)
	if !urgent && !h.away && !h.strained && !preferred || h.now.Awake < h.retryAt {
		return
	}
	order := h.succession()
	if len(order) == 0 {
		return
	}
	successor := h.peers.find(h.history.latest.atSeat(order[0]).Contact.Player)
	switch {
	case h.leaving, h.blocks() && !successor.blocks(), h.away && available(successor, hears):
	case !fit(successor, hears), !h.strained && successor.id() != h.history.ledger.Roster.Preferred:
		return
	}
	h.passTo(successor, urgent)
}

func available(p *peer, hostHears uint8) bool {
	return !p.beat.Away && !p.blocks() && p.beat.Hears >= hostHears
}

func fit(p *peer, hostHears uint8) bool { return available(p, hostHears) && !p.beat.Strained }

// preferredIsFit waits a while, so that a preferred host on a bad link does not keep taking the
// role and losing it.
func (h *handover) preferredIsFit(hears uint8) bool {
	p := h.peers.find(h.history.ledger.Roster.Preferred)
	switch {
	case p == nil || !h.isFollowedBy(p) || !fit(p, hears):
		h.fitSince = 0
	case h.fitSince == 0:
		h.fitSince = h.now.Awake
	}
	return h.fitSince != 0 && h.now.Awake-h.fitSince >= preferAfter
}

// passTo tells the other followers too, if the host cannot stay. They then promise to the successor
// without waiting for its claim, at the price of an election if it never makes one.
func (h *handover) passTo(successor *peer, urgent bool) {
	h.retryAt = h.now.Awake + handoverWait + 2*h.peers.slowestRTT()
	message := &msgs.Handover{Epoch: h.epoch, Heir: successor.id(), Claim: h.claimMessage(h.highestCounter() + 1)}
	successor.link.Send(message)
	for _, f := range h.followers {
		if urgent && len(h.history.voters) > 2 && f.peer != successor && h.isFollowedBy(f.peer) {
			f.link.Send(message)
		}
	}
}
