//go:build !js

package online

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
)

// BenchmarkUnreliableMessage times one from Send to the other game's Poll, on loopback at 60 Hz.
func BenchmarkUnreliableMessage(b *testing.B) {
	g := engine.NewGame("shots", "1")
	shot := engine.NewMessage[int](g, "shot", engine.Unreliable)
	options := Options{Listen: onLoopback.Listen, Match: Settings{Rate: 60}}
	enter := func(invite string) *engine.Match {
		match, err := HostOrJoin(context.Background(), g, invite, options)
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(match.Close)
		return match
	}
	target := enter("")
	shooter := enter(target.Invite())
	arrived := func() (found bool) {
		for event := range target.Poll() {
			_, is := event.(engine.Received)
			found = found || is
		}
		return found
	}
	for _, flush := range []bool{false, true} {
		b.Run(fmt.Sprint("flush=", flush), func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				time.Sleep(20*time.Millisecond + rand.N(time.Second/60)) // to fall anywhere in a tick
				began := time.Now()
				if err := shot.Broadcast(shooter, 0); err != nil {
					b.Fatal(err)
				}
				if flush {
					shooter.Flush()
				}
				for ; !arrived(); time.Sleep(50 * time.Microsecond) {
					if time.Since(began) > time.Second {
						b.Fatal("the message was lost")
					}
				}
				times = append(times, time.Since(began))
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
			b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
		})
	}
}
