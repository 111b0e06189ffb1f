//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// releasedPeerfray builds the command as it was at the commit that .ci/released names.
func releasedPeerfray(t *testing.T) string {
	t.Helper()
	skipUnlessAll(t, "it builds the released version from the repository's history")
	const root = "../.."
	commit, err := os.ReadFile(filepath.Join(root, ".ci", "released"))
	must(t, err)
	source := t.TempDir()
	do := func(folder, program string, args ...string) {
		t.Helper()
		command := exec.Command(program, args...)
		command.Dir = folder
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", command.Args, err, output)
		}
	}
	do(root, "git", "archive", "-o", filepath.Join(source, "source.tar"), strings.TrimSpace(string(commit)))
	do(source, "tar", "-xf", "source.tar")
	do(source, "go", "build", "-buildvcs=false", "-o", "peerfray", "./demo/cmd/peerfray")
	return filepath.Join(source, "peerfray")
}

func TestReleasedPeersOnTodaysTracker(t *testing.T) {
	t.Parallel()
	released, current := releasedPeerfray(t), peerfray(t)
	start := func(t *testing.T, program, tracker string, args ...string) *process {
		return run(t, program, append(args, "--tracker", tracker, "--listen", "127.0.0.1:0", "--json")...)
	}

	t.Run("they host, list, join and outlive a host", func(t *testing.T) {
		_, tracker := startTracker(t, "127.0.0.1:0")
		peers := []*process{start(t, released, tracker, "host", "--name", "p0")}
		host, code := peers[0], peers[0].ready().Code
		awaitListing := func(host string) {
			t.Helper()
			eventually(t, "the released command lists the match once, under "+host, func() bool {
				l := listWith(t, released, tracker)
				return len(l) == 1 && l[0].Code == code && l[0].Host == host
			})
		}
		awaitListing("p0")
		for _, name := range []string{"p1", "p2"} {
			peers = append(peers, start(t, released, tracker, "join", code, "--name", name))
		}
		for _, p := range peers {
			p.await("stats", meshed(len(peers)))
		}

		host.signal(syscall.SIGKILL)
		survivors := peers[1:]
		change := awaitNewHost(t, survivors, host.ready().Epoch)
		awaitListing(fmt.Sprint("p", slices.IndexFunc(peers, func(p *process) bool { return p.id() == change.Host })))
		newcomer := start(t, released, tracker, "join", code)
		checkSameState(t, newcomer, survivors[0])
		checkOneHistory(t, append(peers, newcomer), survivors)
	})

	for name, pair := range map[string]struct{ host, joiner string }{
		"one is turned away by a match of today's": {current, released},
		"their match turns away one of today's":    {released, current},
	} {
		t.Run(name, func(t *testing.T) {
			_, tracker := startTracker(t, "127.0.0.1:0")
			ready := start(t, pair.host, tracker, "host").ready()
			joiner := start(t, pair.joiner, tracker, "join", ready.Code)
			if e := joiner.await("error", nil); e.Code != "wrong_version" || !strings.Contains(e.Message, "it speaks peerfray protocol") {
				t.Errorf("got %s: %s", e.Code, e.Message)
			}
			if status := joiner.exitCode(); status != 1 {
				t.Errorf("the joiner left with status %d", status)
			}
		})
	}
}

// listWith is list for another build of the command.
func listWith(t *testing.T, program, tracker string) (listings []listing) {
	t.Helper()
	p := run(t, program, "list", "--json", "--tracker", tracker)
	if status := p.exitCode(); status != 0 {
		t.Fatalf("list left with status %d", status)
	}
	for line := range strings.Lines(p.text()) {
		var l listing
		must(t, json.Unmarshal([]byte(line), &l))
		listings = append(listings, l)
	}
	return listings
}
