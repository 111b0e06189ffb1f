package signal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/peerfray/peerfray/msgs"
)

// ParseTracker returns a tracker's URL in one standard form. Without a scheme it is
// taken to be http.
func ParseTracker(text string) (string, error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", fmt.Errorf("%q is not a tracker's address, such as http://host:port", text)
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimRight(u.Path, "/")}).String(), nil
}

// Conn is a connection to a tracker. One goroutine may send while another receives.
type Conn struct{ socket *websocket.Conn }

// Dial connects to a tracker. Its error matches [msgs.ErrUnreachable].
func Dial(ctx context.Context, tracker string) (*Conn, error) {
	socket, _, err := websocket.Dial(ctx, "ws"+strings.TrimPrefix(tracker, "http")+SignalPath, nil) //nolint:bodyclose // Dial closes it
	if err != nil {
		return nil, unreachable(tracker, err)
	}
	socket.SetReadLimit(MaxPacket)
	return &Conn{socket}, nil
}

func unreachable(tracker string, err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("it did not answer in time")
	}
	return msgs.AsRefusal(msgs.ErrUnreachable.Because(fmt.Sprintf("%s: %v", tracker, err)))
}

// Send sends one packet.
func (c *Conn) Send(ctx context.Context, packet Packet) error {
	return wsjson.Write(ctx, c.socket, packet)
}

// Receive waits for one packet. The tracker's own [Error] comes as a [*msgs.Refusal].
func (c *Conn) Receive(ctx context.Context) (Packet, error) {
	var packet Packet
	if err := wsjson.Read(ctx, c.socket, &packet); err != nil {
		return Packet{}, err
	}
	if e := packet.Error; e != nil {
		return Packet{}, msgs.AsRefusal(&msgs.Refusal{Code: e.Code, Message: e.Message})
	}
	return packet, nil
}

// Close ends the connection without waiting for the tracker.
func (c *Conn) Close() { closeSocket(c.socket) }

// maxList bounds the answer to a request for the list.
const maxList = 16 << 20

// List returns a tracker's matches. Its error matches [msgs.ErrUnreachable].
func List(ctx context.Context, tracker string) ([]Listing, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, tracker+MatchesPath, nil)
	if err != nil {
		return nil, unreachable(tracker, err)
	}
	request.Close = true // a kept connection would outlive the match that asked
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, unreachable(tracker, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, unreachable(tracker, fmt.Errorf("it answered with status %d", response.StatusCode))
	}
	var listings []Listing
	if err := json.NewDecoder(io.LimitReader(response.Body, maxList)).Decode(&listings); err != nil {
		return nil, unreachable(tracker, fmt.Errorf("its answer is not a list of matches: %w", err))
	}
	for i := range listings {
		listings[i].Clean()
	}
	return listings, nil
}
