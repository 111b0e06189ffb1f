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
		t.Skip("it compiles the simulator five times; set PEERFRAY_ALL=1 to run it")
	}
	const lostOrSplit = `two different entries were confirmed|was lost with no reset|reset with no fork`
	for _, bug := range []struct{ name, file, right, wrong, caught string }{
		{
			"confirm early", "host/hosting.go",
			"p.follower != nil && p.follower.held >= index", "p.follower != nil", lostOrSplit,
		},
		{
			"skip de-duplication", "host/requests.go",
			" || submit.Number <= m.Applied", "", `applies request \d+ again`,
		},
		{
			"accept a stale epoch", "host/heal.go",
			"return counter > r.epoch.Counter || counter == r.epoch.Counter && !settled", "return counter != r.epoch.Counter || !settled",
			lostOrSplit + `|follows one of epoch|has two hosts`,
		},
		{
			"fork without the grace", "host/vigil.go",
			">= ForkGrace || r.deserted()", ">= ForkGrace/2 || r.deserted()", `forked after only`,
		},
		{
			"accept a late value", "engine/internal/core/values.go",
			"u.Order <= h.order", "u.Order == h.order", `went back to an older value`,
		},
	} {
		t.Run(bug.name, func(t *testing.T) {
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
			output, err := exec.Command("go", "test", "-vet=off", "-overlay", overlay, "-run", "^TestStorms$", ".", "-seeds", "400").CombinedOutput()
			if err == nil || !regexp.MustCompile(bug.caught).Match(output) {
				t.Errorf("the storms did not report %q:\n%s", bug.caught, output)
			}
		})
	}
}
