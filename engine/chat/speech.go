package chat

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/time/rate"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs"
)

// A player says lineRate lines a second, in bursts that let a person paste. A hearer allows
// more, since lines pile up while a link or a game stalls.
const (
	lineRate, lineBurst   = 4, 40
	heardRate, heardBurst = 2 * lineRate, 10 * lineBurst
)

type speech struct {
	Kind Kind
	Text string
}

func (s *Session) allow(limiter *rate.Limiter) bool {
	return limiter.AllowN(time.Unix(0, int64(s.match.Clock())), 1)
}

// reaches reports whether a line of a kind goes from one player to another. Both ends ask.
func (s *Session) reaches(kind Kind, from, to engine.Player) bool {
	switch guilds := s.chat.options.Guilds; kind {
	case Party:
		return s.state().together(from.ID, to.ID)
	case Guild:
		return guilds != nil && guilds.Guild(s.match, from.ID) != 0 && guilds.Guild(s.match, from.ID) == guilds.Guild(s.match, to.ID)
	case Admins:
		return from.Admin && to.Admin
	}
	return kind == Private || kind.public()
}

// nearby is the speaker's to judge, since the hearer may have moved by the time a line arrives.
func (s *Session) nearby(player engine.Player) bool {
	here, somewhere := s.area(s.match.Self())
	there, located := s.area(player.ID)
	return !somewhere || !located || here == there
}

func (s *Session) area(player engine.PlayerID) (name string, somewhere bool) {
	if areas := s.chat.options.Areas; areas != nil {
		return areas.Area(s.match, player)
	}
	return "", false
}

// speak shows the speaker its own line too, whatever the kind.
func (s *Session) speak(kind Kind, text string, to engine.Player) error {
	self := s.self()
	switch length := utf8.RuneCountInString(text); {
	case length > MaxLine:
		return s.phraseError(saysTooLong, length, MaxLine)
	case s.state().Muted[self.ID] != "":
		return errMuted
	case kind == Party && !s.reaches(Party, self, self):
		return errNoParty
	case kind == Guild && !s.reaches(Guild, self, self):
		return s.phraseError(saysNoGuild)
	case !s.allow(s.speaking):
		return s.phraseError(saysTooFast)
	}
	message := s.chat.whisper
	if kind.public() {
		message = s.chat.speech
	}
	err := message.Send(s.match, speech{kind, text}, s.others(func(player engine.Player) bool {
		return s.reaches(kind, self, player) && (kind != Private || player.ID == to.ID) && (kind != Say && kind != Emote || s.nearby(player))
	})...)
	if err == nil {
		s.showAndLog(Line{Kind: kind, From: self, To: to, Text: text})
	}
	return err
}

func (s *Session) receive(e engine.Received) {
	from, present := s.match.Player(e.From)
	switch message := e.Value.(type) {
	case speech:
		line := Line{Kind: message.Kind, From: from, Text: msgs.CleanText(message.Text, MaxLine)}
		if line.Kind == Private {
			line.To = s.self()
		}
		if present && line.Text != "" && line.Kind.public() == (e.Kind == "speech") && s.reaches(line.Kind, from, s.self()) && s.showsLineFrom(from.ID) {
			s.showAndLog(line)
		}
	case probe:
		if present && s.withinRate(from.ID) {
			s.onProbe(from, message)
		}
	}
}

// showsLineFrom reports whether one more line that a player has worded is to be shown.
func (s *Session) showsLineFrom(player engine.PlayerID) bool {
	return s.state().Muted[player] == "" && !s.ignores(player) && s.withinRate(player)
}

func (s *Session) withinRate(with engine.PlayerID) bool {
	if s.hearing[with] == nil {
		s.hearing[with] = rate.NewLimiter(heardRate, heardBurst)
	}
	return s.allow(s.hearing[with])
}

// LogMode says which public lines are logged.
type LogMode uint8

// The modes of logging.
const (
	LogNever LogMode = iota
	LogOneArea
	LogAlways
)

func (s *Session) showAndLog(line Line) {
	s.show(line)
	area, _ := s.area(line.From.ID)
	watched := s.settings.LogArea
	if watched == "" {
		watched, _ = s.area(s.match.Self())
	}
	mode, log := s.settings.LogMode, s.settings.Log
	if log == nil || !line.Kind.public() || mode == LogNever || mode == LogOneArea && !strings.EqualFold(area, watched) {
		return
	}
	// Quotes keep a name from passing for the end of one.
	if _, err := fmt.Fprintf(log, "%s %s %q %q %s\n", time.Now().UTC().Format(time.RFC3339), line.Kind, area, line.From.Name, line.Text); err != nil {
		s.settings.Log = nil
		s.showError(s.phraseError(saysLogFailed, err))
	}
}
