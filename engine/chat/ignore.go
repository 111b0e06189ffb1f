package chat

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs"
)

// The list is text, with a player's id and last known name on each line. It stays with the
// player who keeps it: nobody else learns of it.

func parseIgnored(list string) (players []engine.Player, err error) {
	if len(list) > maxFile {
		return nil, fmt.Errorf("the ignore list takes at most %d bytes", maxFile)
	}
	lines := msgs.Lines([]byte(list))
	if err := msgs.CheckLines(lines); err != nil {
		return nil, fmt.Errorf("the ignore list, %w", err)
	}
	for i, line := range lines {
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		id, err := hex.DecodeString(fields[0])
		if err != nil || len(id) != len(engine.PlayerID{}) {
			return nil, fmt.Errorf("the ignore list, line %d: it should start with a player's id, 64 hexadecimal digits", i+1)
		}
		player := engine.Player{ID: engine.PlayerID(id), Name: msgs.CleanText(strings.Join(fields[1:], " "), msgs.MaxName)}
		if player.Name == "" {
			player.Name = fields[0][:8]
		}
		players = append(players, player)
	}
	return players, nil
}

func (s *Session) ignores(id engine.PlayerID) bool {
	return slices.ContainsFunc(s.ignored, func(p engine.Player) bool { return p.ID == id })
}

// ignoredNow returns the list, with the present names of those who are here.
func (s *Session) ignoredNow() []engine.Player {
	for i, player := range s.ignored {
		if now, present := s.match.Player(player.ID); present {
			s.ignored[i].Name = now.Name
		}
	}
	return s.ignored
}

func (s *Session) setIgnored(player engine.Player, ignored bool) error {
	s.ignored = slices.DeleteFunc(slices.Clone(s.ignored), func(p engine.Player) bool { return p.ID == player.ID })
	says := saysUnignored
	if ignored {
		s.ignored, says = append(s.ignored, player), saysIgnored
	}
	s.show(Line{Kind: System, Style: Red, Text: s.translate(says, player.Name)})
	if s.settings.SaveIgnored == nil {
		return nil
	}
	var list strings.Builder
	for _, p := range s.ignored {
		fmt.Fprintln(&list, p.ID, p.Name)
	}
	if err := s.settings.SaveIgnored(list.String()); err != nil {
		return s.phraseError(saysNotSaved, err)
	}
	return nil
}
