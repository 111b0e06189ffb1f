//go:build unix

package e2e

import (
	"bytes"
	"net"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkJoin has a ninth peer join eight that are flying, and times it from the start of its
// process to its ready event. On the LAN it comes by a member's door. At a 100 ms round trip, which
// holds between all peers and to the tracker or the Nostr relay, it comes by the code.
//
//	go test ./demo/e2e -run '^$' -bench Join -benchtime 30x
func BenchmarkJoin(b *testing.B) {
	b.Run("LAN", func(b *testing.B) { benchmarkJoin(b, func(e event) string { return e.Invite }) })
	b.Run("rtt=100ms", func(b *testing.B) {
		const lag = 50 * time.Millisecond
		_, tracker := startTracker(b, "127.0.0.1:0")
		benchmarkJoin(b, func(e event) string { return e.Code }, "--lag", lag.String(), "--tracker", distant(b, tracker, lag))
	})
	b.Run("relay/rtt=100ms", func(b *testing.B) {
		const lag = 50 * time.Millisecond
		benchmarkJoin(b, withoutDoor, "--lag", lag.String(), "--meet", distant(b, startNostrRelay(b, "127.0.0.1:0").url, lag))
	})
}

// BenchmarkQuickMatch has eight processes ask an empty tracker at once, and times the last one's seat.
//
//	go test ./demo/e2e -run '^$' -bench QuickMatch -benchtime 10x
func BenchmarkQuickMatch(b *testing.B) {
	for _, rtt := range []time.Duration{0, 100 * time.Millisecond} {
		b.Run("rtt="+rtt.String(), func(b *testing.B) {
			peerfray(b)
			var times []int64
			for b.Loop() {
				tracker, url := startTracker(b, "127.0.0.1:0")
				url = distant(b, url, rtt/2)
				began, last := time.Now().UnixMilli(), int64(0)
				var players []*process
				for range 8 {
					players = append(players, peer(b, "join", "--quick", "--tracker", url, "--lag", (rtt/2).String()))
				}
				for _, p := range players {
					if last = max(last, p.ready().T); p.ready().Code != players[0].ready().Code {
						b.Fatal("they are in different matches")
					}
				}
				times = append(times, last-began)
				for _, p := range append(players, tracker) {
					p.signal(syscall.SIGKILL)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(percentile(times, 50), "p50-ms")
			b.ReportMetric(percentile(times, 100), "max-ms")
		})
	}
}

func benchmarkJoin(b *testing.B, inviteOf func(event) string, flags ...string) {
	const size = 8
	start := func(args ...string) *process { return peer(b, slices.Concat(args, flags, []string{"--autopilot"})...) }
	host := start("host")
	invite := inviteOf(host.ready())
	for range size - 1 {
		start("join", invite).ready()
	}
	var times []int64
	for b.Loop() {
		host.nextStats(meshed(size))
		began := time.Now().UnixMilli()
		joiner := start("join", invite)
		times = append(times, joiner.ready().T-began)
		joiner.signal(syscall.SIGINT)
		joiner.exitCode()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(times, 50), "p50-ms")
	b.ReportMetric(percentile(times, 95), "p95-ms")
}

// distant returns a URL that leads to a server with a lag each way. Connecting costs a round
// trip too, as it would.
func distant(b *testing.B, url string, lag time.Duration) string {
	scheme, address, _ := strings.Cut(url, "://")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = listener.Close() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go func(near net.Conn) {
				time.Sleep(2 * lag)
				far, err := net.Dial("tcp", address)
				if err != nil {
					_ = near.Close()
					return
				}
				go delay(near, far, lag)
				delay(far, near, lag)
			}(near)
		}
	}()
	return scheme + "://" + listener.Addr().String()
}

func delay(to, from net.Conn, lag time.Duration) {
	type piece struct {
		data []byte
		due  time.Time
	}
	pieces := make(chan piece, 1024)
	go func() {
		defer close(pieces)
		buffer := make([]byte, 32<<10)
		for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
			pieces <- piece{bytes.Clone(buffer[:n]), time.Now().Add(lag)}
		}
	}()
	for p := range pieces {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // the other direction sees the failure
	}
	_ = to.Close()
}
