package rules

import (
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// Machine is one copy of a game's states. It is a [host.Machine].
type Machine struct {
	// States holds a pointer to each state, in the order of the game's definitions. The machine
	// knows nothing of a write through one of these, so a game must be given it by Lend.
	States []any

	// OnPanic, if set, is told once of each panic during Apply, Admit or Approve. It is not told of
	// those in previews, which may come every frame, and a fork does not inherit it.
	OnPanic func(Panic)

	game      *Game
	journal   journal
	summaries []summary // by state
	// executed counts the Execute rules that have been started on this machine.
	executed int
	log      *panicLog
	// running is the rule that was called last, on this machine or a fork of it.
	running *rule
	// disputed says that the states have been searched for shared memory, which is done once.
	disputed bool

	// borrowed marks the states that are still the parent's. Both are nil unless this is a fork.
	parent   *Machine
	borrowed []bool

	// cloners made the journal's starts or, if this is a scratch fork, its own states.
	cloners []cloner
	spares  spares
	scratch bool
}

// NewMachine returns the game's states as a match starts with them.
func NewMachine(game *Game, log *slog.Logger) *Machine {
	m := &Machine{game: game, log: &panicLog{log: log}, running: &rule{}, spares: make(spares, len(game.States))}
	var states []any
	for _, state := range game.States {
		states = append(states, state.New())
	}
	m.start(states)
	return m
}

func (m *Machine) start(states []any) {
	m.States, m.summaries, m.journal = states, make([]summary, len(states)), journal{starts: make([]any, len(states))}
	m.cloners, m.scratch = nil, false
}

// Book returns the pipeline's own state.
func (m *Machine) Book() *Book { return m.States[0].(*Book) }

// Fork returns a machine that can be changed without changing this one. It copies a state only
// when it first writes to it, so it is good only until this one changes.
func (m *Machine) Fork() *Machine {
	return &Machine{
		States: slices.Clone(m.States), game: m.game, log: m.log, running: m.running, spares: m.spares,
		summaries: make([]summary, len(m.States)),
		parent:    m, borrowed: slices.Repeat([]bool{true}, len(m.States)),
	}
}

func (m *Machine) borrows(index int) bool { return m.parent != nil && m.borrowed[index] }

// adopt takes over what a fork has changed. Pointers to this machine's own states stay good.
func (m *Machine) adopt(fork *Machine) {
	for i, state := range fork.States {
		switch {
		case state == m.States[i] || fork.borrowed[i]:
		case m.borrows(i):
			m.States[i], m.borrowed[i] = state, false
		default:
			overwrite(m.writable(i), state)
		}
	}
}

func overwrite(state, with any) { reflect.ValueOf(state).Elem().Set(reflect.ValueOf(with).Elem()) }

// MomentAt returns the moment at which a member would act, at a time on the clock, if its
// entry came right after a ledger's last.
func (m *Machine) MomentAt(ledger *host.Ledger, clock time.Duration, member *host.Member) Moment {
	return Moment{Time: m.Book().Time(clock), Clock: clock, Seed: ledger.Mark.Hash, Host: ledger.Epoch.Host, Roster: &ledger.Roster, Member: member}
}

// Apply runs the hooks for one entry: deadlines first, so that an action sees whatever fell
// due before it, then roster changes, then the action. It returns that action's *Verdict.
// A hook or an action that panics changes nothing, and the others still apply.
func (m *Machine) Apply(e *msgs.Entry, roster *host.Roster, changes *host.Changes) (any, *msgs.Refusal) {
	at := Moment{Time: m.Book().Time(e.Time), Clock: e.Time, Seed: e.Hash, Host: e.Epoch.Host, Roster: m.journal.freeze(roster)}
	if e.Check != nil {
		m.journal.checks++
		m.trimJournal()
	}
	for i := range m.game.States {
		m.applyHooks(i, at, changes)
	}
	request := e.Request
	if request == nil || request.Wish.Amendment != nil || changes.Refusal != nil {
		return nil, nil
	}
	at.Member = at.Roster.Find(request.Player)
	verdict, refusal := m.Perform(at, request.Wish, request.Refusal)
	if verdict == nil {
		return nil, refusal
	}
	return verdict, refusal
}

func (m *Machine) applyHooks(index int, at Moment, changes *host.Changes) {
	definition := &m.game.States[index]
	call := func(name string, hook func(any, Moment), member *host.Member) {
		if hook != nil {
			at.Member = member
			_, _ = m.write(write{at: at, hook: hook, hookName: name, state: index}) // there is nobody to refuse
		}
	}
	if deadline, set := m.deadline(index, m.OnPanic); set && deadline <= at.Time {
		call("Tick", definition.Tick, nil)
	}
	for _, member := range changes.Left {
		call("Left", definition.Left, &member)
	}
	for _, member := range changes.Released {
		call("Released", definition.Released, &member)
	}
	for _, member := range changes.Joined {
		call("Joined", definition.Joined, &member)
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
	m.enter(call.Action.Name, "Admit")
	return m.read(m.OnPanic, func() error { return call.Action.Admit(m.readable(call.Action.State), at, call.Params) })
}

// Approve gives the host's verdict on a newcomer, who is the moment's member.
func (m *Machine) Approve(at Moment) *msgs.Refusal {
	for i, state := range m.game.States {
		if state.Approve == nil {
			continue
		}
		m.enter(state.Name, "Approve")
		if refusal := m.read(m.OnPanic, func() error { return state.Approve(m.readable(i), at) }); refusal != nil {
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
	return Call{Action: action, Params: params, MaxCost: wish.MaxCost}, nil
}

// deadline takes a panic for no deadline. The hook alone is trusted to change nothing: it runs at
// every entry, and on the host at every step, so no state that has one would ever be left alone.
func (m *Machine) deadline(index int, report func(Panic)) (at time.Duration, set bool) {
	if definition := &m.game.States[index]; definition.Deadline != nil {
		m.enter(definition.Name, "Deadline")
		_, _ = m.guard(report, func() error { at, set = definition.Deadline(m.States[index]); return nil })
	}
	return at, set
}

// Deadline is the earliest of the states' deadlines, on the clock. In a pause none comes.
func (m *Machine) Deadline() (earliest time.Duration, set bool) {
	for i := range m.States {
		if at, ok := m.deadline(i, nil); ok && (!set || at < earliest) {
			earliest, set = at, true
		}
	}
	return earliest + m.Book().Lag, set && !m.Book().Paused
}
