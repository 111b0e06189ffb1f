package e2e

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

// BenchmarkTracker keeps matches listed on a tracker's own process. Each is one connection that
// sends what the host of eight would: a heartbeat every 2 s. Each iteration
// asks for a page of 100, at most 100 a second; every other one is filtered, so that it looks
// through most of the matches. Memory is the growth of the resident set. It fails if a match drops
// off the list.
//
//	go test ./demo/e2e -run '^$' -bench Tracker -benchtime 3000x
func BenchmarkTracker(b *testing.B) {
	for _, store := range []string{"memory", "NATS"} {
		for _, matches := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("%s/matches=%d", store, matches), func(b *testing.B) {
				many := fmt.Sprint(2 * matches) // they all come from one address
				flags := []string{"--listen", "127.0.0.1:0", "--connections-per-address", many, "--matches-per-address", many, "--requests-per-address", many}
				if store == "NATS" {
					flags = append(flags, "--nats", startNATS(b))
				}
				_, tracker := startTrackerWith(b, flags...)
				benchmarkTracker(b, tracker, matches)
			})
		}
	}
}

func benchmarkTracker(b *testing.B, tracker string, matches int) {
	const resident, busy, beats = "process_resident_memory_bytes", "process_cpu_seconds_total", "peerfray_heartbeats_total"
	empty := metric(b, tracker, resident)
	ctx, cancel := context.WithCancel(context.Background())
	var hosts sync.WaitGroup
	defer hosts.Wait()
	defer cancel()
	var granted atomic.Int64
	codes := make([]msgs.Code, matches)
	for i := range codes {
		conn, err := signal.Dial(ctx, tracker)
		if err != nil {
			b.Fatalf("match %d: %v", i, err)
		}
		key := engine.NewIdentity().Key()
		codes[i] = msgs.CodeOf(key.Public().(ed25519.PublicKey))
		hosts.Go(func() { keepListed(ctx, conn, key, fmt.Sprint("mode", i%100)) })
		hosts.Go(func() {
			for packet, err := conn.Receive(ctx); err == nil; packet, err = conn.Receive(ctx) {
				if packet.Lease != nil && packet.Lease.Granted {
					granted.Add(1)
				}
			}
		})
	}
	settled := granted.Load() + 2*int64(matches)
	eventually(b, "every match has been listed for a while", func() bool { return granted.Load() >= settled })

	var waits []int64
	began, busyBefore, beatsBefore := time.Now(), metric(b, tracker, busy), metric(b, tracker, beats)
	for pace := time.Tick(10 * time.Millisecond); b.Loop(); <-pace {
		query := "?mode=mode7"
		if len(waits)%2 == 0 {
			query = "?after=" + string(codes[rand.N(matches)])
		}
		waits = append(waits, timePage(b, tracker+signal.MatchesPath+query).Microseconds())
	}
	seconds := time.Since(began).Seconds()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((metric(b, tracker, resident)-empty)/1000/float64(matches), "KB/match")
	b.ReportMetric((metric(b, tracker, busy)-busyBefore)/seconds, "cores")
	b.ReportMetric((metric(b, tracker, beats)-beatsBefore)/seconds, "heartbeats/s")
	b.ReportMetric(percentile(waits, 50)/1000, "page-p50-ms")
	b.ReportMetric(percentile(waits, 99)/1000, "page-p99-ms")
	if listings, err := signal.List(ctx, tracker, signal.Filter{}); err != nil || len(listings) != matches {
		b.Fatalf("%d matches are listed: %v", len(listings), err)
	}
}

func timePage(b *testing.B, url string) time.Duration {
	began := time.Now()
	response, err := http.Get(url)
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	var page []signal.Listing
	if err := json.NewDecoder(response.Body).Decode(&page); err != nil {
		b.Fatal(response.Status, err)
	}
	return time.Since(began)
}

func keepListed(ctx context.Context, conn *signal.Conn, key ed25519.PrivateKey, mode string) {
	defer conn.Close()
	public := key.Public().(ed25519.PublicKey)
	beat := &signal.Heartbeat{
		Epoch: signal.Epoch{Counter: 1, Host: public}, Roster: slices.Repeat([][]byte{public}, 8),
		Listing: signal.Listing{Name: "Friday night", Game: "bikes", Version: "1.4", Level: "Foundry", Mode: mode, Host: "Ada", Players: 8, MaxPlayers: 16},
	}
	packet := signal.Packet{Enter: conn.Challenge.Answer(msgs.CodeOf(public), signal.Keys{Peer: key, Match: key, Player: key})}
	for beats := time.Tick(host.HeartbeatEvery); conn.Send(ctx, packet) == nil; packet = (signal.Packet{Heartbeat: beat}) {
		select {
		case <-beats:
		case <-ctx.Done():
			return
		}
	}
}
