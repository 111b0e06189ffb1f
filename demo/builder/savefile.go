//go:build !js

package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/peerfray/peerfray/demo/builder/park"
	"github.com/peerfray/peerfray/engine"
)

// saveEvery is the most building that a crash of every peer loses.
const saveEvery = 2 * time.Second

// saveFile is the file of --save. With no path, it does nothing.
type saveFile struct {
	path     string
	game     *park.Game
	terminal io.Writer
	unlock   func()

	triedAt time.Time
	status  park.Save
}

// lockSave keeps other builders from the file. Saving replaces the file, so the lock is on another.
func lockSave(path string, game *park.Game, terminal io.Writer) (*saveFile, error) {
	f := &saveFile{path: path, game: game, terminal: terminal, unlock: func() {}}
	if path == "" {
		return f, nil
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	lock := flock.New(path + ".lock")
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("cannot save to %s: %w", f.path, err)
	case !locked:
		return nil, fmt.Errorf("another builder is saving to %s; open its link, or give --save another file", f.path)
	}
	f.unlock = func() { _ = lock.Unlock() } // exiting unlocks it too
	return f, nil
}

// update saves if it is time to, and tells the players how that went. The match goes on after a
// failure, since leaving would lose the very work that could not be saved.
func (f *saveFile) update(match *engine.Match, now time.Time) {
	if f.path == "" || now.Sub(f.triedAt) < saveEvery {
		return
	}
	f.triedAt = now
	err := match.SaveFile(f.path)
	switch {
	case err != nil && !f.status.Failed:
		fmt.Fprintf(f.terminal, "Trying again every %v: %v\n", saveEvery, err)
	case err == nil && f.status.Failed:
		fmt.Fprintln(f.terminal, "Saving works again.")
	}
	if f.status.Failed = err != nil; err == nil {
		f.status.Index = match.Index()
	}
	_ = f.game.Saves.Publish(match, f.status) // it fails only while this peer is being seated again
}

// finish saves for the last time, in the temporary folder if the file cannot be written.
func (f *saveFile) finish(match *engine.Match) error {
	if f.path == "" {
		return nil
	}
	err := match.SaveFile(f.path)
	if err == nil {
		return nil
	}
	save, saveErr := match.Save()
	if saveErr != nil {
		return err
	}
	rescued, rescueErr := writeNew(os.TempDir(), "park-*.save", save)
	if rescueErr != nil {
		return errors.Join(err, rescueErr)
	}
	return fmt.Errorf("%w; the park is in %s instead", err, rescued)
}

// keepUndone copies the file before a lost fork's result replaces it. It may hold the only record
// of what was built by players who have left.
func (f *saveFile) keepUndone() {
	if f.path == "" {
		return
	}
	kept, err := f.copyAs(".undone-*")
	if err != nil {
		fmt.Fprintln(f.terminal, "The other players' park has replaced this one, which could not be kept:", err)
		return
	}
	fmt.Fprintln(f.terminal, "The other players' park has replaced this one, which is kept in", kept)
}

// keepOtherVersion copies a file that another version wrote, and may be unable to open once this one has.
func (f *saveFile) keepOtherVersion() error {
	file, err := os.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) { // as it is with no path
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	origin, err := engine.OriginOfSave(file)
	if err != nil || origin.Version == park.Version {
		return err
	}
	kept, err := f.copyAs(".old-*")
	if err != nil {
		return fmt.Errorf("cannot keep a copy of %s, which version %q of the builder wrote: %w", f.path, origin.Version, err)
	}
	fmt.Fprintf(f.terminal, "Version %q of the builder wrote this save, and this is %q. The original is kept in %s\n", origin.Version, park.Version, kept)
	return nil
}

func (f *saveFile) copyAs(suffix string) (path string, err error) {
	save, err := os.ReadFile(f.path)
	if err != nil {
		return "", err
	}
	return writeNew(filepath.Dir(f.path), filepath.Base(f.path)+suffix, save)
}

func writeNew(folder, pattern string, data []byte) (path string, err error) {
	file, err := os.CreateTemp(folder, pattern)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Close())
}
