package online

import (
	"context"
	"errors"
	"net/netip"
	"syscall/js"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// door is always nil: a browser cannot listen.
type door struct{}

func openDoor(context.Context, *Options) (*door, error) { return nil, nil }

func (*door) link() string                  { return "" }
func (*door) localLink() string             { return "" }
func (*door) address() netip.Addr           { return netip.Addr{} }
func (*door) forwardedPort() netip.AddrPort { return netip.AddrPort{} }
func (*door) serve(*driver)                 {}
func (*door) pace(bool) int                 { return 0 }
func (*door) close()                        {}

// seeking is nothing in a browser, which can neither search the LAN nor see its addresses.
type seeking struct{}

func onLAN(netip.Addr) bool                     { return false }
func (*driver) searchLAN(msgs.Code)             {}
func (*driver) followNetworks()                 {}
func (*seeking) seekLost(*driver) time.Duration { return forever }

func listLAN(context.Context, Filter) ([]Listing, error) {
	return nil, errors.New("a browser cannot search the LAN: give a tracker or a link")
}

// watchPage makes the peer away while its tab is hidden, and has it say goodbye when the
// tab closes. Go runs every goroutine that a handler wakes before it returns to the
// browser, so the goodbye is sent although no timer will fire again.
func watchPage(d *driver) (stop func()) {
	window := js.Global()
	document := window.Get("document")
	if document.IsUndefined() {
		return func() {} // a worker is never hidden
	}
	setAway := func() { d.match.SetAway(document.Get("hidden").Bool()) }
	setAway()
	stopVisibility := on(document, "visibilitychange", setAway)
	stopClosing := on(window, "pagehide", d.match.Leave)
	return func() {
		stopVisibility()
		stopClosing()
	}
}

func on(target js.Value, event string, do func()) (stop func()) {
	handler := js.FuncOf(func(js.Value, []js.Value) any {
		go do()
		return nil
	})
	target.Call("addEventListener", event, handler)
	return func() {
		target.Call("removeEventListener", event, handler)
		handler.Release()
	}
}

// Handler is http.Handler, except in a browser. That serves nothing, and is spared net/http.
type Handler = any
