package signal

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"syscall/js"

	"github.com/peerfray/peerfray/transport/internal/browser"
)

// This file uses the browser's own WebSocket and fetch. Importing net/http, as Go's WebSocket
// libraries do, would add to every game's download.

// maxUnread is more packets than a tracker queues for a client.
const maxUnread = 4096

// checkPage names the cause of a failure for which a browser gives scripts none.
func checkPage(address string) error {
	location := js.Global().Get("location")
	u, err := url.Parse(address)
	if err == nil && (u.Scheme == "http" || u.Scheme == "ws") && !IsLoopback(u.Hostname()) && location.Truthy() && location.Get("protocol").String() == "https:" {
		return errors.New("a page that came over https may not use an http tracker or a ws relay; give the server TLS, or serve the page over http")
	}
	return err
}

type socket struct {
	web      js.Value
	handlers browser.Handlers
	unread   chan string // closed with the socket
	once     sync.Once
}

var errSocketClosed = errors.New("the connection has closed")

func dialSocket(ctx context.Context, address string) (s *socket, err error) {
	if err := checkPage(address); err != nil {
		return nil, err
	}
	defer func() {
		if thrown := recover(); thrown != nil {
			s, err = nil, fmt.Errorf("the browser refuses the address: %v", thrown)
		}
	}()
	s = &socket{web: js.Global().Get("WebSocket").New(address), unread: make(chan string, maxUnread)}
	s.handlers.Set(s.web, "onopen", func(js.Value) { s.unread <- "" })
	s.handlers.Set(s.web, "onclose", func(js.Value) { s.close() })
	s.handlers.Set(s.web, "onmessage", func(event js.Value) {
		if text := event.Get("data").String(); len(text) <= MaxPacket && len(s.unread) < maxUnread {
			s.unread <- text
		} else {
			s.close()
		}
	})
	if _, err = s.read(ctx); errors.Is(err, errSocketClosed) {
		err = errors.New("the browser could not connect; it may be down, or refuse this page's origin")
	}
	return s, err
}

// read closes the socket if the context ends, as the native one does.
func (s *socket) read(ctx context.Context) ([]byte, error) {
	select {
	case text, open := <-s.unread:
		if !open {
			return nil, errSocketClosed
		}
		return []byte(text), nil
	case <-ctx.Done():
		s.close()
		return nil, ctx.Err()
	}
}

func (s *socket) write(_ context.Context, text []byte) error {
	if !s.web.Get("readyState").Equal(s.web.Get("OPEN")) {
		return errSocketClosed
	}
	s.web.Call("send", string(text))
	return nil
}

func (s *socket) close() {
	s.once.Do(func() {
		s.handlers.Release()
		s.web.Call("close")
		close(s.unread)
	})
}

func fetch(ctx context.Context, address string) ([]byte, error) {
	if err := checkPage(address); err != nil {
		return nil, err
	}
	abort := js.Global().Get("AbortController").New()
	defer context.AfterFunc(ctx, func() { abort.Call("abort") })()
	response, ok := browser.Await(js.Global().Call("fetch", address, map[string]any{"signal": abort.Get("signal")}))
	var body js.Value
	if ok {
		body, ok = browser.Await(response.Call("text"))
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case !ok:
		return nil, errors.New("the browser could not fetch from it; it may be down, or refuse this page's origin")
	case !response.Get("ok").Bool():
		contentType := response.Get("headers").Call("get", "Content-Type").String()
		return nil, refusal(response.Get("status").Int(), response.Get("statusText").String(), contentType, []byte(body.String()))
	}
	return []byte(body.String()), nil
}
