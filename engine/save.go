package engine

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/peerfray/peerfray/engine/internal/rules"
)

// Save returns the match's confirmed states, time and groups, from which [Game.From] starts a
// new match. The states are as they would be if every player had just left, and each entity has
// its newest value.
func (m *Match) Save() ([]byte, error) {
	v := m.seen()
	if !v.ready {
		return nil, ErrNotPlaying
	}
	return v.machine.Export(&v.ledger, func(stream int, entity uint64) []byte {
		return m.feeds[stream].newestPacked(m, EntityID(entity))
	})
}

// SavePauses has a save that is made during a pause start its match paused. Otherwise every match
// starts running, which suits a game that saves from its pause menu.
func (g *Game) SavePauses() { g.rules().SavesPause = true }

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
	old, err := readSave(path)
	if len(old) > 0 {
		_, err = rules.CheckSave(old)
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func readSave(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > rules.MaxSave {
		return nil, fmt.Errorf("%w: %w", rules.ErrNotSave, rules.ErrSaveTooLarge)
	}
	return rules.ReadSave(file)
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
// once everything is defined; the definitions work with either. The game may have gained
// states since the save. One whose layout has changed needs [UpgradeState] or [UpgradeEntities].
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
	save, err := readSave(path)
	if _, namesPath := errors.AsType[*fs.PathError](err); namesPath {
		return nil, err
	}
	var resumed *Game
	if err == nil {
		resumed, err = g.From(save)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return resumed, nil
}

// Origin is the game that wrote a file, as it was given to [NewGame].
type Origin struct{ Game, Version string }

// OriginOfSave reads a save of any game, and returns the game and the version that wrote it.
func OriginOfSave(file io.Reader) (origin Origin, err error) {
	save, err := rules.ReadSave(file)
	if err == nil {
		origin.Game, origin.Version, err = rules.OriginOfSave(save)
	}
	return origin, err
}
