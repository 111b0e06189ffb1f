package demo_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/peerfray/peerfray/demo/builder/park"
	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/chat"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/replay"
	"github.com/peerfray/peerfray/msgs/world"
)

// The files in testdata are as users have stored them. Never write one again: a version that
// cannot open it needs a migration, and a new format gets a new file beside the old.
func stored(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	ok(t, err)
	return data
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const storedPlayer = "38fb40eb0d7ec0ce553cfe4617800d2484496bcdeb269b17d3576e9aa6bb189e"

func TestStoredIdentityOpens(t *testing.T) {
	identity, err := engine.ParseIdentity(string(stored(t, "1.identity")))
	if ok(t, err); identity.ID().String() != storedPlayer {
		t.Errorf("it is now %v", identity.ID())
	}
}

func TestStoredReplayVerifiesAndPlays(t *testing.T) {
	g := game.New(arena.Options{})
	recorded, err := replay.Read(g.Game, stored(t, "1.replay"))
	ok(t, err)
	report, err := recorded.Verify()
	ok(t, err)
	player, err := recorded.Play()
	ok(t, err)
	ok(t, player.Advance(recorded.Length/2))
	for range player.Match.Poll() {
		continue
	}
	_, flies := g.Arena.Ships.Get(player.Match, recorded.Recorder)
	if report.Final.String() != "3edb2d95e9e761b6d21ea8f07eaa2b4f" || report.HostChanges != 1 || recorded.Cut || !flies {
		t.Errorf("it now gives %+v", report)
	}
}

func TestStoredSaveOpens(t *testing.T) {
	g := park.New(1)
	resumed, err := g.From(stored(t, "1.save"))
	ok(t, err)
	peers, err := enginetest.New(resumed, enginetest.Options{}).Start("a")
	ok(t, err)
	p := g.Park.Get(peers[0].Match)
	if p.Size != 32 || p.OwnedTiles != 404 || bytes.Count(p.Surfaces, []byte{4}) != 9 || p.Funds.Spent["land"] != 600 || !peers[0].Match.Permits(engine.Players, "pause") {
		t.Errorf("it now holds %+v", p)
	}
}

func TestStoredLevelOpens(t *testing.T) {
	file := stored(t, "1.level")
	level, err := arena.ParseLevel(file)
	ok(t, err)
	last := arena.Trigger{
		Box: arena.Box{Left: -560, Top: 320, Right: -480, Bottom: 380}, Seconds: 5, Conditional: true, AtLeast: 3,
		Effects: []arena.Effect{{Verb: arena.Release, Target: 1}, {Verb: arena.Set}},
	}
	if level.Name != "Cellar" || !level.Rooms[1].Water || len(level.Walls) != 2 || !level.Doors[0].Locked || len(level.Spawns) != 2 ||
		level.Items[0].Seconds != 20 || level.Items[1].Item != world.TitanMissile || !reflect.DeepEqual(level.Triggers[2], last) {
		t.Errorf("it is now %+v", level)
	}
	if document, err := os.ReadFile("../docs/arena.md"); err != nil || !bytes.Contains(document, file) {
		t.Error("the manual's example is no longer this level")
	}
}

func TestStoredLanguageAndIgnoreListOpen(t *testing.T) {
	language, err := chat.ParseLanguage(stored(t, "1.language"))
	ok(t, err)
	g := game.New(arena.Options{})
	peers, err := enginetest.New(g.Game, enginetest.Options{}).Start("a")
	ok(t, err)
	session, err := g.Chat.Open(peers[0].Match, chat.Settings{Language: language, Ignored: string(stored(t, "1.ignored"))})
	ok(t, err)
	if got := strings.Join(append(session.Complete("/ruf"), session.Complete("/unignore ")...), "|"); got != "/rufen |/unignore Red Baron" {
		t.Errorf("they now give %q", got)
	}
}
