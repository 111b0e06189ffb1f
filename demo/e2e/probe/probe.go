// Package probe is a game with no play in it, with which a test drives a browser peer
// to the engine's limits.
package probe

import (
	"github.com/peerfray/peerfray/engine"
)

// Greetings is how many messages a probe sends each player the moment that it appears.
const Greetings = 100

// Game is the probe's definitions.
type Game struct {
	*engine.Game
	Note  *engine.Message[Note]
	Paper *engine.State[[]byte]
	Write *engine.Action[[]byte]
	// Spoil is deliberately not deterministic: it alters only the named player's paper.
	Spoil *engine.Action[engine.PlayerID]
}

// Note is every message between probes.
type Note struct {
	Kind   string // "greeting", "shout", "echo", "paper", "reset" or "farewell"
	Number int
	Body   []byte
}

// New returns the definitions for the peer with an id.
func New(self engine.PlayerID) *Game {
	g := &Game{Game: engine.NewGame("probe", "1")}
	g.Note = engine.NewMessage[Note](g.Game, "note", engine.Reliable)
	g.Paper = engine.NewState(g.Game, "paper", engine.Hooks[[]byte]{})
	g.Write = engine.NewAction(g.Paper, "write", engine.Rules[[]byte, []byte]{
		For:     engine.Players,
		Execute: func(paper *[]byte, _ engine.Context, ink []byte) { *paper = append(*paper, ink...) },
	})
	g.Spoil = engine.NewAction(g.Paper, "spoil", engine.Rules[[]byte, engine.PlayerID]{
		For: engine.Players,
		Execute: func(paper *[]byte, _ engine.Context, victim engine.PlayerID) {
			if victim == self {
				*paper = append(*paper, "blot"...)
			}
		},
	})
	return g
}

// Respond greets a new player, echoes a shout, and shows its state hash when it has joined
// or been reset.
func (g *Game) Respond(match *engine.Match, event engine.Event) error {
	switch e := event.(type) {
	case engine.Joined:
		for number := 0; number < Greetings && e.Player.ID != match.Self(); number++ {
			if err := g.Note.Send(match, Note{Kind: "greeting", Number: number}, e.Player.ID); err != nil {
				return err
			}
		}
	case engine.Ready:
		return g.show(match, "paper")
	case engine.Reset:
		return g.show(match, "reset")
	case engine.Received:
		if note := e.Value.(Note); note.Kind == "shout" {
			return g.Note.Send(match, Note{"echo", note.Number, note.Body}, e.From)
		}
	}
	return nil
}

func (g *Game) show(match *engine.Match, kind string) error {
	hash := match.StateHash()
	return g.Note.Broadcast(match, Note{kind, int(match.Index()), hash[:]})
}
