//go:build js

// Command blocker is a browser game that blocks its thread on request, as one does to load a level.
// Each player owns an entity and keeps submitting actions. A test drives it through globalThis.blocker.
package main

import (
	"fmt"
	"syscall/js"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
)

const (
	frameTime = 20 * time.Millisecond
	// maxPending keeps a player whose actions wait from being refused as a flood.
	maxPending = 8
)

type player struct {
	game    *engine.Game
	avatars *engine.Entities[int64] // each holds the time of its owner's latest frame
	tally   *engine.State[int]
	count   *engine.Action[struct{}]

	match     *engine.Match
	avatar    engine.EntityID
	ready     bool
	resting   bool
	pending   map[engine.Request]time.Time
	submitted int
	avatarsAt int // how many there were in the last frame

	nextBlock    time.Duration
	announces    bool
	began, ended time.Time // the block
	trips        []any     // when each action was submitted and confirmed
	mishaps      []any
}

func main() {
	p := &player{game: engine.NewGame("blocker", "1"), pending: map[engine.Request]time.Time{}}
	p.avatars = engine.NewEntities[int64](p.game, "avatar", engine.Despawn)
	p.tally = engine.NewState(p.game, "tally", engine.Hooks[int]{})
	p.count = engine.NewAction(p.tally, "count", engine.Rules[int, struct{}]{
		For: engine.Players, Execute: func(tally *int, _ engine.Context, _ struct{}) { *tally++ },
	})
	millis := func(value js.Value) time.Duration { return time.Duration(value.Int()) * time.Millisecond }
	exported := map[string]any{"report": js.FuncOf(func(js.Value, []js.Value) any { return p.report() })}
	for name, command := range map[string]func(args []js.Value){
		"found": func(args []js.Value) {
			p.enter(online.Create(p.game, online.Options{Tracker: args[0].String(), Match: online.Settings{SilenceLimit: millis(args[1])}}))
		},
		"join":  func(args []js.Value) { p.enter(online.Connect(p.game, args[0].String(), online.Options{})) },
		"block": func(args []js.Value) { p.nextBlock, p.announces = millis(args[0]), args[1].Bool() },
		"rest":  func([]js.Value) { p.resting = true },
	} {
		exported[name] = js.FuncOf(func(_ js.Value, args []js.Value) any { command(args); return nil })
	}
	js.Global().Set("blocker", exported)
	for range time.Tick(frameTime) {
		if p.match != nil {
			p.frame()
		}
	}
}

func (p *player) enter(match *engine.Match, err error) {
	p.match = match
	p.check(err)
}

func (p *player) check(err error) {
	if err != nil {
		p.mishaps = append(p.mishaps, err.Error())
	}
}

func (p *player) frame() {
	for event := range p.match.Poll() {
		p.handle(event)
	}
	if !p.ready {
		return
	}
	p.check(p.avatars.Publish(p.match, p.avatar, time.Now().UnixMilli()))
	avatars := 0
	for range p.avatars.All(p.match) {
		avatars++
	}
	if avatars < p.avatarsAt {
		p.mishaps = append(p.mishaps, "an entity vanished")
	}
	p.avatarsAt = avatars
	if !p.resting && len(p.pending) < maxPending {
		request, err := p.count.Submit(p.match, struct{}{})
		if p.check(err); err == nil {
			p.pending[request] = time.Now()
			p.submitted++
		}
	}
	if p.nextBlock > 0 {
		p.block()
	}
}

func (p *player) handle(event engine.Event) {
	switch e := event.(type) {
	case engine.Ready:
		var err error
		p.avatar, _, err = p.avatars.Spawn(p.match, 0)
		p.check(err)
		p.ready = true
	case engine.Confirmed:
		if at, own := p.pending[e.Request]; own {
			p.trips = append(p.trips, []any{at.UnixMilli(), time.Now().UnixMilli()})
			delete(p.pending, e.Request)
		}
	case engine.Left, engine.Reset, engine.Refused, engine.Closed:
		p.mishaps = append(p.mishaps, fmt.Sprintf("%T%+v", e, e))
	}
}

// block spins, since a sleep would let the engine and the browser run.
func (p *player) block() {
	if p.announces {
		p.match.WillBlock(2 * p.nextBlock)
	}
	for p.began = time.Now(); time.Since(p.began) < p.nextBlock; {
		continue
	}
	p.ended, p.nextBlock = time.Now(), 0
}

func (p *player) report() map[string]any {
	report := map[string]any{"mishaps": p.mishaps}
	if !p.ready {
		return report
	}
	for avatar := range p.avatars.All(p.match) {
		if avatar.Owner != p.match.Self() {
			report["otherAt"] = avatar.Value
		}
	}
	if !p.ended.IsZero() {
		report["began"], report["ended"] = p.began.UnixMilli(), p.ended.UnixMilli()
	}
	host, _ := p.match.Host()
	report["invite"], report["hosts"] = p.match.Invite(), host == p.match.Self()
	report["submitted"], report["trips"], report["tally"] = p.submitted, p.trips, *p.tally.Get(p.match)
	report["index"], report["hash"] = p.match.Index(), p.match.StateHash().String()
	return report
}
