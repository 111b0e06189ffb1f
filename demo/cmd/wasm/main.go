//go:build js

// Command wasm is the demo's peer in a browser. It plays the match and tells the page
// what to draw; the page only draws and reads input.
//
// It sets globalThis.peerfray, whose functions are declared in the page's types.d.ts. None
// of them blocks.
package main

import (
	"encoding/json"
	"syscall/js"
	"time"

	"github.com/peerfray/peerfray/engine/arena"
)

func main() {
	c := &client{}
	functions := map[string]func(args []js.Value) any{
		"enter":    func(args []js.Value) any { return c.enter(args[0]) },
		"watch":    func(args []js.Value) any { c.watch(int64(args[0].Float()), args[1]); return nil },
		"seek":     func(args []js.Value) any { c.seek(millis(args[0])); return nil },
		"type":     func(args []js.Value) any { c.typed(args[0].String()); return nil },
		"complete": func(args []js.Value) any { return encode(c.complete(args[0].String())) },
		"leave":    func([]js.Value) any { c.leave(); return nil },
		"frame": func(args []js.Value) any {
			return encode(c.frame(controlsOf(args[0]), millis(args[1]), args[2].Bool()))
		},
	}
	exported := map[string]any{}
	for name, function := range functions {
		exported[name] = js.FuncOf(func(_ js.Value, args []js.Value) any { return function(args) })
	}
	js.Global().Set("peerfray", exported)
	select {}
}

func millis(value js.Value) time.Duration {
	return time.Duration(value.Float() * float64(time.Millisecond))
}

func encode(value any) string {
	text, _ := json.Marshal(value) // it holds only strings and finite numbers
	return string(text)
}

func controlsOf(c js.Value) arena.Controls {
	on := func(name string) bool { return c.Get(name).Truthy() }
	return arena.Controls{
		Turn: c.Get("turn").Float(), Thrust: c.Get("thrust").Float(), Turbo: on("turbo"), Fire: on("fire"),
		Secondary: on("secondary"), Mine: on("mine"), Drop: on("drop"), Taunt: on("taunt"), Headlights: on("headlights"),
	}
}
