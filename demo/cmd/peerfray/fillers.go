//go:build !js

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/engine"
)

const (
	// lonelyTime is how long bots play on with nobody but each other.
	lonelyTime = 10 * time.Second
	// leaveTime is how long a bot gets to leave politely.
	leaveTime = 3 * time.Second
)

// startFillers starts the bots that --bots asks for. They leave when ctx ends or dismiss is
// called, which waits for them; if this process is killed, they play on.
func startFillers(ctx context.Context, flags *peerFlags, match *engine.Match, notify func(string)) (dismiss func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	dismiss = func() {
		cancel()
		running.Wait()
	}
	for number := 1; number <= flags.Bots; number++ {
		program, err := os.Executable()
		if err != nil {
			return dismiss, fmt.Errorf("starting a bot: %w", err)
		}
		name := fmt.Sprintf("Bot %d", number)
		var complaint bytes.Buffer
		bot := exec.CommandContext(ctx, program, append(flags.Network.forFiller(match), "--name", name, "--autopilot")...)
		bot.Env, bot.Stderr = append(os.Environ(), "PEERFRAY_PASSWORD="+flags.Network.Password), &complaint
		bot.Cancel, bot.WaitDelay = func() error { return bot.Process.Signal(os.Interrupt) }, leaveTime
		if err := bot.Start(); err != nil && ctx.Err() == nil {
			return dismiss, fmt.Errorf("starting a bot: %w", err)
		}
		running.Go(func() {
			if err := bot.Wait(); err != nil && ctx.Err() == nil {
				notify(strings.TrimSpace(fmt.Sprintf("%s has stopped (%v). %s", name, err, &complaint)))
			}
		})
	}
	return dismiss, nil
}

// filler is what a bot's own process adds to a session.
type filler struct {
	game      *game.Game
	match     *engine.Match
	lookedAt  time.Time
	companyAt time.Time // when a player that is not such a bot was last heard
}

func newFiller(g *game.Game, match *engine.Match) *filler {
	_ = g.Filler.Publish(match, true) // it fails only if the match has closed
	return &filler{game: g, match: match, companyAt: time.Now()}
}

func (f *filler) lonely() bool {
	if time.Since(f.lookedAt) < lonelyTime/40 {
		return false
	}
	f.lookedAt = time.Now()
	for player, link := range f.match.Stats().Links {
		if _, isFiller := f.game.Filler.Get(f.match, player); !isFiller && link.Route != "none" {
			f.companyAt = f.lookedAt
		}
	}
	return time.Since(f.companyAt) > lonelyTime
}
