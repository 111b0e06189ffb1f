package engine_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

func savedTown(t *testing.T) (*town, *table, string) {
	g, tb := townTable(t, "shared", 2)
	tb.expect(tb.peers[1], engine.OK)(g.buy.Submit(tb.peers[1].Match, 5))
	tb.expect(tb.peers[0], engine.OK)(tb.peers[0].Match.Permit(engine.Players, "dig", true))
	tb.pass(12 * time.Second)
	tb.sent(g.buy.Submit(tb.peers[1].Match, 6)) // not confirmed, so not saved
	path := filepath.Join(t.TempDir(), "town.save")
	tb.ok(tb.peers[1].Match.SaveFile(path))
	return g, tb, path
}

func checkResumedTown(t *testing.T, g *town, path string) {
	resumed, err := g.FromFile(path)
	if err != nil {
		t.Fatal(err)
	}
	tb := newTable(t, resumed, 2, enginetest.Options{Seed: 9, Network: internet})
	guest := tb.peers[1]
	l := g.land.Get(guest.Match)
	tb.must(l.Owners == [8]string{5: "p1"} && l.Shared.Cash == 200-price && l.Harvests == 2 && guest.Match.Time() > 12*time.Second, "at %v: %+v", guest.Match.Time(), l)
	tb.expect(guest, engine.OK)(g.dig.Submit(guest.Match, 0))
	tb.pass(3 * time.Second)
	tb.must(l.Harvests == 3, "the deadline did not carry over: %+v", l)
}

func TestNewMatchStartsFromASave(t *testing.T) {
	g, tb, path := savedTown(t)
	tb.ok(tb.peers[1].Match.SaveFile(path))
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("saving left %v", files)
	}
	checkResumedTown(t, g, path)

	grown := newTown("shared")
	engine.NewState(grown.Game, "added later", engine.Hooks[int]{})
	checkResumedTown(t, grown, path)
}

func TestSaveMadeInAPauseStartsPausedIfTheGameAsks(t *testing.T) {
	g, tb, _ := savedTown(t)
	founder := tb.peers[0]
	tb.expect(founder, engine.OK)(founder.Match.Pause())
	resume := func() *table {
		save, err := founder.Match.Save()
		tb.ok(err)
		resumed, err := g.From(save)
		tb.ok(err)
		return newTable(t, resumed, 2, enginetest.Options{Seed: 9, Network: internet})
	}
	tb.must(!resume().peers[1].Match.Paused(), "a game that has not asked starts paused")

	g.SavePauses()
	next := resume()
	next.pass(20 * time.Second)
	guest := next.peers[1].Match
	tb.must(guest.Paused() && guest.Time() == founder.Match.Time() && g.land.Get(guest).Harvests == 2, "at %v: %+v", guest.Time(), g.land.Get(guest))
	next.expect(next.peers[0], engine.OK)(next.peers[0].Match.Resume())
	next.pass(3 * time.Second)
	tb.must(g.land.Get(guest).Harvests == 3, "after resuming, at %v: %+v", guest.Time(), g.land.Get(guest))
}

func TestDamagedOrNewerSaveIsRefusedAndLeftAlone(t *testing.T) {
	g, tb, path := savedTown(t)
	good, _ := os.ReadFile(path)
	flipped := bytes.Clone(good)
	flipped[len(good)/2] ^= 1
	for want, file := range map[string][]byte{
		"checksum is wrong":     flipped,
		"damaged or incomplete": good[:len(good)-1],
		"from a newer peerfray": bytes.Replace(good, []byte("save 1"), []byte("save 3"), 1),
		"not a peerfray save":   []byte("my notes"),
	} {
		tb.ok(os.WriteFile(path, file, 0o600))
		_, loading := g.FromFile(path)
		for _, err := range []error{loading, tb.peers[0].Match.SaveFile(path)} {
			tb.must(err != nil && strings.Contains(err.Error(), want) && strings.Contains(err.Error(), path), "wanted %q, and got %v", want, err)
		}
		after, _ := os.ReadFile(path)
		tb.must(bytes.Equal(after, file), "the file was changed")
	}

	changed := engine.NewGame("town", "2")
	engine.NewState(changed, "land", engine.Hooks[int]{})
	for want, game := range map[string]*engine.Game{`state "land" does not fit`: changed, `of the game "town"`: engine.NewGame("other", "1")} {
		_, err := game.From(good)
		tb.must(err != nil && strings.Contains(err.Error(), want), "wanted %q, and got %v", want, err)
	}
	_, err := g.FromFile(path + ".missing")
	tb.must(errors.Is(err, fs.ErrNotExist), "got %v", err)
}

// FuzzSave gets past the checksum by adding the right one.
func FuzzSave(f *testing.F) {
	g := newTown("shared")
	sim := enginetest.New(g.Game, enginetest.Options{})
	peers, _ := sim.Start("a")
	save, _ := peers[0].Match.Save()
	f.Add(save[:len(save)-sha256.Size])
	f.Fuzz(func(t *testing.T, file []byte) {
		sum := sha256.Sum256(file)
		if resumed, err := g.From(append(file, sum[:]...)); err == nil {
			if p := enginetest.New(resumed, enginetest.Options{}).Add("a"); !p.Joined() {
				t.Fatal("a save that was accepted does not start")
			}
		}
	})
}
