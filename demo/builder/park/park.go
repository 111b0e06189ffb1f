// Package park holds the rules of a co-operative map of tiles. Players restyle and buy land by the
// rectangle, from one purse. The idea is OpenRCT2's.
//
// No rule here asks whether the match is paused, who may act, or whether there is money: the
// engine's pipeline does.
package park

import (
	"time"

	"github.com/peerfray/peerfray/engine"
)

const (
	// Version is written in each save.
	Version = "3"

	// DefaultSize is the tiles along each side.
	DefaultSize = 128
	// MaxSize is the most that may be asked for.
	MaxSize = 1024

	// A new park owns a square of startingSide tiles in the middle of the map.
	startingSide = 20
	startingCash = 50_000
	// Each owned tile earns one coin every payday.
	payday = 5 * time.Second
)

// Park is the shared state. The three planes hold a byte for each tile, row by row.
type Park struct {
	Size     int
	Surfaces []byte // indexes into [Surfaces]
	Edges    []byte // indexes into [Edges]
	Owned    []byte // 1 or 0
	// OwnedTiles counts the ones in Owned, so that a payday need not.
	OwnedTiles int
	Funds      engine.SharedFunds
	// Sandbox makes everything free, and all land usable.
	Sandbox bool
	PaidAt  time.Duration
	// Signs holds the text on each tile that has one.
	Signs engine.SortedMap[int, string]
}

// Cursor is the rectangle that a player is pointing at or dragging.
type Cursor struct {
	Area  Area
	Shown bool
}

// Save is what a peer that keeps a save file tells the others.
type Save struct {
	// Index is the last entry that the file holds.
	Index uint64
	// Failed says that the latest write did not succeed.
	Failed bool
}

// Game is the builder's definitions.
type Game struct {
	*engine.Game
	Park    *engine.State[Park]
	Restyle *engine.Action[Restyle]
	Buy     *engine.Action[Area]
	// Develop buys what is not owned and restyles all of it, or does neither.
	Develop *engine.Action[Restyle]
	Sandbox *engine.Action[bool]
	Sign    *engine.Action[Sign]
	Cursors *engine.Stream[Cursor]
	Saves   *engine.Stream[Save]
}

// New defines the game. Size is that of the map if this peer founds the match.
func New(size int) *Game {
	g := &Game{Game: engine.NewGame("peerfray-builder", Version)}
	g.SavePauses()
	g.Park = engine.NewState(g.Game, "park", engine.Hooks[Park]{
		New:      func() Park { return newPark(size) },
		Funds:    (*Park).purse,
		Deadline: func(p *Park) (time.Duration, bool) { return p.PaidAt + payday, !p.Sandbox },
		Tick: func(p *Park, at engine.Context) {
			p.Funds.Cash, p.PaidAt = p.Funds.Cash+int64(p.OwnedTiles), at.Time
		},
	})
	engine.UpgradeState(g.Park, "park", parkBeforeSigns.upgrade)
	g.Restyle = engine.NewAction(g.Park, "restyle", engine.Rules[Park, Restyle]{
		For: engine.Players, Title: "Cannot restyle this land", Resubmit: true, Query: (*Park).quoteRestyle, Execute: (*Park).restyle,
	})
	g.Buy = engine.NewAction(g.Park, "buy", engine.Rules[Park, Area]{
		For: engine.Players, Title: "Cannot buy this land", Resubmit: true, Query: (*Park).quotePurchase, Execute: (*Park).buy,
	})
	g.Develop = engine.NewAction(g.Park, "develop", engine.Rules[Park, Restyle]{
		For: engine.Players, Title: "Cannot develop this land", Resubmit: true, Query: g.quoteDevelopment,
	})
	g.Sandbox = engine.NewAction(g.Park, "sandbox", engine.Rules[Park, bool]{
		For: engine.Players, Title: "Cannot switch the sandbox", Resubmit: true, WhilePaused: true,
		Execute: func(p *Park, at engine.Context, on bool) { p.Sandbox, p.PaidAt = on, at.Time },
	})
	g.Sign = engine.NewAction(g.Park, "sign", engine.Rules[Park, Sign]{
		For: engine.Players, Title: "Cannot put a sign here", Resubmit: true, Query: (*Park).quoteSign, Execute: (*Park).putSign,
	})
	g.Cursors = engine.NewStream[Cursor](g.Game, "cursor")
	g.Saves = engine.NewStream[Save](g.Game, "save")
	return g
}

func newPark(size int) Park {
	p := Park{
		Size: size, Funds: engine.SharedFunds{Cash: startingCash},
		Surfaces: make([]byte, size*size), Edges: make([]byte, size*size), Owned: make([]byte, size*size),
	}
	from := int32((size - startingSide) / 2)
	p.buy(engine.Context{}, Area{from, from, from + startingSide - 1, from + startingSide - 1})
	return p
}

func (p *Park) purse() engine.Funds {
	if p.Sandbox {
		return nil
	}
	return &p.Funds
}
