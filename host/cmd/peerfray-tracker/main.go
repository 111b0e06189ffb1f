// Command peerfray-tracker lists peerfray matches and passes signalling between their
// players. Matches play on without it; only joining needs it.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/peerfray/peerfray/host/tracker"
)

type command struct {
	Listen  string `default:":7460" placeholder:"ADDR" help:"Where to serve; port 0 picks one. The default is ${default}."`
	Verbose bool   `short:"v" help:"Log refused clients too."`
}

const (
	exitFailed = 1
	exitUsage  = 2

	headerTime = 10 * time.Second
	idleTime   = time.Minute
)

func main() {
	var c command
	parser := kong.Must(&c, kong.Name("peerfray-tracker"),
		kong.Description("Lists peerfray matches and passes signalling between their players."))
	if _, err := parser.Parse(os.Args[1:]); err != nil {
		parser.Errorf("%v", err)
		os.Exit(exitUsage)
	}
	if err := c.run(); err != nil {
		parser.Errorf("%v", err)
		os.Exit(exitFailed)
	}
}

func (c *command) run() error {
	level := slog.LevelInfo
	if c.Verbose {
		level = slog.LevelDebug
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("cannot listen on %s: %w", c.Listen, err)
	}
	matches := tracker.New(tracker.Options{Log: log})
	defer matches.Close()
	server := &http.Server{Handler: matches, ReadHeaderTimeout: headerTime, IdleTimeout: idleTime}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // Serve reports how it ended
	log.Info("listening", "url", "http://"+listener.Addr().String())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
