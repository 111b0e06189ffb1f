package main

import (
	"context"
	"encoding/json"
	"log"
	"syscall/js"

	"github.com/peerfray/peerfray/demo/hockey/rink"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/engine/page"
)

// main sets globalThis.hockey once the player has a seat. The page's types.d.ts declares it.
func main() {
	game := rink.New(rink.DefaultPeriod)
	match, err := page.Enter(context.Background(), game.Game, online.Options{})
	if err != nil {
		log.Fatal(err)
	}
	t := newTab(newPeer(game, match))
	js.Global().Set("hockey", map[string]any{
		"rink": map[string]any{
			"halfLength": rink.HalfLength.Float(), "halfWidth": rink.HalfWidth.Float(), "corner": rink.CornerRadius.Float(),
			"halfMouth": rink.HalfMouth.Float(), "net": rink.NetDepth.Float(), "skater": rink.SkaterRadius.Float(), "puck": rink.PuckRadius.Float(),
		},
		"frame": js.FuncOf(func(_ js.Value, args []js.Value) any {
			text, _ := json.Marshal(t.frame(t.sticksOf(args[0]))) // every number in it is finite
			return string(text)
		}),
		"pause":    js.FuncOf(func(js.Value, []js.Value) any { t.togglePause(); return nil }),
		"setDelay": js.FuncOf(func(_ js.Value, args []js.Value) any { t.session.SetDelay(args[0].Int()); return nil }),
	})
	select {}
}

// sticksOf takes a list of the page's sticks, in which null is the autopilot.
func (t *tab) sticksOf(list js.Value) (sticks []rink.Stick) {
	for i := range list.Length() {
		stick := t.advice()
		if given := list.Index(i); given.Truthy() {
			axis := func(name string) int8 { return int8(127 * given.Get(name).Float()) }
			stick = rink.Stick{X: axis("x"), Y: axis("y"), Shoot: given.Get("shoot").Bool(), Dash: given.Get("dash").Bool()}
		}
		sticks = append(sticks, stick)
	}
	return sticks
}

func (t *tab) togglePause() {
	toggle := t.match.Pause
	if t.match.Paused() {
		toggle = t.match.Resume
	}
	if _, err := toggle(); err != nil {
		log.Print(err)
	}
}
