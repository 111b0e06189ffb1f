//go:build linux || darwin

package engine_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// expanse is a large state. A benchmark fills one of its fields.
type expanse struct {
	Cells  map[uint32]uint32
	Ground []ground
	Sorted engine.SortedMap[uint32, uint32]
}

func (e *expanse) size() int { return len(e.Cells) + len(e.Ground) + e.Sorted.Len() }

// ground has padding, as most structs do, so a list of them cannot be hashed as it lies.
type ground struct {
	Kind   uint8
	Height int16
	Owner  uint32
	Wet    bool
}

type extent struct{ Cells, Ground, Sorted uint32 }

// extents are named for their encoded size. Ten times the slice would be too large to join.
var extents = []struct {
	name string
	extent
}{
	{"small", extent{Cells: 10}},
	{"map=1MB", extent{Cells: 100_000}},
	{"map=10MB", extent{Cells: 1_000_000}},
	{"slice=10MB", extent{Ground: 950_000}},
	{"slice=16MB", extent{Ground: 1_575_000}},
	{"sorted=1MB", extent{Sorted: 100_000}},
	{"sorted=10MB", extent{Sorted: 1_000_000}},
}

func scatter(i uint32) uint32 { return i * 2654435761 }

// spread is scatter in rising order.
func spread(i uint32) uint32 { return 1<<16 + i*4000 }

// sortedCells loads a map as a save would, since a million writes in one rule would stall the peers.
func sortedCells(count uint32) (cells engine.SortedMap[uint32, uint32]) {
	type columns struct{ Keys, Values []uint32 }
	var c columns
	for i := range count {
		c.Keys, c.Values = append(c.Keys, spread(i)), append(c.Values, i+1<<16)
	}
	data, err := msgs.MustShape[columns]().Encode(&c)
	if err = errors.Join(err, cells.UnmarshalBinary(data)); err != nil {
		panic(err)
	}
	return cells
}

func (e *expanse) grow(_ engine.Context, to extent) {
	e.Cells, e.Ground = map[uint32]uint32{}, make([]ground, to.Ground)
	for i := range to.Cells {
		e.Cells[scatter(i)] = i + 1<<16
	}
	e.Sorted = sortedCells(to.Sorted)
	for i := range to.Ground {
		n := scatter(i)
		e.Ground[i] = ground{uint8(n>>8) % 100, int16(n>>16) % 1000, n >> 12, n&64 == 0}
	}
}

func (e *expanse) touch(_ engine.Context, n int) {
	switch i := uint32(n % e.size()); {
	case len(e.Cells) > 0:
		e.Cells[scatter(i)]++
	case e.Sorted.Len() > 0:
		value, _ := e.Sorted.Get(spread(i))
		e.Sorted.Set(spread(i), value+1)
	default:
		e.Ground[i].Owner++
	}
}

type expanseGame struct {
	*engine.Game
	state *engine.State[expanse]
	grow  *engine.Action[extent]
	touch *engine.Action[int] // refuses a negative number
	each  *engine.Action[[]int]
}

func newExpanseGame() *expanseGame {
	g := &expanseGame{Game: engine.NewGame("expanse", "1")}
	g.state = engine.NewState(g.Game, "expanse", engine.Hooks[expanse]{})
	g.grow = engine.NewAction(g.state, "grow", engine.Rules[expanse, extent]{Execute: (*expanse).grow})
	g.touch = engine.NewAction(g.state, "touch", engine.Rules[expanse, int]{
		For: engine.Players, Execute: (*expanse).touch,
		Query: engine.Free(func(_ *expanse, _ engine.Context, n int) error {
			if n < 0 {
				return engine.ErrInvalid
			}
			return nil
		}),
	})
	g.each = newEach(g.state, g.touch)
	return g
}

// start returns two peers on loopback. The state grows once both are in, so no join is timed.
func (g *expanseGame) start(b *testing.B, size extent) []*engine.Match {
	options := online.Options{Listen: "127.0.0.1:0"}
	first, err := online.Host(context.Background(), g.Game, options)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(first.Close)
	second, err := online.Join(context.Background(), g.Game, first.Invite(), options)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(second.Close)
	if _, err := g.grow.Submit(first, size); err != nil {
		b.Fatal(err)
	}
	matches, deadline := []*engine.Match{first, second}, time.Now().Add(30*time.Second)
	for _, m := range matches {
		for ; g.state.Get(m).size() == 0; time.Sleep(time.Millisecond) {
			for range m.Poll() {
			}
			if time.Now().After(deadline) {
				b.Fatal("the state never grew")
			}
		}
	}
	return matches
}

// habit is what a game does besides polling. Either part may be nil.
type habit struct {
	name string
	act  func() engine.Step  // ten times a second
	draw func(*engine.Match) // every frame
}

func (g *expanseGame) habits() []habit {
	anywhere := func() int { return rand.N(1 << 30) }
	touch := func() engine.Step { return g.touch.With(anywhere()) }
	get := func(m *engine.Match) { g.state.Get(m) }
	return []habit{
		{"unused", nil, nil},
		{"actions", touch, get},
		{"steps", func() engine.Step { return g.each.With([]int{anywhere(), anywhere()}) }, get},
		{"refusals", func() engine.Step { return g.each.With([]int{anywhere(), -1}) }, get},
		{"predicted", touch, func(m *engine.Match) { g.state.Predicted(m) }},
		{"ghost", touch, func(m *engine.Match) { g.state.Ghost(m, touch()) }},
	}
}

// frames is the time of each of one peer's calls. Work is a poll's time on a processor, which
// leaves out its waits for one, and for the peer's lock.
type frames struct{ polls, work, draws []time.Duration }

func (h habit) play(b *testing.B, m *engine.Match, count int) (f frames) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	tick := time.NewTicker(time.Second / 60)
	defer tick.Stop()
	for frame := range count {
		<-tick.C
		began, worked := time.Now(), processorTime(b, unix.CLOCK_THREAD_CPUTIME_ID)
		for event := range m.Poll() {
			switch event.(type) {
			case engine.Reset, engine.CaughtUp, engine.Left, engine.Closed:
				b.Errorf("%T %+v", event, event)
			}
		}
		f.polls = append(f.polls, time.Since(began))
		f.work = append(f.work, processorTime(b, unix.CLOCK_THREAD_CPUTIME_ID)-worked)
		if h.act != nil && frame%6 == 0 {
			if _, err := m.Submit(h.act()); err != nil {
				b.Error(err)
			}
		}
		if began = time.Now(); h.draw != nil {
			h.draw(m)
		}
		f.draws = append(f.draws, time.Since(began))
	}
	return f
}

func processorTime(b *testing.B, clock int32) time.Duration {
	var used unix.Timespec
	if err := unix.ClockGettime(clock, &used); err != nil {
		b.Error(err)
	}
	return time.Duration(used.Nano())
}

func percentile(times []time.Duration, percent int) (milliseconds float64) {
	slices.Sort(times)
	return times[(len(times)-1)*percent/100].Seconds() * 1000
}

// BenchmarkLargeState has two peers poll at 60 Hz for as many seconds as it has iterations, so give
// it a count, such as -benchtime 10x. Cores and memory are the process's, divided among the peers.
func BenchmarkLargeState(b *testing.B) {
	g := newExpanseGame()
	for _, size := range extents {
		for _, h := range g.habits() {
			b.Run(size.name+"/"+h.name, func(b *testing.B) {
				matches := g.start(b, size.extent)
				var all frames
				second := func() {
					played := make([]frames, len(matches))
					var playing sync.WaitGroup
					for i, m := range matches {
						playing.Go(func() { played[i] = h.play(b, m, 60) })
					}
					playing.Wait()
					for _, f := range played {
						all = frames{append(all.polls, f.polls...), append(all.work, f.work...), append(all.draws, f.draws...)}
					}
				}
				second() // the first check after growing
				all = frames{}
				used := processorTime(b, unix.CLOCK_PROCESS_CPUTIME_ID)
				for b.Loop() {
					second()
				}
				peers := float64(len(matches))
				b.ReportMetric((processorTime(b, unix.CLOCK_PROCESS_CPUTIME_ID)-used).Seconds()/b.Elapsed().Seconds()/peers, "cores")
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				b.ReportMetric(float64(memory.HeapAlloc)/1e6/peers, "live-MB")
				b.ReportMetric(percentile(all.polls, 99), "poll-p99-ms")
				b.ReportMetric(percentile(all.polls, 100), "poll-worst-ms")
				b.ReportMetric(percentile(all.work, 99), "work-p99-ms")
				b.ReportMetric(percentile(all.draws, 99), "draw-p99-ms")
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}

// BenchmarkSnapshot times what a host and a joiner do under their locks.
func BenchmarkSnapshot(b *testing.B) {
	game := (*rules.Opaque)(newExpanseGame().Game).Unwrap()
	for _, size := range extents[1:] {
		b.Run(size.name, func(b *testing.B) {
			machine := rules.NewMachine(game, nil)
			ledger := host.Ledger{Machine: machine, Roster: host.Roster{Settings: msgs.Settings{MaxPlayers: 2, Rate: 30}}}
			machine.Lend(1).(*expanse).grow(engine.Context{}, size.extent) // while it is lent, no bytes are reused
			snapshot, err := ledger.Snapshot()
			if err != nil || len(snapshot) > msgs.MaxSnapshot {
				b.Fatalf("the snapshot has %d bytes: %v", len(snapshot), err)
			}
			b.Run("make", func(b *testing.B) {
				for b.Loop() {
					_, _ = ledger.Snapshot()
				}
				b.ReportMetric(float64(len(snapshot))/1e6, "MB")
			})
			b.Run("load", func(b *testing.B) {
				for b.Loop() {
					image, err := host.ReadImage(snapshot)
					if err == nil {
						err = ledger.Restore(image)
					}
					if err != nil {
						b.Fatal(err)
					}
				}
			})
		})
	}
}
