package rules

import (
	"errors"
	"fmt"
	"slices"

	"github.com/peerfray/peerfray/msgs"
)

// Nested actions come from the game's own rules, but their number may follow from a player's input.
const (
	MaxNesting = 8
	MaxSteps   = 4096
)

var errNoWayBack = errors.New("a state cannot be copied, so a step could not be taken back")

// rehearse executes a quote's steps, and adds their costs to its own. After an error the machine
// holds those that came before, so the caller must drop it or roll it back.
func (m *Machine) rehearse(at Moment, quote *Quote) error {
	if !m.game.KeepTornWrites {
		quote.detachPosition()
	}
	r := rehearsal{Machine: m, at: at, cost: quote.Cost}
	err := r.run(quote.Steps, 1)
	quote.Cost = r.cost
	return err
}

// rehearsal runs nested actions, each against what those before it have done, so that their total is exact.
type rehearsal struct {
	*Machine
	at    Moment
	cost  int64
	steps int
}

func (r *rehearsal) run(steps []Call, depth int) error {
	for _, step := range r.detach(steps) {
		if r.steps++; depth > MaxNesting || r.steps > MaxSteps {
			return msgs.ErrTooLarge.Because(fmt.Sprintf("an action has at most %d steps, nested %d deep", MaxSteps, MaxNesting))
		}
		if !r.game.nests(step.Action) {
			return msgs.ErrInvalid.Because("a step is not one of this game's actions")
		}
		at := r.at
		at.Step = r.steps
		quote, err := r.quote(at, step)
		if err != nil {
			return err
		}
		before := r.cost
		if r.cost += quote.Cost; r.cost < before != (quote.Cost < 0) {
			return msgs.ErrTooLarge.Because("the cost overflows")
		}
		if err := r.run(quote.Steps, depth+1); err != nil {
			return err
		}
		if err := step.checkCost(r.cost - before); err != nil && r.funds() != nil {
			return err
		}
		if r.readable(step.Action.State); r.journal.broken {
			return errNoWayBack
		}
		r.execute(at, step)
	}
	return nil
}

// detach copies the parameters of the steps that can still run. A Query may have made them from
// parts of a state, which an earlier step is about to change.
func (r *rehearsal) detach(steps []Call) []Call {
	if r.game.KeepTornWrites {
		return steps
	}
	steps = slices.Clone(steps)
	for i, step := range steps[:min(len(steps), MaxSteps-r.steps)] {
		if !r.game.nests(step.Action) {
			break
		}
		steps[i].detach()
	}
	return steps
}
