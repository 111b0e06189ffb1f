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

// holdIdentity returns the identity in a file, which it creates if it is missing and keeps
// to this program until release. If another program holds it, the identity is a fresh one:
// two terminals are two players.
func holdIdentity(path string, notify func(string)) (_ *engine.Identity, release func(), err error) {
	if path == "" {
		folder, err := os.UserConfigDir()
		if err != nil {
			notify("There is no config folder, so this player's key will not be kept.")
			return engine.NewIdentity(), func() {}, nil
		}
		path = filepath.Join(folder, "peerfray", "identity")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, nil, fmt.Errorf("the identity's folder: %w", err)
	}
	lock := flock.New(path + ".lock")
	held, err := lock.TryLock()
	if err != nil {
		return nil, nil, fmt.Errorf("locking the identity: %w", err)
	}
	if !held {
		notify("Another copy is using " + path + ", so this one plays under a fresh key.")
		return engine.NewIdentity(), func() {}, nil
	}
	release = func() { _ = lock.Unlock() } // exiting unlocks it too
	identity, err := readOrCreateIdentity(path)
	if err != nil {
		release()
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return identity, release, nil
}

// readOrCreateIdentity never overwrites a file that has anything in it.
func readOrCreateIdentity(path string) (*engine.Identity, error) {
	text, err := os.ReadFile(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case len(text) > 0:
		return engine.ParseIdentity(string(text))
	}
	identity, draft := engine.NewIdentity(), path+".new"
	if err := os.WriteFile(draft, []byte(identity.Export()+"\n"), 0o600); err != nil {
		return nil, err
	}
	return identity, os.Rename(draft, path)
}
