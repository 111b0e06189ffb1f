//go:build js

// Command wasm is a lobby peer in a browser. A click on its page creates a match, if the page's
// query has create, or else joins the one that the page's address names. globalThis.view says
// how it is doing.
package main

import (
	"encoding/json"
	"net/url"
	"syscall/js"
	"time"

	"github.com/peerfray/peerfray/demo/e2e/lobby"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
)

func main() {
	address := js.Global().Get("location").Get("href").String()
	page, _ := url.Parse(address) // the browser has parsed it once
	query := page.Query()
	options := online.Options{Name: query.Get("name"), Tracker: query.Get("tracker"), RelayOnly: query.Has("relay")}

	var match *engine.Match
	var view lobby.View
	js.Global().Get("document").Call("addEventListener", "click", js.FuncOf(func(js.Value, []js.Value) any {
		var err error
		if query.Has("create") {
			match, err = online.Create(lobby.New(), options)
		} else {
			match, err = online.Connect(lobby.New(), address, options)
		}
		if err != nil {
			view.Closed = err.Error()
		}
		return nil
	}))
	for range time.Tick(50 * time.Millisecond) {
		if match != nil {
			view.Look(match)
		}
		text, _ := json.Marshal(view) // it holds only strings
		js.Global().Set("view", string(text))
	}
}
