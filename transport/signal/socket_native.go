//go:build !js

package signal

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"sync/atomic"

	"github.com/coder/websocket"
)

var httpClient = &http.Client{Transport: &http.Transport{Proxy: proxyBeyondTheLAN, DialContext: (&net.Dialer{Control: limitSegments}).DialContext}}

// proxyBeyondTheLAN keeps doors within reach on a machine that has a web proxy set.
func proxyBeyondTheLAN(request *http.Request) (*url.URL, error) {
	if address, err := netip.ParseAddr(request.URL.Hostname()); err == nil && (address.IsPrivate() || address.IsLinkLocalUnicast()) {
		return nil, nil
	}
	return http.ProxyFromEnvironment(request)
}

type socket struct{ conn *websocket.Conn }

func dialSocket(ctx context.Context, address string) (*socket, error) {
	var accepted atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { accepted.Store(true) }})
	conn, response, err := websocket.Dial(ctx, address, &websocket.DialOptions{HTTPClient: httpClient}) //nolint:bodyclose // Dial closes it
	switch {
	case err == nil:
		conn.SetReadLimit(MaxPacket)
	case response != nil && response.StatusCode != http.StatusSwitchingProtocols:
		httpClient.CloseIdleConnections()
		err = refusalIn(response)
	case accepted.Load() && errors.Is(err, context.DeadlineExceeded):
		err = ErrSuspended
	}
	return &socket{conn}, err
}

func (s *socket) read(ctx context.Context) ([]byte, error) {
	_, text, err := s.conn.Read(ctx)
	return text, err
}

func (s *socket) write(ctx context.Context, text []byte) error {
	return s.conn.Write(ctx, websocket.MessageText, text)
}

func (s *socket) close() { _ = s.conn.CloseNow() }

func fetch(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true // a kept connection would outlive the match that asked
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, refusalIn(response)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxPageBytes))
}

func refusalIn(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxReason)) // the status alone will do
	return refusal(response.StatusCode, http.StatusText(response.StatusCode), response.Header.Get("Content-Type"), body)
}
