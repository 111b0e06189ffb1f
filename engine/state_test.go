package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

func TestAWriteToAStateThatNoRuleTouchesIsNoticedWithinTwoSeconds(t *testing.T) {
	game := engine.NewGame("museum", "1")
	shelf := engine.NewState(game, "shelf", engine.Hooks[[]int]{New: func() []int { return make([]int, 10_000) }})
	other := engine.NewAction(engine.NewState(game, "visits", engine.Hooks[int]{}), "visit", engine.Rules[int, int]{
		For: engine.Players, Execute: func(visits *int, _ engine.Context, n int) { *visits += n },
	})
	for name, reach := range map[string]func(*engine.Match) *[]int{
		"Get": shelf.Get,
		"Predicted": func(m *engine.Match) *[]int {
			_, _ = other.Submit(m, 1)
			return shelf.Predicted(m)
		},
		"Ghost": func(m *engine.Match) *[]int {
			ghost, _ := shelf.Ghost(m, other.With(1))
			return ghost
		},
	} {
		tb := newTable(t, game, 2, enginetest.Options{})
		tb.pass(3 * time.Second)
		p := tb.peers[1]
		(*reach(p.Match))[9_999] = 1
		// The simulator fails at a Reset for a desync that it did not cause.
		err := tb.sim.Run(2 * time.Second)
		tb.must(err != nil && strings.Contains(err.Error(), "different states"), "a write through %s gave %v", name, err)
	}
}
