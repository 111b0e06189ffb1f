package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/peerfray/peerfray/engine/internal/rules"
)

// Save returns the match's confirmed states, time and groups, from which [Game.From] starts a
// new match. The states are as they would be if every player had just left.
func (m *Match) Save() ([]byte, error) {
	v := m.seen()
	if !v.ready {
		return nil, ErrNotPlaying
	}
	return v.machine.Export(&v.ledger)
}

// SaveFile writes [Match.Save] to a file, which a crash leaves either as it was or complete. It
// does not replace a file that this version could not read as a save.
func (m *Match) SaveFile(path string) error {
	data, err := m.Save()
	if err == nil {
		err = checkReplaceable(path)
	}
	if err == nil {
		err = writeAtomically(path, data)
	}
	if err != nil {
		return fmt.Errorf("cannot save to %s: %w", path, err)
	}
	return nil
}

func checkReplaceable(path string) error {
	old, err := os.ReadFile(path)
	if len(old) > 0 {
		_, err = rules.CheckSave(old)
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func writeAtomically(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft.Name())
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// From returns the same game, except that a match founded with it starts from a save. Call it
// once everything is defined; the definitions work with either. A save fits as long as the
// game's name and the layout of its states are unchanged, though the game may have gained states.
func (g *Game) From(save []byte) (*Game, error) {
	if err := g.rules().Err(); err != nil {
		return nil, err
	}
	resumed, err := g.rules().Import(save)
	if err != nil {
		return nil, err
	}
	return (*Game)(rules.Wrap(resumed)), nil
}

// FromFile is [Game.From] for a file. If there is none, the error matches [fs.ErrNotExist].
func (g *Game) FromFile(path string) (*Game, error) {
	save, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	resumed, err := g.From(save)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return resumed, nil
}
