//go:build js

// Command wasm is a probe in a browser. A click on its page joins the match, and a second
// click leaves it. The page's title says how it is doing.
package main

import (
	"fmt"
	"syscall/js"
	"time"

	"github.com/peerfray/peerfray/demo/e2e/probe"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
)

func main() {
	document, identity := js.Global().Get("document"), engine.NewIdentity()
	report := func(args ...any) { document.Set("title", fmt.Sprint(args...)) }
	game := probe.New(identity.ID())
	var match *engine.Match
	document.Call("addEventListener", "click", js.FuncOf(func(js.Value, []js.Value) any {
		var err error
		if match == nil {
			match, err = online.Connect(game.Game, js.Global().Get("location").Get("href").String(), online.Options{Identity: identity})
		} else {
			err = game.Note.Broadcast(match, probe.Note{Kind: "farewell"})
			match.Leave()
		}
		if err != nil {
			report(err)
		}
		return nil
	}))
	report("loaded")

	greeted := 0
	for range time.Tick(10 * time.Millisecond) {
		if match == nil {
			continue
		}
		for event := range match.Poll() {
			if err := game.Respond(match, event); err != nil {
				report(err)
			}
			switch e := event.(type) {
			case engine.Received:
				if note := e.Value.(probe.Note); note.Kind == "greeting" && note.Number == greeted {
					greeted++
					report("greeted ", greeted)
				}
			case engine.Closed:
				report("closed ", e.Err)
			}
		}
	}
}
