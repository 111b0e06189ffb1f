package rules

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// A save is a line that names the format and its version, a msgpack body, and the SHA-256 of both.
const (
	saveFormat  = "peerfray-save "
	saveVersion = 1
)

// saved is the body. It uses no live type, so that those may change and saves stay readable.
type saved struct {
	Game, Version string
	Time          int64                      // match time, in nanoseconds
	Grants        map[string]map[string]bool // by group, and then by action
	Groups        map[[32]byte]string        // by player
	States        []savedState
}

type savedState struct {
	Name, Layout string
	Data         []byte
}

var savedShape = msgs.MustShape[saved]()

// Export returns the states as they would be if everyone had just left, so that nothing in a
// save is held by a player who may never come back.
func (m *Machine) Export(ledger *host.Ledger) ([]byte, error) {
	deserted, book := m.Fork(), m.Book()
	var changes host.Changes
	for member := range ledger.Roster.Present {
		changes.Left = append(changes.Left, *member)
	}
	at := m.MomentAt(ledger, ledger.Time, nil)
	at.Roster = &host.Roster{}
	body := saved{m.game.Name, m.game.Version, int64(at.Time), map[string]map[string]bool{}, map[[32]byte]string{}, nil}
	for group, grants := range book.Grants {
		body.Grants[string(group)] = grants
	}
	for player, group := range book.Groups {
		body.Groups[player] = string(group)
	}
	for i, definition := range m.game.States[1:] {
		deserted.applyHooks(i+1, at, &changes)
		data, err := definition.Shape.Encode(deserted.States[i+1])
		if err != nil {
			return nil, err
		}
		body.States = append(body.States, savedState{definition.Name, definition.Shape.String(), data})
	}
	data, err := savedShape.Encode(&body)
	data = append(fmt.Appendf(nil, "%s%d\n", saveFormat, saveVersion), data...)
	sum := sha256.Sum256(data)
	return append(data, sum[:]...), err
}

// CheckSave returns the body of a whole save of a known version.
func CheckSave(data []byte) ([]byte, error) {
	line, body, _ := bytes.Cut(data, []byte("\n"))
	number, ours := bytes.CutPrefix(line, []byte(saveFormat))
	version, err := strconv.Atoi(string(number))
	switch end := len(data) - sha256.Size; {
	case !ours:
		return nil, errors.New("not a peerfray save")
	case err == nil && version > saveVersion:
		return nil, fmt.Errorf("the save has format %d, from a newer peerfray; this one reads format %d", version, saveVersion)
	case len(body) < sha256.Size || sha256.Sum256(data[:end]) != [sha256.Size]byte(data[end:]):
		return nil, errors.New("the save is damaged or incomplete: its checksum is wrong")
	}
	return body[:len(body)-sha256.Size], nil
}

// Import returns a copy of the game whose matches start from a save. A state that the save
// lacks starts as new, so that a game can gain one.
func (g *Game) Import(data []byte) (*Game, error) {
	data, err := CheckSave(data)
	if err != nil {
		return nil, err
	}
	decoded, err := savedShape.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("the save is damaged: %w", err)
	}
	body, resumed := decoded.(*saved), *g
	if body.Game != g.Name || !msgs.Plausible(time.Duration(body.Time)) {
		return nil, fmt.Errorf("the save is of the game %q, not of %q", body.Game, g.Name)
	}
	m := NewMachine(g, nil)
	book := m.Book()
	book.Lag = -time.Duration(body.Time)
	for group, grants := range body.Grants {
		book.Grants[Group(group)] = grants
	}
	for player, group := range body.Groups {
		book.Groups[player] = Group(group)
	}
	for _, state := range body.States {
		i := slices.IndexFunc(g.States, func(s State) bool { return s.Name == state.Name })
		if i <= 0 || g.States[i].Shape.String() != state.Layout {
			return nil, fmt.Errorf("the save is of version %q of the game, whose state %q does not fit version %q", body.Version, state.Name, g.Version)
		}
		if m.States[i], err = g.States[i].Shape.Decode(state.Data); err != nil {
			return nil, fmt.Errorf("the save is damaged: %w", err)
		}
	}
	resumed.Opening, err = m.Save()
	return &resumed, err
}
