package rtc

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"syscall/js"

	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/internal/browser"
)

const (
	// maxRefused bounds the refused servers that are remembered.
	maxRefused = 64
	// collectEvery is how many connections close between two requests for garbage collection.
	collectEvery = 40
	// ballast is enough new memory to make Chromium collect garbage. Its pages are never touched.
	ballast = 128 << 20
)

// These are the page's, as the browser's refusals and its cap are. A page has one thread.
var (
	refused     []string // ICE servers' URLs
	closedPeers int
)

func newPeer(servers []transport.ICEServer, relayOnly bool) (peer js.Value, err error) {
	defer browser.Catch(&err)
	class := js.Global().Get("RTCPeerConnection")
	if !class.Truthy() {
		return peer, errors.New("this browser has no WebRTC, or has it turned off")
	}
	var list []any
	for _, s := range servers {
		server := map[string]any{"urls": s.String()}
		if s.Relays() {
			server["username"], server["credential"] = s.Username, s.Password
		}
		if !slices.Contains(refused, s.String()) {
			list = append(list, server)
		}
	}
	policy := "all"
	if relayOnly {
		policy = "relay"
	}
	return class.New(map[string]any{"iceServers": list, "iceTransportPolicy": policy}), nil
}

// newPeerWithUsable leaves out the servers that the browser refuses, as Firefox does stuns: and some
// ports. One such server makes the constructor throw, and only trying each shows which it is.
func newPeerWithUsable(servers []transport.ICEServer, relayOnly bool, log *slog.Logger) (js.Value, error) {
	if peer, err := newPeer(servers, relayOnly); err == nil {
		return peer, nil
	}
	for _, server := range servers {
		// A browser that is at its cap, or has no WebRTC, fails with no server too.
		if err := tryServers(server); err != nil && tryServers() == nil {
			refused = appendRecent(refused, server.String(), maxRefused)
			log.Warn("skipping an ICE server that this browser refuses", "server", server.String(), "error", err)
			// Most pages have no log.
			js.Global().Get("console").Call("warn", fmt.Sprintf("peerfray: skipping %v, which this browser refuses: %v", server, err))
		}
	}
	return newPeer(servers, relayOnly)
}

func tryServers(servers ...transport.ICEServer) error {
	peer, err := newPeer(servers, false)
	if err == nil {
		closePeer(peer)
	}
	return err
}

// closePeer sees that the connection is collected soon. Chromium counts closed ones towards its cap
// of 500 until then, and they are too small to cause a collection (Chromium bug 41378764).
func closePeer(peer js.Value) {
	peer.Call("close")
	if closedPeers++; closedPeers%collectEvery == 0 {
		go collectGarbage()
	}
}

// collectGarbage starts with Go's, since Go holds every JavaScript object that it has seen until then.
// A page cannot ask for the browser's, but a large allocation brings it on.
func collectGarbage() {
	defer browser.Catch(new(error)) // a browser that is short of memory collects anyway
	runtime.GC()
	runtime.Gosched() // for the finalisers
	// Ballast that outlived the collection would raise the threshold for the next.
	if buffer := js.Global().Get("ArrayBuffer").New(ballast); buffer.Get("transfer").Truthy() {
		buffer.Call("transfer", 0)
	}
}
