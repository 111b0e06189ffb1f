package page

import (
	"context"
	"errors"
	"fmt"
	"syscall/js"

	"github.com/peerfray/peerfray/engine"
)

// Page does nothing in a browser. It is here so that one main function compiles for both.
type Page struct{}

// New returns nil: a browser serves nothing.
func New(context.Context, Options) *Page { return nil }

var errInBrowser = fmt.Errorf("a browser cannot build a page: %w", errors.ErrUnsupported)

// Start does nothing.
func (*Page) Start() {}

// Export returns an error that matches [errors.ErrUnsupported].
func (*Page) Export(_ context.Context, _, _ string) error { return errInBrowser }

// Pack returns an error that matches [errors.ErrUnsupported].
func (*Page) Pack(context.Context, string) error { return errInBrowser }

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
