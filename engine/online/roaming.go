package online

import (
	"math"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/signal"
)

const (
	// doubtTime is how long a tracker has to show that its connection still works, on top of the
	// time that the connection took to open.
	doubtTime = 400 * time.Millisecond
	// For knockTime after it finds a new way out, a peer dials the silent members every knockEvery.
	// From then on the mesh does so itself.
	knockTime  = 3 * time.Second
	knockEvery = 500 * time.Millisecond

	forever = time.Duration(math.MaxInt64)
)

// roaming gets a peer back into its match when its address has changed, before the others fork.
// Nothing reports that a socket has died of such a change, and a change of the router's address
// cannot be seen from the machine at all. So whenever a member falls silent, the peer tests its
// trackers, replaces the connections that do not answer, and dials through the new ones.
//
// The handle's lock guards it, and every method in this file needs that held.
type roaming struct {
	heard, silent       int // members, at the last step
	knockAt, knockUntil time.Duration
	seeking
}

// roam runs after every step, and returns when it is next due.
func (d *driver) roam() (next time.Duration) {
	if !d.seated {
		return forever
	}
	r, now := &d.roaming, d.Now()
	heard := r.heard
	r.heard, r.silent = 0, 0
	knock := now >= r.knockAt && now < r.knockUntil
	for m := range d.others {
		if d.hears(m) {
			r.heard++
		} else if r.silent++; knock {
			d.network.Dial(transport.Address(m.Contact.Address))
			r.knockAt = now + knockEvery
		}
	}
	if r.heard < heard && r.silent > 0 {
		d.doubtTrackers()
	}
	if next = r.seekLost(d); r.silent > 0 && now < r.knockUntil {
		next = min(next, r.knockAt)
	}
	for _, s := range d.sessions {
		if s.answerBy != 0 && now >= s.answerBy {
			s.answerBy = 0
			s.hangUp()
		} else if s.answerBy != 0 {
			next = min(next, s.answerBy)
		}
	}
	return next
}

// others yields the other players who have a seat and may come back to it.
func (d *driver) others(yield func(*host.Member) bool) {
	roster, self := &d.handle.Peer.Replica().Ledger().Roster, d.handle.Peer.Contact().Player
	for i := range roster.Members {
		m := &roster.Members[i]
		if m.Contact.Player != self && (m.Present || m.Reason != msgs.LeftQuit && roster.Barred(m.Contact.Player) == nil) && !yield(m) {
			return
		}
	}
}

func (d *driver) hears(m *host.Member) bool {
	s := d.handle.Peer.Mesh().Session(m.Contact.Player)
	return s != nil && s.Up()
}

func (d *driver) doubtTrackers() {
	for _, s := range d.sessions {
		if s.kind != ownDoor && s.member && s.answerBy == 0 && s.send(signal.Packet{Echo: true}) {
			s.answerBy = d.Now() + doubtTime + s.openedIn
		}
	}
}

// knockAgain is for when signalling may work that did not before.
func (d *driver) knockAgain() {
	d.roaming.knockAt, d.roaming.knockUntil = 0, d.Now()+knockTime
}
