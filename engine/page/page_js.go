package page

import (
	"context"
	"net/http"
	"syscall/js"
)

// New returns nil: a browser serves nothing.
func New(context.Context, Options) http.Handler { return nil }

// Invite returns the link to the match that the page was opened for.
func Invite() string { return js.Global().Get("location").Get("href").String() }
