package rules

import "reflect"

// A rule gets a plain pointer, so a state is copied whole before a write that may be taken back.
// Most such copies are soon dropped, and the next is built in the same memory.

// cloner is a [msgs.Shape.Cloner] for one state.
type cloner struct {
	state int
	clone func(any) (any, error)
}

// spares holds, by state, the cloners whose last copy is no longer in use. A machine shares them
// with its forks.
type spares [][]cloner

// Scratch is Fork for a caller who will Release the result.
func (m *Machine) Scratch() *Machine {
	fork := m.Fork()
	fork.scratch = true
	return fork
}

// Release says that nothing refers any more to the copies that this machine has made.
func (m *Machine) Release() {
	for _, c := range m.cloners {
		m.spares[c.state] = append(m.spares[c.state], c)
	}
	m.cloners = nil
}

// Give is Lend for a state that the game may keep, whose memory is therefore never used again.
func (m *Machine) Give(index int) any {
	if m.borrows(index) {
		return m.parent.Give(index)
	}
	m.keep()
	return m.Lend(index)
}

func (m *Machine) keep() {
	if m.scratch {
		m.cloners = nil
	}
}

// giveQuote prepares a preview's quote for a game that may keep it. It may point into a state.
func (m *Machine) giveQuote(quote *Quote) {
	quote.detachPosition()
	if kind := reflect.ValueOf(quote.Data).Kind(); kind > reflect.Complex128 && kind != reflect.String {
		m.keep()
	}
}

// cloneUntilRelease copies a state into spare memory.
func (m *Machine) cloneUntilRelease(index int) (any, error) {
	var c cloner
	if free := m.spares[index]; len(free) > 0 {
		c, free[len(free)-1] = free[len(free)-1], cloner{}
		m.spares[index] = free[:len(free)-1]
	} else {
		c = cloner{index, m.game.States[index].Shape.Cloner()}
	}
	m.cloners = append(m.cloners, c)
	return c.clone(m.States[index])
}

// clone copies a state. Format 1 did that through the codec, which makes nil of a pointer to nil.
func (m *Machine) clone(index int) (any, error) {
	shape := m.game.States[index].Shape
	if !m.game.KeepTornWrites {
		return shape.Clone(m.States[index])
	}
	data, err := m.encode(index)
	if err != nil {
		return nil, err
	}
	return shape.Decode(data)
}
