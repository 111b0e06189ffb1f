package page

import (
	"context"
	"syscall/js"
)

// New returns nil: a browser serves nothing.
func New(context.Context, Options) any { return nil }

// Invite returns the link to the match that the page was opened for.
func Invite() string { return js.Global().Get("location").Get("href").String() }
