package engine

import (
	"errors"
	"slices"

	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
)

// Action is a change to a [State] that a player can ask for, with parameters of type
// A. When two players race, one is ordered first, and the other is judged against
// the result.
type Action[A any] struct {
	game  *rules.Game
	index int
}

// Rules say when an action is allowed and what it does. An error from Admit or Query
// refuses the action, and reaches its sender as a [Refused] event.
type Rules[S, A any] struct {
	// For lists the groups that may do the action when a match starts.
	For Group
	// Admit, if set, runs on the host alone before it orders the action, and may read
	// streams: is the ship near the pickup? It runs on the engine's goroutine, sees the
	// state without the actions that are still unconfirmed, and must change nothing.
	Admit func(*S, Admission, A) error
	// Query, if set, runs on every peer when the action's turn comes. It must be
	// deterministic and change nothing. Check here whatever a sender could get wrong.
	Query func(*S, Context, A) error
	// Execute makes the change, once Query has passed. It must be deterministic.
	Execute func(*S, Context, A)
}

// Admission is what the host knows when it orders an action. See [Stream.Seen].
type Admission struct {
	Context
	value func(player PlayerID, stream int) any
}

// NewAction defines an action on a state. Its parameters take at most 16 KiB.
func NewAction[S, A any](state *State[S], name string, r Rules[S, A]) *Action[A] {
	game, g := state.game, state.game.rules()
	definition := rules.Action{
		Name: name, State: state.index,
		Shape: define[A](game, "action", name, g.Actions, maxDefinitions, func(d rules.Action) string { return d.Name }),
		Execute: func(s any, at rules.Moment, action any) {
			r.Execute(s.(*S), contextOf(at), *action.(*A))
		},
	}
	if r.Execute == nil {
		game.mistake("action", name, errors.New("it needs an Execute rule"))
	}
	if slices.Contains(engineKinds, name) {
		game.mistake("action", name, errors.New("the engine's own entries use this name"))
	}
	if r.Query != nil {
		definition.Query = func(s any, at rules.Moment, action any) error {
			return r.Query(s.(*S), contextOf(at), *action.(*A))
		}
	}
	if r.Admit != nil {
		definition.Admit = func(s any, at rules.Admission, action any) error {
			return r.Admit(s.(*S), Admission{contextOf(at.Moment), at.Value}, *action.(*A))
		}
	}
	g.Actions = append(g.Actions, definition)
	return &Action[A]{g, len(g.Actions) - 1}
}

// Submit asks for the action. Unless it returns an error, exactly one [Confirmed] or
// [Refused] event will carry the request, whatever happens to the host meanwhile.
func (a *Action[A]) Submit(m *Match, action A) (Request, error) {
	if a.game != m.game {
		return 0, errOtherGame
	}
	definition := &a.game.Actions[a.index]
	body, err := definition.Shape.Encode(&action)
	if err != nil {
		return 0, err
	}
	return m.submit(a.game, definition.Name, action, msgs.Wish{Action: uint16(a.index), Body: body})
}

// Query returns the error that the action's Query rule gives for this player on the
// state as it is now. It sends nothing, and promises nothing about a later Submit.
func (a *Action[A]) Query(m *Match, action A) error {
	if a.game != m.game {
		return errOtherGame
	}
	v := m.seen()
	self := v.ledger.Roster.Seated(v.self.Player, v.self.Incarnation)
	if self == nil {
		return ErrNotPlaying
	}
	at := rules.Moment{Time: m.Time(), Seed: v.ledger.Mark.Hash, Roster: &v.ledger.Roster, Member: self}
	return v.machine.Query(a.index, at, &action)
}
