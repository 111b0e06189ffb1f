package rules

import (
	"fmt"
	"log/slog"
	"reflect"
	"runtime/debug"
	"slices"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// Machine is one copy of a game's states. It is a [host.Machine].
type Machine struct {
	// States holds a pointer to each state, in the order of the game's definitions.
	States []any

	game *Game
	log  *slog.Logger
	// borrowed marks the states that are still the parent's. It is nil unless this is a fork.
	borrowed []bool
}

// NewMachine returns the game's states as a match starts with them.
func NewMachine(game *Game, log *slog.Logger) *Machine {
	m := &Machine{game: game, log: log}
	for _, state := range game.States {
		m.States = append(m.States, state.New())
	}
	return m
}

// Book returns the pipeline's own state.
func (m *Machine) Book() *Book { return m.States[0].(*Book) }

// Fork returns a machine that can be changed without changing this one. It copies a state only
// when it first writes to it, so it is good only until this one changes.
func (m *Machine) Fork() *Machine {
	return &Machine{States: slices.Clone(m.States), game: m.game, log: m.log, borrowed: slices.Repeat([]bool{true}, len(m.States))}
}

// writable is called only under guard, which turns a state that cannot be copied into a refusal.
func (m *Machine) writable(index int) any {
	if m.borrowed != nil && m.borrowed[index] {
		own, err := m.game.States[index].Shape.Clone(m.States[index])
		if err != nil {
			panic(err)
		}
		m.States[index], m.borrowed[index] = own, false
	}
	return m.States[index]
}

// adopt takes over what a fork has changed. Pointers to this machine's own states stay good.
func (m *Machine) adopt(fork *Machine) {
	for i, state := range fork.States {
		switch {
		case state == m.States[i] || fork.borrowed[i]:
		case m.borrowed != nil && m.borrowed[i]:
			m.States[i], m.borrowed[i] = state, false
		default:
			reflect.ValueOf(m.States[i]).Elem().Set(reflect.ValueOf(state).Elem())
		}
	}
}

// MomentAt returns the moment at which a member would act, at a time on the clock, if its
// entry came right after a ledger's last.
func (m *Machine) MomentAt(ledger *host.Ledger, clock time.Duration, member *host.Member) Moment {
	return Moment{Time: m.Book().Time(clock), Clock: clock, Seed: ledger.Mark.Hash, Host: ledger.Epoch.Host, Roster: &ledger.Roster, Member: member}
}

// Apply runs the hooks for one entry: deadlines first, so that an action sees whatever fell
// due before it, then roster changes, then the action. It returns that action's *Verdict.
func (m *Machine) Apply(e *msgs.Entry, roster *host.Roster, changes *host.Changes) (any, *msgs.Refusal) {
	at := Moment{Time: m.Book().Time(e.Time), Clock: e.Time, Seed: e.Hash, Host: e.Epoch.Host, Roster: roster}
	for i := range m.game.States {
		m.applyHooks(i, at, changes)
	}
	request := e.Request
	if request == nil || request.Wish.Amendment != nil || changes.Refusal != nil {
		return nil, nil
	}
	call, refusal := m.Decode(request.Wish)
	if refusal != nil {
		return nil, refusal
	}
	at.Member = roster.Find(request.Player)
	verdict := m.Perform(at, call, Terms{Veto: request.Refusal})
	return &verdict, verdict.Refusal
}

func (m *Machine) applyHooks(index int, at Moment, changes *host.Changes) {
	definition := &m.game.States[index]
	call := func(hook func(any, Moment), member *host.Member) {
		if at.Member = member; hook != nil {
			_ = m.guard(func() error { hook(m.writable(index), at); return nil }) // logged, and there is nobody to refuse
		}
	}
	if deadline, set := m.deadline(index); set && deadline <= at.Time {
		call(definition.Tick, nil)
	}
	for i := range changes.Left {
		call(definition.Left, &changes.Left[i])
	}
	for i := range changes.Released {
		call(definition.Released, &changes.Released[i])
	}
	for i := range changes.Joined {
		call(definition.Joined, &changes.Joined[i])
	}
}

// Admit gives the host's verdict on a wish.
func (m *Machine) Admit(at Admission, wish msgs.Wish) *msgs.Refusal {
	if int(wish.Action) >= len(m.game.Actions) || m.game.Actions[wish.Action].Admit == nil {
		return nil
	}
	call, refusal := m.Decode(wish)
	if refusal != nil {
		return refusal
	}
	return m.guard(func() error { return call.Action.Admit(m.States[call.Action.State], at, call.Params) })
}

// Approve gives the host's verdict on a newcomer, who is the moment's member.
func (m *Machine) Approve(at Moment) *msgs.Refusal {
	for i, state := range m.game.States {
		if state.Approve == nil {
			continue
		}
		if refusal := m.guard(func() error { return state.Approve(m.States[i], at) }); refusal != nil {
			return refusal
		}
	}
	return nil
}

// Decode returns the call that a wish holds.
func (m *Machine) Decode(wish msgs.Wish) (Call, *msgs.Refusal) {
	if int(wish.Action) >= len(m.game.Actions) {
		return Call{}, msgs.ErrInvalid.Because(fmt.Sprintf("there is no action %d", wish.Action))
	}
	action := m.game.Actions[wish.Action]
	params, err := action.Shape.Decode(wish.Body)
	if err != nil {
		return Call{}, msgs.AsRefusal(msgs.ErrInvalid.Because(err.Error()))
	}
	return Call{action, params}, nil
}

// guard turns a panic in the game's code into a refusal. Every peer applies every
// action, so one unchecked index would otherwise let a player crash them all.
func (m *Machine) guard(run func() error) (refusal *msgs.Refusal) {
	defer func() {
		if problem := recover(); problem != nil {
			m.log.Error("the game's rules panicked", "panic", problem, "stack", string(debug.Stack()))
			refusal = msgs.AsRefusal(msgs.ErrInvalid.Because(fmt.Sprint("the game's rules panicked: ", problem)))
		}
	}()
	if err := run(); err != nil {
		return msgs.AsRefusal(err)
	}
	return nil
}

func (m *Machine) deadline(index int) (at time.Duration, set bool) {
	if hook := m.game.States[index].Deadline; hook != nil {
		_ = m.guard(func() error { at, set = hook(m.States[index]); return nil }) // logged, and taken as no deadline
	}
	return at, set
}

// Deadline is the earliest of the states' deadlines, on the clock. In a pause none comes.
func (m *Machine) Deadline() (earliest time.Duration, set bool) {
	for i := range m.States {
		if at, ok := m.deadline(i); ok && (!set || at < earliest) {
			earliest, set = at, true
		}
	}
	return earliest + m.Book().Lag, set && !m.Book().Paused
}

// Save encodes each state.
func (m *Machine) Save() ([][]byte, error) {
	sections := make([][]byte, len(m.States))
	for i, state := range m.States {
		var err error
		if sections[i], err = m.game.States[i].Shape.Encode(state); err != nil {
			return nil, err
		}
	}
	return sections, nil
}

// Load replaces every state, or none.
func (m *Machine) Load(sections [][]byte) error {
	if len(sections) != len(m.States) {
		return fmt.Errorf("%d sections for a game with %d states", len(sections), len(m.States))
	}
	states := make([]any, len(sections))
	for i, section := range sections {
		var err error
		if states[i], err = m.game.States[i].Shape.Decode(section); err != nil {
			return err
		}
	}
	m.States = states
	return nil
}
