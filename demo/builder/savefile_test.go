//go:build !js

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/peerfray/peerfray/demo/builder/park"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

// keeper is a simulated peer with a real save file, which is alone in its folder.
type keeper struct {
	*testing.T
	*saveFile
	match   *engine.Match
	printed strings.Builder
}

func newKeeper(t *testing.T) *keeper {
	k, game := &keeper{T: t}, park.New(32)
	peers, err := enginetest.New(game.Game, enginetest.Options{}).Start("keeper")
	k.ok(err)
	k.match = peers[0].Match
	k.saveFile, err = lockSave(filepath.Join(t.TempDir(), "park.save"), game, &k.printed)
	k.ok(err)
	t.Cleanup(k.unlock)
	k.tick()
	return k
}

func (k *keeper) ok(err error) {
	k.Helper()
	if err != nil {
		k.Fatal(err)
	}
}

func (k *keeper) tick() { k.update(k.match, k.triedAt.Add(saveEvery)) }

// opens fails unless a text ends in the path of a save.
func (k *keeper) opens(text, before, after string) {
	k.Helper()
	_, path, _ := strings.Cut(strings.TrimSuffix(text, after), before)
	_, err := k.game.FromFile(path)
	k.ok(err)
}

func TestOneBuilderSavesToAFile(t *testing.T) {
	k := newKeeper(t)
	link := filepath.Join(t.TempDir(), "link")
	paths := []string{k.path}
	if os.Symlink(k.path, link) == nil { // Windows may not allow it
		paths = append(paths, link)
	}
	for _, path := range paths {
		if err := run(t.Context(), flags{Save: path, Listen: "127.0.0.1:0"}); err == nil || !strings.Contains(err.Error(), "another builder is saving") {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestSizeThatCannotApplyIsRefused(t *testing.T) {
	k := newKeeper(t)
	k.unlock()
	if err := run(t.Context(), flags{Save: k.path, Size: new(64), Listen: "127.0.0.1:0"}); err == nil || !strings.Contains(err.Error(), "has 32 tiles") {
		t.Error(err)
	}
}

func TestFailedSaveIsReportedOnceAndTriedAgain(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	k := newKeeper(t)
	k.ok(os.WriteFile(k.path, []byte("my notes"), 0o600))
	k.tick()
	k.tick()
	if told, _ := k.game.Saves.Get(k.match, k.match.Self()); !told.Value.Failed || strings.Count(k.printed.String(), "not a peerfray save") != 1 {
		t.Errorf("the players were told %+v, and the terminal %q", told.Value, &k.printed)
	}
	k.opens(k.finish(k.match).Error(), "the park is in ", " instead")

	k.ok(os.Remove(k.path))
	if k.tick(); k.status.Failed || !strings.HasSuffix(k.printed.String(), "Saving works again.\n") {
		t.Errorf("it printed %q", &k.printed)
	}
}

func TestParkThatLostAForkIsKept(t *testing.T) {
	k := newKeeper(t)
	k.keepUndone()
	k.ok(os.Remove(k.path))
	k.opens(k.printed.String(), "is kept in ", "\n")
}

func TestSaveOfAnotherVersionIsKeptOnce(t *testing.T) {
	k := newKeeper(t)
	released, err := os.ReadFile("../testdata/1.save")
	k.ok(err)
	k.ok(os.WriteFile(k.path, released, 0o600))
	k.ok(k.keepOtherVersion())
	k.tick()
	k.ok(k.keepOtherVersion())
	copies, _ := filepath.Glob(k.path + ".old-*")
	if len(copies) != 1 || strings.Count(k.printed.String(), `Version "1" of the builder`) != 1 {
		t.Fatalf("the copies are %v, and it printed %q", copies, &k.printed)
	}
	if kept, _ := os.ReadFile(copies[0]); string(kept) != string(released) {
		t.Error("the copy is not the original")
	}
}
