package enginetest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestCheckersCatchPlantedBugs compiles the storms against a copy of the protocol with one line
// broken, so that the product carries no switch for it.
func TestCheckersCatchPlantedBugs(t *testing.T) {
	if os.Getenv("PEERFRAY_ALL") == "" {
		t.Skip("it compiles the simulator once for each bug; set PEERFRAY_ALL=1 to run it")
	}
	const lostOrSplit = `two different entries were confirmed|was lost with no reset|reset with no fork`
	for _, bug := range []struct{ name, file, right, wrong, caught string }{
		{"confirm early", "host/hosting.go", "return f.held", "return h.held()", lostOrSplit},
		{"have a follower confirm uncounted", "host/following.go", "return p.beat.Held", "return f.matched", lostOrSplit},
		{"skip de-duplication", "host/hosting.go", " || submit.Number <= m.Applied", "", `applies request \d+ again`},
		{
			"accept a stale epoch", "host/protocol.go",
			"(counter > r.epoch.Counter || counter == r.epoch.Counter && !settled)", "(counter != r.epoch.Counter || !settled)",
			lostOrSplit + `|follows one of epoch|has two hosts`,
		},
		{"fork without the grace", "host/election.go", ">= ForkGrace || e.majorityQuit()", ">= ForkGrace/2 || e.majorityQuit()", `forked after only|cost a fork`},
		{"accept a late value", "engine/internal/core/values.go", "u.Order <= h.order", "u.Order == h.order", `went back to an older value`},
		{"reverse the heal rule", "host/healing.go", "heal.Judge(side, hosted)", "heal.Judge(hosted, side)", `a heal undid`},
		{"heal by play alone", "host/internal/heal/heal.go", "return a, theirs.Branches[at], true", "return a, theirs.Branches[at], false", `which a majority had confirmed`},
		{"let less play win", "host/internal/heal/heal.go", "return order < 0, Play", "return order > 0, Play", `a heal undid .* of play`},
		{"count sleep as play", "host/liveness.go", "l.play.count(playing, l.now.Awake)", "l.play.count(playing, l.now.Real)", `its host was awake for`},
		{"drop a player with its vote", "host/membership.go", "cmp.Or(roster.Settings.SilenceLimit, SilenceLimit)", "cmp.Or(voteSilence)", `leave for no reason`},
		{"give a held seat away", "host/roster.go", "present+held >= r.Settings.MaxPlayers", "present+held < 0", `gives away a seat`},
		{"keep a torn write", "engine/internal/rules/undo.go", "if m.game.KeepTornWrites {", "if !m.game.KeepTornWrites {", `coins are loose`},
		{"resubmit what stands", "engine/undone.go", "losses []loss) *[]Undone {", "losses []loss) *[]Undone {\nlosses = append(losses, losses...)", `applied twice`},
	} {
		t.Run(bug.name, func(t *testing.T) {
			t.Parallel()
			path, _ := filepath.Abs(filepath.Join("../..", bug.file))
			source, err := os.ReadFile(path)
			if err != nil || strings.Count(string(source), bug.right) != 1 {
				t.Fatalf("%s no longer has the line to break: %v", bug.file, err)
			}
			broken, overlay := filepath.Join(t.TempDir(), "broken.go"), filepath.Join(t.TempDir(), "overlay.json")
			replacements, _ := json.Marshal(map[string]any{"Replace": map[string]string{path: broken}})
			for name, content := range map[string]string{broken: strings.Replace(string(source), bug.right, bug.wrong, 1), overlay: string(replacements)} {
				if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			output, err := exec.Command("go", "test", "-vet=off", "-overlay", overlay, "-run", "^TestStorms$", ".", "-seeds", "600", "-failures", "1").CombinedOutput()
			if err == nil || !regexp.MustCompile(bug.caught).Match(output) {
				t.Errorf("the storms did not report %q:\n%s", bug.caught, output)
			}
		})
	}
}
