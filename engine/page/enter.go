//go:build !js

package page

import (
	"context"
	"os"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
)

// Enter gets this player into a match. A native program joins the one that [Invite] names, or
// hosts one.
//
// In a browser Enter covers the page with a screen that asks for a name, and offers to join, to host
// and to find a quick match. The screen shows any failure and lets the player try again, so only the
// context ends the call early. Once the player has a seat, all that stays is an Invite button in the
// corner. The page's [Tracker] and [Identity] stand in for those that the options leave out.
// Call Enter again to offer another match, but never from an event handler.
func Enter(ctx context.Context, game *engine.Game, options online.Options) (*engine.Match, error) {
	return online.HostOrJoin(ctx, game, Invite(), options)
}

// Invite returns the program's first argument, or "" if it has none. In a browser it returns the
// link that the page was opened at. If an exported page's link names no match, [online.HostOrJoin] hosts one.
func Invite() string {
	if len(os.Args) < 2 {
		return ""
	}
	return os.Args[1]
}

// Tracker returns "". In a browser it returns the page's tracker, if it has one: that in its
// address, that given to [Page.Export], or the one that serves it.
func Tracker() string { return "" }

// Identity returns a new identity. In a browser it returns the tab's, which lasts across reloads.
func Identity() *engine.Identity { return engine.NewIdentity() }
