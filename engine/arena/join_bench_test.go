//go:build !js

package arena

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

// linkWatch is a log that notes when the first link opens.
type linkWatch struct {
	once     sync.Once
	openedAt time.Time
}

func (w *linkWatch) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "link opened") {
		w.once.Do(func() { w.openedAt = time.Now() })
	}
	return len(line), nil
}

// BenchmarkJoinLargeLevel times a real joiner at a 50 ms round trip, from the opening of its link
// until it has a seat and a level with 256 pickups and 64 mines.
func BenchmarkJoinLargeLevel(b *testing.B) {
	const pickups, mines = 256, 64
	ok := func(err error) {
		if b.Helper(); err != nil {
			b.Fatal(err)
		}
	}
	level, game := Levels()[0], engine.NewGame("test", "1")
	level.Items = nil
	for i := range int16(pickups) {
		level.Items = append(level.Items, Placement{Item: world.Item(i % 11), At: space.Point{X: 7*i - 890, Y: 580}, Seconds: 20})
	}
	a := New(game, Options{Levels: []Level{level}})
	sow := engine.NewAction(a.World, "sow", engine.Rules[World, int16]{Execute: func(w *World, at engine.Context, count int16) {
		for i := range count {
			w.Mines = append(w.Mines, Mine{w.nextPickup(), SeatOf(at.Player), space.Point{X: 20*i - 890, Y: -580}, at.Time + time.Hour})
		}
	}})
	options := online.Options{Listen: "127.0.0.1:0", Lag: 25 * time.Millisecond}
	host, err := online.Host(context.Background(), game, options)
	ok(err)
	defer host.Close()
	_, err = sow.Submit(host, mines)
	ok(err)

	var times []time.Duration
	for b.Loop() {
		watch := &linkWatch{}
		options.Log = slog.New(slog.NewTextHandler(watch, &slog.HandlerOptions{Level: slog.LevelDebug}))
		joiner, err := online.Join(context.Background(), game, host.Invite(), options)
		ok(err)
		for range joiner.Poll() {
			continue
		}
		times = append(times, time.Since(watch.openedAt))
		if w := a.World.Get(joiner); len(w.Slots) != pickups || len(w.Mines) != mines {
			ok(fmt.Errorf("the joiner has %d pickups and %d mines", len(w.Slots), len(w.Mines)))
		}
		joiner.Close()
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(times[len(times)/2].Milliseconds()), "p50-ms")
	b.ReportMetric(float64(times[len(times)-1].Milliseconds()), "max-ms")
}
