package host

import (
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// Link is a replica's way to one other peer. No method blocks.
type Link interface {
	// Up reports whether each end has heard the other lately.
	Up() bool
	RTT() time.Duration
	// Backlog is the number of reliable bytes not yet acknowledged.
	Backlog() int
	// Send carries a message as the catalogue says. Reliable ones arrive in order,
	// unless [Replica.Meet] is called again at both ends.
	Send(msgs.Message)
	// BeatNow sends a beat without waiting for the next.
	BeatNow()
	// Dismiss tells the peer why it is not wanted, and ends the conversation.
	Dismiss(*msgs.Refusal)
}

// peer is what a replica knows of another.
type peer struct {
	contact msgs.Contact
	link    Link

	beat   msgs.Beat
	beaten bool // beat is set
	// sidedAt is when the peer was last heard to be on this side of any fork.
	sidedAt time.Duration

	follower *follower // while it follows this peer in the current epoch
	servedAt time.Duration
}

func (p *peer) id() msgs.PlayerID { return p.contact.Player }
func (p *peer) up() bool          { return p.beaten && p.link.Up() }

// hosts reports whether the peer's beat says that it hosts an epoch of its own.
func (p *peer) hosts() bool { return p.beat.Hosting && p.beat.Epoch.Host == p.id().Tag() }

func (p *peer) epoch() msgs.Epoch { return msgs.Epoch{Counter: p.beat.Epoch.Counter, Host: p.id()} }

// Meet starts a conversation with a peer, or starts it again: whatever was sent
// before may be lost.
func (r *Replica) Meet(contact msgs.Contact, link Link) {
	p := &peer{contact: contact, link: link, sidedAt: r.now.Awake}
	if old := r.peer(contact.Player); old != nil {
		p.sidedAt = old.sidedAt
		r.Forget(contact.Player)
	}
	r.peers = append(r.peers, p)
}

// Forget ends the conversation with a peer.
func (r *Replica) Forget(player msgs.PlayerID) {
	r.peers = slices.DeleteFunc(r.peers, func(p *peer) bool { return p.id() == player })
	if r.following != nil && r.epoch.Host == player {
		r.following.established, r.following.subscribed = false, false
	}
}

// ReceiveBeat takes a peer's newest beat.
func (r *Replica) ReceiveBeat(from msgs.PlayerID, beat msgs.Beat) {
	p := r.peer(from)
	if p == nil || !msgs.Plausible(beat.Epoch.Counter) {
		return
	}
	p.beat, p.beaten = beat, true
	if p.up() && (beat.Lineage == r.latest.Lineage || beat.Epoch == r.epoch.Tag()) {
		p.sidedAt = r.now.Awake
	}
	if beat.Epoch != r.epoch.Tag() {
		return
	}
	if p.follower != nil {
		p.follower.held = max(p.follower.held, beat.Held)
	} else if r.following != nil && p.hosts() {
		r.followConfirmation(beat.Confirmed, beat.Lineage)
	}
}

func (r *Replica) peer(player msgs.PlayerID) *peer {
	for _, p := range r.peers {
		if p.contact.Player == player {
			return p
		}
	}
	return nil
}

// slowestRTT is what a round of messages to everyone is likely to take.
func (r *Replica) slowestRTT() time.Duration {
	var slowest time.Duration
	for _, p := range r.peers {
		if p.up() {
			slowest = max(slowest, p.link.RTT())
		}
	}
	return min(slowest, time.Second)
}
