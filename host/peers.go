package host

import (
	"time"

	"github.com/peerfray/peerfray/host/internal/quorum"
	"github.com/peerfray/peerfray/msgs"
)

// Link is a replica's way to one other peer. No method blocks.
//
// A link may also have the method Silence() (silent, limit time.Duration), which says how long
// the peer has not been heard, and after how long a host there should be suspected. Without it, a
// host is suspected when its link is no longer up. With the method Resting() bool it can say that
// nothing is happening, so that the clock is probed less often.
type Link interface {
	// Up reports whether each end has heard the other lately.
	Up() bool
	RTT() time.Duration
	// Backlog is the number of reliable bytes not yet acknowledged.
	Backlog() int
	// Send carries a message as the catalogue says. Reliable ones arrive in order,
	// unless [Replica.Meet] is called again at both ends. A link may let others overtake a
	// whole state, or entries that wait for a snapshot.
	Send(msgs.Message)
	// BeatNow sends a beat without waiting for the next.
	BeatNow()
	// Dismiss tells the peer why it is not wanted, and ends the conversation.
	Dismiss(*msgs.Refusal)
}

type timedLink interface {
	Silence() (silent, limit time.Duration)
}

type restingLink interface{ Resting() bool }

// peer is what a replica knows of another.
type peer struct {
	contact msgs.Contact
	link    Link

	beat   msgs.Beat
	beaten bool // beat is set
	// aliveAt is when the player was last known to be there: its link was up, or a host logged
	// that it followed. It lies ahead while the player has said that it blocks.
	aliveAt time.Duration
}

func (p *peer) id() msgs.PlayerID { return p.contact.Player }
func (p *peer) up() bool          { return p.beaten && p.link.Up() }
func (p *peer) blocks() bool      { return p.beat.Blocks > 0 }

// hosts reports whether the peer's beat says that it hosts an epoch of its own.
func (p *peer) hosts() bool { return p.beat.Hosting && p.beat.Epoch.Host == p.id().Tag() }

func (p *peer) epoch() msgs.Epoch { return msgs.Epoch{Counter: p.beat.Epoch.Counter, Host: p.id()} }

func (p *peer) applicant(m *msgs.Enrol) msgs.Applicant {
	return msgs.Applicant{
		Contact: p.contact,
		Stint:   m.Stint,
		Name:    msgs.CleanText(m.Name, msgs.MaxName),
		Door:    msgs.CleanText(m.Door, maxDoor),
	}
}

// peers is everyone with whom there is a conversation, in the order in which they began.
type peers []*peer

func (ps peers) find(player msgs.PlayerID) *peer {
	for _, p := range ps {
		if p.contact.Player == player {
			return p
		}
	}
	return nil
}

// run returns the peer that is this very run of a player's program, if it has been heard.
func (ps peers) run(contact *msgs.Contact) *peer {
	for _, p := range ps {
		if p.contact.Incarnation == contact.Incarnation && p.beaten && p.contact == *contact {
			return p
		}
	}
	return nil
}

// voter returns the peer that casts a vote: the same run, in the same stint.
func (ps peers) voter(v *quorum.Voter) *peer {
	if p := ps.run(&v.Contact); p != nil && p.beat.Stint == v.Stint {
		return p
	}
	return nil
}

// announce sends everyone a beat without waiting for the next.
func (ps peers) announce() {
	for _, p := range ps {
		p.link.BeatNow()
	}
}

// slowestRTT is what a round of messages to everyone is likely to take.
func (ps peers) slowestRTT() time.Duration {
	var slowest time.Duration
	for _, p := range ps {
		if p.up() {
			slowest = max(slowest, p.link.RTT())
		}
	}
	return min(slowest, time.Second)
}
