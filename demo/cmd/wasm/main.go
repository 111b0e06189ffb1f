//go:build js

// Command wasm is the demo's peer in a browser. It plays the match and tells the page
// what to draw; the page only draws and reads input.
//
// It sets globalThis.peerfray, whose functions are declared in the page's types.d.ts. None
// of them blocks.
package main

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"syscall/js"

	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/chat"
	"github.com/peerfray/peerfray/engine/online"
)

// client is the page's time in one match.
type client struct {
	game      *game.Game
	match     *engine.Match
	narrator  game.Narrator
	bot       game.Bot
	autopilot bool

	ready bool
	end   *ending
	lines []line // since the last frame
}

func main() {
	c := &client{}
	export := func(do func(args []js.Value) any) js.Func {
		return js.FuncOf(func(_ js.Value, args []js.Value) any { return do(args) })
	}
	js.Global().Set("peerfray", map[string]any{
		"join": export(func(args []js.Value) any { return c.join(args[0]) }),
		"say":  export(func(args []js.Value) any { c.say(args[0].String()); return nil }),
		"leave": export(func([]js.Value) any {
			if c.match != nil {
				c.match.Leave()
			}
			return nil
		}),
		"frame": export(func(args []js.Value) any {
			c.frame(arena.Controls{Turn: args[0].Float(), Thrust: args[1].Float(), Fire: args[2].Bool()})
			text, _ := json.Marshal(c.scene()) // it holds only strings and finite numbers
			return string(text)
		}),
	})
	select {}
}

// join starts to join, and returns the identity that it uses. A failure shows in the scene.
func (c *client) join(request js.Value) string {
	if c.match != nil {
		c.match.Leave()
	}
	*c = client{game: game.New(), autopilot: request.Get("autopilot").Bool()}
	identity, err := engine.ParseIdentity(request.Get("identity").String())
	if err != nil {
		identity = engine.NewIdentity()
	}
	c.match, err = online.Connect(c.game.Game, request.Get("invite").String(), online.Options{
		Name: request.Get("name").String(), Password: request.Get("password").String(), Identity: identity,
	})
	if err != nil {
		c.end = endingOf(err)
		return identity.Export()
	}
	c.match.Advertise(c.game.Level.Name, "deathmatch")
	random := rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	c.narrator, c.bot = game.Narrator{Match: c.match}, game.Bot{Pilot: c.game.Arena.NewPilot(c.match, random), Random: random}
	return identity.Export()
}

func (c *client) frame(controls arena.Controls) {
	if c.match == nil {
		return
	}
	for event := range c.match.Poll() {
		c.bot.Pilot.Handle(event)
		if text := c.narrator.Tell(event); text != "" {
			c.lines = append(c.lines, line{Kind: "system", Text: text})
		}
		if said, ok := c.game.Chat.Heard(c.match, event); ok {
			c.show(said)
		}
		switch e := event.(type) {
		case engine.Ready:
			c.ready = true
		case engine.Closed:
			c.end = endingOf(e.Err)
		}
	}
	if !c.ready || c.end != nil {
		return
	}
	if c.autopilot {
		controls = c.bot.Controls(c.match.Time())
	}
	if err := c.bot.Pilot.Step(controls); err != nil && !errors.Is(err, engine.ErrNotPlaying) {
		js.Global().Get("console").Call("warn", err.Error())
	}
}

func (c *client) say(text string) {
	if !c.ready {
		return
	}
	switch said, err := c.game.Chat.Say(c.match, text); {
	case err == nil:
		c.show(said)
	case !errors.Is(err, chat.ErrEmpty):
		c.lines = append(c.lines, line{Kind: "error", Text: err.Error()})
	}
}

func (c *client) show(said chat.Line) {
	c.lines = append(c.lines, line{Kind: "say", From: said.From.Name, Seat: said.From.Seat, Text: said.Text})
}
