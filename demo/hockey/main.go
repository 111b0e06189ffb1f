//go:build !js

package main

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/peerfray/peerfray/demo/hockey/rink"
	"github.com/peerfray/peerfray/demo/internal/cli"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/engine/page"
)

//go:embed page/*.html page/*.css page/*.js
var embedded embed.FS

type commands struct {
	Host hostCommand `cmd:"" help:"Start a match, serve its page and print the invite."`
	Join joinCommand `cmd:"" help:"Join a match from the terminal."`
}

func main() {
	cli.Run(kong.Must(&commands{}, kong.Name("hockey"), kong.Vars{"period": rink.DefaultPeriod.String()},
		kong.Description("Hockey with rollback netcode, which anyone may join or leave in mid-game.")))
}

type hostCommand struct {
	Period time.Duration `default:"${period}" placeholder:"DURATION" help:"How long a game lasts, 1s to 1h; ${default} by default."`
	Peer   peerFlags     `embed:""`
}

func (c *hostCommand) Validate() error {
	if c.Period < time.Second || c.Period > time.Hour {
		return errors.New("--period must be 1s to 1h")
	}
	return c.Peer.check()
}

func (c *hostCommand) Run(ctx context.Context) error {
	return c.Peer.play(ctx, rink.New(c.Period), func(game *engine.Game, options online.Options) (*engine.Match, error) {
		match, err := online.Host(ctx, game, options)
		if err != nil {
			return nil, err
		}
		// The founder is a terminal, so pausing must be open to those who play.
		for _, action := range []string{"pause", "resume"} {
			if _, err := match.Permit(engine.Players, action, true); err != nil {
				match.Close()
				return nil, err
			}
		}
		return match, nil
	})
}

type joinCommand struct {
	Invite []string  `arg:"" optional:"" sep:"none" help:"A link, a code, or a member's host:port. The default is the only match on the LAN, or on --tracker."`
	Peer   peerFlags `embed:""`
}

func (c *joinCommand) Validate() error { return c.Peer.check() }

func (c *joinCommand) Run(ctx context.Context) error {
	return c.Peer.play(ctx, rink.New(rink.DefaultPeriod), func(game *engine.Game, options online.Options) (*engine.Match, error) {
		return online.Join(ctx, game, strings.Join(c.Invite, " "), options) // a code may be typed with spaces
	})
}

type peerFlags struct {
	Name      string        `help:"The player's name. The default is the user's."`
	Identity  string        `placeholder:"FILE" help:"The player's key, created if missing. The default is in the user's config folder."`
	Listen    string        `placeholder:"ADDR" help:"Where the page and signalling are served; port 0 picks one. A loopback address keeps all traffic on this machine."`
	Tracker   string        `placeholder:"URL" help:"A tracker, as http://host:port."`
	Autopilot bool          `help:"Play, as a bot. Without it a terminal peer watches."`
	Lag       time.Duration `placeholder:"DURATION" help:"Delay this peer's outgoing packets."`
	Loss      cli.Percent   `placeholder:"PERCENT" help:"Drop this share of this peer's outgoing packets."`
	Duration  time.Duration `placeholder:"DURATION" help:"Leave after this long."`
	JSON      bool          `name:"json" help:"Print events on standard output, one JSON object a line."`
}

func (f *peerFlags) check() error {
	switch {
	case f.Lag < 0:
		return errors.New("--lag cannot be negative")
	case f.Duration < 0:
		return errors.New("--duration cannot be negative")
	}
	return nil
}

func notify(text string) { fmt.Fprintln(os.Stderr, text) }

// play enters a match by means of enter, and stays until it closes.
func (f *peerFlags) play(ctx context.Context, game *rink.Game, enter func(*engine.Game, online.Options) (*engine.Match, error)) error {
	identity, err := cli.HoldIdentity(f.Identity, notify)
	if err != nil {
		return f.failed(err)
	}
	defer identity.Release()
	files, _ := fs.Sub(embedded, "page") // the folder is embedded above
	site := page.New(ctx, page.Options{Files: files, Report: notify})
	match, err := enter(game.Game, online.Options{
		Name: cmp.Or(f.Name, os.Getenv("USER"), os.Getenv("USERNAME")), Identity: identity.Identity,
		Listen: f.Listen, Tracker: f.Tracker, Page: site, Lag: f.Lag, Loss: float64(f.Loss) / 100,
		Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return nil // the player changed its mind
	case err != nil:
		return f.failed(err)
	}
	defer match.Close()
	defer context.AfterFunc(ctx, match.Leave)()
	if f.Duration > 0 {
		defer time.AfterFunc(f.Duration, match.Leave).Stop()
	}
	// A person who founds a match is about to open its page. Others build it when asked to.
	if host, _ := match.Host(); host == match.Self() && !f.JSON {
		site.Start()
	}
	return loop(newPeer(game, match), f.Autopilot, f.screen())
}

func (f *peerFlags) screen() screen {
	if f.JSON {
		return &jsonScreen{}
	}
	return &textScreen{}
}

func (f *peerFlags) failed(err error) error {
	if f.JSON {
		cli.PrintError(err)
	}
	return err
}

// loop is the whole game loop of a terminal peer.
func loop(p *peer, autopilot bool, screen screen) error {
	for frames := time.Tick(time.Second / rink.Rate); ; <-frames {
		for event := range p.match.Poll() {
			screen.event(p, event)
			if closed, is := event.(engine.Closed); is {
				return closed.Err
			}
		}
		if autopilot {
			p.session.Advance(p.advice())
		} else {
			p.session.Advance()
		}
		screen.frame(p)
	}
}
