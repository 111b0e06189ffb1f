package engine_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

// plots counts the digs of each plot, in a slice or in a sorted map.
type plots struct {
	List   []int
	Sorted engine.SortedMap[int, int]
}

const plotCount = 1 << 17 // a megabyte of either

func (p *plots) digs(plot int) int {
	if p.List != nil {
		return p.List[plot]
	}
	digs, _ := p.Sorted.Get(plot)
	return digs
}

type field struct {
	*table
	match   *engine.Match
	state   *engine.State[plots]
	dig     *engine.Action[int] // refuses a negative plot
	each    *engine.Action[[]int]
	replace *engine.Action[[]int] // keeps its parameter as the list
	survey  *engine.Action[int]   // quotes the list as its data
}

func newField(t *testing.T, sorted bool) field {
	game := engine.NewGame("field", "1")
	var start engine.SortedMap[int, int]
	for plot := 0; sorted && plot < plotCount; plot++ {
		start.Set(plot, 0)
	}
	f := field{state: engine.NewState(game, "plots", engine.Hooks[plots]{New: func() plots {
		if sorted {
			return plots{Sorted: start}
		}
		return plots{List: make([]int, plotCount)}
	}})}
	f.dig = engine.NewAction(f.state, "dig", engine.Rules[plots, int]{
		For: engine.Players,
		Query: engine.Free(func(_ *plots, _ engine.Context, plot int) error {
			if plot < 0 {
				return engine.ErrInvalid
			}
			return nil
		}),
		Execute: func(p *plots, _ engine.Context, plot int) {
			if sorted {
				p.Sorted.Set(plot, p.digs(plot)+1)
			} else {
				p.List[plot]++
			}
		},
	})
	f.each = newEach(f.state, f.dig)
	f.replace = engine.NewAction(f.state, "replace", engine.Rules[plots, []int]{
		For: engine.Players, Execute: func(p *plots, _ engine.Context, list []int) { p.List = list },
	})
	f.survey = engine.NewAction(f.state, "survey", engine.Rules[plots, int]{
		For: engine.Players, Execute: func(*plots, engine.Context, int) {},
		Query: func(p *plots, _ engine.Context, _ int) (engine.Quote, error) { return engine.Quote{Data: p.List}, nil },
	})
	f.table = newTable(t, game, 2, enginetest.Options{Seed: 1})
	f.match = f.peers[1].Match
	return f
}

// newEach defines an action that takes a step for each number.
func newEach[S any](state *engine.State[S], step *engine.Action[int]) *engine.Action[[]int] {
	return engine.NewAction(state, "each", engine.Rules[S, []int]{
		For: engine.Players,
		Query: func(_ *S, _ engine.Context, all []int) (quote engine.Quote, _ error) {
			for _, n := range all {
				quote.Steps = append(quote.Steps, step.With(n))
			}
			return quote, nil
		},
	})
}

func allocated(by func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	by()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestPreviewsOfALargeStateNeedNoNewCopy(t *testing.T) {
	for _, sorted := range []bool{false, true} {
		f := newField(t, sorted)
		for round := 1; round <= 6; round++ {
			f.sent(f.dig.Submit(f.match, 5))
			bytes := allocated(func() {
				f.must(f.state.Predicted(f.match).digs(5) == round && f.state.Get(f.match).digs(5) == round-1, "round %d is wrong", round)
				f.must(f.each.Query(f.match, []int{5, 6}).Status == engine.OK && f.each.Query(f.match, []int{5, -1}).Status != engine.OK, "a query is wrong")
				if sorted {
					ghost, _ := f.state.Ghost(f.match, f.dig.With(5))
					f.must(ghost.digs(5) == round+1, "the ghost has %d digs", ghost.digs(5))
				}
			})
			f.must(bytes < plotCount || !sorted && round == 1, "with sorted=%v, round %d allocated %d bytes", sorted, round, bytes)
			f.pass(100 * time.Millisecond)
		}
		f.expect(f.peers[1], "invalid")(f.each.Submit(f.match, []int{5, -1}))
		late := f.add()
		f.pass(2 * time.Second)
		f.must(f.state.Get(late.Match).digs(5) == 6 && f.state.Get(late.Match).digs(6) == 0, "a joiner has %d digs", f.state.Get(late.Match).digs(5))
	}
}

func TestAForecastLastsUntilThePollAndAGhostForGood(t *testing.T) {
	f := newField(t, false)
	dig := func() *plots {
		f.sent(f.dig.Submit(f.match, 5))
		return f.state.Predicted(f.match)
	}
	for round := range 3 {
		first, second, third := dig(), dig(), dig()
		f.must(first.digs(5) == 3*round+1 && second.digs(5) == 3*round+2 && third.digs(5) == 3*round+3, "round %d changed a forecast", round)
		f.pass(100 * time.Millisecond)
	}
	dig()
	applied, _ := f.state.Ghost(f.match, f.dig.With(5))
	refused, _ := f.state.Ghost(f.match, f.dig.With(-1))
	for range 8 {
		f.pass(time.Second)
		dig()
	}
	f.must(applied.digs(5) == 11 && refused.digs(5) == 10, "the ghosts now have %d and %d digs", applied.digs(5), refused.digs(5))
}

func TestWhatAPreviewReturnsOutlivesTheForecast(t *testing.T) {
	for name, preview := range map[string]func(field) []int{
		"a query's data": func(f field) []int { return f.survey.Query(f.match, 0).Data.([]int) },
		"a ghost's data": func(f field) []int {
			_, result := f.state.Ghost(f.match, f.survey.With(0))
			return result.Data.([]int)
		},
		"a ghost's parameters": func(f field) []int {
			ghost, _ := f.state.Ghost(f.match, f.replace.With(f.state.Predicted(f.match).List))
			return ghost.List
		},
	} {
		f := newField(t, false)
		f.sent(f.dig.Submit(f.match, 5))
		kept := preview(f)
		for range 3 {
			f.pass(100 * time.Millisecond)
			f.sent(f.dig.Submit(f.match, 5))
			f.state.Predicted(f.match)
		}
		f.must(kept[5] == 1, "%s now has %d digs", name, kept[5])
	}
}
