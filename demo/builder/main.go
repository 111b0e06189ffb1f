//go:build !js

package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/peerfray/peerfray/demo/builder/park"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/engine/page"
)

// saveEvery is the most building that a crash of every peer loses.
const saveEvery = 2 * time.Second

//go:embed page/*.html page/*.css page/*.js
var embedded embed.FS

type flags struct {
	Invite  string `arg:"" optional:"" help:"Join this match instead of starting one, to serve its page and keep its save."`
	Save    string `placeholder:"FILE" help:"Start from this file if it exists, and keep it up to date."`
	Size    int    `default:"128" help:"The tiles along each side of a new map."`
	Listen  string `placeholder:"ADDR" help:"Where the page and signalling are served."`
	Tracker string `placeholder:"URL" help:"A tracker, as http://host:port."`
}

func (f *flags) Validate() error {
	if f.Size < 1 || f.Size > park.MaxSize {
		return fmt.Errorf("--size must be 1 to %d", park.MaxSize)
	}
	return nil
}

func main() {
	var f flags
	kong.Parse(&f, kong.Name("builder"), kong.Description("A map that players build together in their browsers."))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, f)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "builder:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, f flags) error {
	files, _ := fs.Sub(embedded, "page") // the folder is embedded above
	site := page.New(ctx, page.Options{Files: files, Report: func(text string) { fmt.Println(text) }})
	match, err := enter(ctx, f, online.Options{
		Name: "Keeper", Listen: f.Listen, Tracker: f.Tracker, Page: site, Match: online.Settings{PassAdmin: true},
	})
	if err != nil {
		return err
	}
	defer match.Close()
	fmt.Printf("Open this link to build; Ctrl-C leaves.\n\n    %s\n\n", match.Invite())
	site.Start()
	return keep(ctx, match, f.Save)
}

func enter(ctx context.Context, f flags, options online.Options) (*engine.Match, error) {
	game := park.New(f.Size).Game
	if f.Save != "" {
		switch saved, err := game.FromFile(f.Save); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case f.Invite != "":
			return nil, fmt.Errorf("%s holds a park, which the one joined would replace; give --save a new file", f.Save)
		default:
			game = saved
		}
	}
	match, err := online.HostOrJoin(ctx, game, f.Invite, options)
	if err != nil || f.Invite != "" {
		return match, err
	}
	// The founder is a terminal, so pausing must be open to those who build.
	for _, action := range []string{"pause", "resume"} {
		if _, err := match.Permit(engine.Players, action, true); err != nil {
			match.Close()
			return nil, err
		}
	}
	return match, nil
}

// keep stays in the match, and saves it if there is a file for that.
func keep(ctx context.Context, match *engine.Match, file string) error {
	for savedAt, frames := time.Now(), time.Tick(time.Second/10); ; <-frames {
		for event := range match.Poll() {
			switch e := event.(type) {
			case engine.Joined:
				fmt.Println(e.Player.Name, "is here.")
			case engine.Left:
				fmt.Println(e.Player.Name, "has left.")
			case engine.Closed:
				return e.Err
			}
		}
		leaving := ctx.Err() != nil
		if file != "" && (leaving || time.Since(savedAt) >= saveEvery) {
			if err := match.SaveFile(file); err != nil {
				return err
			}
			savedAt = time.Now()
		}
		if leaving {
			return nil
		}
	}
}
