package rollback

import (
	"errors"
	"reflect"
	"slices"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs"
)

// resultSeconds is how long, in settled frames, a result that its action refuses is kept.
const resultSeconds = 10

// result is an effect of a settled frame that feeds an action. It waits in the replicated state, so
// that it is performed once whoever hosts. It is not performed along with its batch, because a
// refusal would then take the frames with it.
type result struct {
	Serial  uint64
	Frame   int
	Outcome int
	Body    []byte
}

// outcome is a type of effect that feeds an action.
type outcome struct {
	typ    reflect.Type
	encode func(effect any) ([]byte, error)
	decode func(body []byte) (engine.Step, error)
}

// Feed has an action performed for each effect of type A that a settled frame emits, such as a goal
// for a table of scores. Each is performed once and in order, whatever happens to the host, and
// never for a frame that was only predicted. It is part of the definition.
//
// The action runs as a nested step, so it needs no permission, and its context's player is whoever
// settled the frame, so it should have no price. If its Query refuses it, the game goes on without it.
func Feed[S any, I comparable, A any](game *Game[S, I], action *engine.Action[A]) {
	typ := reflect.TypeFor[A]()
	shape, err := msgs.ShapeOf(typ)
	if err != nil {
		return // the action's definition has reported it
	}
	if slices.ContainsFunc(game.outcomes, func(o outcome) bool { return o.typ == typ }) {
		game.mistake(errors.New("two actions are fed by effects of type " + typ.String()))
	}
	game.outcomes = append(game.outcomes, outcome{
		typ:    typ,
		encode: func(effect any) ([]byte, error) { return shape.Encode(new(effect.(A))) },
		decode: func(body []byte) (engine.Step, error) {
			params, err := shape.Decode(body)
			if err != nil {
				return engine.Step{}, err
			}
			return action.With(*params.(*A)), nil
		},
	})
}

var errNoResult = &engine.Refusal{Code: "no_result", Message: "the result has been performed already"}

func (g *Game[S, I]) defineResults() {
	find := func(s *settled[S, I], serial uint64) int {
		return slices.IndexFunc(s.Results, func(r result) bool { return r.Serial == serial })
	}
	g.perform = engine.NewAction(g.state, g.name+resultSuffix, engine.Rules[settled[S, I], uint64]{
		For: engine.Everyone, WhilePaused: true,
		Query: func(s *settled[S, I], _ engine.Context, serial uint64) (engine.Quote, error) {
			i := find(s, serial)
			if i < 0 || s.Results[i].Outcome >= len(g.outcomes) {
				return engine.Quote{}, errNoResult
			}
			step, err := g.outcomes[s.Results[i].Outcome].decode(s.Results[i].Body)
			return engine.Quote{Steps: []engine.Step{step}}, err
		},
		// Results are submitted in order, so any before this one have been refused.
		Execute: func(s *settled[S, I], _ engine.Context, serial uint64) {
			s.Results = slices.Delete(s.Results, 0, find(s, serial)+1)
		},
	})
	g.engine.Action(g.name + resultSuffix).Unmissed = true
}

func (g *Game[S, I]) keepResults(s *settled[S, I], effects []any) {
	for _, effect := range effects {
		i := slices.IndexFunc(g.outcomes, func(o outcome) bool { return o.typ == reflect.TypeOf(effect) })
		if i < 0 {
			continue
		}
		body, err := g.outcomes[i].encode(effect)
		if err != nil {
			panic(err) // the engine reports it as the game's bug
		}
		s.LastResult++
		s.Results = append(s.Results, result{s.LastResult, s.Frame, i, body})
	}
}

func (g *Game[S, I]) expireResults(s *settled[S, I]) {
	s.Results = slices.DeleteFunc(s.Results, func(r result) bool { return r.Frame < s.Frame-resultSeconds*g.rules.Rate })
}
