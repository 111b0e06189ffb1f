package main

import (
	"encoding/json"
	"syscall/js"

	"github.com/peerfray/peerfray/demo/builder/internal/client"
	"github.com/peerfray/peerfray/demo/builder/park"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/msgs"
)

// main sets globalThis.builder, whose functions are declared in the page's types.d.ts. None of them blocks.
func main() {
	b := &builder{Game: park.New(park.DefaultSize)}
	functions := map[string]func(args []js.Value) any{
		"join": func(args []js.Value) any {
			return b.join(args[0].String(), args[1].String(), args[2].String(), args[3].String())
		},
		"frame":   func(args []js.Value) any { return encode(b.frame(args[0], args[1])) },
		"build":   func(args []js.Value) any { b.client.Build(strokeOf(args[0])); return nil },
		"sandbox": func(args []js.Value) any { b.client.Sent(b.Sandbox.Submit(b.match, args[0].Bool())); return nil },
		"pause":   func([]js.Value) any { b.client.Sent(b.match.Pause()); return nil },
		"resume":  func([]js.Value) any { b.client.Sent(b.match.Resume()); return nil },
		"dismiss": func([]js.Value) any { b.client.Warnings = nil; return nil },
		"save":    func([]js.Value) any { return bytesOf(b.client.Download()) },
	}
	exported := map[string]any{}
	for name, function := range functions {
		exported[name] = js.FuncOf(func(_ js.Value, args []js.Value) any { return function(args) })
	}
	js.Global().Set("builder", exported)
	select {}
}

// builder is the page's time in one match.
type builder struct {
	*park.Game
	match  *engine.Match
	client *client.Client
	drawn  *drawing // nil after an event
}

// join returns the identity that it uses. A failure shows in the next frame.
func (b *builder) join(invite, name, keptIdentity, keptStrokes string) string {
	identity, err := engine.ParseIdentity(keptIdentity)
	if err != nil {
		identity = engine.NewIdentity()
	}
	var unconfirmed []client.Stroke
	_ = json.Unmarshal([]byte(keptStrokes), &unconfirmed) // a new tab has none
	b.match, err = online.Connect(b.Game.Game, invite, online.Options{Name: name, Identity: identity})
	if b.client = client.New(b.Game, b.match, unconfirmed); err != nil {
		b.client.End = err.Error()
	}
	return identity.Export()
}

func strokeOf(tool js.Value) client.Stroke {
	corner := func(name string) int32 { return int32(tool.Get(name).Int()) }
	return client.Stroke{Action: tool.Get("action").String(), Restyle: park.Restyle{
		Area:    park.Area{X0: corner("x0"), Y0: corner("y0"), X1: corner("x1"), Y1: corner("y1")},
		Surface: uint8(tool.Get("surface").Int()), Edge: uint8(tool.Get("edge").Int()),
	}, Text: msgs.CleanText(tool.Get("text").String(), park.MaxSignText)}
}

func bytesOf(data []byte) js.Value {
	array := js.Global().Get("Uint8Array").New(len(data))
	js.CopyBytesToJS(array, data)
	return array
}

func encode(value any) string {
	text, _ := json.Marshal(value) // it holds only strings and whole numbers
	return string(text)
}
