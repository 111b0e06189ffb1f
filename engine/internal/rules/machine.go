package rules

import (
	"fmt"
	"log/slog"
	"runtime/debug"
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
}

// NewMachine returns the game's states as a match starts with them.
func NewMachine(game *Game, log *slog.Logger) *Machine {
	m := &Machine{game: game, log: log}
	for _, state := range game.States {
		m.States = append(m.States, state.New())
	}
	return m
}

// Apply runs the hooks for one entry: deadlines first, so that an action sees
// whatever fell due before it, then roster changes, then the action.
func (m *Machine) Apply(e *msgs.Entry, roster *host.Roster, changes *host.Changes) (any, *msgs.Refusal) {
	at := Moment{Time: e.Time, Seed: e.Hash, Roster: roster}
	for i := range m.game.States {
		m.applyHooks(i, at, changes)
	}
	request := e.Request
	if request == nil || request.Wish.Amendment != nil || changes.Refusal != nil {
		return nil, nil
	}
	definition, action, refusal := m.decode(request.Wish)
	if refusal != nil {
		return nil, refusal
	}
	at.Member = roster.Find(request.Player)
	return action, m.guard(func() error {
		if err := m.Query(int(request.Wish.Action), at, action); err != nil {
			return err
		}
		definition.Execute(m.States[definition.State], at, action)
		return nil
	})
}

func (m *Machine) applyHooks(index int, at Moment, changes *host.Changes) {
	definition := &m.game.States[index]
	call := func(hook func(any, Moment), member *host.Member) {
		if at.Member = member; hook != nil {
			_ = m.guard(func() error { hook(m.States[index], at); return nil }) // logged, and there is nobody to refuse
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

// Query asks whether an action would be allowed, and changes nothing.
func (m *Machine) Query(index int, at Moment, action any) error {
	definition := &m.game.Actions[index]
	if definition.Query == nil {
		return nil
	}
	return definition.Query(m.States[definition.State], at, action)
}

// Admit gives the host's verdict on a wish.
func (m *Machine) Admit(at Admission, wish msgs.Wish) *msgs.Refusal {
	definition, action, refusal := m.decode(wish)
	if refusal != nil || definition.Admit == nil {
		return refusal
	}
	return m.guard(func() error { return definition.Admit(m.States[definition.State], at, action) })
}

func (m *Machine) decode(wish msgs.Wish) (*Action, any, *msgs.Refusal) {
	if int(wish.Action) >= len(m.game.Actions) {
		return nil, nil, msgs.ErrInvalid.Because(fmt.Sprintf("there is no action %d", wish.Action))
	}
	definition := &m.game.Actions[wish.Action]
	action, err := definition.Shape.Decode(wish.Body)
	if err != nil {
		return nil, nil, msgs.AsRefusal(msgs.ErrInvalid.Because(err.Error()))
	}
	return definition, action, nil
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

// Deadline is the earliest of the states' deadlines.
func (m *Machine) Deadline() (earliest time.Duration, set bool) {
	for i := range m.States {
		if at, ok := m.deadline(i); ok && (!set || at < earliest) {
			earliest, set = at, true
		}
	}
	return earliest, set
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
