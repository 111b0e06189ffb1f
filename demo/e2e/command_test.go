//go:build unix

package e2e

import (
	"context"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/online"
)

func hostGame(t *testing.T, g *engine.Game) string {
	t.Helper()
	match, err := online.Host(context.Background(), g, online.Options{Listen: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(match.Close)
	return match.Invite()
}

func hostClosedMatch(t *testing.T) string {
	t.Helper()
	match, err := online.Host(context.Background(), game.New(arena.Options{}).Game, online.Options{Listen: "127.0.0.1:0"})
	must(t, err)
	t.Cleanup(match.Close)
	_, err = match.SetOpen(false)
	must(t, err)
	eventually(t, "the match is closed", func() bool {
		for range match.Poll() {
		}
		return !match.Open()
	})
	return match.Invite()
}

func TestFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	_, tracker := startTracker(t, "127.0.0.1:0")
	full := peer(t, "host", "--max-players", "2", "--bots", "1", "--tracker", tracker)
	full.await("stats", meshed(2))
	locked := peer(t, "host", "--password", "sesame")

	// It accepts connections and never answers.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	stopped, nobody := startTracker(t, "127.0.0.1:0")
	stopped.signal(syscall.SIGTERM)
	if code := stopped.exitCode(); code != 0 {
		t.Errorf("the tracker stopped with status %d", code)
	}
	damaged := identityFile(t)
	if err := os.WriteFile(damaged, []byte("my notes"), 0o600); err != nil {
		t.Fatal(err)
	}

	var failing sync.WaitGroup // several of these wait for a timeout
	for _, test := range []struct {
		name           string
		args           []string
		code, mentions string
	}{
		{"full", []string{"join", full.ready().Invite}, "full", "the match is full"},
		{"closed", []string{"join", hostClosedMatch(t)}, "not_open", "closed to newcomers"},
		{"version", []string{"join", hostGame(t, engine.NewGame("peerfray-arena", "0.9"))}, "wrong_version", "peerfray-arena 0.9"},
		{"schema", []string{"join", hostGame(t, engine.NewGame("peerfray-arena", game.Version))}, "wrong_version", "schema"},
		{"password", []string{"join", locked.ready().Invite, "--password", "barley"}, "wrong_password", "wrong password"},
		{"unknown code", []string{"join", "ABCD-EFGH", "--tracker", tracker}, "unknown_code", "ABCDEFGH"},
		{"not a code", []string{"join", "hello", "--tracker", tracker}, "unknown_code", `"hello" is not a match code`},
		{"code alone", []string{"join", "ABCDEFGH"}, "failed", "give a tracker"},
		{"no invite", []string{"join"}, "failed", "does not search the LAN"},
		{"relay-only with no relay", []string{"host", "--relay-only", "--tracker", tracker}, "no_route", "--turn-ip"},
		{"no tracker to join by", []string{"join", "ABCDEFGH", "--tracker", nobody}, "unreachable", "connection refused"},
		{"no tracker to host on", []string{"host", "--tracker", nobody}, "unreachable", nobody},
		{"silent tracker", []string{"host", "--tracker", "http://" + silent.Addr().String()}, "unreachable", "did not answer"},
		{"bad STUN server", []string{"host", "--stun", "example"}, "failed", "not an ICE server"},
		{"damaged identity", []string{"host", "--identity", damaged}, "failed", "not a peerfray identity"},
	} {
		failing.Go(func() {
			t.Run(test.name, func(t *testing.T) {
				p := peer(t, test.args...)
				if e := p.await("error", nil); e.Code != test.code || !strings.Contains(e.Message, test.mentions) {
					t.Errorf("got %s: %s", e.Code, e.Message)
				}
				if code := p.exitCode(); code != 1 || !strings.Contains(p.text(), test.mentions) {
					t.Errorf("status %d, and on standard error: %s", code, p.text())
				}
			})
		})
	}
	failing.Wait()
	if text, _ := os.ReadFile(damaged); string(text) != "my notes" {
		t.Error("a file that was no identity was overwritten")
	}
	busy := run(t, peerfray(t), "host", "--listen", silent.Addr().String())
	if busy.exitCode() != 1 || !strings.Contains(busy.text(), "address already in use") {
		t.Errorf("a port in use gave: %s", busy.text())
	}
	peer(t, "join", locked.ready().Invite, "--password", "sesame").ready()
}

func TestWrongUsageExitsWithTwo(t *testing.T) {
	t.Parallel()
	for _, args := range []string{"", "dance", "host --rate 0", "host --rate 101", "host --bots 16", "host --loss 101", "host --lag=-1s", "list --free=-1",
		"host --public a --upnp", "host --relay-only --public a", "doctor --stun example"} {
		if p := run(t, peerfray(t), strings.Fields(args)...); p.exitCode() != 2 {
			t.Errorf("%q gave: %s", args, p.text())
		}
	}
}

func TestTerminalShowsRosterHostAndChat(t *testing.T) {
	t.Parallel()
	host := peer(t, "host", "--name", "Ada")
	door := strings.TrimPrefix(strings.TrimSuffix(host.ready().Invite, "/"+host.ready().Code), "http://")
	terminal := run(t, peerfray(t), "join", door, "--name", "Grace\x1b[2J", "--listen", "127.0.0.1:0")
	terminal.awaitText(`Players: Ada \(host, score 0\), Grace\[2J \(you, score 0\)`)

	host.say("hello, <b>世界</b>\x1b[31m\r")
	terminal.awaitText(`(?m)^<Ada> hello, <b>世界</b>\[31m$`)
	terminal.say("hi")
	host.await("chat", func(e event) bool { return e.Kind == "say" && e.Text == "hi" && e.From != host.id() })
	for _, mistake := range []string{"/dance", strings.Repeat("a", 100_000)} {
		terminal.say(mistake)
	}
	terminal.awaitText(`(?s)! Unknown command /dance.*! The line has \d+ characters`)

	host.signal(syscall.SIGTERM)
	terminal.awaitText(`Grace\[2J is now the host`)
	if strings.Contains(terminal.text(), "\x1b") || len(host.all("chat")) != 2 {
		t.Errorf("an escape reached the terminal, or a refused line was said: %q", terminal.text())
	}
}

func TestDurationEndsTheMatchAndTheListing(t *testing.T) {
	t.Parallel()
	_, tracker := startTracker(t, "127.0.0.1:0")
	response, err := http.Get(tracker + "/healthz")
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatal(response, err)
	}
	response.Body.Close()
	listed := peer(t, "host", "--tracker", tracker)
	listed.ready()
	for version, want := range map[string]bool{game.Version: true, "other": false} {
		eventually(t, "the list is filtered by version", func() bool {
			p := run(t, peerfray(t), "list", "--tracker", tracker, "--game-version", version)
			return p.exitCode() == 0 && strings.Contains(p.text(), listed.ready().Code) == want
		})
	}
	listed.signal(syscall.SIGINT)
	host := peer(t, "host", "--duration", "300ms", "--tracker", tracker)
	if host.await("closed", nil).Reason != "left" || host.exitCode() != 0 {
		t.Error("the host did not leave cleanly")
	}
	eventually(t, "the listing goes", func() bool { return len(list(t, tracker)) == 0 })
}
