package rules

import "github.com/peerfray/peerfray/msgs"

// write runs a hook or an action, whole or not at all.
func (m *Machine) write(w write) (*Verdict, *msgs.Refusal) {
	if m.game.KeepTornWrites {
		verdict, refusal, _ := m.run(w, m.OnPanic)
		return verdict, refusal
	}
	if m.journal.sections == nil || m.journal.full() {
		m.checkpoint()
	}
	verdict, refusal, panicked := m.run(w, m.OnPanic)
	if panicked {
		m.undo()
	} else {
		m.journal.add(w)
	}
	return verdict, refusal
}

// read runs rules that must change nothing. One that panics is not trusted to have kept to that.
func (m *Machine) read(report func(Panic), run func() error) *msgs.Refusal {
	refusal, panicked := m.guard(report, run)
	if panicked && !m.game.KeepTornWrites {
		m.undo()
	}
	return refusal
}

func (m *Machine) run(w write, report func(Panic)) (verdict *Verdict, refusal *msgs.Refusal, panicked bool) {
	if w.hook != nil {
		m.enter(m.game.States[w.state].Name, w.hookName)
		refusal, panicked = m.guard(report, func() error { w.hook(m.writable(w.state), w.at); return nil })
		return nil, refusal, panicked
	}
	call, refusal := m.Decode(w.wish)
	if refusal != nil {
		return nil, refusal, false
	}
	verdict = &Verdict{Call: call}
	verdict.Refusal, panicked = m.guard(report, func() error { return m.perform(w.at, verdict, Terms{Veto: w.veto}) })
	return verdict, verdict.Refusal, panicked
}

// undo takes back whatever was written that is not in the journal. Pointers to the states stay
// good. It needs states that decode as they were encoded, as a join does.
func (m *Machine) undo() {
	if m.parent != nil {
		m.parent.undo() // Query is handed borrowed states
	}
	if !m.rewind() {
		return
	}
	for _, w := range m.journal.writes {
		_, _, _ = m.run(w, nil) // each was reported the first time
	}
	if len(m.journal.writes) > 0 {
		m.checkpoint() // so that the next panic does not repeat them
	}
}

// rewind puts the states back to the journal's start, or reports that it cannot.
func (m *Machine) rewind() bool {
	if m.parent == nil && m.journal.sections == nil {
		return false
	}
	starts := make([]any, len(m.States))
	for i, definition := range m.game.States {
		var err error
		switch {
		case m.parent == nil:
			starts[i], err = definition.Shape.Decode(m.journal.sections[i])
		case !m.borrowed[i]:
			starts[i], err = definition.Shape.Clone(m.parent.States[i])
		}
		if err != nil {
			return false
		}
	}
	for i, start := range starts {
		if start != nil {
			overwrite(m.States[i], start)
		}
	}
	return true
}

// checkpoint restarts the journal from the states as they are. A fork's is left to grow, since
// the fork lasts only until its parent changes.
func (m *Machine) checkpoint() {
	if m.parent != nil {
		return
	}
	if _, err := m.Save(); err != nil {
		m.journal.restart(nil)
	}
}
