//go:build !js

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/engine"
)

const (
	// lonelyTime is how long bots play on with nobody but each other.
	lonelyTime = 10 * time.Second
	// leaveTime is how long a bot gets to leave politely.
	leaveTime = 3 * time.Second
	// downTime is how long a bot that chaos has crashed stays away, so that the others are seen to manage.
	downTime = 2500 * time.Millisecond
	// fillerKeyVariable gives a bot its identity, which its parent keeps for when it comes back.
	fillerKeyVariable = "PEERFRAY_FILLER_KEY"
)

// fillers are the bots that --bots asks for. They leave when this peer does; if it is killed, they play on.
type fillers struct {
	match   *engine.Match
	notify  func(string)
	cancel  context.CancelFunc
	running sync.WaitGroup
	crashes map[engine.PlayerID]chan struct{}

	chaos             time.Duration
	crashAt, heededAt time.Time
}

func startFillers(ctx context.Context, flags *peerFlags, match *engine.Match, notify func(string)) *fillers {
	f := &fillers{match: match, notify: notify, crashes: map[engine.PlayerID]chan struct{}{}, chaos: flags.chaos, crashAt: time.Now().Add(flags.chaos)}
	ctx, f.cancel = context.WithCancel(ctx)
	for number := 1; number <= flags.Bots; number++ {
		name, identity, crash := fmt.Sprintf("Bot %d", number), engine.NewIdentity(), make(chan struct{}, 1)
		f.crashes[identity.ID()] = crash
		arguments := append(flags.Network.forFiller(match), "--name", name)
		environment := append(os.Environ(), "PEERFRAY_PASSWORD="+flags.Network.Password, fillerKeyVariable+"="+identity.Export())
		f.running.Go(func() {
			for f.run(ctx, name, arguments, environment, crash) {
				select {
				case <-time.After(downTime):
				case <-ctx.Done():
					return
				}
			}
		})
	}
	return f
}

// run runs a bot's process until it ends, and reports whether it was crashed on purpose.
func (f *fillers) run(ctx context.Context, name string, arguments, environment []string, crash <-chan struct{}) (crashed bool) {
	var complaint bytes.Buffer
	program, err := os.Executable()
	bot := exec.CommandContext(ctx, program, arguments...)
	bot.Env, bot.Stderr = environment, &complaint
	bot.Cancel, bot.WaitDelay = func() error { return bot.Process.Signal(os.Interrupt) }, leaveTime
	if err == nil {
		err = bot.Start()
	}
	if err == nil {
		ended := make(chan error)
		go func() { ended <- bot.Wait() }()
		select {
		case err = <-ended:
		case <-crash:
			f.notify("Chaos: crashing " + name + ", the host.")
			_ = bot.Process.Kill() // it may have just ended
			<-ended
			return true
		}
	}
	if err != nil && ctx.Err() == nil {
		f.notify(strings.TrimSpace(fmt.Sprintf("%s has stopped (%v). %s", name, err, &complaint)))
	}
	return false
}

func (f *fillers) dismiss() {
	f.cancel()
	f.running.Wait()
}

// sowChaos crashes the host when that is due. Shortly before, it has the role passed to a bot.
func (f *fillers) sowChaos() {
	const notice = 2 * time.Second
	if f.chaos == 0 || time.Until(f.crashAt) > notice {
		return
	}
	host, _ := f.match.Host()
	switch crash := f.crashes[host]; {
	case crash != nil && time.Now().After(f.crashAt):
		f.crashAt = time.Now().Add(f.chaos)
		select {
		case crash <- struct{}{}:
		default:
		}
	case crash == nil && time.Since(f.heededAt) > notice/2:
		f.heededAt = time.Now()
		for id, link := range f.match.Stats().Links {
			if f.crashes[id] != nil && link.Route != "none" {
				_, _ = f.match.HandOver(id) // it asks again in a second
				return
			}
		}
	}
}

// solitude is how long a bot has heard nobody but other bots.
type solitude struct{ lookedAt, companyAt time.Time }

func (s *solitude) tooLong(p *game.Player) bool {
	if time.Since(s.lookedAt) < lonelyTime/40 {
		return false
	}
	if s.lookedAt = time.Now(); s.companyAt.IsZero() {
		s.companyAt = s.lookedAt
	}
	for player, link := range p.Match.Stats().Links {
		if _, isFiller := p.Filler.Get(p.Match, player); !isFiller && link.Route != "none" {
			s.companyAt = s.lookedAt
		}
	}
	return time.Since(s.companyAt) > lonelyTime
}
