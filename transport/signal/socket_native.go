//go:build !js

package signal

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"

	"github.com/coder/websocket"
)

var httpClient = &http.Client{Transport: &http.Transport{Proxy: proxyBeyondTheLAN}}

// proxyBeyondTheLAN keeps doors within reach on a machine that has a web proxy set.
func proxyBeyondTheLAN(request *http.Request) (*url.URL, error) {
	if address, err := netip.ParseAddr(request.URL.Hostname()); err == nil && (address.IsPrivate() || address.IsLinkLocalUnicast()) {
		return nil, nil
	}
	return http.ProxyFromEnvironment(request)
}

func checkPage(string) error { return nil }

func dialSocket(ctx context.Context, tracker string) (*websocket.Conn, error) {
	socket, response, err := websocket.Dial(ctx, socketURL(tracker), &websocket.DialOptions{HTTPClient: httpClient}) //nolint:bodyclose // Dial closes it
	if err != nil && response != nil && response.StatusCode != http.StatusSwitchingProtocols {
		httpClient.CloseIdleConnections()
		err = refusalIn(response)
	}
	return socket, err
}

func closeSocket(socket *websocket.Conn) { _ = socket.CloseNow() }
