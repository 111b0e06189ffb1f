//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// recordFailover returns a replay that spans a change of host, and whose recorder was killed.
func recordFailover(t *testing.T) (file string) {
	file = filepath.Join(t.TempDir(), "match.replay")
	host := peer(t, "host", "--autopilot", "--name", "Host")
	recorder := peer(t, "join", host.ready().Invite, "--autopilot", "--name", "Recorder", "--record", file)
	peer(t, "join", host.ready().Invite, "--autopilot", "--name", "Other").await("stats", meshed(3))
	recorder.await("confirmed", func(e event) bool { return e.Kind == "take" })
	host.signal(syscall.SIGKILL)
	change := recorder.await("host", nil)
	recorder.await("stats", func(e event) bool { return e.T > change.T+3000 })
	recorder.signal(syscall.SIGKILL)
	recorder.exitCode()
	return file
}

// verify returns the hash of the replay's last state.
func verify(t *testing.T, file string) string {
	t.Helper()
	p := run(t, peerfray(t), "replay", file, "--verify")
	if p.exitCode() != 0 || !strings.Contains(p.text(), "changes of host: 1") {
		t.Fatalf("it did not verify across a change of host: %s", p.text())
	}
	return p.awaitText(`The last state is (\w+)`)
}

func TestReplayOfACrashVerifiesAndADamagedOneDoesNot(t *testing.T) {
	t.Parallel()
	file := recordFailover(t)
	verify(t, file)
	data, _ := os.ReadFile(file)
	data[len(data)/2] ^= 1
	must(t, os.WriteFile(file, data, 0o600))
	if p := run(t, peerfray(t), "replay", file, "--verify"); p.exitCode() != 1 || !strings.Contains(p.text(), "damaged") {
		t.Errorf("a damaged replay gave: %s", p.text())
	}
}

func TestReplayWithATailOfZerosVerifiesFromAFileOrAPipe(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("../testdata/1.replay")
	must(t, err)
	clear(data[len(data)/2:])
	file := filepath.Join(t.TempDir(), "match.replay")
	must(t, os.WriteFile(file, data, 0o600))
	for _, script := range []string{`"$0" replay "$1" --verify`, `cat "$1" | "$0" replay /dev/stdin --verify`} {
		p := run(t, "sh", "-c", script, peerfray(t), file)
		if p.exitCode() != 0 || !strings.Contains(p.text(), "was cut short") || !strings.Contains(p.text(), "All hashes agree") {
			t.Errorf("%s gave: %s", script, p.text())
		}
	}
}
