//go:build !js

package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/demo/internal/web"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/chat"
	"github.com/peerfray/peerfray/engine/online"
)

const leastFrameRate = 60

// screen is where a terminal peer shows what happens.
type screen interface {
	begin(*game.Player)
	event(engine.Event)
	line(chat.Line)
	// frame comes after each frame's events.
	frame([]game.Notice)
	// notify says something about the program rather than the match. It may be called
	// from any goroutine.
	notify(string)
	failed(error)
}

// session is one terminal peer's time in a match.
type session struct {
	flags     *peerFlags
	screen    screen
	log       *slog.Logger
	player    *game.Player
	recording *recording // nil without --record
	fillers   *fillers
	solitude  solitude
}

// play enters a match by means of enter, and stays until it closes.
func play(ctx context.Context, flags *peerFlags, enter func(*engine.Game, online.Options) (*engine.Match, error)) (err error) {
	g, options := game.New(flags.arena), flags.options()
	s := &session{flags: flags, screen: newScreen(flags), log: options.Log}
	defer func() {
		if err != nil {
			s.screen.failed(err)
		}
	}()
	identity, err := flags.holdIdentity(s.screen.notify)
	if err != nil {
		return err
	}
	defer identity.Release()
	settings, closeLog, err := flags.Chat.settings(identity.Path)
	if err != nil {
		return err
	}
	defer closeLog()
	if err := checkRecordable(flags.Record); err != nil {
		return err
	}
	page := web.New(ctx, s.screen.notify)
	options.Identity, options.Page = identity.Identity, page
	match, err := enter(g.Game, options)
	if err != nil {
		if ctx.Err() != nil {
			return nil // the player changed its mind
		}
		return err
	}
	defer match.Close()
	if s.player, err = g.Sit(match, flags.role(), settings); err != nil {
		return err
	}
	// A person who founds a match is about to open its page. Others build when asked to.
	if host, _ := match.Host(); host == match.Self() && !flags.JSON {
		page.Start()
	}
	return s.stay(ctx)
}

func (s *session) stay(ctx context.Context) (err error) {
	match := s.player.Match
	if s.recording, err = startRecording(s.flags.Record, match); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.recording.close()) }()
	s.screen.begin(s.player)
	if s.flags.Duration > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, s.flags.Duration)
		defer cancel()
	}
	s.fillers = startFillers(ctx, s.flags, match, s.screen.notify)
	defer s.fillers.dismiss()
	defer context.AfterFunc(ctx, match.Leave)()

	rate, typed := leastFrameRate, readLines(os.Stdin)
	frames := time.NewTicker(time.Second / leastFrameRate)
	defer frames.Stop()
	for s.frame(); !s.player.Closed; {
		if wanted := max(leastFrameRate, match.Rate()); wanted != rate {
			rate = wanted
			frames.Reset(time.Second / time.Duration(rate))
		}
		select {
		case text := <-typed:
			s.player.Talk.Type(text)
		case <-frames.C:
			s.frame()
		}
	}
	return s.player.Err
}

func (s *session) frame() {
	showLines := func() {
		for _, line := range s.player.Talk.Lines() {
			s.screen.line(line)
		}
	}
	err := s.player.Frame(arena.Controls{}, func(event engine.Event) {
		showLines() // so that Closed is last
		s.screen.event(event)
	})
	if err != nil {
		s.log.Debug("the pilot could not send", "error", err)
	}
	if s.player.Closed {
		return
	}
	showLines()
	s.screen.frame(s.player.Notices())
	if err := s.recording.flush(); err != nil {
		s.screen.notify(err.Error())
	}
	s.fillers.sowChaos()
	if s.flags.FillerOf != "" && s.solitude.tooLong(s.player) {
		s.player.Match.Leave()
	}
}
