//go:build !js

package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/peerfray/peerfray/engine"
)

// Identity is the player's key, kept to this program until Release.
type Identity struct {
	*engine.Identity
	Path    string // empty unless it is kept in a file
	Release func()
}

// HoldIdentity returns the identity in a file, which it creates if it is missing. With no path that is
// the user's usual one. If another program holds it, the identity is a fresh one: two terminals are two players.
func HoldIdentity(path string, notify func(string)) (held Identity, err error) {
	fresh := Identity{Identity: engine.NewIdentity(), Release: func() {}}
	if path == "" {
		folder, err := os.UserConfigDir()
		if err != nil {
			notify("There is no config folder, so this player's key will not be kept.")
			return fresh, nil
		}
		path = filepath.Join(folder, "peerfray", "identity")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return held, fmt.Errorf("the identity's folder: %w", err)
	}
	lock := flock.New(path + ".lock")
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return held, fmt.Errorf("locking the identity: %w", err)
	case !locked:
		notify("Another copy is using " + path + ", so this one plays under a fresh key.")
		return fresh, nil
	}
	held = Identity{Path: path, Release: func() { _ = lock.Unlock() }} // exiting unlocks it too
	if held.Identity, err = readOrCreateIdentity(path); err != nil {
		held.Release()
		return held, fmt.Errorf("%s: %w", path, err)
	}
	return held, nil
}

// readOrCreateIdentity never overwrites a file that has anything in it.
func readOrCreateIdentity(path string) (*engine.Identity, error) {
	text, err := ReadTextFile(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case len(text) > 0:
		return engine.ParseIdentity(string(text))
	}
	created := engine.NewIdentity()
	return created, ReplaceFile(path, created.Export()+"\n")
}

// ReplaceFile leaves a file either as it was or complete. The identity's lock keeps others from the draft.
func ReplaceFile(path, text string) error {
	if err := os.WriteFile(path+".new", []byte(text), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
