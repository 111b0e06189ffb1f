//go:build unix

package e2e

import (
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func trackerProgram(t testing.TB) string {
	return built(t, "peerfray-tracker", "host/cmd/peerfray-tracker", nil, ownFlags()...)
}

func startTrackerWith(t testing.TB, flags ...string) (tracker *process, url string) {
	t.Helper()
	tracker = run(t, trackerProgram(t), flags...)
	return tracker, tracker.awaitText(`url=(\S+)`)
}

func startNATS(t testing.TB) (url string) {
	if _, err := exec.LookPath("nats-server"); err != nil {
		skip(t, "it needs nats-server on the PATH")
	}
	return "nats://" + run(t, "nats-server", "-js", "-sd", t.TempDir(), "-a", "127.0.0.1", "-p", "-1").awaitText(`client connections on (\S+)`)
}

// metric reads one of a tracker's Prometheus metrics.
func metric(t testing.TB, tracker, name string) float64 {
	t.Helper()
	response, err := http.Get(tracker + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	found := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(text)
	if found == nil {
		t.Fatalf("there is no metric %s in:\n%s", name, text)
	}
	value, _ := strconv.ParseFloat(string(found[1]), 64)
	return value
}

// awaitRoute waits until two peers each report a route to the other, and a line has crossed it.
func awaitRoute(route string, a, b *process) {
	a.t.Helper()
	for _, pair := range [][2]*process{{a, b}, {b, a}} {
		other := pair[1].id()
		pair[0].await("stats", func(e event) bool { return e.of(other).Route == route })
	}
	line := "over " + route + " to " + b.id()[:8]
	a.say(line)
	b.await("chat", func(e event) bool { return e.Text == line })
}

func TestMatchOnOneTrackerOfAClusterIsJoinedThroughAnotherAndOutlivesIt(t *testing.T) {
	t.Parallel()
	nats := startNATS(t)
	first, firstURL := startTrackerWith(t, "--listen", "127.0.0.1:0", "--nats", nats)
	host := peer(t, "host", "--tracker", firstURL, "--name", "Founder")
	code := host.ready().Code
	_, second := startTrackerWith(t, "--listen", "127.0.0.1:0", "--nats", nats)
	if listings := list(t, second); len(listings) != 1 || listings[0].Code != code {
		t.Fatalf("the second tracker lists %+v", listings)
	}
	guest := peer(t, "join", strings.ToLower(code[:4]), code[4:], "--tracker", second)
	awaitRoute("direct", host, guest)

	// The guest goes, so that nobody in the match was ever told to use the second tracker.
	guest.signal(syscall.SIGINT)
	eventually(t, "the second tracker has no member", func() bool { return metric(t, second, "peerfray_members") == 0 })
	heard := metric(t, second, "peerfray_heartbeats_total")
	first.signal(syscall.SIGKILL)
	eventually(t, "the host has moved", func() bool { return metric(t, second, "peerfray_heartbeats_total") > heard })
	awaitRoute("direct", host, peer(t, "join", code, "--tracker", second))
	eventually(t, "the listing follows the match", func() bool { l := list(t, second); return len(l) == 1 && l[0].Players == 2 })
}
