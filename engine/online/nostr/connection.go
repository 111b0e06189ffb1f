package nostr

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

const (
	// A connection that has been silent for idleTime is tested by repeating its subscription, since
	// browsers have no ping. That also keeps it open through routers and proxies. After an event, the
	// test comes as soon as echoTime.
	idleTime = 45 * time.Second
	echoTime = 2 * time.Second
	// testTime is how long the test may take, which is one round trip.
	testTime = 4 * time.Second
	// staleAfter is how long an event waits for a relay that is being dialled.
	staleAfter = 4 * time.Second

	subscription = "m"
)

// connection speaks NIP-01 on one WebSocket.
type connection struct {
	*relay
	socket     *signal.Socket
	subscribed chan struct{} // closed once the relay has taken the subscription
	alive      chan struct{} // the relay has said something
}

var errSilent = errors.New("it did not answer in time")

func (c *connection) write(ctx context.Context) error {
	var outbox chan *event // an answer to an event could overtake the subscription
	subscribed, testing, expecting := c.subscribed, false, false
	silence := time.NewTimer(0)
	defer silence.Stop()
	for {
		var message []byte
		select {
		case <-subscribed:
			subscribed, outbox = nil, c.outbox
		case <-c.alive:
			if isClosed(c.subscribed) {
				testing, expecting = false, false
				silence.Reset(idleTime)
			}
		case <-silence.C:
			if testing {
				return errSilent
			}
			message, testing = encode("REQ", subscription, c.board.topic.filter()), true
			silence.Reset(testTime)
		case e := <-outbox:
			if time.Since(time.Unix(e.CreatedAt, 0)) > staleAfter {
				continue
			}
			if message = encode("EVENT", e); !testing && !expecting {
				expecting = true
				silence.Reset(echoTime)
			}
		case <-ctx.Done():
			return nil
		}
		if message != nil {
			if err := c.send(ctx, message); err != nil {
				return err
			}
		}
	}
}

func (c *connection) send(ctx context.Context, message []byte) error {
	ctx, cancel := context.WithTimeout(ctx, signal.AnswerTime)
	defer cancel()
	return c.socket.Write(ctx, message)
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (c *connection) read(ctx context.Context) error {
	for {
		text, err := c.socket.Read(ctx)
		if err != nil {
			return err
		}
		m, err := parseMessage(text)
		switch {
		case err != nil:
			return err
		case m.kind == "EOSE" && !isClosed(c.subscribed):
			close(c.subscribed)
			c.board.report(c.relay, nil)
		case m.kind == "EVENT" && isClosed(c.subscribed): // an earlier one was stored, and is old
			c.board.deliver(c.relay, m.text)
		case m.kind == "CLOSED", m.kind == "OK" && !m.accepted && !strings.HasPrefix(m.text, "duplicate"):
			return refusal(m.text)
		case m.kind == "NOTICE":
			c.board.log.Debug("a relay's notice", "relay", c.url, "text", msgs.CleanText(m.text, maxReason))
		}
		sendOrDrop(c.alive, struct{}{})
	}
}

// message is what matters of anything that a relay sends.
type message struct {
	kind     string
	accepted bool   // of an OK
	text     string // an event's content, or the relay's words
}

func parseMessage(text []byte) (m message, err error) {
	// An array is decoded into the pointers that it is given. Items beyond those are ignored.
	if err = json.Unmarshal(text, &[1]any{&m.kind}); err == nil {
		switch m.kind {
		case "EVENT":
			var e event
			err = json.Unmarshal(text, &[3]any{2: &e})
			m.text = e.Content
		case "OK":
			err = json.Unmarshal(text, &[4]any{2: &m.accepted, 3: &m.text})
		case "CLOSED":
			err = json.Unmarshal(text, &[3]any{2: &m.text})
		case "NOTICE":
			err = json.Unmarshal(text, &[2]any{1: &m.text})
		}
	}
	if err != nil {
		return m, errors.New("what it sent is not Nostr, so it is no relay")
	}
	return m, nil
}
