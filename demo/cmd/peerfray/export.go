//go:build !js

package main

import (
	"context"
	"fmt"

	"github.com/peerfray/peerfray/demo/internal/web"
	"github.com/peerfray/peerfray/transport/signal"
)

type exportCommand struct {
	Folder  string `arg:"" name:"dir" help:"Where to write. It is created if missing."`
	Tracker string `placeholder:"URL" help:"Where the page lists and founds matches. The default is the server that it comes from."`
}

func (c *exportCommand) Validate() (err error) {
	if c.Tracker != "" {
		c.Tracker, err = signal.ParseTracker(c.Tracker)
	}
	return err
}

func (c *exportCommand) Run(ctx context.Context) error {
	if err := web.New(ctx, func(text string) { fmt.Println(text) }).Export(ctx, c.Folder, c.Tracker); err != nil {
		return err
	}
	fmt.Printf("The game is in %s. Any web server can serve it, and so can peerfray-tracker --web.\n", c.Folder)
	return nil
}
