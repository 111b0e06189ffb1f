//go:build !js

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/host"
)

// peerFlags are the flags that host and join share.
type peerFlags struct {
	Name     string   `help:"The player's name. The default is the user's."`
	Identity string   `placeholder:"FILE" help:"The player's key, created if missing. The default is in the user's config folder."`
	Listen   string   `placeholder:"ADDR" help:"Where the page and signalling are served; port 0 picks one. A loopback address keeps all traffic on this machine."`
	Tracker  string   `placeholder:"URL" help:"A tracker, as http://host:port."`
	STUN     []string `name:"stun" placeholder:"URL" help:"A STUN server, as stun:host:3478."`
	TURN     []string `name:"turn" placeholder:"URL" help:"A TURN server, as turn:user:password@host:3478."`
	Password string   `placeholder:"TEXT" env:"PEERFRAY_PASSWORD" help:"Sets or proves the match's password."`

	Autopilot bool `help:"Fly a ship, as a bot."`
	Bots      int  `placeholder:"N" help:"Add N bots, each a full peer in a process of its own."`

	Lag      time.Duration `placeholder:"DURATION" help:"Delay this peer's outgoing packets."`
	Loss     percent       `placeholder:"PERCENT" help:"Drop this share of this peer's outgoing packets."`
	Duration time.Duration `placeholder:"DURATION" help:"Leave after this long."`
	JSON     bool          `name:"json" help:"Print events on standard output, one JSON object a line."`
	Verbose  bool          `short:"v" help:"Log links, trackers and every dropped packet."`

	// FillerOf marks one of the processes that --bots starts. It is its parent's address.
	FillerOf string `hidden:""`
}

// percent is a number from 0 to 100, with or without its sign.
type percent float64

func (p *percent) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(strings.TrimSuffix(string(text), "%"), 64)
	if err != nil || !(value >= 0 && value <= 100) {
		return fmt.Errorf("%q is not a percentage from 0 to 100", text)
	}
	*p = percent(value)
	return nil
}

func (f *peerFlags) check() error {
	switch {
	case f.Bots < 0 || f.Bots >= engine.MaxPlayers:
		return fmt.Errorf("--bots must be 0 to %d", engine.MaxPlayers-1)
	case f.Lag < 0 || f.Duration < 0:
		return errors.New("--lag and --duration cannot be negative")
	}
	return nil
}

func (f *peerFlags) options() online.Options {
	level := slog.LevelWarn
	if f.Verbose {
		level = slog.LevelDebug
	}
	return online.Options{
		Name:     cmp.Or(f.Name, os.Getenv("USER"), os.Getenv("USERNAME")),
		Password: f.Password, Tracker: f.Tracker, ICEServers: slices.Concat(f.STUN, f.TURN),
		Listen: f.Listen, Inherit: f.FillerOf, Lag: f.Lag, Loss: float64(f.Loss) / 100,
		Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})),
	}
}

type hostCommand struct {
	Peer       peerFlags `embed:""`
	Rate       int       `default:"30" placeholder:"HZ" help:"Updates a second, 1 to 100; ${default} by default."`
	MaxPlayers int       `default:"16" placeholder:"N" help:"How many may play, 2 to 16; ${default} by default."`
}

func (c *hostCommand) Validate() error {
	switch {
	case c.Rate < 1 || c.Rate > host.MaxRate:
		return fmt.Errorf("--rate must be 1 to %d", host.MaxRate)
	case c.MaxPlayers < 2 || c.MaxPlayers > engine.MaxPlayers:
		return fmt.Errorf("--max-players must be 2 to %d", engine.MaxPlayers)
	case c.Peer.Bots >= c.MaxPlayers:
		return fmt.Errorf("--bots must be 0 to %d: this peer takes a seat too", c.MaxPlayers-1)
	}
	return c.Peer.check()
}

func (c *hostCommand) Run(ctx context.Context) error {
	return play(ctx, &c.Peer, func(g *game.Game, options online.Options) (*engine.Match, error) {
		options.Match = online.Settings{MaxPlayers: c.MaxPlayers, Rate: c.Rate}
		return online.Host(ctx, g.Game, options)
	})
}

type joinCommand struct {
	Invite string    `arg:"" help:"A link, a code (with --tracker), or a member's host:port."`
	Peer   peerFlags `embed:""`
}

func (c *joinCommand) Validate() error { return c.Peer.check() }

func (c *joinCommand) Run(ctx context.Context) error {
	return play(ctx, &c.Peer, func(g *game.Game, options online.Options) (*engine.Match, error) {
		return online.Join(ctx, g.Game, c.Invite, options)
	})
}
