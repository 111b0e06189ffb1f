// Package game is the demo as its terminal and browser programs share it: the
// definitions, the bot, and the words in which events are told.
package game

import (
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/chat"
)

// Version changes whenever two builds of the demo would play differently.
const Version = "1"

// Game is the demo's definitions.
type Game struct {
	*engine.Game
	Arena *arena.Arena
	Chat  *chat.Chat
	Level arena.Level
	// Filler is published by bots that are there only to fill the match. They leave when
	// no other kind of player remains.
	Filler *engine.Stream[bool]
}

// New returns the demo's definitions.
func New() *Game {
	g := &Game{Game: engine.NewGame("peerfray-arena", Version), Level: arena.Foundry()}
	g.Arena, g.Chat = arena.New(g.Game, g.Level), chat.New(g.Game)
	g.Filler = engine.NewStream[bool](g.Game, "filler")
	return g
}
