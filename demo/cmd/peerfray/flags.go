//go:build !js

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
)

// peerFlags are the flags that host and join share.
type peerFlags struct {
	Name     string       `help:"The player's name. The default is the user's."`
	Identity string       `placeholder:"FILE" help:"The player's key, created if missing. The default is in the user's config folder."`
	Network  networkFlags `embed:""`

	Autopilot bool `help:"Fly a ship, as a bot."`
	Bots      int  `placeholder:"N" help:"Add N bots, each a full peer in a process of its own."`

	Duration time.Duration `placeholder:"DURATION" help:"Leave after this long."`
	JSON     bool          `name:"json" help:"Print events on standard output, one JSON object a line."`
	Verbose  bool          `short:"v" help:"Log links, trackers and every dropped packet."`

	// FillerOf marks one of the processes that --bots starts. It is its parent's address.
	FillerOf string `hidden:""`
}

func (f *peerFlags) check() error {
	switch {
	case f.Bots < 0 || f.Bots >= engine.MaxPlayers:
		return fmt.Errorf("--bots must be 0 to %d", engine.MaxPlayers-1)
	case f.Duration < 0:
		return errors.New("--duration cannot be negative")
	}
	return f.Network.check()
}

func (f *peerFlags) options() online.Options {
	level := slog.LevelWarn
	if f.Verbose {
		level = slog.LevelDebug
	}
	options := f.Network.options()
	options.Name, options.Inherit = cmp.Or(f.Name, os.Getenv("USER"), os.Getenv("USERNAME")), f.FillerOf
	options.Log = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	return options
}

type hostCommand struct {
	Peer  peerFlags  `embed:""`
	Match matchFlags `embed:""`
}

func (c *hostCommand) Validate() error {
	if err := cmp.Or(c.Match.check(), c.Peer.check()); err != nil {
		return err
	}
	if c.Peer.Bots >= c.Match.MaxPlayers {
		return fmt.Errorf("--bots must be 0 to %d: this peer takes a seat too", c.Match.MaxPlayers-1)
	}
	return nil
}

func (c *hostCommand) Run(ctx context.Context) error {
	return play(ctx, &c.Peer, func(game *engine.Game, options online.Options) (*engine.Match, error) {
		options.Match = c.Match.settings()
		return online.Host(ctx, game, options)
	})
}
