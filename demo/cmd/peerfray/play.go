//go:build !js

package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"time"

	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/demo/internal/web"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/chat"
	"github.com/peerfray/peerfray/engine/online"
)

const leastFrameRate = 60

// screen is where a terminal peer shows what happens.
type screen interface {
	begin(*game.Game, *engine.Match)
	event(engine.Event)
	line(chat.Line)
	// frame comes after each frame's events.
	frame()
	// mistake tells the player why what it typed had no effect.
	mistake(error)
	// notify says something about the program rather than the match. It may be called
	// from any goroutine.
	notify(string)
	failed(error)
}

// session is one terminal peer's time in a match.
type session struct {
	game   *game.Game
	match  *engine.Match
	screen screen
	log    *slog.Logger
	bot    *game.Bot // nil without --autopilot
	filler *filler   // nil unless --bots started this process
}

// play enters a match by means of enter, and stays until it closes.
func play(ctx context.Context, flags *peerFlags, enter func(*engine.Game, online.Options) (*engine.Match, error)) (err error) {
	s, options := &session{game: game.New(), screen: newScreen(flags)}, flags.options()
	defer func() {
		if err != nil {
			s.screen.failed(err)
		}
	}()
	if flags.FillerOf == "" {
		var release func()
		if options.Identity, release, err = holdIdentity(flags.Identity, s.screen.notify); err != nil {
			return err
		}
		defer release()
	}
	build := web.NewBuild(ctx, s.screen.notify)
	options.Page, s.log = web.Handler(build), options.Log
	if s.match, err = enter(s.game.Game, options); err != nil {
		if ctx.Err() != nil {
			return nil // the player changed its mind
		}
		return err
	}
	defer s.match.Close()
	s.match.Advertise(s.game.Level.Name, "deathmatch")
	s.screen.begin(s.game, s.match)

	// A person who founds a match is about to open its page. Others build when asked to.
	if host, _ := s.match.Host(); host == s.match.Self() && !flags.JSON {
		build.Start()
	}
	if flags.Autopilot {
		random := rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
		s.bot = &game.Bot{Pilot: s.game.Arena.NewPilot(s.match, random), Random: random}
	}
	if flags.FillerOf != "" {
		s.filler = newFiller(s.game, s.match)
	}
	if flags.Duration > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, flags.Duration)
		defer cancel()
	}
	dismiss, err := startFillers(ctx, flags, s.match, s.screen.notify)
	defer dismiss()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, s.match.Leave)()
	return s.loop()
}

func (s *session) loop() error {
	frames := time.NewTicker(time.Second / time.Duration(max(leastFrameRate, s.match.Rate())))
	defer frames.Stop()
	typed := readLines(os.Stdin)
	for {
		select {
		case text := <-typed:
			s.say(text)
		case <-frames.C:
			if closed, err := s.frame(); closed {
				return err
			}
		}
	}
}

func (s *session) frame() (closed bool, err error) {
	for event := range s.match.Poll() {
		s.screen.event(event)
		if line, ok := s.game.Chat.Heard(s.match, event); ok {
			s.screen.line(line)
		}
		if s.bot != nil {
			s.bot.Pilot.Handle(event)
		}
		if end, ok := event.(engine.Closed); ok {
			return true, end.Err
		}
	}
	s.screen.frame()
	if s.bot != nil {
		if err := s.bot.Pilot.Step(s.bot.Controls(s.match.Time())); err != nil && !errors.Is(err, engine.ErrNotPlaying) {
			s.log.Debug("the pilot could not send", "error", err)
		}
	}
	if s.filler != nil && s.filler.lonely() {
		s.match.Leave()
	}
	return false, nil
}

func (s *session) say(text string) {
	switch line, err := s.game.Chat.Say(s.match, text); {
	case err == nil:
		s.screen.line(line)
	case !errors.Is(err, chat.ErrEmpty):
		s.screen.mistake(err)
	}
}

// longestInput is where a line of input is cut. It is far past what chat takes, so that the
// line is refused as too long rather than said in part.
const longestInput = 16 * chat.MaxLine

// readLines never closes its channel: the end of input changes nothing.
func readLines(input io.Reader) <-chan string {
	lines := make(chan string)
	go func() {
		reader := bufio.NewReaderSize(input, longestInput)
		for rest := false; ; {
			line, cut, err := reader.ReadLine()
			if err != nil {
				return
			}
			if !rest {
				lines <- string(line)
			}
			rest = cut
		}
	}()
	return lines
}
