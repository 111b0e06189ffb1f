//go:build js && !norelays

package main

import (
	"syscall/js"

	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/engine/online/nostr"
)

func meeting() *online.Meeting {
	relay := js.Global().Get("URLSearchParams").New(js.Global().Get("location").Get("search")).Call("get", "relay")
	if relay.IsNull() {
		return nostr.Relays()
	}
	return nostr.Relays(relay.String())
}
