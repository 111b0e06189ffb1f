//go:build !js

package park_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/peerfray/peerfray/demo/builder/park"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
)

// crew is real peers on loopback, with money enough for any benchmark. The first hosts.
type crew struct {
	*park.Game
	b       *testing.B
	size    int32
	matches []*engine.Match
}

func newCrew(b *testing.B, peers, size int, lag time.Duration) *crew {
	c, options := &crew{Game: park.New(size), b: b, size: int32(size)}, online.Options{Listen: "127.0.0.1:0", Lag: lag}
	endow := engine.NewAction(c.Park, "endow", engine.Rules[park.Park, int64]{
		Execute: func(p *park.Park, _ engine.Context, cash int64) { p.Funds.Cash = cash },
	})
	for len(c.matches) < peers {
		enter := func() (*engine.Match, error) { return online.Host(context.Background(), c.Game.Game, options) }
		if len(c.matches) > 0 {
			enter = func() (*engine.Match, error) {
				return online.Join(context.Background(), c.Game.Game, c.matches[0].Invite(), options)
			}
		}
		match, err := enter()
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(match.Close)
		c.matches = append(c.matches, match)
	}
	c.confirm(c.matches[0], 1, 1, func() engine.Step { return endow.With(1 << 60) })
	c.confirm(c.matches[0], 1, 1, func() engine.Step { return c.Buy.With(area(0, 0, c.size, c.size)) })
	return c
}

// stroke restyles two by two tiles, anywhere on the map.
func (c *crew) stroke() engine.Step {
	x, y := rand.N(c.size-1), rand.N(c.size-1)
	return c.Restyle.With(park.Restyle{Area: area(x, y, x+1, y+1), Surface: rand.N[uint8](7), Edge: park.Keep})
}

// confirm has a peer submit so many steps, with a window of them under way, and waits for the last.
func (c *crew) confirm(m *engine.Match, count, window int, step func() engine.Step) {
	for submitted, confirmed := 0, 0; confirmed < count; time.Sleep(time.Millisecond) {
		for ; submitted < min(count, confirmed+window); submitted++ {
			if _, err := m.Submit(step()); err != nil {
				c.b.Error(err)
				return
			}
		}
		for event := range m.Poll() {
			switch e := event.(type) {
			case engine.Confirmed:
				if e.Request != 0 {
					confirmed++
				}
			case engine.Refused, engine.HostChanged, engine.Reset, engine.CaughtUp, engine.Closed:
				c.b.Errorf("%T %+v", e, e)
				return
			}
		}
	}
}

// BenchmarkLatency times a follower's action at a 50 ms round trip.
func BenchmarkLatency(b *testing.B) {
	for _, peers := range []int{2, 3, 8} {
		b.Run(fmt.Sprint("peers=", peers), func(b *testing.B) {
			c := newCrew(b, peers, park.DefaultSize, 25*time.Millisecond)
			var times []time.Duration
			for b.Loop() {
				time.Sleep(rand.N(time.Second / 30)) // to fall anywhere in a tick
				began := time.Now()
				c.confirm(c.matches[1+len(times)%(peers-1)], 1, 1, c.stroke)
				times = append(times, time.Since(began))
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
			b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
		})
	}
}

// BenchmarkThroughput has eight peers all submit at once, on the usual map and on one with ten
// times the tiles. Every peer's work is in this process, hashing the whole state each second too.
func BenchmarkThroughput(b *testing.B) {
	const peers, window = 8, 128
	for _, size := range []int{park.DefaultSize, 405} {
		b.Run(fmt.Sprint("side=", size), func(b *testing.B) {
			c, each := newCrew(b, peers, size, 0), (b.N+peers-1)/peers
			b.ResetTimer()
			var working sync.WaitGroup
			for _, m := range c.matches {
				working.Go(func() { c.confirm(m, each, window, c.stroke) })
			}
			working.Wait()
			b.StopTimer()
			b.ReportMetric(float64(each*peers)/b.Elapsed().Seconds(), "actions/s")
		})
	}
}
