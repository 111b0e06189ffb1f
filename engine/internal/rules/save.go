package rules

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// A save is a line that names the format and its version, a msgpack body, and the SHA-256 of both.
const (
	saveFormat = "peerfray-save "
	// Version 2 has the same body as 1, and means that the match was paused. Every other save is
	// still written as 1, so that older builds can read it.
	runningSave, pausedSave = 1, 2
	saveVersion             = pausedSave
	// MaxSave bounds a save. It is well above what a match's states may take.
	MaxSave = 4 * msgs.MaxSnapshot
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
// save is held by a player who may never come back. An entity has the value that newest
// gives, unless that is nil.
func (m *Machine) Export(ledger *host.Ledger, newest func(stream int, entity uint64) []byte) ([]byte, error) {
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
		if stream := m.game.EntitiesOf(i + 1); stream >= 0 {
			_ = deserted.writable(i + 1).(Register).Rewrite(func(entity uint64, value []byte) ([]byte, error) { // it cannot fail
				if newer := newest(stream, entity); newer != nil {
					value = newer
				}
				return value, nil
			})
		}
		data, err := definition.Shape.Encode(deserted.States[i+1])
		if err != nil {
			return nil, err
		}
		body.States = append(body.States, savedState{definition.Name, m.game.StateLayout(i + 1), data})
	}
	data, err := savedShape.Encode(&body)
	version := runningSave
	if book.Paused && m.game.SavesPause {
		version = pausedSave
	}
	data = append(saveHeader(version), data...)
	sum := sha256.Sum256(data)
	if data = append(data, sum[:]...); len(data) > MaxSave {
		return nil, ErrSaveTooLarge
	}
	return data, err
}

func saveHeader(version int) []byte { return fmt.Appendf(nil, "%s%d\n", saveFormat, version) }

// The errors for a file that need not be read to its end.
var (
	ErrNotSave      = errors.New("not a peerfray save")
	ErrSaveTooLarge = fmt.Errorf("a save takes at most %d MiB", MaxSave>>20)
)

// ReadSave reads what may be a save, and stops as soon as it cannot be one. It returns nothing for
// an empty file.
func ReadSave(file io.Reader) ([]byte, error) {
	start, err := io.ReadAll(io.LimitReader(file, int64(len(saveFormat))))
	if err != nil || len(start) == 0 {
		return nil, err
	}
	if string(start) != saveFormat {
		return nil, ErrNotSave
	}
	data, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), file), MaxSave+1))
	if len(data) > MaxSave {
		return nil, ErrSaveTooLarge
	}
	return data, err
}

// CheckSave returns the body of a whole save of a known version.
func CheckSave(data []byte) ([]byte, error) {
	line, body, _ := bytes.Cut(data, []byte("\n"))
	number, ours := bytes.CutPrefix(line, []byte(saveFormat))
	version, err := strconv.Atoi(string(number))
	switch end := len(data) - sha256.Size; {
	case !ours:
		return nil, ErrNotSave
	case len(data) > MaxSave:
		return nil, ErrSaveTooLarge
	case err == nil && version > saveVersion:
		return nil, fmt.Errorf("the save has format %d, from a newer peerfray; this one reads format %d", version, saveVersion)
	case len(body) < sha256.Size || sha256.Sum256(data[:end]) != [sha256.Size]byte(data[end:]):
		return nil, errors.New("the save is damaged or incomplete: its checksum is wrong")
	}
	return body[:len(body)-sha256.Size], nil
}

func decodeSave(data []byte) (*saved, error) {
	data, err := CheckSave(data)
	if err != nil {
		return nil, err
	}
	body, err := savedShape.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("the save is damaged: %w", err)
	}
	return body.(*saved), nil
}

// OriginOfSave returns the name and version of the game that wrote a save.
func OriginOfSave(data []byte) (game, version string, err error) {
	body, err := decodeSave(data)
	if err != nil {
		return "", "", err
	}
	return body.Game, body.Version, nil
}

// Import returns a copy of the game whose matches start from a save. A state that the save
// lacks starts as new, so that a game can gain one.
func (g *Game) Import(data []byte) (*Game, error) {
	body, err := decodeSave(data)
	switch {
	case err != nil:
		return nil, err
	case body.Game != g.Name:
		return nil, fmt.Errorf("the save is of the game %q, not of %q", body.Game, g.Name)
	case !msgs.Plausible(time.Duration(body.Time)):
		return nil, errors.New("the save is damaged: its time is out of range")
	}
	m := NewMachine(g, nil)
	book := m.Book()
	book.Lag = -time.Duration(body.Time)
	if bytes.HasPrefix(data, saveHeader(pausedSave)) {
		book.Paused, book.Stopped = true, time.Duration(body.Time)
	}
	for group, grants := range body.Grants {
		book.Grants[Group(group)] = grants
	}
	for player, group := range body.Groups {
		book.Groups[player] = Group(group)
	}
	unfit := func(state savedState, err error) error {
		return fmt.Errorf("the save is of version %q of the game, whose state %q does not fit version %q: %w", body.Version, state.Name, g.Version, err)
	}
	var outdated []savedState
	for _, state := range body.States {
		if fits, err := m.load(state, body.Version == g.Version); err != nil {
			return nil, unfit(state, err)
		} else if !fits {
			outdated = append(outdated, state)
		}
	}
	for _, state := range outdated {
		if err := m.upgrade(state); err != nil {
			return nil, unfit(state, err)
		}
	}
	resumed := *g
	resumed.Opening, err = m.Save()
	return &resumed, err
}
