//go:build !js

package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/chat"
)

func newScreen(flags *peerFlags) screen {
	switch {
	case flags.JSON:
		return &jsonScreen{}
	case flags.FillerOf != "":
		return &textScreen{out: io.Discard}
	}
	info, err := os.Stdout.Stat()
	terminal := err == nil && info.Mode()&os.ModeCharDevice != 0
	return &textScreen{out: os.Stdout, coloured: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// textScreen is for people. The program's lines start with a mark that no player's line can.
type textScreen struct {
	out      io.Writer
	coloured bool
	player   *game.Player
	changed  bool // the roster or the host
}

func (s *textScreen) begin(player *game.Player) {
	s.player = player
	fmt.Fprint(s.out, invitation(player.Match))
	fmt.Fprintf(s.out, "The code is %s, and this is process %d. Type to chat, or /help; Ctrl-C leaves.\n\n", player.Match.Code(), os.Getpid())
	if player.Pilot.World().Phase == arena.Lobby {
		s.notify("The match waits in its lobby until all who fight are ready. Bots follow you: type /ready.")
	}
}

func (s *textScreen) event(event engine.Event) {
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
	match := s.player.Match
	host, _ := match.Host()
	var players []string
	for _, player := range match.Players() {
		notes := fmt.Sprint("score ", s.player.Pilot.World().Fighters[player.Seat].Score)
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

// brackets keeps a name from closing its own.
var brackets = strings.NewReplacer("<", "‹", ">", "›")

var ansiColours = map[chat.Style]string{chat.Green: "32", chat.Magenta: "35", chat.Red: "31", chat.Yellow: "33"}

func (s *textScreen) line(line chat.Line) {
	speaker := "<" + brackets.Replace(line.From.Name) + ">"
	text := "[" + string(line.Kind) + "] " + speaker
	switch line.Kind {
	case chat.Say:
		text = speaker
	case chat.Private:
		text += " to <" + brackets.Replace(line.To.Name) + ">"
	case chat.System:
		text = "*"
	case chat.Error:
		text = "!"
	}
	text += " " + line.Text
	colour := ansiColours[line.Style]
	if line.Style == chat.Custom {
		colour = fmt.Sprintf("38;2;%d;%d;%d", line.Colour[0], line.Colour[1], line.Colour[2])
	}
	if s.coloured && colour != "" {
		text = "\x1b[" + colour + "m" + text + "\x1b[0m"
	}
	fmt.Fprintln(s.out, text)
}

func (s *textScreen) frame(notices []game.Notice) {
	for _, notice := range notices {
		s.notify(notice.Text)
	}
}

func (s *textScreen) notify(text string) { fmt.Fprintln(s.out, "*", text) }

// failed leaves it to main, which prints the error on standard error.
func (s *textScreen) failed(error) {}
