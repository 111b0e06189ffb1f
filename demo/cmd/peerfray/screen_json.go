//go:build !js

package main

import (
	"fmt"
	"math"
	"os"
	"time"

	"github.com/peerfray/peerfray/demo/internal/cli"
	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/chat"
	"github.com/peerfray/peerfray/msgs/world"
)

// Stats come with the check that the host logs each second, so that every peer reports
// the same index and their hashes can be compared. With no host they come a little late,
// which also brings them back into step afterwards.
const (
	statsSoonest = 700 * time.Millisecond
	statsLatest  = 1150 * time.Millisecond
)

// jsonScreen is for scripts. docs/cli.md lists its events.
type jsonScreen struct {
	player  *game.Player
	match   *engine.Match
	statsAt time.Time
	closed  bool
}

func (s *jsonScreen) begin(player *game.Player) {
	s.player, s.match, s.statsAt = player, player.Match, time.Now()
}

func (s *jsonScreen) event(event engine.Event) {
	switch e := event.(type) {
	case engine.Confirmed:
		s.confirmed(e)
	case engine.Refused:
		cli.Print("refused", cli.Fields{"kind": e.Kind, "code": e.Err.Code, "message": e.Err.Message})
	case engine.Closed:
		s.closed = true
	}
	cli.PrintMatchEvent(s.match, event)
}

func (s *jsonScreen) confirmed(e engine.Confirmed) {
	f := cli.Fields{"index": e.Index, "hash": e.Hash.String(), "kind": e.Kind, "player": e.Player.String()}
	if take, ok := e.Action.(world.Take); ok {
		f["pickup"] = take.Pickup
	}
	cli.Print("confirmed", f)
	if e.Kind == "check" && time.Since(s.statsAt) >= statsSoonest {
		s.stats()
	}
}

func (s *jsonScreen) frame(notices []game.Notice) {
	for _, notice := range notices {
		cli.Print("notice", cli.Fields{"topic": notice.Topic, "text": notice.Text})
	}
	if time.Since(s.statsAt) >= statsLatest {
		s.stats()
	}
}

func (s *jsonScreen) stats() {
	s.statsAt = time.Now()
	stats, w := s.match.Stats(), s.player.Pilot.World()
	var players []cli.Fields
	for _, player := range s.match.Players() {
		fighter := &w.Fighters[player.Seat]
		f := cli.Fields{"player": player.ID.String(), "name": player.Name, "score": fighter.Score, "team": fighter.Team}
		if link, other := stats.Links[player.ID]; other {
			f["route"], f["rtt_ms"], f["away"] = link.Route, float64(link.RTT.Microseconds())/1000, link.Away
			f["updates"], f["max_gap_ms"] = link.Updates, link.LongestGap.Milliseconds()
			f["jitter_ms"], f["loss"] = float64(link.Jitter.Microseconds())/1000, math.Round(1000*link.Loss)/1000
			f["sent_bytes"], f["received_bytes"] = link.Sent, link.Received
		}
		players = append(players, f)
	}
	cli.Print("stats", cli.Fields{
		"match_ms": s.match.Time().Milliseconds(), "paused": s.match.Paused(), "stalled": stats.Stalled,
		"level": w.Level().Name, "mode": w.Rules.Mode.String(), "phase": w.Phase.String(),
		"index": s.match.Index(), "state_hash": s.match.StateHash().String(), "players": players, "drops": stats.Drops,
	})
}

func (s *jsonScreen) line(line chat.Line) {
	from := ""
	if line.From.ID != (engine.PlayerID{}) {
		from = line.From.ID.String()
	}
	cli.Print("chat", cli.Fields{"kind": line.Kind, "from": from, "text": line.Text, "style": line.Style})
}

func (s *jsonScreen) notify(text string) { fmt.Fprintln(os.Stderr, text) }

func (s *jsonScreen) failed(err error) {
	if !s.closed {
		cli.PrintError(err)
	}
}
