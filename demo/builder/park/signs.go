package park

import (
	"fmt"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs"
)

const (
	// SignPrice is for a new sign or a new text. Taking one down is free.
	SignPrice = 50
	// MaxSignText is in characters, and keeps a sign from hiding its neighbours.
	MaxSignText = 24
	// MaxSigns bounds what a page draws in a frame.
	MaxSigns = 1000
)

// Sign puts a text on a tile. With no text, it takes the tile's sign down.
type Sign struct {
	X, Y int32
	Text string
}

var (
	errBadText      = &engine.Refusal{Code: "bad_text", Message: fmt.Sprintf("a sign is one line of at most %d characters", MaxSignText)}
	errTooManySigns = &engine.Refusal{Code: "too_many_signs", Message: fmt.Sprintf("a park holds %d signs", MaxSigns)}
)

func (p *Park) tileOf(s Sign) int { return int(s.Y)*p.Size + int(s.X) }

func (p *Park) quoteSign(_ engine.Context, s Sign) (engine.Quote, error) {
	if s.Text != msgs.CleanText(s.Text, MaxSignText) {
		return engine.Quote{}, errBadText
	}
	if !p.whole().holds([2]int32{s.X, s.Y}) {
		return engine.Quote{}, errNotOwned
	}
	quote := engine.Quote{Category: "signs", Position: &engine.Position{X: s.X, Y: s.Y}}
	// A sign from the sandbox may stand on land that is not owned, and can still be taken down.
	switch text, standing := p.Signs.Get(p.tileOf(s)); {
	case s.Text == "" || s.Text == text:
	case !p.usable(p.tileOf(s)):
		return engine.Quote{}, errNotOwned
	case !standing && p.Signs.Len() >= MaxSigns:
		return engine.Quote{}, errTooManySigns
	default:
		quote.Cost = SignPrice
	}
	return quote, nil
}

func (p *Park) putSign(_ engine.Context, s Sign) {
	if s.Text == "" {
		p.Signs.Delete(p.tileOf(s))
	} else {
		p.Signs.Set(p.tileOf(s), s.Text)
	}
}
