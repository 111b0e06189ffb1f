//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func hockeyProgram(t testing.TB) string { return built(t, "hockey", "demo/hockey", nil, ownFlags()...) }

// skater runs hockey host or join on loopback, as a bot at a round trip of 50 ms with 1% lost.
func skater(t testing.TB, args ...string) *process {
	t.Helper()
	return run(t, hockeyProgram(t), append(args, "--listen", "127.0.0.1:0", "--json", "--autopilot", "--lag", "25ms", "--loss", "1")...)
}

// startHockey returns once all have seen a frame settled. The first hosts.
func startHockey(t testing.TB, players int, hostFlags ...string) []*process {
	t.Helper()
	peers := []*process{skater(t, append([]string{"host"}, hostFlags...)...)}
	for range players - 1 {
		peers = append(peers, skater(t, "join", peers[0].ready().Invite))
	}
	for _, p := range peers {
		p.await("settled", nil)
	}
	return peers
}

// awaitSettling waits until each peer has settled frames that are not yet due.
func awaitSettling(peers ...*process) {
	due := peers[0].nextStats(func(event) bool { return true }).Frame
	for _, p := range peers {
		p.await("settled", func(e event) bool { return e.Frame > due })
	}
}

// expectOneGame checks that the peers agree on every frame that they printed, and that none stalled.
func expectOneGame(t testing.TB, peers ...*process) {
	t.Helper()
	hashes := map[int]string{}
	for i, p := range peers {
		for _, e := range p.all("settled") {
			if first, seen := hashes[e.Frame]; seen && first != e.Hash || e.Frame%60 != 0 {
				t.Fatalf("peer %d has %s at frame %d, and another has %s", i, e.Hash, e.Frame, first)
			}
			hashes[e.Frame] = e.Hash
		}
		if slices.ContainsFunc(p.all("stats"), func(e event) bool { return e.Stalls > 0 }) {
			t.Errorf("peer %d stalled", i)
		}
	}
}

func TestHockeyGoesOnThroughCrashesAndARejoin(t *testing.T) {
	t.Parallel()
	peers := startHockey(t, 3)
	host, identity := peers[0], identityFile(t)
	guest := skater(t, "join", host.ready().Invite, "--identity", identity)
	guest.await("settled", nil)
	guest.signal(syscall.SIGKILL)
	awaitSettling(peers...)

	back := skater(t, "join", host.ready().Invite, "--identity", identity)
	back.await("settled", nil)
	host.signal(syscall.SIGKILL)
	back.await("host", func(e event) bool { return e.Host != host.id() })
	awaitSettling(peers[1], peers[2], back)
	if back.id() != guest.id() {
		t.Error("the guest came back as another player")
	}
	expectOneGame(t, append(peers, guest, back)...)
}

func TestHockeyLeavesAndFailsAsItShould(t *testing.T) {
	t.Parallel()
	game := run(t, hockeyProgram(t), "host", "--listen", "127.0.0.1:0", "--duration", "1500ms", "--json")
	if game.exitCode() != 0 || len(game.all("settled")) == 0 || game.await("closed", nil).Reason != "left" {
		t.Error("a watching host did not play for its duration and leave")
	}
	arena := peer(t, "host")
	if lost := skater(t, "join", arena.ready().Invite); lost.exitCode() != 1 || len(lost.all("error")) != 1 {
		t.Errorf("joining another game gave %+v", lost.all(""))
	}
	for _, flag := range []string{"--period=0s", "--lag=-1s", "--loss=101", "--duration=-1s"} {
		name, _, _ := strings.Cut(flag, "=")
		if wrong := run(t, hockeyProgram(t), "host", "--listen", "127.0.0.1:0", flag); wrong.exitCode() != 2 || !strings.Contains(wrong.text(), name) {
			t.Errorf("%s gave: %s", flag, wrong.text())
		}
	}
}

// hockeyFigures sums the stats that some peers have printed since a time.
type hockeyFigures struct {
	seconds, stalls, replaced int
	depths                    []int // of each rollback
}

func (f *hockeyFigures) add(since time.Time, peers ...*process) {
	for _, p := range peers {
		for _, e := range p.all("stats") {
			if e.T < since.UnixMilli() {
				continue
			}
			f.seconds, f.stalls, f.replaced = f.seconds+1, f.stalls+e.Stalls, f.replaced+e.Replaced
			for depth := 1; depth < len(e.Depths); depth++ {
				f.depths = append(f.depths, slices.Repeat([]int{depth}, e.Depths[depth])...)
			}
		}
	}
}

func (f *hockeyFigures) report(b *testing.B) {
	slices.Sort(f.depths)
	for _, percent := range []int{50, 99, 100} {
		b.ReportMetric(float64(f.depths[(len(f.depths)-1)*percent/100]), fmt.Sprint("depth-p", percent))
	}
	b.ReportMetric(float64(f.stalls), "stalls")
	b.ReportMetric(100*float64(f.replaced)/float64(60*f.seconds), "%replaced")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkHockey has four bots play for ten seconds in each iteration, or for three after one of
// them is killed. The figures are the survivors'.
//
//	go test ./demo/e2e -run '^$' -bench Hockey -benchtime 6x
func BenchmarkHockey(b *testing.B) {
	for _, c := range []struct {
		name   string
		victim int
		lasts  time.Duration
	}{{"steady", -1, 10 * time.Second}, {"guest killed", 3, 3 * time.Second}, {"host killed", 0, 3 * time.Second}} {
		b.Run(c.name, func(b *testing.B) {
			var figures hockeyFigures
			for b.Loop() {
				peers := startHockey(b, 4)
				awaitSettling(peers...)
				survivors, since := slices.Clone(peers), time.Now()
				if c.victim >= 0 {
					peers[c.victim].signal(syscall.SIGKILL)
					survivors = slices.Delete(survivors, c.victim, c.victim+1)
				}
				time.Sleep(c.lasts)
				figures.add(since, survivors...)
				awaitSettling(survivors...)
				expectOneGame(b, peers...)
				for _, p := range survivors {
					p.signal(syscall.SIGKILL)
				}
			}
			figures.report(b)
		})
	}
}
