package engine

import (
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
)

// Predicted returns the state as it will be if this player's pending actions come next, so
// that a game can show them at once. It is worked out again after every entry, and so corrects
// itself when one is refused or another player's comes first. With none pending it is
// [State.Get]; otherwise it costs a copy of the state, in which a [SortedMap] is free. The same
// cautions apply: after the next poll its memory is used again.
func (s *State[S]) Predicted(m *Match) *S {
	if s.game.rules() != m.game {
		return nil
	}
	return m.forecast().Lend(s.index).(*S)
}

// Ghost returns a copy of the predicted state with one more action applied free of charge, to
// draw as a preview. Nothing is sent. If the action is refused, the state is the predicted one.
func (s *State[S]) Ghost(m *Match, step Step) (*S, Result) {
	at, refusal := m.ownMoment(step)
	if s.game.rules() != m.game {
		return nil, resultOf(nil, errOtherGame)
	}
	if refusal != nil {
		return m.forecast().Give(s.index).(*S), resultOf(nil, refusal)
	}
	ghost, verdict := m.forecast().Ghost(at, step.call)
	return ghost.Give(s.index).(*S), resultOf(&verdict, verdict.Refusal)
}

func (m *Match) query(step Step, terms rules.Terms) Result {
	at, refusal := m.ownMoment(step)
	if refusal != nil {
		return resultOf(nil, refusal)
	}
	verdict := m.forecast().Query(at, step.call, terms)
	return resultOf(&verdict, verdict.Refusal)
}

// ownMoment returns the moment at which a step of this player's would apply, after its pending ones.
func (m *Match) ownMoment(step Step) (rules.Moment, *msgs.Refusal) {
	v := m.seen()
	switch self, refusal := v.seat(), m.checkDefined(step.call.Action); {
	case refusal != nil:
		return rules.Moment{}, refusal
	case self == nil:
		return rules.Moment{}, msgs.ErrNotPlaying
	default:
		return m.forecast().MomentAt(&v.ledger, m.Clock(), self), nil
	}
}

// forecast returns the states with this player's pending actions applied.
func (m *Match) forecast() *rules.Machine {
	v := m.seen()
	self := v.seat()
	if len(v.open) == 0 || self == nil {
		return v.machine
	}
	if v.forecast == nil {
		clock := m.Clock()
		v.forecast = v.machine.Scratch()
		for _, request := range v.open {
			if request.wish.Amendment == nil {
				_, _ = v.forecast.Perform(v.forecast.MomentAt(&v.ledger, clock, self), request.wish, nil)
			}
		}
	}
	return v.forecast
}

// dropForecast has the forecast worked out again. The game may read the old one until it next polls.
func (v *view) dropForecast() {
	if v.forecast != nil {
		v.dropped, v.forecast = v.forecast, nil
	}
}

// recall ends what the game was lent, which was good until this poll.
func (v *view) recall() {
	v.machine.Recall()
	if v.dropped != nil {
		v.dropped.Release()
		v.dropped = nil
	}
}
