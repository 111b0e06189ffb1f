//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"
)

// BenchmarkFailover strikes the host of eight flying peers at a 50 ms round trip, once each
// iteration, and replaces it. It times the signal to the first entry that the new host confirms
// (host), and to the moment the last survivor has that entry (all). Gap is the longest pause in
// movement between any two survivors. It fails if a confirmed entry is lost.
//
//	go test ./demo/e2e -run '^$' -bench Failover -benchtime 30x -timeout 30m
func BenchmarkFailover(b *testing.B) {
	for _, loss := range []string{"0", "5"} {
		for _, blow := range []struct {
			name   string
			signal syscall.Signal
		}{{"SIGKILL", syscall.SIGKILL}, {"SIGINT", syscall.SIGINT}, {"SIGSTOP", syscall.SIGSTOP}} {
			b.Run(fmt.Sprintf("%s/loss=%s%%", blow.name, loss), func(b *testing.B) {
				benchmarkFailover(b, blow.signal, "--lag", "25ms", "--loss", loss)
			})
		}
	}
}

func benchmarkFailover(b *testing.B, signal syscall.Signal, flags ...string) {
	const size = 8
	_, tracker := startTracker(b, "127.0.0.1:0")
	identities := map[*process]string{}
	start := func(identity string, args ...string) *process {
		p := peer(b, slices.Concat(args, flags, []string{"--autopilot", "--tracker", tracker, "--identity", identity})...)
		identities[p] = identity
		return p
	}
	peers := []*process{start(identityFile(b), "host")}
	current := peers[0].ready()
	code := current.Code
	for len(peers) < size {
		peers = append(peers, start(identityFile(b), "join", code))
	}

	var atHost, atAll, gaps []int64
	for b.Loop() {
		settled := time.Now().UnixMilli()
		for _, p := range peers {
			p.await("stats", func(e event) bool { return e.T > settled && meshed(size)(e) })
		}
		// Stats come with a check, so without this every blow would land just after one.
		time.Sleep(time.Duration(len(atHost)) * 137 * time.Millisecond % time.Second)
		host := peers[slices.IndexFunc(peers, func(p *process) bool { return p.id() == current.Host })]
		survivors := slices.DeleteFunc(slices.Clone(peers), func(p *process) bool { return p == host })
		struck := time.Now().UnixMilli()
		host.signal(signal)

		current = awaitNewHost(b, survivors, current.Epoch)
		var slowest, gap int64
		for _, p := range survivors {
			took := p.await("host", func(e event) bool { return e.Epoch == current.Epoch }).T - struck
			if slowest = max(slowest, took); p.id() == current.Host {
				atHost = append(atHost, took)
			}
			p.await("stats", func(e event) bool { return e.T > struck+took })
			for _, stats := range p.all("stats") {
				for _, other := range survivors {
					if stats.T > struck {
						gap = max(gap, stats.of(other.id()).MaxGapMS)
					}
				}
			}
		}
		atAll, gaps = append(atAll, slowest), append(gaps, gap)
		if signal == syscall.SIGSTOP {
			host.signal(syscall.SIGKILL)
		}
		host.exitCode()
		checkOneHistory(b, peers, survivors)
		peers = slices.Concat(survivors, []*process{start(identities[host], "join", code)})
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(atHost, 50), "host-p50-ms")
	b.ReportMetric(percentile(atHost, 95), "host-p95-ms")
	b.ReportMetric(percentile(atHost, 100), "host-max-ms")
	b.ReportMetric(percentile(atAll, 95), "all-p95-ms")
	b.ReportMetric(percentile(gaps, 100), "gap-max-ms")
}

// percentile uses the nearest rank.
func percentile(samples []int64, p int) float64 {
	slices.Sort(samples)
	return float64(samples[(p*len(samples)+99)/100-1])
}
