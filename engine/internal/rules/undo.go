package rules

import "github.com/peerfray/peerfray/msgs"

// write runs a hook or an action, whole or not at all.
func (m *Machine) write(w write) (*Verdict, *msgs.Refusal) {
	if m.game.KeepTornWrites {
		verdict, refusal, _ := m.run(w, m.OnPanic)
		return verdict, refusal
	}
	m.trimJournal()
	executed := m.executed
	verdict, refusal, panicked := m.run(w, m.OnPanic)
	switch {
	case panicked:
		m.undo()
	case refusal != nil && m.executed != executed: // after some of its steps
		m.rollBack()
	default:
		m.journal.add(w)
	}
	return verdict, refusal
}

// trimJournal leaves a fork's to grow, since the fork lasts only until its parent changes.
func (m *Machine) trimJournal() {
	if m.parent == nil && m.journal.full() {
		m.journal.restart()
		m.Release()
	}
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
	terms := Terms{Veto: w.veto, inPlace: !m.game.KeepTornWrites}
	verdict.Refusal, panicked = m.guard(report, func() error { return m.perform(w.at, verdict, terms) })
	return verdict, verdict.Refusal, panicked
}

// readable returns a state for a rule that should only read it. In case the rule does more, the
// state's start is kept, and it is hashed again.
func (m *Machine) readable(index int) any {
	if m.borrows(index) {
		return m.parent.readable(index)
	}
	m.summaries[index].forget()
	if j := &m.journal; m.parent == nil && j.starts[index] == nil && !j.broken && !j.repeating && !m.game.KeepTornWrites {
		var err error
		j.starts[index], err = m.cloneUntilRelease(index)
		j.broken = err != nil
	}
	return m.States[index]
}

// writable is called only under guard, which turns a state that cannot be copied into a refusal.
func (m *Machine) writable(index int) any {
	if m.borrows(index) {
		clone := m.clone
		if m.scratch && !m.game.KeepTornWrites {
			clone = m.cloneUntilRelease
		}
		own, err := clone(index)
		if err != nil {
			panic(err)
		}
		m.States[index], m.borrowed[index] = own, false
	}
	return m.readable(index)
}

// undo is rollBack for after a panic, when a rule may have written to a state that it was only shown.
func (m *Machine) undo() {
	if m.parent != nil {
		m.parent.undo()
	}
	m.rollBack()
}

// rollBack takes back whatever was written that is not in the journal. Pointers to the states stay good.
func (m *Machine) rollBack() {
	if !m.rewind() {
		return
	}
	m.journal.repeating = true
	for _, w := range m.journal.writes {
		_, _, _ = m.run(w, nil) // each was reported the first time
	}
	if m.journal.repeating = false; m.parent == nil {
		// Its starts have become the states, so their memory is not spare.
		m.journal.restart()
		m.cloners = nil
	}
}

// rewind puts the states back to the journal's start, or reports that it cannot.
func (m *Machine) rewind() bool {
	starts := m.journal.starts
	if m.parent != nil {
		starts = make([]any, len(m.States))
		for i := range starts {
			if m.borrowed[i] {
				continue
			}
			var err error
			if starts[i], err = m.parent.clone(i); err != nil {
				return false
			}
		}
	}
	if m.journal.broken {
		return false
	}
	for i, start := range starts {
		if start != nil {
			overwrite(m.States[i], start)
			m.summaries[i].forget()
		}
	}
	return true
}
