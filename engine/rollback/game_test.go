package rollback_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/rollback"
)

// mistakeOf returns what starting a match says of some rules.
func mistakeOf[S any, I comparable](rules rollback.Rules[S, I]) error {
	if rules.Step == nil {
		rules.Step = func(*S, *rollback.Frame[I]) {}
	}
	game, _ := define(rules)
	return start(game)
}

func start(game *engine.Game) error {
	_, err := enginetest.New(game, enginetest.Options{}).Start("founder")
	return err
}

func TestABadDefinitionIsRefusedWithItsReason(t *testing.T) {
	type ball struct{ Spin []float32 }
	stepless, _ := define(rollback.Rules[int, int8]{})
	for want, err := range map[string]error{
		"field Ball: field Spin: platforms round floats": mistakeOf(rollback.Rules[struct{ Ball ball }, int8]{}),
		"field X: an input may hold no floats":           mistakeOf(rollback.Rules[int, struct{ X float64 }]{Floats: true}),
		"only booleans and sized integers":               mistakeOf(rollback.Rules[int, int]{}),
		"takes 33 bytes, and the limit is 32":            mistakeOf(rollback.Rules[int, [33]byte]{}),
		"an unexported field":                            mistakeOf(rollback.Rules[struct{ hidden int }, int8]{}),
		"Rate is 5, and must be 10 to 240":               mistakeOf(rollback.Rules[int, int8]{Rate: 5}),
		"Deadline is -1":                                 mistakeOf(rollback.Rules[int, int8]{Deadline: -1}),
		"Window is 8 frames":                             mistakeOf(rollback.Rules[int, int8]{Window: 8}),
		"it needs a Step":                                start(stepless),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, not %q", err, want)
		}
	}
	must(t, mistakeOf(rollback.Rules[ball, int8]{Floats: true}))
}

type world struct {
	Dice    rand.PCG
	Units   map[int]int
	Order   []int
	Twins   [2][]int
	Counter struct{ Value int }
}

func TestASyncTestNamesWhatDiffers(t *testing.T) {
	outside := 0
	for want, step := range map[string]func(*world, *rollback.Frame[int8]){
		"": func(w *world, f *rollback.Frame[int8]) {
			w.Units[rand.New(&w.Dice).IntN(8)] += int(f.Players[0].Input)
			f.Emit(w.Units[0])
		},
		"frame 5 came out differently when it was run again: rollback_test.world.Counter.Value is 1, and then 2": func(w *world, f *rollback.Frame[int8]) {
			if f.Number == 5 {
				outside++
				w.Counter.Value = outside
			}
		},
		"world.Order[": func(w *world, _ *rollback.Frame[int8]) {
			for id := range w.Units {
				w.Order = append(w.Order, id)
			}
		},
		"world.Units[3] is": func(w *world, _ *rollback.Frame[int8]) { w.Units[3] = rand.Int() },
		"world.Twins[1][0] is": func(w *world, _ *rollback.Frame[int8]) {
			if w.Twins[0] == nil {
				shared := []int{0}
				w.Twins = [2][]int{shared, shared}
			}
			w.Twins[0][0]++
		},
		"frame 1 emitted": func(_ *world, f *rollback.Frame[int8]) { f.Emit(rand.Int()) },
	} {
		_, game := define(rollback.Rules[world, int8]{New: func() world { return world{Units: map[int]int{1: 0, 2: 0, 3: 0, 4: 0}} }, Step: step})
		err := game.SyncTest(100, func(_ *world, frame int) [][]int8 { return [][]int8{{int8(frame)}} })
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, not %q", err, want)
		}
	}
}
