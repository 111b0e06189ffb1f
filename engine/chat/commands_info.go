package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs"
)

func infoCommands() []Command {
	info := func(name, help string, tell func(*Session)) Command {
		return Command{Names: []string{name}, Help: help, topic: topicInfo, Run: func(c *Call) error { tell(c.session); return nil }}
	}
	return []Command{
		info("players", "Lists the players in your area.", func(s *Session) { s.list(saysPlayersHere, s.nearby) }),
		info("allplayers", "Lists all players.", func(s *Session) { s.list(saysPlayers, anyone) }),
		info("time", "Tells the time in the game's world.", func(s *Session) {
			date := DateAt(s.match.Time())
			s.tell(saysTime, fmt.Sprintf("%02d:%02d", date.Hour, date.Minute))
		}),
		info("date", "Tells the date in the game's world.", func(s *Session) {
			date := DateAt(s.match.Time())
			s.tell(saysDate, s.nth(saysMonths, date.Month), date.Day, date.Year, ordinalEnding(date.Day))
		}),
		info("season", "Tells the season in the game's world.", func(s *Session) { s.tell(saysSeason, s.nth(saysSeasons, DateAt(s.match.Time()).Season)) }),
		{
			Names: []string{"ping"}, Params: []Param{{Name: "channel", Optional: true, Choices: completeWith(channels)}}, topic: topicInfo,
			Help: "Times a round trip to every player, on the channel bikes or main.", Run: sessionCommand((*Session).ping),
		},
		{
			Names: []string{"version"}, Help: "Asks every player which build it runs.", topic: topicInfo,
			Run: sessionCommand(func(s *Session, c *Call) error {
				s.tell(saysVersion, c.Player.Name, s.version())
				return s.askEveryone(probe{Version: true, Delivery: engine.Reliable})
			}),
		},
		{
			Names: []string{"help", "?"}, Help: "Lists the commands, or explains one.", topic: topicInfo, Run: sessionCommand((*Session).help),
			Params: []Param{{Name: "command", Optional: true, offers: func(s *Session) (names []string) {
				for _, line := range s.Complete("/") {
					names = append(names, strings.Trim(line, "/ "))
				}
				return names
			}}},
		},
	}
}

// list includes the player who asks.
func (s *Session) list(says *phrase, included func(engine.Player) bool) {
	var names []string
	for _, player := range s.match.Players() {
		if included(player) {
			names = append(names, player.Name)
		}
	}
	s.tell(says, len(names), strings.Join(names, ", "))
}

// nth returns one of a phrase's comma-separated words, counting from one.
func (s *Session) nth(list *phrase, n int) string {
	return strings.TrimSpace(strings.Split(s.translate(list), ",")[n-1])
}

func ordinalEnding(day int) string {
	if day%10 >= 1 && day%10 <= 3 && day/10 != 1 {
		return [...]string{"st", "nd", "rd"}[day%10-1]
	}
	return "th"
}

// probe asks a player for a sign of life or for its version, and comes back with the answer.
type probe struct {
	Number   uint32
	Delivery engine.Delivery
	Version  bool
	Answered bool
	Text     string
}

// pendingProbe is a probe that has yet to come back from one player.
type pendingProbe struct {
	number uint32
	of     engine.Player
	at     time.Duration
}

// answerTime is longer than any round trip that a match survives.
const answerTime = 3 * time.Second

var channels = [][]string{{"bikes", "unreliable"}, {"main", "reliable"}}

func (s *Session) ping(c *Call) error {
	channel, err := s.choose(cmp.Or(c.Args[0].Text, "bikes"), channels)
	if err != nil {
		return err
	}
	if len(s.others(anyone)) == 0 {
		return s.phraseError(saysAlone)
	}
	return s.askEveryone(probe{Delivery: channel == "main"})
}

func (s *Session) askEveryone(p probe) error {
	if !s.allow(s.speaking) {
		return s.phraseError(saysTooFast)
	}
	s.asked++
	p.Number = s.asked
	for _, id := range s.others(anyone) {
		s.pendingProbes = append(s.pendingProbes, pendingProbe{p.Number, s.player(id), s.match.Clock()})
	}
	return s.chat.probe[p.Delivery].Broadcast(s.match, p)
}

func (s *Session) version() string { return cmp.Or(s.chat.options.Version, "?") }

// onProbe shows an answer only if it was asked for, so that none can be used to speak.
func (s *Session) onProbe(from engine.Player, p probe) {
	if !p.Answered {
		if p.Answered, p.Text = true, ""; p.Version {
			p.Text = s.version()
		}
		_ = s.chat.probe[p.Delivery].Send(s.match, p, from.ID) // the asker is told of a silence
		return
	}
	i := slices.IndexFunc(s.pendingProbes, func(q pendingProbe) bool { return q.number == p.Number && q.of.ID == from.ID })
	if i < 0 {
		return
	}
	if took := (s.match.Clock() - s.pendingProbes[i].at).Milliseconds(); p.Version {
		s.tell(saysVersion, from.Name, msgs.CleanText(p.Text, 2*msgs.MaxName))
	} else {
		s.tell(saysPing, from.Name, took, map[engine.Delivery]string{engine.Reliable: "MAIN", engine.Unreliable: "BIKES"}[p.Delivery])
	}
	s.pendingProbes = slices.Delete(s.pendingProbes, i, i+1)
}

func (s *Session) expireProbes(now time.Duration) {
	for len(s.pendingProbes) > 0 && now-s.pendingProbes[0].at > answerTime {
		s.showError(s.phraseError(saysNoAnswer, s.pendingProbes[0].of.Name))
		s.pendingProbes = s.pendingProbes[1:]
	}
}

const usualTrace, longestTrace = 3, 60 // seconds

func (s *Session) startTrace(c *Call) error {
	seconds := usualTrace
	if c.Args[0].Text != "" {
		seconds = c.Args[0].Number
	}
	switch {
	case s.settings.SaveTrace == nil:
		return s.phraseError(saysNoTraces)
	case seconds < 1 || seconds > longestTrace:
		return s.phraseError(saysTraceLength, longestTrace)
	}
	s.match.StartTrace()
	s.tracing = s.match.Clock() + time.Duration(seconds)*time.Second
	s.tell(saysTracing, seconds)
	return nil
}

func (s *Session) finishTrace(now time.Duration) {
	if s.tracing == 0 || now < s.tracing {
		return
	}
	s.tracing = 0
	var legend strings.Builder
	for _, player := range s.match.Players() {
		fmt.Fprintf(&legend, "# %.8s is %q\n", player.ID.String(), player.Name)
	}
	if place, err := s.settings.SaveTrace(legend.String() + s.match.StopTrace()); err != nil {
		s.showError(s.phraseError(saysNotSaved, err))
	} else {
		s.tell(saysTraced, place)
	}
}
