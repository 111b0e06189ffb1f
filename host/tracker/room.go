package tracker

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/peerfray/peerfray/host/tracker/store"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/signal"
)

// room is those of one match who are connected to this tracker.
type room struct {
	code        msgs.Code
	opener      *source
	newcomers   *rate.Limiter // their signals
	unsubscribe func()

	// The tracker's mutex guards these.
	clients []*client     // oldest first
	renewed time.Duration // when a heartbeat through this tracker was last granted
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

func (t *Tracker) enter(c *client, enter *signal.Enter) error {
	if err := enter.Verify(c.nonce); err != nil {
		return err
	}
	member, door := enter.Match != nil, t.options.Door
	switch {
	case door != nil && enter.Code != door.Code:
		return msgs.ErrUnknownCode.Because(string(enter.Code))
	// A door is reached by many names, and lets newcomers in by any: they displace nobody.
	case (member || door == nil) && !t.isOwnURL(enter.Tracker, c.local):
		return t.misnamed(enter.Tracker)
	case !member && !t.Live(enter.Code) && !t.isRecorded(c, enter.Code) && !t.comesBack(c, enter.Code):
		return msgs.ErrUnknownCode.Because(string(enter.Code))
	}
	t.mutex.Lock()
	err := t.seat(c, enter)
	r := c.room
	t.mutex.Unlock()
	if err != nil || member {
		return err
	}
	return t.callRoll(c, r)
}

// comesBack waits for a match for as long as the tracker is warming up.
func (t *Tracker) comesBack(c *client, code msgs.Code) bool {
	for time.Since(t.began) < t.options.WarmUp {
		select {
		case <-time.After(rollCallTime):
		case <-c.ctx.Done():
			return false
		}
		if t.Live(code) {
			return true
		}
	}
	return false
}

// misnamed warns the operator too, who is the likeliest cause and can do something about it.
func (t *Tracker) misnamed(dialled string) error {
	const longest = 100
	dialled = msgs.CleanText(dialled, longest)
	t.nameWarnings.Do(func() { t.options.Log.Warn("a client dialled an address that no --url gives", "dialled", dialled) })
	return fmt.Errorf("the tracker does not know itself as %s; its operator must give that with --url", dialled)
}

// seat puts a client in its room, or makes a newcomer a member. It needs the mutex held.
func (t *Tracker) seat(c *client, enter *signal.Enter) error {
	address, member, r := signal.AddressOf(enter.Peer.Key), enter.Match != nil, t.rooms[enter.Code]
	switch {
	case !c.refusedAt.IsZero():
		return errors.New("the connection is closing")
	case c.room != nil && (c.room != r || c.address != address || c.member && !member):
		return errors.New("a connection serves one peer of one match")
	case c.room != nil && c.member == member:
		return nil
	case member && t.players[msgs.PlayerID(enter.Player.Key)] >= maxPerPlayer:
		return msgs.ErrBusy.Because(fmt.Sprintf("one player may have %d connections to a tracker", maxPerPlayer))
	case member && r != nil && r.count(true) >= maxPeers:
		return msgs.ErrFull.Because("too many peers are connected to it")
	case r == nil:
		var err error
		if r, err = t.openRoom(enter.Code, c.source); err != nil {
			return err
		}
	}
	first := c.room == nil
	c.room, c.address, c.member = r, address, member
	if member {
		c.player, c.relayOnly = msgs.PlayerID(enter.Player.Key), enter.RelayOnly
		t.players[c.player]++
	}
	if first {
		c.dialled, _ = endpointOf(enter.Tracker)
		r.clients = append(r.clients, c)
		t.welcome(c)
	}
	if toEvict := r.toEvict(c); toEvict != nil {
		t.refuse(toEvict, msgs.ErrUnreachable.Because("a newer connection has taken this one's place"))
	}
	return nil
}

// toEvict returns the client that must go now that another has come, if any. In a room full
// of newcomers that is the oldest from the address that has most, so a crowd displaces itself.
func (r *room) toEvict(latest *client) *client {
	var samePeer []*client
	newcomers, most := map[*source]int{}, 0
	for _, c := range r.clients {
		if c.address == latest.address && c.member == latest.member {
			samePeer = append(samePeer, c)
		}
		if !c.member {
			newcomers[c.source]++
			most = max(most, newcomers[c.source])
		}
	}
	switch {
	case len(samePeer) > maxPerPeer:
		return samePeer[slices.IndexFunc(samePeer, func(c *client) bool { return c != latest })]
	case r.count(false) > maxPeers:
		return r.clients[slices.IndexFunc(r.clients, func(c *client) bool { return !c.member && newcomers[c.source] == most })]
	}
	return nil
}

func (t *Tracker) openRoom(code msgs.Code, opener *source) (*room, error) {
	switch limits := t.options.Limits; {
	case len(t.rooms) >= limits.Matches:
		return nil, fmt.Errorf("this tracker has its limit of %d matches", limits.Matches)
	case opener.matches >= limits.MatchesPerAddress:
		return nil, fmt.Errorf("one address may have %d matches on this tracker", limits.MatchesPerAddress)
	}
	r := &room{code: code, opener: opener, newcomers: rate.NewLimiter(newcomerRate, newcomerBurst)}
	var err error
	r.unsubscribe, err = t.options.Store.Subscribe(string(code), func(parcel *store.Parcel) {
		if parcel.Origin != t.id {
			t.deliver(r, parcel)
		}
	})
	if err != nil {
		return nil, msgs.ErrUnreachable.Because(err.Error())
	}
	opener.matches++
	t.rooms[code] = r
	return r, nil
}

// leave ends a room with its last client. It needs the mutex held.
func (t *Tracker) leave(c *client) {
	r := c.room
	if r == nil {
		return
	}
	c.room, r.clients = nil, slices.DeleteFunc(r.clients, func(other *client) bool { return other == c })
	if c.member {
		if t.players[c.player]--; t.players[c.player] == 0 {
			delete(t.players, c.player)
		}
	}
	if len(r.clients) == 0 {
		r.unsubscribe()
		r.opener.matches--
		delete(t.rooms, r.code)
	}
}

// welcome needs the mutex held.
func (t *Tracker) welcome(c *client) {
	welcome := &signal.Welcome{Siblings: t.siblings.urls, Page: t.options.Page != nil, Door: t.options.Door != nil}
	if t.options.ICEServers != nil {
		for _, server := range t.options.ICEServers(c.room.code, c.address, c.dialled) {
			welcome.ICEServers = append(welcome.ICEServers, server.WithCredentials())
		}
	}
	c.welcomedAt = time.Now()
	c.send(signal.Packet{Welcome: welcome})
}

// callRoll tells a newcomer of the members at every tracker, or fails if there are none.
func (t *Tracker) callRoll(c *client, r *room) error {
	select {
	case <-c.answered: // to an earlier call
	default:
	}
	for range rollCalls {
		t.post(r, &store.Parcel{Asker: c.address})
		select {
		case <-c.answered:
			return nil
		case <-c.ctx.Done():
			return c.ctx.Err()
		case <-time.After(rollCallTime):
		}
	}
	return msgs.ErrUnknownCode.Because(string(r.code) + "; nobody in it is connected to the tracker")
}

func (t *Tracker) signal(c *client, r *room, s *signal.Signal) error {
	if len(s.Data) > signal.MaxSignal || len(s.Peer) > signal.MaxAddress {
		return msgs.ErrTooLarge.Because(fmt.Sprintf("a signal holds %d bytes, and an address %d", signal.MaxSignal, signal.MaxAddress))
	}
	if c.member || r.newcomers.Allow() {
		t.counts.signals.Add(1)
		t.post(r, &store.Parcel{To: s.Peer, Signal: &signal.Signal{Peer: c.address, Data: s.Data}, FromMember: c.member})
	}
	return nil
}

// post gives a parcel to a match's room at every tracker, this one first.
func (t *Tracker) post(r *room, parcel *store.Parcel) {
	parcel.Origin = t.id
	t.deliver(r, parcel)
	t.options.Store.Post(string(r.code), parcel)
}

func (t *Tracker) deliver(r *room, parcel *store.Parcel) {
	var present signal.Entered
	t.mutex.Lock()
	for _, c := range r.clients {
		switch {
		case parcel.Asker != "" && c.member:
			present.Members, present.RelayOnly = appendNew(present.Members, c.address), present.RelayOnly || c.relayOnly
		case c.address != parcel.To:
		case parcel.Signal != nil && (parcel.FromMember || c.member):
			c.send(signal.Packet{Signal: parcel.Signal})
		case parcel.Entered != nil && !c.member:
			c.send(signal.Packet{Entered: parcel.Entered})
			select {
			case c.answered <- struct{}{}:
			default:
			}
		}
	}
	t.mutex.Unlock()
	if len(present.Members) > 0 {
		t.post(r, &store.Parcel{To: parcel.Asker, Entered: &present})
	}
}

func appendNew(list []transport.Address, address transport.Address) []transport.Address {
	if slices.Contains(list, address) {
		return list
	}
	return append(list, address)
}
