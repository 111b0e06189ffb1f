package engine

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine/internal/entity"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
)

// Action is a change to a [State] that a player can ask for, with parameters of type
// A. When two players race, one is ordered first, and the other is judged against
// the result.
//
// Every action goes through one pipeline, on every peer: the pause gate, permission,
// cooldown, Admit's verdict, Query, the sender's price limit, affordability, Execute, the charge,
// and the entry in the player's [Account]. Its rules need check none of that, and cannot skip any.
type Action[A any] struct {
	game       *rules.Game
	definition *rules.Action
}

// Rules say when an action is allowed and what it does. An error from Admit or Query
// refuses the action, and reaches its sender as a [Refused] event.
type Rules[S, A any] struct {
	// For is the group that may do the action until [Match.Permit] says otherwise. Admins
	// always may, and by default nobody else.
	For Group
	// Title heads a refusal, as in "Cannot build here".
	Title string
	// WhilePaused lets the action through the pause gate.
	WhilePaused bool
	// Cooldown is how long a player must wait after each success. It runs on in a pause.
	Cooldown time.Duration
	// Resubmit has the action submitted again if a lost fork undoes it. It then goes through the
	// whole pipeline against the winner's state, and may be refused. See [Reset.Undone].
	Resubmit bool

	// Admit, if set, runs on the host alone before it orders the action, and may read
	// streams and entities: is the ship near the pickup? It runs on the engine's goroutine, sees the
	// state without the actions that are still unconfirmed, and must change nothing.
	Admit func(*S, Admission, A) error
	// Query, if set, prices the action or refuses it. It runs for previews, and on every peer
	// when the action's turn comes, so it must be deterministic and change nothing. Check
	// here whatever a sender could get wrong.
	Query func(*S, Context, A) (Quote, error)
	// Execute makes the change, once all else has passed. It must be deterministic. It may be
	// nil if the quote's steps are the whole action. If it panics, the action is refused and
	// changes nothing; see [Panicked].
	Execute func(*S, Context, A)
}

// Free makes a Query rule for an action that has no price or position.
func Free[S, A any](check func(*S, Context, A) error) func(*S, Context, A) (Quote, error) {
	return func(state *S, at Context, action A) (Quote, error) { return Quote{}, check(state, at, action) }
}

// Admission is what the host knows when it orders an action. See [Stream.Seen] and [Entities.Seen].
type Admission struct {
	Context
	value    func(PlayerID, msgs.ValueKey) any
	entities func() *entity.Table
	now      time.Duration
}

// NewAction defines an action on a state. Its parameters take at most 16 KiB.
func NewAction[S, A any](state *State[S], name string, r Rules[S, A]) *Action[A] {
	game, g := state.game, state.game.rules()
	definition := &rules.Action{
		Name: name, Index: len(g.Actions), State: state.index,
		Shape: define[A](game, "action", name, g.Actions, maxDefinitions, func(d *rules.Action) string { return d.Name }),
		For:   cmp.Or(r.For, Admins), Title: r.Title, WhilePaused: r.WhilePaused, Cooldown: r.Cooldown, Resubmit: r.Resubmit,
	}
	switch {
	case r.Execute == nil && r.Query == nil:
		game.mistake("action", name, errors.New("it needs an Execute rule"))
	case slices.Contains(engineKinds, name):
		game.mistake("action", name, errors.New("the engine's own entries use this name"))
	}
	r.erase(definition)
	g.Actions = append(g.Actions, definition)
	return &Action[A]{g, definition}
}

// newStep defines an action that only another's Query can ask for. Its check may be nil.
func newStep[S, A any](state *State[S], name string, check func(*S, Context, A) error, execute func(*S, Context, A)) *rules.Action {
	definition := &rules.Action{Name: name, State: state.index, Shape: msgs.MustShape[A](), StepOf: state.game.rules()}
	r := Rules[S, A]{Execute: execute}
	if check != nil {
		r.Query = Free(check)
	}
	r.erase(definition)
	return definition
}

func (r Rules[S, A]) erase(definition *rules.Action) {
	if r.Admit != nil {
		definition.Admit = func(s any, at rules.Admission, action any) error {
			return r.Admit(s.(*S), Admission{contextOf(at.Moment), at.Value, at.Entities, at.Now}, *action.(*A))
		}
	}
	if r.Query != nil {
		definition.Query = func(s any, at rules.Moment, action any) (rules.Quote, error) {
			quote, err := r.Query(s.(*S), contextOf(at), *action.(*A))
			return quote.erase(), err
		}
	}
	if r.Execute != nil {
		definition.Execute = func(s any, at rules.Moment, action any) { r.Execute(s.(*S), contextOf(at), *action.(*A)) }
	}
}

// Submit asks for the action. Unless it returns an error, exactly one [Confirmed] or
// [Refused] event will carry the request, whatever happens to the host meanwhile.
func (a *Action[A]) Submit(m *Match, action A) (Request, error) { return m.Submit(a.With(action)) }

// With returns the action with its parameters filled in.
func (a *Action[A]) With(action A) Step {
	return Step{rules.Call{Action: a.definition, Params: &action}}
}

// Query returns at once what the pipeline would say of the action now, after this player's
// pending ones. It sends nothing, changes nothing, and promises nothing about a later Submit.
func (a *Action[A]) Query(m *Match, action A) Result { return m.Query(a.With(action)) }

// Price is [Action.Query] with no spending: the action need not be affordable.
func (a *Action[A]) Price(m *Match, action A) Result {
	return m.query(a.With(action), rules.Terms{NoSpend: true})
}

// Submit is [Action.Submit] for an action that comes as a step.
func (m *Match) Submit(step Step) (Request, error) {
	action := step.call.Action
	if refusal := m.checkDefined(action); refusal != nil {
		return 0, refusal
	}
	body, err := action.Shape.Encode(step.call.Params)
	if err != nil {
		return 0, err
	}
	wish := msgs.Wish{Action: uint16(action.Index), Body: body, MaxCost: step.call.MaxCost}
	return m.submit(pending{kind: action.Name, action: pointee(step.call.Params), wish: wish})
}

func (m *Match) checkDefined(action *rules.Action) *Refusal {
	switch {
	case m.game.Defines(action):
		return nil
	case action != nil && action.StepOf == m.game:
		return msgs.AsRefusal(msgs.ErrInvalid.Because(action.Name + " can only be among the steps of an action's Quote"))
	}
	return errOtherGame
}

// submit numbers a request and sends it.
func (m *Match) submit(p pending) (_ Request, err error) {
	v := m.seen()
	if len(v.open) >= maxUnpolledRequests {
		return 0, msgs.ErrBusy.Because("the results of earlier requests have not been polled")
	}
	if !m.lockPlaying(&err) {
		return 0, err
	}
	submit := m.handle.Peer.Replica().Submit
	if len(p.earlier) > 0 {
		submit = m.handle.Peer.Replica().Resubmit
	}
	number, err := submit(p.wish)
	m.unlock()
	if err != nil {
		return 0, err
	}
	p.request, p.submittedAt = Request(number), v.ledger.Mark.Index
	v.open, v.receipts.last = append(v.open, p), p.request
	v.dropForecast()
	return p.request, nil
}

// Query is [Action.Query] for an action that comes as a step.
func (m *Match) Query(step Step) Result { return m.query(step, rules.Terms{}) }
