//go:build !js

package main

import (
	"fmt"
	"math"
	"time"

	"github.com/peerfray/peerfray/demo/horde/game"
	"github.com/peerfray/peerfray/demo/internal/cli"
	"github.com/peerfray/peerfray/engine"
)

// sceneEvery is often enough for a script to follow the play, and keeps the output small.
const sceneEvery = 200 * time.Millisecond

// reporter writes to standard output: JSON events for a script, or else just the invite.
type reporter struct {
	json  bool
	match *engine.Match

	closed    bool
	nextScene time.Time
}

func (r *reporter) event(event engine.Event) {
	_, r.closed = event.(engine.Closed)
	if r.json {
		cli.PrintMatchEvent(r.match, event)
	} else if _, ready := event.(engine.Ready); ready {
		fmt.Printf("Open this link to play, or pass it to `horde join`:\n\n    %s\n\n", r.match.Invite())
	}
}

func (r *reporter) frame(s *game.Scene) {
	if !r.json || time.Now().Before(r.nextScene) {
		return
	}
	r.nextScene = time.Now().Add(sceneEvery)
	place := func(v game.Vec) cli.Fields { return cli.Fields{"x": math.Round(v.X), "y": math.Round(v.Y)} }
	heroes, enemies := map[string]cli.Fields{}, map[engine.EntityID]cli.Fields{}
	for _, p := range s.Players {
		hero := place(p.Hero.Pos)
		hero["health"], hero["kills"], hero["ready"] = p.Hero.Health, s.Score(p).Kills, s.Score(p).Ready
		heroes[p.ID.String()] = hero
	}
	for _, e := range s.Enemies {
		enemies[e.ID] = place(e.Value.Pos)
	}
	cli.Print("scene", cli.Fields{
		"round": s.Director.Round, "wave": s.Director.Wave, "phase": s.Director.Phase.String(), "heroes": heroes, "enemies": enemies,
	})
}

// end returns the error that ends the program, after printing it unless the match has done so.
func (r *reporter) end(err error) error {
	if err != nil && r.json && !r.closed {
		cli.PrintError(err)
	}
	return err
}
