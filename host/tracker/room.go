package tracker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/signal"
)

// room is one match: who of it is connected, and its listing. The tracker's mutex
// guards every room, and every method in this file needs it held.
type room struct {
	code    msgs.Code
	clients []*client

	listing signal.Listing
	lease   host.Lease
	holder  transport.Address
}

func (r *room) count(members bool) int {
	n := 0
	for _, c := range r.clients {
		if c.member == members {
			n++
		}
	}
	return n
}

var errNotEntered = errors.New("the first packet must be enter")

func (t *Tracker) handle(c *client, packet *signal.Packet) error {
	switch {
	case packet.Enter != nil:
		return t.enter(c, packet.Enter)
	case c.room == nil:
		return errNotEntered
	case packet.Echo:
		c.send(signal.Packet{Echo: true})
	case packet.Heartbeat != nil:
		return t.heartbeat(c, packet.Heartbeat)
	case packet.Signal != nil:
		for _, to := range c.room.clients {
			if to.address == packet.Signal.Peer && (c.member || to.member) {
				to.send(signal.Packet{Signal: &signal.Signal{Peer: c.address, Data: packet.Signal.Data}})
			}
		}
	}
	return nil // a packet from a newer client may be of a kind that is unknown here
}

func (t *Tracker) enter(c *client, enter *signal.Enter) error {
	address, member, r := signal.AddressOf(enter.Token), enter.Match != nil, t.rooms[enter.Code]
	switch {
	case c.room != nil && (c.room != r || c.address != address):
		return errors.New("a connection serves one peer of one match")
	case member && !enter.Proven():
		return errors.New("the proof of membership is wrong")
	case t.options.Only != "" && enter.Code != t.options.Only, !member && (r == nil || r.count(true) == 0):
		return msgs.ErrUnknownCode.Because(string(enter.Code))
	case r == nil && len(t.rooms) >= MaxMatches:
		return fmt.Errorf("this tracker has its limit of %d matches", MaxMatches)
	case r == nil:
		r = &room{code: enter.Code}
		t.rooms[r.code] = r
	}
	// A peer that has changed network is back before its old connection is known to be dead.
	r.clients = slices.DeleteFunc(r.clients, func(old *client) bool {
		if old.address == address && old != c {
			old.room = nil
			old.cancel()
		}
		return old.address == address
	})
	if r.count(member) >= maxPeers {
		return msgs.ErrFull.Because("too many peers are connected to it")
	}
	c.room, c.address, c.member = r, address, member
	r.clients = append(r.clients, c)
	if !member {
		entered := &signal.Entered{}
		for _, other := range r.clients {
			if other.member {
				entered.Members = append(entered.Members, other.address)
			}
		}
		c.send(signal.Packet{Entered: entered})
	}
	return nil
}

func (t *Tracker) heartbeat(c *client, beat *signal.Heartbeat) error {
	r := c.room
	if !c.member || len(beat.HostKey) != len(msgs.PlayerID{}) {
		return errors.New("a heartbeat needs proof of membership, and the host's key")
	}
	epoch := msgs.Epoch{Counter: beat.Epoch, Host: msgs.PlayerID(beat.HostKey)}
	before := r.lease.Epoch
	granted := r.lease.Claim(epoch, t.now())
	if granted {
		r.listing, r.holder = beat.Listing, beat.Address
		r.listing.Code = r.code
		r.listing.Clean()
	}
	c.send(signal.Packet{Lease: &signal.Lease{Granted: granted, Holder: r.holder}})
	if r.lease.Epoch != before {
		t.options.Log.Info("match listed", "code", r.code, "epoch", epoch.Counter)
	}
	return nil
}

// leave ends a room with its last client: a match with nobody to signal cannot be joined.
func (t *Tracker) leave(c *client) {
	r := c.room
	if r == nil {
		return
	}
	r.clients = slices.DeleteFunc(r.clients, func(other *client) bool { return other == c })
	if len(r.clients) == 0 && t.rooms[r.code] == r {
		delete(t.rooms, r.code)
		t.options.Log.Info("match gone", "code", r.code)
	}
}
