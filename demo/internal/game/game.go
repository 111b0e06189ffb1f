// Package game is the demo as its terminal and browser programs share it: the definitions, the
// commands, a player's loop, and the words in which events are told.
package game

import (
	"runtime"
	"runtime/debug"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/chat"
)

// Name is the game's. Version changes whenever two builds of it would play differently.
const (
	Name    = "peerfray-arena"
	Version = "1"
)

// Game is the demo's definitions.
type Game struct {
	*engine.Game
	Arena *arena.Arena
	Chat  *chat.Chat
	// Filler is published by bots that are there only to fill the match. They leave when
	// no other kind of player remains.
	Filler *engine.Stream[bool]

	survey *engine.Message[Survey]
}

// New returns the demo's definitions. The options matter only to a founder.
func New(options arena.Options) *Game {
	g := &Game{Game: engine.NewGame(Name, Version)}
	g.Arena = arena.New(g.Game, options)
	hooks := chatHooks{g.Arena}
	g.Chat = chat.New(g.Game, chat.Options{
		Areas: hooks, Guilds: hooks, Trading: hooks, Pets: hooks, Warps: hooks, Characters: hooks, Items: hooks, Weather: hooks,
		Commands: hooks.commands(), Scripts: hooks.scripts(), Unknown: roll, Version: Build(),
	})
	g.Filler = engine.NewStream[bool](g.Game, "filler")
	g.survey = engine.NewMessage[Survey](g.Game, "survey", engine.Unreliable)
	return g
}

// Build describes this program's version and platform.
func Build() string {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	return "peerfray " + version + " " + runtime.GOOS + "/" + runtime.GOARCH
}
