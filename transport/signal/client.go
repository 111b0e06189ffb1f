package signal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

const (
	// AnswerTime is how long a tracker may take to accept a connection, or to send a page of the list.
	// A connection takes up to four round trips, each of a second if an upload has filled a modem's
	// queue, and a full queue loses packets too.
	AnswerTime = 8 * time.Second
	// maxURL is what a match's settings can hold.
	maxURL = 200
	// maxReason is how much of a tracker's refusal is shown.
	maxReason = 200
)

// ParseTracker returns a tracker's URL in one standard form. Without a scheme it is
// taken to be http.
func ParseTracker(text string) (string, error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || len(text) > maxURL || u.Scheme != "http" && u.Scheme != "https" {
		return "", fmt.Errorf("%q is not a tracker's address, such as http://host:port", text)
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimRight(u.Path, "/")}).String(), nil
}

// Conn is a connection to a tracker. One goroutine may send while another receives.
type Conn struct {
	// Challenge is what [Enter] must answer on this connection.
	Challenge Challenge
	socket    *socket
}

// ErrSuspended is among the causes of a native [Dial]'s error if the other machine took the connection and
// no answer came. A system accepts connections for a program that is not running.
var ErrSuspended = errors.New("it took the connection but did not answer; its program may be suspended")

// Dial connects to a tracker. Its error matches [msgs.ErrUnreachable].
func Dial(ctx context.Context, tracker string) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, AnswerTime)
	defer cancel()
	socket, err := dialSocket(ctx, socketURL(tracker))
	if errors.Is(err, ErrSuspended) {
		return nil, fmt.Errorf("%w: %s: %w", msgs.ErrUnreachable, tracker, err)
	} else if err != nil {
		return nil, unreachable(tracker, err)
	}
	c := &Conn{socket: socket}
	first, err := c.Receive(ctx)
	if err == nil && first.Challenge == "" {
		err = errors.New("it sent no challenge, so it is no tracker of this version")
	}
	if err != nil {
		c.Close()
		return nil, unreachable(tracker, err)
	}
	c.Challenge = Challenge{Tracker: tracker, Nonce: first.Challenge}
	return c, nil
}

func socketURL(tracker string) string { return "ws" + strings.TrimPrefix(tracker, "http") + SignalPath }

// refusal returns what a tracker gave as its reason for a status.
func refusal(status int, name, contentType string, body []byte) error {
	if strings.HasPrefix(contentType, "text/plain") {
		name = string(body[:min(len(body), maxReason)])
	}
	return fmt.Errorf("it answered with status %d: %s", status, name)
}

// plainly strips what Go's HTTP client adds to an error.
func plainly(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("it did not answer in time, and may be asleep or overloaded")
	}
	return err
}

func unreachable(tracker string, err error) error {
	return msgs.AsRefusal(msgs.ErrUnreachable.Because(fmt.Sprintf("%s: %v", tracker, plainly(err))))
}

// Send sends one packet.
func (c *Conn) Send(ctx context.Context, packet Packet) error {
	text, err := json.Marshal(packet)
	if err != nil {
		return err
	}
	return c.socket.write(ctx, text)
}

// Receive waits for one packet. The tracker's own [Error] comes as a [*msgs.Refusal].
func (c *Conn) Receive(ctx context.Context) (Packet, error) {
	var packet Packet
	text, err := c.socket.read(ctx)
	if err == nil {
		err = json.Unmarshal(text, &packet)
	}
	if err != nil {
		return Packet{}, err
	}
	if e := packet.Error; e != nil {
		return Packet{}, msgs.AsRefusal(&msgs.Refusal{Code: e.Code, Message: e.Message})
	}
	return packet, nil
}

// Close ends the connection without waiting for the tracker.
func (c *Conn) Close() { c.socket.close() }
