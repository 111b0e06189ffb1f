package engine

import (
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
)

// Position is a place in a game's world, in whatever whole units it likes.
type Position = rules.Position

// Quote is what an action's Query rule says of an action that it allows.
type Quote struct {
	// Cost is charged once, to the game's [Funds]. A negative one is income.
	Cost int64
	// Category says what the money is for.
	Category string
	// Position, if set, becomes that of the player's [Account].
	Position *Position
	// Data is passed on in the [Result].
	Data any
	// Steps are nested actions, on any of the game's states, which run in order before this
	// one's Execute. Each is queried against what the earlier ones did, and adds its cost to
	// this one's. If any is refused, none has an effect. This action's gates stand for theirs,
	// and their Admit rules do not run. They cost what their rules do, unless one is refused after
	// another has run: taking that back costs a copy of the states in use.
	Steps []Step
}

// Step is an action with its parameters. [Action.With] makes one.
type Step struct{ call rules.Call }

// AtMost returns the step with the most that its sender will pay for it, nested steps included.
// Pass the price that the player was shown: if another player's action comes first and raises it,
// this one is refused with [ErrTooExpensive]. A negative limit is the least income to accept.
// The limit has no effect while the game has no [Funds].
func (s Step) AtMost(cost int64) Step {
	s.call.MaxCost = &cost
	return s
}

func (q Quote) erase() rules.Quote {
	erased := rules.Quote{Cost: q.Cost, Category: q.Category, Position: q.Position, Data: q.Data}
	for _, step := range q.Steps {
		erased.Steps = append(erased.Steps, step.call)
	}
	return erased
}

// Status is [OK], or the code of a [Refusal], such as "paused", "forbidden", "cooling_down" or
// "cannot_afford".
type Status string

// OK is the status of an action that was, or would be, applied.
const OK Status = "ok"

// Result is what became, or would become, of an action.
type Result struct {
	Status Status
	// Title and Message explain a refusal.
	Title, Message string

	// The rest is the [Quote], with the steps' costs added. It is set if the action was
	// allowed, or was refused only for its cost. With no funds, Cost is zero.
	Cost     int64
	Category string
	Position *Position
	Data     any
}

// Err returns the refusal, or nil if the status is [OK].
func (r Result) Err() error {
	if r.Status == OK {
		return nil
	}
	return &Refusal{Code: string(r.Status), Message: r.Message}
}

// resultOf takes nil for a request that never reached the pipeline.
func resultOf(verdict *rules.Verdict, refusal *msgs.Refusal) Result {
	result := Result{Status: OK}
	if verdict != nil {
		result.Cost, result.Category, result.Position, result.Data = verdict.Cost, verdict.Category, verdict.Position, verdict.Data
	}
	if refusal != nil {
		if result.Status, result.Message = Status(refusal.Code), refusal.Message; result.Status == OK {
			result.Status = "refused" // a game's own code must not read as success
		}
		if verdict != nil {
			result.Title = verdict.Action.Title
		}
	}
	return result
}
