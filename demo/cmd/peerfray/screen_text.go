//go:build !js

package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/chat"
)

func newScreen(flags *peerFlags) screen {
	switch {
	case flags.JSON:
		return &jsonScreen{}
	case flags.FillerOf != "":
		return &textScreen{out: io.Discard}
	}
	return &textScreen{out: os.Stdout}
}

// textScreen is for people. The program's lines start with a mark that no player's line can.
type textScreen struct {
	out      io.Writer
	game     *game.Game
	narrator game.Narrator
	changed  bool // the roster or the host
}

func (s *textScreen) begin(g *game.Game, match *engine.Match) {
	s.game, s.narrator = g, game.Narrator{Match: match}
	fmt.Fprint(s.out, invitation(match))
	fmt.Fprintf(s.out, "The code is %s, and this is process %d. Type to chat; Ctrl-C leaves.\n\n", match.Code(), os.Getpid())
}

func (s *textScreen) event(event engine.Event) {
	if text := s.narrator.Tell(event); text != "" {
		s.notify(text)
	}
	switch e := event.(type) {
	case engine.Joined, engine.Left, engine.HostChanged:
		s.changed = true
	case engine.Confirmed:
		// Waiting for the next check gathers a burst of changes into one line.
		if s.changed && e.Kind == "check" {
			s.changed = false
			s.showRoster()
		}
	}
}

func (s *textScreen) showRoster() {
	match := s.narrator.Match
	host, _ := match.Host()
	var players []string
	for _, player := range match.Players() {
		notes := fmt.Sprint("score ", s.game.Arena.World.Get(match).Tallies[player.ID].Score)
		if player.ID == host {
			notes = "host, " + notes
		}
		if player.ID == match.Self() {
			notes = "you, " + notes
		}
		players = append(players, fmt.Sprintf("%s (%s)", player.Name, notes))
	}
	s.notify("Players: " + strings.Join(players, ", "))
}

func (s *textScreen) line(line chat.Line) { fmt.Fprintf(s.out, "<%s> %s\n", line.From.Name, line.Text) }
func (s *textScreen) notify(text string)  { fmt.Fprintln(s.out, "*", text) }
func (s *textScreen) mistake(err error)   { fmt.Fprintln(s.out, "!", err) }
func (s *textScreen) frame()              {}

// failed leaves it to main, which prints the error on standard error.
func (s *textScreen) failed(error) {}
