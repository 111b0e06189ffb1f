package main

import (
	"encoding/json"
	"syscall/js"

	"github.com/peerfray/peerfray/demo/builder/park"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
)

// main sets globalThis.builder, whose functions are declared in the page's types.d.ts. None of them blocks.
func main() {
	b := &builder{Game: park.New(park.DefaultSize)}
	functions := map[string]func(args []js.Value) any{
		"join":    func(args []js.Value) any { return b.join(args[0].String(), args[1].String(), args[2].String()) },
		"frame":   func(args []js.Value) any { return encode(b.frame(args[0], args[1])) },
		"build":   func(args []js.Value) any { b.sent(b.match.Submit(b.stepOf(args[0]))); return nil },
		"sandbox": func(args []js.Value) any { b.sent(b.Sandbox.Submit(b.match, args[0].Bool())); return nil },
		"pause":   func([]js.Value) any { b.sent(b.match.Pause()); return nil },
		"resume":  func([]js.Value) any { b.sent(b.match.Resume()); return nil },
		"save":    func([]js.Value) any { return b.save() },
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
	match    *engine.Match
	ready    bool
	end      string   // why the match is over for this player, if it is
	refusals []string // since the last frame
}

// join returns the identity that it uses. A failure shows in the next frame.
func (b *builder) join(invite, name, kept string) string {
	identity, err := engine.ParseIdentity(kept)
	if err != nil {
		identity = engine.NewIdentity()
	}
	*b = builder{Game: b.Game}
	if b.match, err = online.Connect(b.Game.Game, invite, online.Options{Name: name, Identity: identity}); err != nil {
		b.end = err.Error()
	}
	return identity.Export()
}

func (b *builder) poll() {
	for event := range b.match.Poll() {
		switch e := event.(type) {
		case engine.Ready:
			b.ready = true
		case engine.Refused:
			b.refusals = append(b.refusals, explain(e.Result))
		case engine.Panicked:
			b.refusals = append(b.refusals, "The game has a bug in "+e.Rule+"; the console has the details")
		case engine.Closed:
			if b.end = "You have left"; e.Err != nil {
				b.end = e.Err.Error()
			}
		}
	}
}

func explain(r engine.Result) string {
	if r.Title == "" {
		return r.Message
	}
	return r.Title + ": " + r.Message
}

func (b *builder) sent(_ engine.Request, err error) {
	if err != nil {
		b.refusals = append(b.refusals, err.Error())
	}
}

func areaOf(tool js.Value) park.Area {
	corner := func(name string) int32 { return int32(tool.Get(name).Int()) }
	return park.Area{X0: corner("x0"), Y0: corner("y0"), X1: corner("x1"), Y1: corner("y1")}
}

func (b *builder) stepOf(tool js.Value) engine.Step {
	restyle := park.Restyle{Area: areaOf(tool), Surface: uint8(tool.Get("surface").Int()), Edge: uint8(tool.Get("edge").Int())}
	switch tool.Get("action").String() {
	case "buy":
		return b.Buy.With(restyle.Area)
	case "develop":
		return b.Develop.With(restyle)
	}
	return b.Restyle.With(restyle)
}

func (b *builder) save() any {
	save, err := b.match.Save()
	if b.sent(0, err); err != nil {
		return nil
	}
	return bytesOf(save)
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
