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
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/peerfray/peerfray/demo/horde/game"
	"github.com/peerfray/peerfray/demo/horde/window"
	"github.com/peerfray/peerfray/demo/internal/cli"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/engine/online/nostr"
	"github.com/peerfray/peerfray/engine/page"
)

type commands struct {
	Host   hostCommand   `cmd:"" default:"withargs" help:"Start a match, serve its page and print the invite. This is the default."`
	Join   joinCommand   `cmd:"" help:"Join a match."`
	Export exportCommand `cmd:"" help:"Write the browser version as files for any web host."`
}

func main() {
	cli.Run(kong.Must(&commands{}, kong.Name("horde"), kong.Description("A co-op shooter whose enemies outlive the host.")))
}

func notify(text string) { fmt.Fprintln(os.Stderr, text) }

type hostCommand struct {
	Peer peerFlags `embed:""`
}

func (c *hostCommand) Run(ctx context.Context) error {
	return c.Peer.play(ctx, func(options online.Options) (*engine.Match, error) { return online.Host(ctx, game.Game, options) })
}

type joinCommand struct {
	Invite []string  `arg:"" optional:"" sep:"none" help:"A link, a code, or a member's host:port. The default is the only match on the LAN, or on --tracker."`
	Peer   peerFlags `embed:""`
}

func (c *joinCommand) Run(ctx context.Context) error {
	return c.Peer.play(ctx, func(options online.Options) (*engine.Match, error) {
		return online.Join(ctx, game.Game, strings.Join(c.Invite, " "), options) // a code may be typed with spaces
	})
}

type exportCommand struct {
	Folder  string `arg:"" help:"Where to write the files."`
	Tracker string `placeholder:"URL" help:"Where the players meet. The default is the server that the page comes from."`
}

func (c *exportCommand) Run(ctx context.Context) error {
	return page.New(ctx, page.Options{Report: notify}).Export(ctx, c.Folder, c.Tracker)
}

type peerFlags struct {
	Name     string `help:"The player's name. The default is the user's."`
	Identity string `placeholder:"FILE" help:"The player's key, created if missing. The default is in the user's config folder."`

	Listen   string   `placeholder:"ADDR" help:"Where the page and signalling are served; port 0 picks one. A loopback address keeps all traffic on this machine."`
	Tracker  string   `placeholder:"URL" help:"A tracker, as http://host:port."`
	Meet     []string `sep:"none" placeholder:"URL" help:"Meet players through this Nostr relay, as wss://host. The invite then holds all that they need."`
	Internet bool     `help:"Use a built-in list of public Nostr relays and STUN servers, so that friends can join from their own homes."`
	STUN     []string `name:"stun" placeholder:"URL" help:"A STUN server, as stun:host:3478."`
	TURN     []string `name:"turn" placeholder:"URL" help:"A TURN server, as turn:user:password@host:3478."`

	Width     int           `default:"1200" placeholder:"PIXELS" help:"The window's width at first, 240 to 7680; ${default} by default."`
	Autopilot bool          `help:"Let a bot play."`
	Lag       time.Duration `placeholder:"DURATION" help:"Delay this peer's outgoing packets."`
	Loss      cli.Percent   `placeholder:"PERCENT" help:"Drop this share of this peer's outgoing packets."`
	Duration  time.Duration `placeholder:"DURATION" help:"Leave after this long."`
	JSON      bool          `name:"json" help:"Print events on standard output, one JSON object a line."`
}

func (f *peerFlags) Validate() error {
	switch {
	case f.Lag < 0:
		return errors.New("--lag cannot be negative")
	case f.Duration < 0:
		return errors.New("--duration cannot be negative")
	case f.Width < 240 || f.Width > 7680:
		return errors.New("--width must be 240 to 7680")
	}
	return nil
}

func (f *peerFlags) options(identity *engine.Identity, site *page.Page) online.Options {
	options := online.Options{
		Name: cmp.Or(f.Name, os.Getenv("USER"), os.Getenv("USERNAME")), Identity: identity, Page: site,
		Listen: f.Listen, Tracker: f.Tracker, Meet: nostr.Relays(f.Meet...), ICEServers: slices.Concat(f.STUN, f.TURN),
		Lag: f.Lag, Loss: float64(f.Loss) / 100,
		Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	if f.Internet {
		return nostr.Internet(options)
	}
	return options
}

// play enters a match by means of enter, and shows it until it or the window is closed.
func (f *peerFlags) play(ctx context.Context, enter func(online.Options) (*engine.Match, error)) error {
	shown, report := window.Options{Width: f.Width, Autopilot: f.Autopilot}, &reporter{json: f.JSON}
	identity, err := cli.HoldIdentity(f.Identity, notify)
	if err != nil {
		return report.end(err)
	}
	defer identity.Release()
	match, err := enter(f.options(identity.Identity, page.New(ctx, page.Options{Report: notify})))
	switch {
	case err != nil && ctx.Err() != nil:
		return nil // the player changed its mind
	case err != nil:
		return report.end(err)
	}
	defer match.Close()
	defer context.AfterFunc(ctx, match.Leave)()
	if f.Duration > 0 {
		defer time.AfterFunc(f.Duration, match.Leave).Stop()
	}
	report.match = match
	shown.Event, shown.Frame = report.event, report.frame
	return report.end(window.Play(match, shown))
}
