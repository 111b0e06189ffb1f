//go:build !js

package main

import (
	"fmt"
	"time"

	"github.com/peerfray/peerfray/demo/hockey/rink"
	"github.com/peerfray/peerfray/demo/internal/cli"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/rollback"
)

// screen is where a terminal peer shows what happens.
type screen interface {
	event(*peer, engine.Event)
	frame(*peer)
}

// textScreen is for people. A line cannot be taken back, so it reports only settled goals.
type textScreen struct{ phase rink.Phase }

func (s *textScreen) event(p *peer, event engine.Event) {
	switch e := event.(type) {
	case engine.Ready:
		fmt.Printf("Open this link to play; Ctrl-C leaves.\n\n    %s\n\n", p.match.Invite())
	case engine.Joined:
		fmt.Println("*", e.Player.Name, "is here.")
	case engine.Left:
		fmt.Println("*", e.Player.Name, "has left.")
	case engine.HostChanged:
		if host, present := p.match.Player(e.Host); present {
			fmt.Println("*", host.Name, "hosts.")
		}
	}
	if _, r := p.session.Settled(); r.Phase != s.phase {
		if what, told := map[rink.Phase]string{rink.Scored: "Goal!", rink.Over: "Full time."}[r.Phase]; told {
			fmt.Printf("* %s Red %d, Blue %d\n", what, r.Score[rink.Red], r.Score[rink.Blue])
		}
		s.phase = r.Phase
	}
}

func (*textScreen) frame(*peer) {}

// jsonScreen is for scripts. docs/cli.md lists its events.
type jsonScreen struct {
	settled int        // the last frame that was seen to be
	phase   rink.Phase // in that frame

	// When the last stats were due, the counts then, and the rollbacks of each depth since.
	since  time.Time
	before rollback.Stats
	depths []int
}

func (s *jsonScreen) event(p *peer, event engine.Event) {
	cli.PrintMatchEvent(p.match, event)
	frame, state := p.session.Settled()
	if frame != s.settled && frame > 0 && frame%rink.Rate == 0 {
		cli.Print("settled", cli.Fields{"frame": frame, "hash": fmt.Sprintf("%016x", p.game.Play.Hash(state))})
	}
	if state.Phase == rink.Over && s.phase != rink.Over {
		cli.Print("result", cli.Fields{"frame": frame, "score": state.Score})
	}
	s.settled, s.phase = frame, state.Phase
}

func (s *jsonScreen) frame(p *peer) {
	stats := p.session.Stats()
	if s.since.IsZero() {
		s.since, s.before = time.Now(), stats
	}
	for len(s.depths) <= stats.Depth {
		s.depths = append(s.depths, 0)
	}
	s.depths[stats.Depth]++
	if passed := time.Since(s.since); passed >= time.Second {
		cli.Print("stats", cli.Fields{
			"frame": stats.Frame, "stalls": stats.Stalls - s.before.Stalls, "max_rollback": len(s.depths) - 1,
			"depths": s.depths, "replaced": max(0, stats.Replaced-s.before.Replaced),
		})
		s.since, s.before, s.depths = s.since.Add(passed.Truncate(time.Second)), stats, nil
	}
}
