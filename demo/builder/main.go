//go:build !js

package main

import (
	"cmp"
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

//go:embed page/*.html page/*.css page/*.js
var embedded embed.FS

type flags struct {
	Invite  string `arg:"" optional:"" help:"Join this match instead of starting one, to serve its page and keep its save."`
	Save    string `placeholder:"FILE" help:"Start from this file if it exists, and keep it up to date."`
	Size    *int   `placeholder:"N" help:"The tiles along each side of a new map; 128 by default."`
	Listen  string `placeholder:"ADDR" help:"Where the page and signalling are served."`
	Tracker string `placeholder:"URL" help:"A tracker, as http://host:port."`
}

func (f *flags) Validate() error {
	if f.Size != nil && (*f.Size < 1 || *f.Size > park.MaxSize) {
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
	game := park.New(*cmp.Or(f.Size, new(park.DefaultSize)))
	file, err := lockSave(f.Save, game, os.Stdout)
	if err != nil {
		return err
	}
	defer file.unlock()
	files, _ := fs.Sub(embedded, "page") // the folder is embedded above
	site := page.New(ctx, page.Options{Files: files, Report: func(text string) { fmt.Println(text) }})
	match, err := enter(ctx, f, game.Game, online.Options{
		Name: "Keeper", Listen: f.Listen, Tracker: f.Tracker, Page: site, Match: online.Settings{PassAdmin: true},
	})
	if err != nil {
		return err
	}
	defer match.Close()
	if size := game.Park.Get(match).Size; f.Size != nil && *f.Size != size {
		return fmt.Errorf("--size is for a new map, and the one in %s has %d tiles along each side", cmp.Or(f.Invite, f.Save), size)
	}
	if err := file.keepOtherVersion(); err != nil {
		return err
	}
	fmt.Printf("Open this link to build; Ctrl-C leaves.\n\n    %s\n\n", match.Invite())
	if f.Save == "" {
		fmt.Println("This program is not saving the park. Give it --save FILE to do so.")
	}
	site.Start()
	return stay(ctx, match, file)
}

func enter(ctx context.Context, f flags, game *engine.Game, options online.Options) (*engine.Match, error) {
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

// stay keeps the file up to date until the program is interrupted or the match closes.
func stay(ctx context.Context, match *engine.Match, file *saveFile) error {
	for frames := time.Tick(time.Second / 10); ; <-frames {
		for event := range match.Poll() {
			switch e := event.(type) {
			case engine.Joined:
				fmt.Println(e.Player.Name, "is here.")
			case engine.Left:
				fmt.Println(e.Player.Name, "has left.")
			case engine.Reset:
				if !e.Desync {
					file.keepUndone()
				}
			case engine.Closed:
				return errors.Join(e.Err, file.finish(match))
			}
		}
		if ctx.Err() != nil {
			return file.finish(match)
		}
		file.update(match, time.Now())
	}
}
