//go:build !js

// Command peerfray hosts and joins matches of the demo arena, and serves its page.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	Host    hostCommand     `cmd:"" help:"Start a match, serve its page and print the invite."`
	Network networkCommands `embed:""`
}

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	parser := kong.Must(&commands{}, kong.Name("peerfray"),
		kong.Description("A peer-to-peer arena that plays on when its host dies."))
	command, err := parser.Parse(os.Args[1:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "peerfray: %v\nRun peerfray --help to see how it is used.\n", err)
		os.Exit(exitUsage)
	}
	signal.Ignore(harmlessSignals...)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal kills
	command.BindTo(ctx, (*context.Context)(nil))
	if err := command.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "peerfray:", err)
		os.Exit(exitFailed)
	}
}
