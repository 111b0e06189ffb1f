// Package client is one player's side of the builder, apart from drawing. It follows each stroke
// until it is confirmed, and says when work is lost or is not being saved.
package client

import (
	"fmt"
	"slices"

	"github.com/peerfray/peerfray/demo/builder/park"
	"github.com/peerfray/peerfray/engine"
)

// maxWarnings bounds those that the player has not dismissed. The oldest make way.
const maxWarnings = 6

// Client lasts for one stay in a match.
type Client struct {
	game  *park.Game
	match *engine.Match

	Ready bool
	// End says why the match is over for this player, if it is.
	End string
	// Notices are shown for a moment, and Warnings until the player dismisses them. The caller clears both.
	Notices, Warnings []string

	unconfirmed []submission
	// The last entry that changed the park, and the last that this player has downloaded.
	changedAt, downloadedAt uint64
}

// New takes the strokes that an earlier stay in the same match left unconfirmed, and submits them again.
func New(game *park.Game, match *engine.Match, unconfirmed []Stroke) *Client {
	c := &Client{game: game, match: match}
	for _, stroke := range unconfirmed {
		c.unconfirmed = append(c.unconfirmed, submission{Stroke: stroke, repeated: true})
	}
	return c
}

// Handle must be given every event.
func (c *Client) Handle(event engine.Event) {
	switch e := event.(type) {
	case engine.Ready:
		c.Ready, c.changedAt = true, c.match.Index()
	case engine.CaughtUp:
		c.changedAt = e.Index
	case engine.Confirmed:
		c.confirmed(e)
	case engine.Refused:
		c.refused(e)
	case engine.Reset:
		c.reset(e)
	case engine.HostChanged:
		if e.Forked {
			c.warn("Some players are out of reach. If they are still building, one side's changes will be undone when you meet, and sent again.")
		}
	case engine.Panicked:
		c.warn("The game has a bug in " + e.Rule + "; the console has the details.")
	case engine.Closed:
		if c.End = "You have left"; e.Err != nil {
			c.End = e.Err.Error()
		}
	}
}

func (c *Client) reset(e engine.Reset) {
	c.changedAt, c.downloadedAt = e.Index, 0
	if !e.Desync {
		c.warn("The players who were out of reach are back, and their park has replaced this one. What was built meanwhile by anyone who has left is lost.")
	}
	if e.Incomplete {
		c.warn("Some of your older changes may be lost.")
	}
	resent := 0
	for _, undone := range e.Undone() {
		stroke, isStroke := strokeOf(undone)
		switch {
		case undone.Again != 0:
			if resent++; isStroke {
				c.unconfirmed = append(c.unconfirmed, submission{stroke, undone.Again, true})
			}
		case isStroke:
			c.warn(fmt.Sprintf("Your %v was undone.", stroke))
		default:
			c.warn(fmt.Sprintf("Your %s was undone.", undone.Kind))
		}
	}
	if resent > 0 {
		c.warn(fmt.Sprintf("Your own changes (%d) were sent again.", resent))
	}
}

func (c *Client) warn(text string) {
	if !slices.Contains(c.Warnings, text) {
		c.Warnings = append(c.Warnings[max(0, len(c.Warnings)+1-maxWarnings):], text)
	}
}

// Sent shows the error of a request, if it could not be made.
func (c *Client) Sent(_ engine.Request, err error) {
	if err != nil {
		c.Notices = append(c.Notices, err.Error())
	}
}

// Explain returns why an action is refused, or "" if it is not.
func Explain(r engine.Result) string {
	if r.Title == "" {
		return r.Message
	}
	return r.Title + ": " + r.Message
}
