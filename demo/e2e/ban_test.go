//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// stubborn returns a peerfray that plays on, and goes on dialling, whatever it is told.
func stubborn(t *testing.T) string {
	folder, replaced := t.TempDir(), map[string]string{}
	for file, honest := range map[string]string{
		"engine/internal/core/peer.go": "if p.err == nil && !p.closed {",          // ends when dismissed
		"host/protocol.go":             "if refusal != nil && r.removed == nil {", // leaves when barred
	} {
		path, _ := filepath.Abs("../../" + file)
		source, err := os.ReadFile(path)
		if err != nil || strings.Count(string(source), honest) != 1 {
			t.Fatalf("the line to change has gone from %s: %v", file, err)
		}
		replaced[path] = filepath.Join(folder, filepath.Base(file))
		must(t, os.WriteFile(replaced[path], []byte(strings.Replace(string(source), honest, "if false {", 1)), 0o600))
	}
	overlay := filepath.Join(folder, "overlay.json")
	replacements, _ := json.Marshal(map[string]any{"Replace": replaced})
	must(t, os.WriteFile(overlay, replacements, 0o600))
	return built(t, "stubborn", "demo/cmd/peerfray", nil, "-overlay", overlay)
}

func TestBannedProgramThatIgnoresTheBanGetsNothing(t *testing.T) {
	skipUnlessAll(t, "it compiles the engine again")
	t.Parallel()
	_, tracker := startTracker(t, "127.0.0.1:0")
	peers, identity := startMatch(t, 3, tracker), identityFile(t)
	join := func() *process {
		return run(t, stubborn(t), "join", peers[0].ready().Code, "--tracker", tracker, "--identity", identity, "--name", "Mallory", "--autopilot", "--listen", "127.0.0.1:0", "--json")
	}
	banned := join()
	banned.await("stats", meshed(4))
	peers[0].say("/yell before")
	banned.await("chat", func(e event) bool { return e.Text == "before" })
	peers[0].say("/ban Mallory")
	gone := peers[1].await("left", func(e event) bool { return e.Player == banned.id() })

	// Left alone it forks, and as a host it looks for the others through the tracker too.
	peers[0].say("/yell after")
	peers[1].await("chat", func(e event) bool { return e.Text == "after" })
	banned.await("stats", func(e event) bool { return e.T > gone.T+5000 })
	peers[0].signal(syscall.SIGKILL)
	change := awaitNewHost(t, peers[1:], 1)
	peers[1].say("/yell after")
	banned.say("/yell let me in")
	banned.await("stats", func(e event) bool { return e.T > change.T+3000 })
	banned.signal(syscall.SIGKILL)
	banned.exitCode()
	again := join()
	peers[2].await("stats", func(e event) bool { return e.T > change.T+7000 })

	theirs := map[string]bool{}
	for _, p := range peers[1:] {
		for _, e := range p.all("") {
			theirs[e.Hash] = theirs[e.Hash] || e.Event == "confirmed" && e.T > gone.T+1000
			if e.T > gone.T+1000 && (e.Event == "joined" || e.Event == "reset" || e.From == banned.id()) {
				t.Errorf("a member saw %+v", e)
			}
		}
	}
	for _, e := range slices.Concat(banned.all(""), again.all("")) {
		heard := slices.ContainsFunc(e.Players, func(p playerStats) bool { return p.Updates > 0 })
		if e.Text == "after" || theirs[e.Hash] || e.T > gone.T+2500 && (heard || e.Event == "ready") {
			t.Errorf("the banned player got %+v", e)
		}
	}
	eventually(t, "the match is listed under its own host", func() bool {
		listings := list(t, tracker)
		return len(listings) == 1 && listings[0].Host != "Mallory"
	})
}
