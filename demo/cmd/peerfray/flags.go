//go:build !js

package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/peerfray/peerfray/demo/internal/cli"
	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/online"
)

// peerFlags are the flags that host and join share.
type peerFlags struct {
	Name     string `help:"The player's name. The default is the user's."`
	Identity string `placeholder:"FILE" help:"The player's key, created if missing. The default is in the user's config folder."`

	Autopilot bool          `help:"Fly a ship, as a bot."`
	Bots      int           `placeholder:"N" help:"Add N bots, each a full peer in a process of its own."`
	Record    string        `placeholder:"FILE" help:"Write a replay."`
	Duration  time.Duration `placeholder:"DURATION" help:"Leave after this long."`
	JSON      bool          `name:"json" help:"Print events on standard output, one JSON object a line."`
	Verbose   bool          `short:"v" help:"Log links, trackers and every dropped packet."`

	Network networkFlags `embed:"" group:"Network:"`
	Chat    chatFlags    `embed:"" group:"Chat:"`

	// FillerOf marks one of the processes that --bots starts. It is its parent's address.
	FillerOf string `hidden:""`

	// The host command sets these.
	arena arena.Options
	chaos time.Duration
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

func (f *peerFlags) role() game.Role {
	switch {
	case f.FillerOf != "":
		return game.Filler
	case f.Autopilot:
		return game.Autopilot
	}
	return game.Watcher
}

func (f *peerFlags) holdIdentity(notify func(string)) (cli.Identity, error) {
	if f.FillerOf == "" {
		return cli.HoldIdentity(f.Identity, notify)
	}
	given, err := engine.ParseIdentity(os.Getenv(fillerKeyVariable))
	return cli.Identity{Identity: given, Release: func() {}}, err
}
