package host

import (
	"slices"

	"github.com/peerfray/peerfray/host/internal/entrylog"
	"github.com/peerfray/peerfray/msgs"
)

// claiming is the role of a candidate, which gathers promises to follow it in a new epoch.
type claiming struct {
	*node
	fork     bool // it will go on with or without a majority
	promises map[*peer]*msgs.Promise
}

func newClaiming(n *node, fork bool) *claiming {
	claim := n.claimMessage(n.epoch.Counter)
	claim.Fork = fork
	for _, p := range n.peers {
		if n.onSameSide(p) {
			p.link.Send(&claim)
		}
	}
	return &claiming{n, fork, map[*peer]*msgs.Promise{}}
}

func (n *node) claimMessage(counter uint64) msgs.Claim {
	h := &n.history
	return msgs.Claim{Counter: counter, Lineage: h.latest.Lineage, Confirmed: h.confirmed(), Last: h.log.Position()}
}

func (*claiming) held() uint64        { return 0 }
func (*claiming) confirmable() uint64 { return 0 }
func (*claiming) working() bool       { return false }
func (*claiming) doubts() bool        { return true }

// onPromise adopts the sender's log if it ends later, so the first in line need not have the longest.
func (c *claiming) onPromise(p *peer, m *msgs.Promise) {
	h := &c.history
	if n := len(m.Tail); n > 0 && n <= MaxLogEntries-2*retainedEntries &&
		entrylog.PositionOf(&m.Tail[n-1]).After(h.log.Position()) && entrylog.Chains(h.log.At(h.confirmed()), m.Tail) {
		h.merge(m.Tail)
	}
	m.Tail = nil
	c.promises[p] = m
}

func (c *claiming) promised(p *peer) bool {
	promise := c.promises[p]
	return promise != nil && promise.Enrol.Stint == p.beat.Stint && !promise.Last.After(c.history.log.Position())
}

// view returns the first entry of the epoch, once the claim has succeeded. It counts against the
// voters of the best log so far, which this peer has by now adopted.
func (c *claiming) view(stranded bool) *msgs.View {
	switch {
	case c.leaving:
		return nil
	case c.votes() && c.quorum(c.promised):
		return &msgs.View{}
	case !c.fork || !stranded || slices.ContainsFunc(c.peers, func(p *peer) bool { return c.joinsFork(p) && !c.promised(p) }):
		return nil
	}
	view := c.loneView()
	view.Forked = true
	for _, p := range c.peers {
		promise := c.promises[p]
		if promise == nil {
			continue
		}
		if promise.Agreed.After(view.Parent.Agreed) && !promise.Agreed.After(view.Parent.Held) {
			view.Parent.Agreed = promise.Agreed
		}
		// Any other peer in the fork asks for a seat as a newcomer does.
		if c.joinsFork(p) && c.history.latest.Seated(p.id(), p.contact.Incarnation) != nil && len(view.Voters) < msgs.MaxPlayers {
			view.Voters = append(view.Voters, p.applicant(&promise.Enrol))
		}
	}
	return view
}

// loneView starts a lineage in which only this peer votes.
func (n *node) loneView() *msgs.View {
	return &msgs.View{Voters: []msgs.Applicant{n.self}, Parent: n.history.branch()}
}

// joinsFork reports whether a peer would belong to a fork made now.
func (n *node) joinsFork(p *peer) bool {
	return n.onSameSide(p) && !p.beat.Leaving && p.beat.Standing != msgs.Joining && n.history.latest.Barred(p.id()) == nil
}
