package tracker

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/signal"
)

// client is one WebSocket. It has one goroutine, and a second only while it is being written to.
type client struct {
	ctx             context.Context
	cancel          context.CancelFunc
	nonce           string
	local           net.Addr
	packets, claims *rate.Limiter
	answered        chan struct{} // a newcomer has been told of members

	// The tracker's mutex guards these.
	source     *source
	room       *room
	address    transport.Address
	dialled    string // the host by which it knows the tracker
	member     bool
	player     msgs.PlayerID // a member's
	relayOnly  bool
	began      time.Time
	heardAt    time.Time
	nudgedAt   time.Time
	welcomedAt time.Time
	refusedAt  time.Time

	outbox struct {
		sync.Mutex
		socket  *websocket.Conn // nil while nothing may be written
		queue   [][]byte
		bytes   int
		writing bool
		writer  sync.WaitGroup
	}
}

func (t *Tracker) newClient(r *http.Request) *client {
	c := &client{
		nonce: rand.Text(), began: time.Now(), heardAt: time.Now(), answered: make(chan struct{}, 1),
		packets: rate.NewLimiter(packetRate, packetBurst), claims: rate.NewLimiter(claimRate, claimBurst),
	}
	c.local, _ = r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	c.ctx, c.cancel = context.WithCancel(t.ctx)
	return c
}

// serve reads until the client goes, or has been told why to.
func (t *Tracker) serve(c *client, socket *websocket.Conn) {
	defer t.forget(c)
	defer socket.CloseNow()
	socket.SetReadLimit(signal.MaxPacket)
	c.attach(socket)
	defer c.outbox.writer.Wait()
	defer c.attach(nil)
	defer c.cancel()

	c.send(signal.Packet{Challenge: c.nonce})
	for {
		_, data, err := socket.Read(c.ctx)
		if err != nil {
			return
		}
		if err := t.receive(c, data); err != nil {
			t.mutex.Lock()
			t.refuse(c, err)
			t.mutex.Unlock()
			<-c.ctx.Done() // closing with input unread would reset the connection, and lose the reason
			return
		}
	}
}

func (t *Tracker) receive(c *client, data []byte) error {
	if !c.packets.Allow() {
		return msgs.ErrBusy.Because(fmt.Sprintf("a tracker takes %d packets a second", packetRate))
	}
	var packet signal.Packet
	if err := json.Unmarshal(data, &packet); err != nil {
		return msgs.ErrInvalid.Because(err.Error())
	}
	t.mutex.Lock()
	c.heardAt = time.Now()
	r := c.room
	t.mutex.Unlock()
	switch {
	case packet.Enter != nil:
		return t.enter(c, packet.Enter)
	case packet.Echo:
		c.send(signal.Packet{Echo: true})
	case r == nil:
		return msgs.ErrInvalid.Because("the first packet must be enter")
	case packet.Heartbeat != nil:
		return t.heartbeat(c, r, packet.Heartbeat)
	case packet.Pledge != nil:
		return t.pledge(c, r, *packet.Pledge)
	case packet.Signal != nil:
		return t.signal(c, r, packet.Signal)
	}
	return nil // a packet from a newer client may be of a kind that is unknown here
}

// refuse takes a client out of its room and tells it why. The next sweeps cut it off. The
// tracker's mutex must be held.
func (t *Tracker) refuse(c *client, reason error) {
	if !c.refusedAt.IsZero() {
		return
	}
	c.refusedAt = time.Now()
	t.leave(c)
	refusal := msgs.AsRefusal(reason)
	t.counts.refusals.Add(1)
	t.options.Log.Debug("client refused", "from", c.source.address, "reason", refusal)
	c.send(signal.Packet{Error: &signal.Error{Code: refusal.Code, Message: refusal.Message}})
}

// forget undoes what admitting and entering did.
func (t *Tracker) forget(c *client) {
	defer t.serving.Done()
	c.cancel()
	t.mutex.Lock()
	r := c.room
	t.leave(c)
	delete(t.clients, c)
	c.source.connections--
	// When a tracker stops, its matches do not: they move to its siblings.
	deserted := r != nil && c.member && r.count(true) == 0 && !t.draining
	t.mutex.Unlock()
	if deserted {
		t.unlist(r)
	}
}

func (c *client) attach(socket *websocket.Conn) {
	c.outbox.Lock()
	defer c.outbox.Unlock()
	c.outbox.socket = socket
}

// send never blocks.
func (c *client) send(packet signal.Packet) {
	data, _ := json.Marshal(packet) // strings, bytes and numbers always encode
	o := &c.outbox
	o.Lock()
	defer o.Unlock()
	if o.socket == nil || o.bytes+len(data) > maxQueued {
		return
	}
	o.queue, o.bytes = append(o.queue, data), o.bytes+len(data)
	if socket := o.socket; !o.writing {
		o.writing = true
		o.writer.Go(func() { c.write(socket) })
	}
}

func (c *client) write(socket *websocket.Conn) {
	for o := &c.outbox; ; {
		o.Lock()
		queue := o.queue
		o.queue, o.bytes, o.writing = nil, 0, len(queue) > 0
		o.Unlock()
		if len(queue) == 0 {
			return
		}
		ctx, cancel := context.WithTimeout(c.ctx, writeTime)
		for _, data := range queue {
			if socket.Write(ctx, websocket.MessageText, data) != nil {
				c.cancel()
			}
		}
		cancel()
	}
}
