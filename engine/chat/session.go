package chat

import (
	"errors"
	"io"
	"strings"
	"time"
	"unicode"

	"golang.org/x/time/rate"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs"
)

// maxUnread bounds the lines that the game has yet to take. Older ones go first.
const maxUnread = 4096

// Settings are one player's own. The zero value is English, with nothing kept or logged.
type Settings struct {
	Language *Language

	// Ignored is what SaveIgnored was last given, so that the list lasts from match to match.
	Ignored     string
	SaveIgnored func(list string) error

	// Log gets public lines, with the time. Private ones are never logged.
	Log     io.Writer
	LogMode LogMode
	// LogArea is the area that the mode LogOneArea watches. The default is wherever this player is.
	LogArea string

	// SaveTrace stores what /netdump has gathered, and says where.
	SaveTrace func(trace string) (place string, err error)
}

// Session is one player's chat in one match. Give it every event and whatever is typed, and
// take its lines each frame. It works in a replay too.
type Session struct {
	chat     *Chat
	match    *engine.Match
	settings Settings
	names    map[string]*Command // in lower case
	ignored  []engine.Player

	lines         []Line
	speaking      *rate.Limiter
	hearing       map[engine.PlayerID]*rate.Limiter
	requests      map[engine.Request]string // what to say when each is confirmed
	offers        []offer                   // those that involve this player, as of the last event
	party         []engine.PlayerID         // likewise
	pendingProbes []pendingProbe
	asked         uint32
	tracing       time.Duration // until when, or zero
}

// Open starts a player's chat. It fails if two commands have one name, or the settings are damaged.
func (c *Chat) Open(match *engine.Match, settings Settings) (*Session, error) {
	s := &Session{
		chat: c, match: match, settings: settings, requests: map[engine.Request]string{},
		speaking: rate.NewLimiter(lineRate, lineBurst), hearing: map[engine.PlayerID]*rate.Limiter{},
	}
	var err error
	if s.ignored, err = parseIgnored(settings.Ignored); err != nil {
		return nil, err
	}
	return s, s.indexCommands()
}

// Type takes what the player has typed: speech, or a command that starts with / or \. Whatever
// comes of it, errors included, comes as lines.
func (s *Session) Type(text string) {
	// An invisible mark, such as a file's first, must not turn a whisper into speech.
	text = strings.TrimLeftFunc(msgs.CleanText(text, len(text)), func(r rune) bool { return unicode.In(r, unicode.Cf, unicode.White_Space) })
	var err error
	switch {
	case text == "":
	case isCommand(text):
		err = s.dispatch(text)
	default:
		err = s.speak(Say, text, engine.Player{})
	}
	s.showError(err)
}

// Handle takes one of the match's events.
func (s *Session) Handle(event engine.Event) {
	switch e := event.(type) {
	case engine.Received:
		s.receive(e)
	case engine.Confirmed:
		s.confirmed(e)
	case engine.Refused:
		if _, ours := s.requests[e.Request]; ours {
			delete(s.requests, e.Request)
			s.showError(e.Err)
		}
	case engine.Renamed:
		if e.Player.ID == s.match.Self() || s.showsLineFrom(e.Player.ID) {
			s.tell(saysRenamed, e.Was, e.Player.Name)
		}
	case engine.Left:
		delete(s.hearing, e.Player.ID)
	case engine.Ready, engine.CaughtUp, engine.Reset:
		s.rememberOffersAndParty()
	}
}

// Lines returns those that have come since it was last called.
func (s *Session) Lines() []Line {
	if len(s.pendingProbes) > 0 || s.tracing != 0 {
		now := s.match.Clock()
		s.expireProbes(now)
		s.finishTrace(now)
	}
	lines := s.lines
	s.lines = nil
	return lines
}

// Print shows this player alone a system line in a colour of the game's choosing.
func (s *Session) Print(text string, colour [3]uint8) {
	s.show(Line{Kind: System, Style: Custom, Colour: colour, Text: text})
}

func (s *Session) show(line Line) {
	if line.Text = msgs.CleanText(line.Text, 2*MaxLine); line.Style == Plain {
		line.Style = styles[line.Kind]
	}
	s.lines = append(s.lines[max(0, len(s.lines)+1-maxUnread):], line)
}

func (s *Session) tell(p *phrase, arguments ...any) {
	s.show(Line{Kind: System, Text: s.translate(p, arguments...)})
}

func (s *Session) translate(p *phrase, arguments ...any) string {
	return s.settings.Language.reply(p, arguments)
}

// phraseError returns an error in the player's language.
func (s *Session) phraseError(p *phrase, arguments ...any) error {
	return errors.New(s.translate(p, arguments...))
}

func (s *Session) showError(err error) {
	if err != nil {
		s.show(Line{Kind: Error, Text: s.settings.Language.explain(err)})
	}
}

// await has the player told of a request's end: with a line if there is one, or of the refusal.
func (s *Session) await(success string) func(engine.Request, error) error {
	return func(request engine.Request, err error) error {
		if err == nil {
			s.requests[request] = success
		}
		return err
	}
}

func (s *Session) self() engine.Player { return s.player(s.match.Self()) }

// player returns one who may have just left.
func (s *Session) player(id engine.PlayerID) engine.Player {
	if player, present := s.match.Player(id); present {
		return player
	}
	return engine.Player{ID: id, Name: s.translate(saysSomeone)}
}

// others returns the other players for whom something holds.
func (s *Session) others(holds func(engine.Player) bool) (ids []engine.PlayerID) {
	for _, player := range s.match.Players() {
		if player.ID != s.match.Self() && holds(player) {
			ids = append(ids, player.ID)
		}
	}
	return ids
}

func anyone(engine.Player) bool { return true }
