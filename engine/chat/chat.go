// Package chat lets players talk. It is built on package engine's public API.
//
// A line's speaker is the link that it came by, and its text is cleaned on arrival, so
// no player can speak as another or reach a terminal with an escape sequence.
package chat

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs"
)

// MaxLine is the longest line, in characters.
const MaxLine = 500

// Chat is the definitions that chat adds to a game.
type Chat struct{ speech *engine.Message[speech] }

type speech struct{ Text string }

// Line is something that a player said.
type Line struct {
	From engine.Player
	// Text is one line of printable text. It is not markup: a page must still set it as text.
	Text string
}

// New adds chat to a game.
func New(game *engine.Game) *Chat {
	return &Chat{engine.NewMessage[speech](game, "chat", engine.Reliable)}
}

// ErrEmpty is what Say returns for a line with nothing to show.
var ErrEmpty = errors.New("there is nothing to say")

// Say sends a line to everyone else, and returns it for the speaker's own screen. A line
// that starts with / or \ is a command, and is refused rather than said aloud.
func (c *Chat) Say(match *engine.Match, text string) (Line, error) {
	text = msgs.CleanText(text, len(text))
	switch length := utf8.RuneCountInString(text); {
	case length == 0:
		return Line{}, ErrEmpty
	case length > MaxLine:
		return Line{}, fmt.Errorf("the line has %d characters, and the limit is %d", length, MaxLine)
	case text[0] == '/' || text[0] == '\\':
		return Line{}, fmt.Errorf("unknown command %s", strings.Fields(text)[0])
	}
	self, _ := match.Player(match.Self())
	return Line{self, text}, c.speech.Broadcast(match, speech{text})
}

// Heard returns the line that an event carries, if it carries one.
func (c *Chat) Heard(match *engine.Match, event engine.Event) (Line, bool) {
	received, _ := event.(engine.Received)
	said, isSpeech := received.Value.(speech)
	if !isSpeech {
		return Line{}, false
	}
	speaker, present := match.Player(received.From)
	line := Line{speaker, msgs.CleanText(said.Text, MaxLine)}
	return line, present && line.Text != ""
}
