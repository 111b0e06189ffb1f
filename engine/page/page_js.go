package page

import (
	"context"
	"errors"
	"fmt"
	"syscall/js"

	"github.com/peerfray/peerfray/engine"
)

// New returns nil: a browser serves nothing.
func New(context.Context, Options) any { return nil }

// Export returns an error that matches [errors.ErrUnsupported].
func Export(_ context.Context, _ any, _, _ string) error {
	return fmt.Errorf("a browser cannot build a page: %w", errors.ErrUnsupported)
}

// own is set by loadGame in peerfray.js. It is undefined if something else started the program.
var own = js.Global().Get("peerfrayPage")

// Invite returns the link that the page was opened at.
func Invite() string { return js.Global().Get("location").Get("href").String() }

// Tracker returns the page's tracker, if it has one: that in its address, that given to Export,
// or the one that serves it.
func Tracker() string {
	if own.Truthy() {
		return own.Get("tracker").String()
	}
	return ""
}

// Identity returns the tab's identity, which lasts across reloads.
func Identity() *engine.Identity {
	if !own.Truthy() {
		return engine.NewIdentity()
	}
	identity, err := engine.ParseIdentity(own.Call("identity").String())
	if err != nil {
		identity = engine.NewIdentity()
	}
	own.Call("keepIdentity", identity.Export())
	return identity
}
