//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience is how long a condition may take. It is no speed target: only a failure waits that long.
const patience = 60 * time.Second

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	within(t, patience, what, holds)
}

func within(t testing.TB, limit time.Duration, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// event holds the fields of every JSON event.
type event struct {
	Event, Player, Name, Code, Invite, Host, Reason, Hash, Kind, Message, From, Text string

	Heroes, Enemies map[string]figure // of Horde's scene

	T, Epoch, Index, Pickup int64
	Seat                    int
	Forked                  bool
	MatchMS                 int64  `json:"match_ms"`
	StateHash               string `json:"state_hash"`
	Players                 []playerStats

	// These are hockey's.
	Frame, Stalls, Replaced int
	MaxRollback             int `json:"max_rollback"`
	Depths                  []int
	Score                   [2]int
}

type playerStats struct {
	Player, Name, Route string
	Score, Updates      int
	Away                bool
	MaxGapMS            int64 `json:"max_gap_ms"`
}

type figure struct {
	X, Y  float64
	Kills int
	Ready bool
}

// process is a running command, and all that it has printed.
type process struct {
	t       testing.TB
	command *exec.Cmd
	stdin   io.Writer
	exited  chan struct{}

	mutex  sync.Mutex
	events []event
	output bytes.Buffer // whatever is not an event
}

func (p *process) Write(data []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.Write(data)
}

// run starts a command in a process group of its own, which is killed when the test ends.
func run(t testing.TB, program string, args ...string) *process {
	t.Helper()
	p := &process{t: t, command: exec.Command(program, args...), exited: make(chan struct{})}
	p.command.Env = append(os.Environ(), "XDG_CONFIG_HOME="+t.TempDir(), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	p.command.SysProcAttr, p.command.Stderr = &syscall.SysProcAttr{Setpgid: true}, p
	stdout, _ := p.command.StdoutPipe()
	p.stdin, _ = p.command.StdinPipe()
	if err := p.command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.exited)
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			p.record(lines.Bytes())
		}
		_ = p.command.Wait()
	}()
	t.Cleanup(func() {
		_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL)
		<-p.exited
		if text := p.text(); strings.Contains(text, "DATA RACE") || strings.Contains(text, "panic") {
			t.Error("a process crashed")
		}
		if t.Failed() {
			t.Logf("%s\n%s\n%s", p.command.Args[1:], p.text(), p.story())
		}
	})
	return p
}

func (p *process) record(line []byte) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if e := (event{}); json.Unmarshal(line, &e) == nil && e.Event != "" {
		p.events = append(p.events, e)
	} else {
		p.output.Write(append(line, '\n'))
	}
}

func (p *process) story() string {
	var story strings.Builder
	for _, e := range p.all("") {
		if !slices.Contains([]string{"confirmed", "stats", "refused", "settled"}, e.Event) {
			fmt.Fprintf(&story, "%d %s %.8s %s %.8s %d %t %s %s\n", e.T%100000, e.Event, e.Player, e.Name, e.Host, e.Epoch, e.Forked, e.Reason, e.Message+e.Text)
		}
	}
	return story.String()
}

func (p *process) text() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.String()
}

// all returns the events of one kind so far, or of every kind.
func (p *process) all(kind string) []event {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(p.events), func(e event) bool { return kind != "" && e.Event != kind })
}

// await returns the first event of a kind that matches, past or future.
func (p *process) await(kind string, matches func(event) bool) event {
	p.t.Helper()
	var found event
	eventually(p.t, fmt.Sprintf("%v prints a matching %s event", p.command.Args[1:], kind), func() bool {
		gone := p.hasExited()
		for _, e := range p.all(kind) {
			if matches == nil || matches(e) {
				found = e
				return true
			}
		}
		if gone {
			p.t.Fatalf("%v exited with no matching %s event", p.command.Args[1:], kind)
		}
		return false
	})
	return found
}

// awaitText returns the first group of a pattern in the output.
func (p *process) awaitText(pattern string) string {
	p.t.Helper()
	var found []string
	within(p.t, 5*patience, "the output matches "+pattern, func() bool {
		found = regexp.MustCompile(pattern).FindStringSubmatch(p.text())
		return found != nil || p.hasExited()
	})
	if found = regexp.MustCompile(pattern).FindStringSubmatch(p.text()); found == nil {
		p.t.Fatalf("the process exited without printing %s", pattern)
	}
	return found[len(found)-1]
}

func (p *process) ready() event { p.t.Helper(); return p.await("ready", nil) }
func (p *process) id() string   { p.t.Helper(); return p.ready().Player }

// nextStats returns the first stats from now on that match.
func (p *process) nextStats(matches func(event) bool) event {
	p.t.Helper()
	now := time.Now().UnixMilli()
	return p.await("stats", func(e event) bool { return e.T >= now && matches(e) })
}

// lastHost returns the latest event that names the host and its epoch.
func (p *process) lastHost() event {
	p.t.Helper()
	if changes := p.all("host"); len(changes) > 0 {
		return changes[len(changes)-1]
	}
	return p.ready()
}

func (e event) of(player string) playerStats {
	for _, stats := range e.Players {
		if stats.Player == player {
			return stats
		}
	}
	return playerStats{}
}

// meshed matches stats in which exactly so many players are all linked directly.
func meshed(players int) func(event) bool {
	return func(e event) bool {
		direct := slices.DeleteFunc(slices.Clone(e.Players), func(p playerStats) bool { return p.Route != "direct" })
		return len(e.Players) == players && len(direct) == players-1
	}
}

func (p *process) say(line string) { fmt.Fprintln(p.stdin, line) }

func (p *process) signal(signal syscall.Signal) {
	p.t.Helper()
	if err := p.command.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) exitCode() int {
	p.t.Helper()
	eventually(p.t, fmt.Sprint(p.command.Args[1:], " exits"), p.hasExited)
	return p.command.ProcessState.ExitCode()
}

// peer runs peerfray host or join on loopback, with events.
func peer(t testing.TB, args ...string) *process {
	t.Helper()
	return run(t, peerfray(t), append(args, "--listen", "127.0.0.1:0", "--json")...)
}

func startTracker(t testing.TB, address string) (tracker *process, url string) {
	t.Helper()
	tracker = run(t, built(t, "peerfray-tracker", "host/cmd/peerfray-tracker", nil, ownFlags()...), "--listen", address)
	return tracker, tracker.awaitText(`url=(\S+)`)
}

type listing struct {
	Code, Name, Host, Level string
	Players                 int
}

func list(t testing.TB, tracker string) (listings []listing) {
	t.Helper()
	p := run(t, peerfray(t), "list", "--json", "--tracker", tracker)
	<-p.exited
	for line := range strings.Lines(p.text()) {
		if l := (listing{}); json.Unmarshal([]byte(line), &l) == nil {
			listings = append(listings, l)
		}
	}
	return listings
}

func identityFile(t testing.TB) string { return filepath.Join(t.TempDir(), "identity") }

// groupRuns reports whether anything that a process started is still running. An orphan
// that has exited may stay a zombie, if nothing here reaps them.
func groupRuns(p *process) bool {
	table, _ := exec.Command("ps", "-A", "-o", "pgid=,stat=").Output()
	return regexp.MustCompile(fmt.Sprintf(`(?m)^\s*%d\s+[^Z\s]`, p.command.Process.Pid)).Match(table)
}
