//go:build !js

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/peerfray/peerfray/engine"
)

// identity is the player's key, kept to this program until release.
type identity struct {
	*engine.Identity
	path    string // empty unless it is kept in a file
	release func()
}

// holdIdentity returns the identity in a file, which it creates if it is missing. If another
// program holds it, the identity is a fresh one: two terminals are two players.
func holdIdentity(flags *peerFlags, notify func(string)) (held identity, err error) {
	fresh, path := identity{Identity: engine.NewIdentity(), release: func() {}}, flags.Identity
	if flags.FillerOf != "" {
		fresh.Identity, err = engine.ParseIdentity(os.Getenv(fillerKeyVariable))
		return fresh, err
	}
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
	held = identity{path: path, release: func() { _ = lock.Unlock() }} // exiting unlocks it too
	if held.Identity, err = readOrCreateIdentity(path); err != nil {
		held.release()
		return held, fmt.Errorf("%s: %w", path, err)
	}
	return held, nil
}

// readOrCreateIdentity never overwrites a file that has anything in it.
func readOrCreateIdentity(path string) (*engine.Identity, error) {
	text, err := readTextFile(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case len(text) > 0:
		return engine.ParseIdentity(string(text))
	}
	created := engine.NewIdentity()
	return created, replaceFile(path, created.Export()+"\n")
}

// replaceFile leaves a file either as it was or complete. The identity's lock keeps others from the draft.
func replaceFile(path, text string) error {
	if err := os.WriteFile(path+".new", []byte(text), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
