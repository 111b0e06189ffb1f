package host

import (
	"fmt"
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// hosting is the state of a replica that hosts its epoch.
type hosting struct {
	viewIndex uint64        // of the epoch's first entry
	nextCheck time.Duration // in match time
	tickIndex uint64        // of the last entry logged for one of the game's deadlines
	tickedAt  time.Duration

	inbox      []msgs.Submit // the host's own requests
	handoverAt time.Duration
	heir       msgs.PlayerID // whom an admin has asked to host, until it has been told
	// outrunSince is when a peer was first heard in a higher epoch; zero if none is.
	outrunSince time.Duration
}

// follower is the host's record of a peer that follows it.
type follower struct {
	sent      uint64 // the last index sent, if needsState is false
	held      uint64 // the last index acknowledged
	needs     need
	inbox     []msgs.Submit
	applicant *msgs.Applicant // set while it asks for a seat
}

type need uint8

const (
	needsEntries need = iota
	needsState
	needsReset
)

// takeOffice starts to host the current epoch.
func (r *Replica) takeOffice(view *msgs.View) {
	r.following, r.campaign = nil, nil
	r.clock.takeOver(r.log.last().Time, r.now.Real)
	r.hosting = &hosting{viewIndex: r.log.last().Index + 1, nextCheck: nextCheckAfter(r.MatchTime(r.now.Real))}
	r.order(msgs.Entry{View: view})
	r.requests.resend()
	r.announce()
}

func nextCheckAfter(now time.Duration) time.Duration { return now.Truncate(CheckEvery) + CheckEvery }

// order appends an entry of the current epoch.
func (r *Replica) order(e msgs.Entry) {
	parent := r.log.last()
	e.Epoch, e.Index, e.Time = r.epoch, parent.Index+1, max(parent.Time, r.MatchTime(r.now.Real))
	e.Hash = e.HashAfter(parent.Hash)
	r.hold(&e)
}

// host does one round of the host's work.
func (r *Replica) host() {
	r.confirmHeld()
	if r.working && !r.leaving {
		r.orderRosterChange()
		r.orderTimers()
		r.orderRequests()
		r.confirmHeld()
	}
	for _, p := range r.peers {
		if p.follower != nil && p.up() {
			r.feed(p)
		}
	}
	r.handOver()
	r.raiseEpoch()
}

// backs reports whether a peer is heard and follows this host.
func (r *Replica) backs(p *peer) bool {
	return p.follower != nil && p.up() && p.beat.Epoch.Counter <= r.epoch.Counter
}

// confirmHeld confirms the most that a quorum holds. Nothing counts before the
// view does: a later host could still replace an older epoch's entry, even one
// that a majority holds.
func (r *Replica) confirmHeld() {
	first := max(r.confirmed()+1, r.hosting.viewIndex)
	best := uint64(0)
	try := func(index uint64) {
		if index >= first && index > best && r.quorum(func(p *peer) bool {
			return p.follower != nil && p.follower.held >= index
		}) {
			best = index
		}
	}
	last := r.log.last().Index
	try(last)
	for _, p := range r.peers {
		if p.follower != nil {
			try(min(p.follower.held, last))
		}
	}
	if best == 0 {
		return
	}
	r.confirmUpTo(best)
	for _, p := range r.peers {
		if p.follower != nil {
			p.link.BeatNow()
		}
	}
}

func (r *Replica) logIsFull() bool {
	return r.log.last().Index-r.confirmed() >= maxPendingEntries || r.log.bytesAfter(r.confirmed()) >= maxPendingBytes
}

// minTickGap stops a deadline that the game never clears from flooding the log.
const minTickGap = 20 * time.Millisecond

func (r *Replica) orderTimers() {
	h, now := r.hosting, r.MatchTime(r.now.Real)
	if r.logIsFull() {
		return
	}
	if now >= h.nextCheck {
		h.nextCheck = nextCheckAfter(now)
		r.order(msgs.Entry{Check: &msgs.Check{Succession: r.succession()}})
		h.tickIndex = r.log.last().Index
	}
	if h.tickIndex > r.confirmed() || now < h.tickedAt+minTickGap {
		return
	}
	if at, set := r.ledger.Machine.Deadline(); set && now >= at {
		r.order(msgs.Entry{})
		h.tickIndex, h.tickedAt = r.log.last().Index, now
	}
}

func (r *Replica) onFollow(p *peer, m *msgs.Follow) {
	if r.hosting == nil || m.Epoch != r.epoch {
		return
	}
	f := &follower{sent: m.Confirmed.Index}
	switch {
	case m.Confirmed.Index == 0:
		f.needs = needsState
	case r.log.holds(m.Confirmed):
	case m.Confirmed.Index < r.log.base.Index && m.Lineage == r.ledger.Roster.Lineage:
		f.needs = needsState
	default:
		f.needs = needsReset
	}
	p.follower = f
}

// feed sends a follower what it lacks.
func (r *Replica) feed(p *peer) {
	f := p.follower
	if f.needs != needsEntries || f.sent < r.log.base.Index {
		// One snapshot at a time, or a peer could have the host queue them without end.
		if p.link.Backlog() > batchBytes || !r.sendSnapshot(p) {
			return
		}
	}
	for f.sent < r.log.last().Index && p.link.Backlog() < maxFeedBacklog {
		batch := &msgs.Append{Epoch: r.epoch, Lineage: r.latest.Lineage, Confirmed: r.confirmed()}
		size := 0
		for _, e := range r.log.after(f.sent) {
			batch.Entries, f.sent = append(batch.Entries, *e), e.Index
			if size += entrySize(e); size >= batchBytes {
				break
			}
		}
		p.link.Send(batch)
	}
}

func (r *Replica) sendSnapshot(p *peer) bool {
	state, refusal := r.snapshot()
	if refusal != nil {
		p.follower = nil
		p.link.Dismiss(refusal)
		return false
	}
	f := p.follower
	p.link.Send(&msgs.Snapshot{Epoch: r.epoch, Lineage: r.latest.Lineage, Diverged: f.needs == needsReset, State: state})
	f.needs, f.sent = needsEntries, r.confirmed()
	return true
}

func (r *Replica) snapshot() ([]byte, *msgs.Refusal) {
	state, err := r.ledger.Snapshot()
	if err != nil {
		return nil, msgs.AsRefusal(err)
	}
	if len(state) > msgs.MaxSnapshot {
		return nil, msgs.ErrTooLarge.Because(
			fmt.Sprintf("the match's state is %d bytes, and a snapshot holds %d", len(state), msgs.MaxSnapshot))
	}
	return state, nil
}

// succession ranks the followers as hosts: visible first, then the best connected.
// Ties keep seat order, so that the ranking changes only for a reason.
func (r *Replica) succession() []uint8 {
	type candidate struct {
		seat  uint8
		merit int
	}
	var candidates []candidate
	for m := range r.latest.Present {
		if p := r.voter(m); p != nil && r.backs(p) && !p.beat.Leaving {
			merit := int(p.beat.Hears)
			if !p.beat.Away {
				merit += msgs.MaxPlayers
			}
			candidates = append(candidates, candidate{m.Seat, merit})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return b.merit - a.merit })
	seats := make([]uint8, len(candidates))
	for i, c := range candidates {
		seats[i] = c.seat
	}
	return seats
}

// handOver passes the role on when the host is leaving, or is away while a better
// peer is not. The message follows the log's tail down the same stream.
func (r *Replica) handOver() {
	h := r.hosting
	if heir := r.peer(h.heir); heir != nil && r.backs(heir) {
		heir.link.Send(&msgs.Handover{Epoch: r.epoch})
	}
	h.heir = msgs.PlayerID{}
	if !r.leaving && !r.away || r.now.Awake < h.handoverAt {
		return
	}
	order := r.succession()
	if len(order) == 0 {
		return
	}
	at := slices.IndexFunc(r.latest.Members, func(m Member) bool { return m.Seat == order[0] })
	successor := r.voter(&r.latest.Members[at])
	if r.leaving || !successor.beat.Away && successor.beat.Hears >= r.vigil.hears {
		h.handoverAt = r.now.Awake + handoverWait + 2*r.slowestRTT()
		successor.link.Send(&msgs.Handover{Epoch: r.epoch})
	}
}
