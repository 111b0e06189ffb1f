package rollback

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/msgs/bits"
)

type stick struct {
	Axes [2]int16
	Fire bool
}

var stickCodec = codec[stick]{size: 5}

func TestABatchArrivesAsItWasPacked(t *testing.T) {
	given := rapid.Ptr(rapid.Map(rapid.SliceOfN(rapid.Make[stick](), 0, MaxLocal), controlsOf), true)
	rapid.Check(t, func(t *rapid.T) {
		sent := make([][engine.MaxPlayers]*controls[stick], greatestBatch)
		for _, seat := range rapid.SliceOfN(rapid.IntRange(0, engine.MaxPlayers-1), 0, 3).Draw(t, "seats") {
			for i := range sent {
				if sent[i][seat] = given.Draw(t, "controls"); i > 0 && rapid.Bool().Draw(t, "held") {
					sent[i][seat] = sent[i-1][seat]
				}
			}
		}
		got, err := stickCodec.unpackBatch(stickCodec.packBatch(len(sent), func(seat, i int) *controls[stick] { return sent[i][seat] }), len(sent))
		if err != nil || !reflect.DeepEqual(got, sent) {
			t.Fatal(got, err)
		}
	})
}

func FuzzInputs(f *testing.F) {
	x := exchange[stick]{codec: stickCodec, reach: 50}
	x.put(0, 7, controlsOf([]stick{{Fire: true}, {Axes: [2]int16{-1, 300}}}))
	body, _ := x.packetFor(0, 1, 3, maxRepeated)
	f.Add(body)
	f.Add([]byte{0xff, 0xff, 0xff, 0xff, 0x0f, 1, 0xff, 2, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = stickCodec.unpackBatch(data, greatestBatch)
		var p packet
		p.Unpack(bits.NewReader(data))
		x := exchange[stick]{codec: stickCodec, reach: 50}
		x.receive(1, p, 3, false)
		for frame := range 100 {
			if c := x.at(1, frame+1); c != nil && (c.Count > MaxLocal || frame < 3 || frame >= 53) {
				t.Fatalf("frame %d has %+v", frame+1, c)
			}
		}
		x.packetFor(0, 1, 3, maxRepeated)
	})
}

func TestALoopAtTheFrameRateGetsOneTickAtEachCall(t *testing.T) {
	const frame = time.Second / 60
	random, m, uneven := rand.New(rand.NewPCG(1, 1)), metronome{rate: 60}, 0
	for call := range time.Duration(6000) {
		// The screen is a thousandth slow, so it loses six frames, and its calls are up to 4 ms late.
		if m.advance(call*frame*1001/1000+time.Duration(random.IntN(4000))*time.Microsecond) != 1 && call > 0 {
			uneven++
		}
	}
	if uneven > 6 || m.tick < 6004 || m.tick > 6006 {
		t.Errorf("%d calls were uneven, and it ended at tick %d", uneven, m.tick)
	}
}

type loop struct{ frame func() }

func (loop) Handle(engine.Event) {}
func (l loop) Frame()            { l.frame() }

// playing returns the sessions of a match of two, in which virtual time then stands still.
func playing[S any](t testing.TB, rules Rules[S, uint32]) (*enginetest.Sim, []*Session[S, uint32]) {
	game, sessions := engine.NewGame("test", "1"), []*Session[S, uint32]{}
	shared := New(game, "test", rules)
	sim := enginetest.New(game, enginetest.Options{Rate: 60, Network: enginetest.Conditions{Delay: 80 * time.Millisecond}, Play: func(p *enginetest.Peer) enginetest.Player {
		s := shared.Start(p.Match)
		sessions = append(sessions, s)
		return loop{func() { s.Advance(0) }}
	}})
	sim.Add("host")
	sim.Add("guest")
	if err := sim.Run(5 * time.Second); err != nil {
		t.Fatal(err)
	}
	return sim, sessions
}

func TestAGuestCannotSettleFramesThatTheHostIsAboutTo(t *testing.T) {
	sim, sessions := playing(t, Rules[uint32, uint32]{Step: func(sum *uint32, f *Frame[uint32]) {
		for _, p := range f.Players {
			*sum += p.Input
		}
	}})
	guest, forged := sessions[1], controlsOf([]uint32{1})
	for first := guest.timeline.verified + 1; first < guest.shown+60; first += greatestBatch {
		runs := guest.game.codec.packBatch(greatestBatch, func(int, int) *controls[uint32] { return &forged })
		if _, err := guest.game.settle.Submit(guest.match, batch{First: first, Runs: runs}); err != nil {
			t.Fatal(err)
		}
	}
	if err := sim.Run(2 * time.Second); err != nil || *sessions[0].State() != 0 {
		t.Errorf("%v, and the forged inputs sum to %d", err, *sessions[0].State())
	}
}

type body struct {
	X, Y, DX, DY int64
	Kind, Health int32
}

const bodySize = 40

// mispredict returns a function that has Advance roll back eight frames, of a step that does nothing.
func mispredict[S any](t testing.TB, state S) func() {
	_, sessions := playing(t, Rules[S, uint32]{New: func() S { return state }, Step: func(*S, *Frame[uint32]) {}})
	s, input := sessions[1], uint32(0)
	return func() {
		input++
		s.inputs.put(0, s.shown-7, controlsOf([]uint32{input}))
		if s.Advance(0); s.stats.Depth != 8 {
			t.Fatalf("it rolled back %d frames", s.stats.Depth)
		}
	}
}

// shapes are states of so many kilobytes. The last is as scattered as a state gets.
func shapes(kilobytes int) map[string]func(testing.TB) func() {
	bodies := kilobytes * 1000 / bodySize
	return map[string]func(testing.TB) func(){
		"a slice": func(t testing.TB) func() { return mispredict(t, make([]body, bodies)) },
		"slices of ten": func(t testing.TB) func() {
			squads := make([][]body, bodies/10)
			for i := range squads {
				squads[i] = make([]body, 10)
			}
			return mispredict(t, squads)
		},
		"a map": func(t testing.TB) func() {
			byID := map[int32]body{}
			for id := range int32(bodies) {
				byID[id] = body{}
			}
			return mispredict(t, byID)
		},
	}
}

func TestARollbackAllocatesNothing(t *testing.T) {
	for name, start := range shapes(10) {
		if allocations := testing.AllocsPerRun(50, start(t)); allocations > 0 {
			t.Errorf("with %s it allocates %v times", name, allocations)
		}
	}
}

func BenchmarkRollback(b *testing.B) {
	for _, kilobytes := range []int{10, 100} {
		for name, start := range shapes(kilobytes) {
			b.Run(fmt.Sprint(kilobytes, " KB in ", name), func(b *testing.B) {
				rollBack := start(b)
				for b.ReportAllocs(); b.Loop(); {
					rollBack()
				}
			})
		}
	}
}
