//go:build !js

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/demo/internal/web"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/replay"
)

// maxPiped bounds a replay that comes through a pipe, and so has to be held in memory.
const maxPiped = 1 << 30

type replayCommand struct {
	File   string `arg:"" help:"What --record wrote."`
	Verify bool   `help:"Recompute every hash instead of serving a viewer."`
	Listen string `default:"127.0.0.1:0" placeholder:"ADDR" help:"Where the viewer is served. The default is a free port on this machine alone."`
}

func (c *replayCommand) Run(ctx context.Context) error {
	opened, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer opened.Close()
	file, err := sectionOf(opened)
	if err != nil {
		return err
	}
	recorded, err := replay.Open(game.New(arena.Options{}).Game, file, file.Size())
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	if recorded.Cut {
		fmt.Printf("The recording was cut short, and ends after %v.\n", recorded.Length.Round(time.Second))
	}
	if !c.Verify {
		return c.serve(ctx, file)
	}
	report, err := recorded.VerifyWithProgress(func(time.Duration) error { return ctx.Err() })
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	fmt.Printf("All hashes agree: %d entries and %d states over %v; changes of host: %d. The last state is %v.\n",
		report.Entries, report.States, recorded.Length.Round(time.Second), report.HostChanges, report.Final)
	return nil
}

// sectionOf returns a file as long as it is now, though a recorder may still be adding to it.
func sectionOf(file *os.File) (*io.SectionReader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Mode().IsRegular() {
		return io.NewSectionReader(file, 0, info.Size()), nil
	}
	data, err := io.ReadAll(io.LimitReader(file, maxPiped+1))
	if len(data) > maxPiped {
		return nil, fmt.Errorf("%s: a replay from a pipe takes at most %d MiB; save it as a file", file.Name(), maxPiped>>20)
	}
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), err
}

func (c *replayCommand) serve(ctx context.Context, file *io.SectionReader) error {
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("cannot listen on %s: %w", c.Listen, err)
	}
	page, routes := web.New(ctx, func(text string) { fmt.Println(text) }), http.NewServeMux()
	routes.Handle("/", page)
	routes.HandleFunc("GET /match.replay", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeContent(w, r, "", time.Time{}, io.NewSectionReader(file, 0, file.Size()))
	})
	routes.Handle("GET /{$}", http.RedirectHandler("/index.html?replay=match.replay", http.StatusFound))
	routes.HandleFunc("GET /index.html", func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = "/"
		page.ServeHTTP(w, r)
	})
	fmt.Printf("Open this link to watch; Ctrl-C stops.\n\n    http://%s/\n\n", listener.Addr())
	page.Start()
	server := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: 5 * time.Minute, IdleTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // Serve reports how it ended
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
