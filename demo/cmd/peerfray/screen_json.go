//go:build !js

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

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

type fields map[string]any

func (s *jsonScreen) write(event string, f fields) {
	f["event"], f["t"] = event, time.Now().UnixMilli()
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(f) // nobody is reading, and the match goes on
}

func (s *jsonScreen) begin(player *game.Player) {
	s.player, s.match, s.statsAt = player, player.Match, time.Now()
}

func (s *jsonScreen) event(event engine.Event) {
	switch e := event.(type) {
	case engine.Ready:
		host, epoch := s.match.Host()
		s.write("ready", fields{
			"player": s.match.Self().String(), "code": s.match.Code(), "invite": s.match.Invite(), "host": host.String(), "epoch": epoch,
		})
	case engine.Joined:
		s.write("joined", fields{"player": e.Player.ID.String(), "name": e.Player.Name, "seat": e.Player.Seat})
	case engine.Renamed:
		s.write("renamed", fields{"player": e.Player.ID.String(), "name": e.Player.Name})
	case engine.Left:
		s.write("left", fields{"player": e.Player.ID.String(), "name": e.Player.Name, "reason": e.Reason})
	case engine.HostChanged:
		s.write("host", fields{"host": e.Host.String(), "epoch": e.Epoch, "forked": e.Forked})
	case engine.Confirmed:
		s.confirmed(e)
	case engine.Refused:
		s.write("refused", fields{"kind": e.Kind, "code": e.Err.Code, "message": e.Err.Message})
	case engine.CaughtUp:
		s.write("caught_up", fields{"index": e.Index})
	case engine.Reset:
		s.write("reset", fields{"index": e.Index, "desync": e.Desync})
	case engine.Closed:
		reason := "left"
		if e.Err != nil {
			s.failed(e.Err)
			reason = codeOf(e.Err)
		}
		s.write("closed", fields{"reason": reason})
		s.closed = true
	}
}

func (s *jsonScreen) confirmed(e engine.Confirmed) {
	f := fields{"index": e.Index, "hash": e.Hash.String(), "kind": e.Kind, "player": e.Player.String()}
	if take, ok := e.Action.(world.Take); ok {
		f["pickup"] = take.Pickup
	}
	s.write("confirmed", f)
	if e.Kind == "check" && time.Since(s.statsAt) >= statsSoonest {
		s.stats()
	}
}

func (s *jsonScreen) frame(notices []game.Notice) {
	for _, notice := range notices {
		s.write("notice", fields{"topic": notice.Topic, "text": notice.Text})
	}
	if time.Since(s.statsAt) >= statsLatest {
		s.stats()
	}
}

func (s *jsonScreen) stats() {
	s.statsAt = time.Now()
	stats, w := s.match.Stats(), s.player.Pilot.World()
	var players []fields
	for _, player := range s.match.Players() {
		fighter := &w.Fighters[player.Seat]
		f := fields{"player": player.ID.String(), "name": player.Name, "score": fighter.Score, "team": fighter.Team}
		if link, other := stats.Links[player.ID]; other {
			f["route"], f["rtt_ms"], f["away"] = link.Route, float64(link.RTT.Microseconds())/1000, link.Away
			f["updates"], f["max_gap_ms"] = link.Updates, link.LongestGap.Milliseconds()
			f["jitter_ms"], f["loss"] = float64(link.Jitter.Microseconds())/1000, math.Round(1000*link.Loss)/1000
			f["sent_bytes"], f["received_bytes"] = link.Sent, link.Received
		}
		players = append(players, f)
	}
	s.write("stats", fields{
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
	s.write("chat", fields{"kind": line.Kind, "from": from, "text": line.Text, "style": line.Style})
}

func (s *jsonScreen) notify(text string) { fmt.Fprintln(os.Stderr, text) }

func (s *jsonScreen) failed(err error) {
	if !s.closed {
		s.write("error", fields{"code": codeOf(err), "message": err.Error()})
	}
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[*engine.Refusal](err); ok {
		return refusal.Code
	}
	return "failed"
}
