package client

import (
	"errors"
	"fmt"
	"slices"

	"github.com/peerfray/peerfray/demo/builder/park"
	"github.com/peerfray/peerfray/engine"
)

// Stroke is one drag of a tool. Applying it a second time changes nothing and costs nothing, so one
// whose outcome is not known can be submitted again.
type Stroke struct {
	Action string // "restyle", "buy", "develop" or "sign"
	park.Restyle
	// Text is for a sign, which stands at the area's first corner.
	Text string
	// Price is what the player was shown, and the most that it will pay.
	Price int64
}

func (s Stroke) String() string { return fmt.Sprintf("%q at %d, %d", s.Action, s.Area.X0, s.Area.Y0) }

// Step returns the stroke's action, with no limit on its price.
func (s Stroke) Step(game *park.Game) engine.Step {
	switch s.Action {
	case "buy":
		return game.Buy.With(s.Area)
	case "develop":
		return game.Develop.With(s.Restyle)
	case "sign":
		return game.Sign.With(park.Sign{X: s.Area.X0, Y: s.Area.Y0, Text: s.Text})
	}
	return game.Restyle.With(s.Restyle)
}

func strokeOf(undone engine.Undone) (Stroke, bool) {
	stroke := Stroke{Action: undone.Kind, Price: undone.Result.Cost}
	switch action := undone.Action.(type) {
	case park.Restyle:
		stroke.Restyle = action
	case park.Area:
		stroke.Area = action
	case park.Sign:
		stroke.Area, stroke.Text = park.Area{X0: action.X, Y0: action.Y, X1: action.X, Y1: action.Y}, action.Text
	default:
		return Stroke{}, false
	}
	return stroke, true
}

type submission struct {
	Stroke
	request  engine.Request // zero while it waits to be submitted
	repeated bool           // the player has seen it on the map, and moved on
}

// Build submits a stroke at the price that the player sees. The park changes only in a poll, so
// that is the price which a query gives now.
func (c *Client) Build(stroke Stroke) {
	quote := c.match.Query(stroke.Step(c.game))
	if quote.Status != engine.OK {
		c.Notices = append(c.Notices, Explain(quote))
		return
	}
	stroke.Price = quote.Cost
	c.unconfirmed = append(c.unconfirmed, submission{Stroke: stroke})
	c.Frame()
}

// Frame submits the strokes that are waiting. Call it after every poll.
func (c *Client) Frame() {
	for i := range c.unconfirmed {
		if s := &c.unconfirmed[i]; s.request == 0 {
			var err error
			if s.request, err = c.match.Submit(s.Step(c.game).AtMost(s.Price)); err != nil {
				return // this player has no seat just now, and the rest must keep their order
			}
		}
	}
}

// Unconfirmed returns the strokes that would be lost if this player left now.
func (c *Client) Unconfirmed() (strokes []Stroke) {
	for _, s := range c.unconfirmed {
		strokes = append(strokes, s.Stroke)
	}
	return strokes
}

func (c *Client) find(request engine.Request) int {
	return slices.IndexFunc(c.unconfirmed, func(s submission) bool { return request != 0 && s.request == request })
}

func (c *Client) confirmed(e engine.Confirmed) {
	if e.Action != nil {
		c.changedAt = e.Index
	}
	if i := c.find(e.Request); i >= 0 {
		c.unconfirmed = slices.Delete(c.unconfirmed, i, i+1)
	}
}

func (c *Client) refused(e engine.Refused) {
	i := c.find(e.Request)
	if i < 0 {
		c.Notices = append(c.Notices, Explain(e.Result))
		return
	}
	switch s := &c.unconfirmed[i]; {
	case errors.Is(e.Err, engine.ErrOutcomeLost):
		s.request, s.repeated = 0, true
		return
	case !s.repeated:
		c.Notices = append(c.Notices, Explain(e.Result))
	case e.Result.Status != "not_for_sale": // which means that the land was bought after all
		c.warn(fmt.Sprintf("Your %v is lost: %s.", s.Stroke, e.Result.Message))
	}
	c.unconfirmed = slices.Delete(c.unconfirmed, i, i+1)
}
