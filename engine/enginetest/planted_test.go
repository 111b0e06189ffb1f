package enginetest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const lostOrSplit = `two different entries were confirmed|was lost with no reset|reset with no fork`

// plantedBugs each replace a piece of a file. BUG is true in the run that tries that bug.
var plantedBugs = []struct{ name, file, right, planted, caught string }{
	{"confirm early", "host/hosting.go", "return f.held", "if BUG { return h.held() }; return f.held", lostOrSplit},
	{"have a follower confirm uncounted", "host/following.go", "return p.beat.Held", "if BUG { return f.matched }; return p.beat.Held", lostOrSplit},
	{"skip de-duplication", "host/hosting.go", "submit.Number <= m.Applied", "!BUG && submit.Number <= m.Applied", `applies request \d+ again`},
	{
		"accept a stale epoch", "host/protocol.go",
		"counter == r.epoch.Counter && !settled", "counter == r.epoch.Counter && !settled || BUG && counter < r.epoch.Counter",
		lostOrSplit + `|follows one of epoch|has two hosts|which a majority had confirmed`,
	},
	{"fork without the grace", "host/election.go", "|| e.majorityQuit()", "|| e.majorityQuit() || BUG && now-e.workedAt >= ForkGrace/2", `forked after only|cost a fork`},
	{"accept a late value", "engine/internal/core/values.go", "u.Order <= h.order", "(u.Order == h.order || !BUG && u.Order < h.order)", `went back to an older value`},
	{"reverse the heal rule", "host/healing.go", "heal.Judge(side, hosted)", "heal.Judge(side, hosted); if BUG { lost, ground = heal.Judge(hosted, side) }", `a heal undid`},
	{"heal by play alone", "host/internal/heal/heal.go", "return a, theirs.Branches[at], true", "return a, theirs.Branches[at], !BUG", `which a majority had confirmed`},
	{"let less play win", "host/internal/heal/heal.go", "return order < 0, Play", "return order < 0 != BUG, Play", `a heal undid .* of play`},
	{
		"count sleep as play", "host/liveness.go",
		"l.play.count(playing, l.now.Awake)", "if BUG { l.play.count(playing, l.now.Real) } else { l.play.count(playing, l.now.Awake) }",
		`its host was awake for`,
	},
	{
		"drop a player with its vote", "host/membership.go",
		"cmp.Or(roster.Settings.SilenceLimit, SilenceLimit)", "cmp.Or(roster.Settings.SilenceLimit, SilenceLimit) || BUG && ms.now.Awake-p.aliveAt > voteSilence",
		`leave for no reason`,
	},
	{"give a held seat away", "host/roster.go", "present+held >= r.Settings.MaxPlayers", "!BUG && present+held >= r.Settings.MaxPlayers", `gives away a seat`},
	{"keep a torn write", "engine/internal/rules/undo.go", "if m.game.KeepTornWrites {", "if m.game.KeepTornWrites != BUG {", `coins are loose`},
	{"resubmit what stands", "engine/undone.go", "losses []loss) *[]Undone {", "losses []loss) *[]Undone { if BUG { losses = append(losses, losses...) }", `applied twice`},
}

// plant returns an overlay for the go command that holds every bug. $PLANTED names the one that is on.
func plant(t *testing.T) string {
	sources := map[string]string{}
	for _, bug := range plantedBugs {
		path, _ := filepath.Abs(filepath.Join("../..", bug.file))
		if sources[path] == "" {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			sources[path] = string(source)
		}
		if strings.Count(sources[path], bug.right) != 1 {
			t.Fatalf("%s no longer has the line to break: %s", bug.file, bug.right)
		}
		sources[path] = strings.Replace(sources[path], bug.right, strings.ReplaceAll(bug.planted, "BUG", fmt.Sprintf("(planted == %q)", bug.name)), 1)
		folder := filepath.Dir(path)
		sources[filepath.Join(folder, "planted.go")] = "package " + filepath.Base(folder) + `; import "os"; var planted = os.Getenv("PLANTED")`
	}
	write := func(content string) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for path, source := range sources {
		sources[path] = write(source)
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": sources})
	return write(string(overlay))
}

// TestCheckersCatchPlantedBugs compiles the storms against a broken copy of the protocol, so that the
// product carries no switch for it.
func TestCheckersCatchPlantedBugs(t *testing.T) {
	skipUnlessAll(t, "it compiles the simulator again, and storms it once for each bug")
	program := filepath.Join(t.TempDir(), "storms.exe")
	if output, err := exec.Command("go", "test", "-vet=off", "-overlay", plant(t), "-c", "-o", program).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, bug := range plantedBugs {
		t.Run(bug.name, func(t *testing.T) {
			storms := exec.Command(program, "-test.run", "^TestStorms$", "-seeds", "600", "-failures", "1")
			storms.Env = append(os.Environ(), "PLANTED="+bug.name)
			if output, err := storms.CombinedOutput(); err == nil || !regexp.MustCompile(bug.caught).Match(output) {
				t.Errorf("the storms did not report %q:\n%s", bug.caught, output)
			}
		})
	}
}
