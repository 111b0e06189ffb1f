package rollback

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/rollback/internal/snapshot"
)

// syncDepth is how many frames a sync test rolls back.
const syncDepth = 8

// Script gives the inputs for a frame, as each seat would give them to [Session.Advance]. It may
// look at the state before the frame, as a bot would, and must not change it.
type Script[S any, I comparable] func(state *S, frame int) (bySeat [][]I)

func (script Script[S, I]) lineup(state *S, frame int) (l lineup[I], err error) {
	for seat, inputs := range script(state, frame) {
		if seat >= engine.MaxPlayers || len(inputs) > MaxLocal {
			return l, fmt.Errorf("frame %d: the script has more than %d seats, or more than %d players at one", frame, engine.MaxPlayers, MaxLocal)
		}
		l.Seats[seat] = controlsOf(inputs)
	}
	return l, nil
}

// Run plays so many frames with no match and no rollback, and returns the state after them.
// Compare its [Game.Hash] between platforms.
func (g *Game[S, I]) Run(frames int, script Script[S, I]) (*S, error) {
	if err := g.engine.Err(); err != nil {
		return nil, err
	}
	state := g.rules.New()
	var frame Frame[I]
	var last lineup[I]
	for number := 1; number <= frames; number++ {
		now, err := script.lineup(&state, number)
		if err != nil {
			return nil, err
		}
		g.step(&state, &frame, number, &last, &now)
		last = now
	}
	return &state, nil
}

// SyncTest checks that the game is deterministic, for its own tests. After every frame it rolls back
// eight, to a state that has been encoded as it would be for a joiner, and runs them again. The error
// names the first frame that came out differently, and the field.
func (g *Game[S, I]) SyncTest(frames int, script Script[S, I]) error {
	if err := g.engine.Err(); err != nil {
		return err
	}
	first, again := g.rules.New(), g.rules.New()
	if err := g.compare(&first, &again); err != nil {
		return fmt.Errorf("two calls of New differ: %w", err)
	}
	history := []syncFrame[S, I]{{state: &first}}
	var frame Frame[I]
	for number := 1; number <= frames; number++ {
		last := &history[len(history)-1]
		now, err := script.lineup(last.state, number)
		if err != nil {
			return err
		}
		// The state itself is stepped and its copy kept, as in the log. If two of its parts share
		// memory, they then do in this run and not in the next.
		state := last.state
		if last.state, err = g.recode(state); err != nil {
			return fmt.Errorf("frame %d: %w", number-1, err)
		}
		g.step(state, &frame, number, &last.lineup, &now)
		history = append(history[max(0, len(history)-syncDepth):], syncFrame[S, I]{number, state, now, slices.Clone(frame.emitted)})
		if err := g.rerun(history); err != nil {
			return err
		}
	}
	return nil
}

type syncFrame[S any, I comparable] struct {
	number  int
	state   *S
	lineup  lineup[I]
	effects []any
}

func (g *Game[S, I]) rerun(history []syncFrame[S, I]) error {
	state, err := g.recode(history[0].state)
	if err != nil {
		return err
	}
	var frame Frame[I]
	for i := 1; i < len(history); i++ {
		was := &history[i]
		g.step(state, &frame, was.number, &history[i-1].lineup, &was.lineup)
		if err := g.compare(was.state, state); err != nil {
			return fmt.Errorf("frame %d came out differently when it was run again: %w", was.number, err)
		}
		if !slices.EqualFunc(was.effects, frame.emitted, reflect.DeepEqual) {
			return fmt.Errorf("frame %d emitted %+v, and %+v when it was run again", was.number, was.effects, frame.emitted)
		}
	}
	return nil
}

func (g *Game[S, I]) recode(state *S) (*S, error) {
	data, err := g.shape.Encode(state)
	if err != nil {
		return nil, err
	}
	decoded, err := g.shape.Decode(data)
	if err != nil {
		return nil, err
	}
	return decoded.(*S), nil
}

func (g *Game[S, I]) compare(first, second *S) error {
	if g.Hash(first) == g.Hash(second) {
		return nil
	}
	where := snapshot.Diff(first, second)
	if where == "" {
		where = " differs only in what is nil and what is empty, or in the sign of a zero"
	}
	return fmt.Errorf("%v%s", reflect.TypeFor[S](), where)
}
