package chat

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs"
)

// parse reads a command's arguments. Commas separate them, so that a name may hold spaces; where
// there is only one way to read a line, spaces do too.
func (s *Session) parse(params []Param, rest string) ([]Argument, error) {
	args := make([]Argument, len(params))
	for i, param := range params {
		var err error
		arg, last := &args[i], i == len(params)-1
		switch rest = strings.TrimSpace(rest); {
		case rest == "" && param.Optional:
			continue
		case rest == "":
		case param.Type == Text:
			arg.Text, rest = rest, ""
		case param.Type == PlayerName:
			arg.Player, rest, err = s.cutPlayer(s.candidates(param), rest, last)
			arg.Text = arg.Player.Name
		default:
			arg.Text, rest = cutChoice(rest, last, s.choices(param))
		}
		if err == nil && arg.Text == "" {
			err = s.phraseError(saysMissing, s.paramName(param))
		}
		if err == nil && param.Type == Number {
			arg.Number, err = s.number(arg.Text)
		}
		if err != nil {
			return nil, err
		}
	}
	if rest = strings.TrimSpace(rest); rest != "" {
		return nil, s.phraseError(saysSurplus, msgs.CleanText(rest, msgs.MaxName))
	}
	return args, nil
}

// cutChoice ends a word at a space if only that makes it one of the choices, since a later comma
// may be a text's own.
func cutChoice(text string, last bool, choices []string) (word, rest string) {
	word, rest = cutWord(text, last)
	if first, after, _ := strings.Cut(text, " "); !last && !isAmong(word, choices) && isAmong(first, choices) {
		return first, after
	}
	return word, rest
}

func cutWord(text string, last bool) (word, rest string) {
	separator := " "
	if last || strings.Contains(text, ",") {
		separator = ","
	}
	word, rest, _ = strings.Cut(text, separator)
	return strings.TrimSpace(word), rest
}

func (s *Session) number(text string) (int, error) {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, s.phraseError(saysNotANumber, msgs.CleanText(text, msgs.MaxName), math.MaxInt32)
	}
	return int(n), nil
}

func (s *Session) candidates(param Param) []engine.Player {
	if param.players != nil {
		return numberNamesakes(param.players(s))
	}
	return slices.DeleteFunc(s.match.Players(), func(p engine.Player) bool {
		if param.Choices != nil {
			return !slices.Contains(param.Choices(s.match), p.Name)
		}
		return p.ID == s.match.Self()
	})
}

// numberNamesakes tells apart players who had the same name at different times.
func numberNamesakes(players []engine.Player) (distinct []engine.Player) {
	for _, player := range players {
		for name, n := player.Name, 2; slices.ContainsFunc(distinct, func(p engine.Player) bool { return msgs.SameName(p.Name, player.Name) }); n++ {
			player.Name = name + " " + strconv.Itoa(n)
		}
		distinct = append(distinct, player)
	}
	return distinct
}

// cutPlayer finds whose name a text starts with. A name that ends at a comma beats one that ends
// at a space. It never guesses between two of a kind: the line may be a secret.
func (s *Session) cutPlayer(candidates []engine.Player, text string, last bool) (player engine.Player, rest string, err error) {
	type reading struct {
		player engine.Player
		rest   string
	}
	readings := map[bool][]reading{} // by whether the name ends at a space
	for end := 1; end <= min(len(text), 8*msgs.MaxName); end++ {
		if end < len(text) && (last || text[end] != ',' && text[end] != ' ') || text[end-1] == ' ' {
			continue
		}
		rest, comma := strings.CutPrefix(strings.TrimSpace(text[end:]), ",")
		for _, candidate := range candidates {
			if loosely := !comma && rest != ""; msgs.SameName(candidate.Name, text[:end]) {
				readings[loosely] = append(readings[loosely], reading{candidate, rest})
			}
		}
	}
	best := readings[false]
	if len(best) == 0 {
		best = readings[true]
	}
	switch name, _ := cutWord(text, last); {
	case len(best) == 1:
		return best[0].player, best[0].rest, nil
	case len(best) > 1:
		return player, "", s.phraseError(saysAmbiguous, best[0].player.Name, best[1].player.Name)
	case msgs.SameName(name, s.self().Name):
		return player, "", s.phraseError(saysYourself)
	default:
		return player, "", s.phraseError(saysNobody, msgs.CleanText(name, msgs.MaxName))
	}
}

// choose returns the choice that a word stands for, by its name or one of its synonyms.
func (s *Session) choose(word string, choices [][]string) (string, error) {
	for _, names := range choices {
		if isAmong(word, names) {
			return names[0], nil
		}
	}
	return "", s.phraseError(saysNotAChoice, msgs.CleanText(word, msgs.MaxName), strings.Join(firstNames(choices), ", "))
}

func isAmong(word string, choices []string) bool {
	return slices.ContainsFunc(choices, func(choice string) bool { return strings.EqualFold(choice, word) })
}

func firstNames(choices [][]string) (names []string) {
	for _, synonyms := range choices {
		names = append(names, synonyms[0])
	}
	return names
}

func completeWith(choices [][]string) func(*engine.Match) []string {
	return func(*engine.Match) []string { return firstNames(choices) }
}
