package rules

import (
	"encoding/binary"
	"fmt"
)

// summary is what has been worked out from one state, and holds until the game's code is next
// handed that state. So a state that nothing uses is neither encoded nor hashed.
type summary struct {
	section, digest []byte // nil until they are needed
	// lent says that the game holds the state, and could write to it at any time.
	lent bool
}

func (s *summary) forget() { s.section, s.digest = nil, nil }

// Lend returns a state for the game to read until Recall. If the game writes to it instead, the
// next digest shows that.
func (m *Machine) Lend(index int) any {
	if m.borrows(index) {
		return m.parent.Lend(index)
	}
	m.summaries[index] = summary{lent: true}
	return m.States[index]
}

// Recall ends every loan. Each state that was lent is looked at once more.
func (m *Machine) Recall() {
	for i := range m.summaries {
		if m.summaries[i].lent {
			m.summaries[i] = summary{}
		}
	}
}

// summaryOf returns what is known of a state.
func (m *Machine) summaryOf(index int) *summary {
	if m.borrows(index) {
		return m.parent.summaryOf(index)
	}
	s := &m.summaries[index]
	if s.lent {
		s.forget()
	}
	return s
}

func (m *Machine) section(index int) (_ []byte, err error) {
	s := m.summaryOf(index)
	if s.section == nil {
		s.section, err = m.encode(index)
	}
	return s.section, err
}

func (m *Machine) encode(index int) ([]byte, error) {
	if m.game.KeepTornWrites {
		return m.game.States[index].Shape.EncodeLossy(m.States[index])
	}
	return m.game.States[index].Shape.Encode(m.States[index])
}

func (m *Machine) digest(index int) ([]byte, error) {
	s := m.summaryOf(index)
	if s.digest == nil {
		digest, err := m.game.States[index].Shape.Digest(m.States[index])
		if err != nil {
			return nil, err
		}
		s.digest = binary.BigEndian.AppendUint64(nil, digest)
	}
	return s.digest, nil
}

// Save encodes each state. The machine keeps the bytes, so the caller must not change them.
func (m *Machine) Save() (sections [][]byte, err error) {
	sections = make([][]byte, len(m.States))
	for i := range sections {
		if sections[i], err = m.section(i); err != nil {
			return nil, err
		}
	}
	return sections, nil
}

// Digests is Save with a hash in the place of each of the game's own states. The book is small, and
// is given whole so that a stored format can hash it in its own layout.
func (m *Machine) Digests() (sections [][]byte, err error) {
	sections = make([][]byte, len(m.States))
	sections[0], err = m.section(0)
	for i := 1; i < len(sections) && err == nil; i++ {
		sections[i], err = m.digest(i)
	}
	if err != nil {
		return nil, err
	}
	return sections, nil
}

// Load replaces every state, or none. The machine keeps the bytes, as after Save.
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
	m.parent, m.borrowed = nil, nil
	m.start(states)
	// A joiner saves at once, for the game's copy. Sections that are hashed are encoded afresh,
	// since there is more than one way to write a value.
	for i := 1; i < len(sections) && !m.game.KeepTornWrites; i++ {
		m.summaries[i].section = sections[i]
	}
	return nil
}
