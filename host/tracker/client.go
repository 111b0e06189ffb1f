package tracker

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"golang.org/x/time/rate"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/signal"
)

const (
	// enterTime is how long a connection may say nothing at first.
	enterTime = 10 * time.Second
	// A client that does not answer a ping, or take a packet, within writeTime is gone.
	pingEvery = 15 * time.Second
	writeTime = 10 * time.Second
	// maxQueued bounds the packets that await a slow client. Signalling is retried, so
	// more are dropped.
	maxQueued = 256
	// Joining a full match takes some 150 packets at once, and a host then sends one
	// every two seconds.
	packetRate  = 200
	packetBurst = 1000
)

// client is one WebSocket.
type client struct {
	socket *websocket.Conn
	queue  chan *signal.Packet
	cancel context.CancelFunc

	// The tracker's mutex guards these.
	room    *room
	address transport.Address
	member  bool
}

func (c *client) send(packet signal.Packet) {
	select {
	case c.queue <- &packet:
	default:
	}
}

func (t *Tracker) serveSocket(w http.ResponseWriter, r *http.Request) {
	t.mutex.Lock()
	closed := t.ctx.Err() != nil
	if !closed {
		t.serving.Add(1)
		defer t.serving.Done()
	}
	t.mutex.Unlock()
	if closed {
		http.Error(w, "the tracker is stopping", http.StatusServiceUnavailable)
		return
	}
	// Pages are served from anywhere, and no cookie or other ambient authority is used.
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return // Accept has answered
	}
	defer socket.CloseNow()
	socket.SetReadLimit(signal.MaxPacket)

	ctx, cancel := context.WithCancel(t.ctx)
	c := &client{socket: socket, queue: make(chan *signal.Packet, maxQueued), cancel: cancel}
	var writer sync.WaitGroup
	writer.Go(func() { c.write(ctx) })
	refusal := t.read(ctx, c)
	t.mutex.Lock()
	t.leave(c)
	t.mutex.Unlock()
	if refusal != nil {
		t.options.Log.Debug("client refused", "reason", refusal)
		_ = c.put(ctx, &signal.Packet{Error: &signal.Error{Code: refusal.Code, Message: refusal.Message}}) // it is going anyway
	}
	cancel()
	writer.Wait()
}

// read serves a client until it goes, or must be told why to.
func (t *Tracker) read(ctx context.Context, c *client) *msgs.Refusal {
	limiter := rate.NewLimiter(packetRate, packetBurst)
	silent := time.AfterFunc(enterTime, c.cancel)
	defer silent.Stop()
	for {
		_, data, err := c.socket.Read(ctx)
		if err != nil {
			return nil
		}
		silent.Stop()
		if !limiter.Allow() {
			return msgs.ErrBusy.Because(fmt.Sprintf("a tracker takes %d packets a second", packetRate))
		}
		var packet signal.Packet
		if err := json.Unmarshal(data, &packet); err != nil {
			return msgs.AsRefusal(msgs.ErrInvalid.Because(err.Error()))
		}
		t.mutex.Lock()
		err = t.handle(c, &packet)
		t.mutex.Unlock()
		if err != nil {
			return msgs.AsRefusal(err)
		}
	}
}

func (c *client) write(ctx context.Context) {
	defer c.cancel()
	ping := time.NewTicker(pingEvery)
	defer ping.Stop()
	for err := error(nil); err == nil; {
		select {
		case packet := <-c.queue:
			err = c.put(ctx, packet)
		case <-ping.C:
			err = c.put(ctx, nil)
		case <-ctx.Done():
			return
		}
	}
}

// put sends a packet, or a ping for nil.
func (c *client) put(ctx context.Context, packet *signal.Packet) error {
	ctx, cancel := context.WithTimeout(ctx, writeTime)
	defer cancel()
	if packet == nil {
		return c.socket.Ping(ctx)
	}
	return wsjson.Write(ctx, c.socket, packet)
}
