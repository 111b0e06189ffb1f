package signal

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"syscall/js"

	"github.com/coder/websocket"
)

var httpClient = http.DefaultClient

// checkPage names the cause of a failure for which a browser gives scripts none.
func checkPage(tracker string) error {
	location := js.Global().Get("location")
	u, err := url.Parse(tracker)
	if err == nil && u.Scheme == "http" && !IsLoopback(u.Hostname()) && location.Truthy() && location.Get("protocol").String() == "https:" {
		return errors.New("a page that came over https may not use an http tracker; give the tracker TLS, or serve the page over http")
	}
	return err
}

func dialSocket(ctx context.Context, tracker string) (*websocket.Conn, error) {
	if err := checkPage(tracker); err != nil {
		return nil, err
	}
	socket, _, err := websocket.Dial(ctx, socketURL(tracker), nil) //nolint:bodyclose // a browser gives no body
	if err != nil && ctx.Err() == nil {
		err = errors.New("the browser could not connect; it may be down, or refuse this page's origin")
	}
	return socket, err
}

// closeSocket does not use CloseNow, whose status code browsers refuse to send. It
// does not wait either: a browser takes up to a minute to give up on a dead server.
func closeSocket(socket *websocket.Conn) {
	go func() { _ = socket.Close(websocket.StatusNormalClosure, "") }()
}
