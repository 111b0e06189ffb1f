package rules

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"slices"
)

// A state is sent as a tree of values. If two of its parts refer to the same memory, a peer that
// joins gets two separate copies, and the next write changes only one. Sharing what is never
// written is harmless and common, so it is not refused: it is looked for once peers disagree.

// Sharing names two parts of a state that refer to the same memory, or returns nil. It visits
// every value by reflection, so it is slow.
func (m *Machine) Sharing() error {
	for i, state := range m.States {
		var found references
		found.visit(reflect.ValueOf(state), &path{step: m.game.States[i].Name})
		if a, b, overlap := found.overlap(); overlap {
			return fmt.Errorf("%v and %v share memory through a pointer, a slice or a map, and a peer that joins later gets a separate copy of each; "+
				"keep the value in one place, and refer to it by an id", a, b)
		}
	}
	return nil
}

// Disputed is called when another peer's state has been found to differ from this one.
func (m *Machine) Disputed() {
	if m.disputed || m.log.log == nil {
		return
	}
	m.disputed = true
	if err := m.Sharing(); err != nil {
		m.log.log.Error("peers' states differ", "likely_cause", err)
	}
}

// path leads to a part of a state. Few are ever printed.
type path struct {
	parent *path
	step   any // the state's name, a field, an index or a key
}

type fieldName string

func (p *path) String() string {
	if name, isField := p.step.(fieldName); isField {
		return fmt.Sprintf("%v.%s", p.parent, name)
	} else if p.parent == nil {
		return fmt.Sprint(p.step)
	}
	return fmt.Sprintf("%v[%#v]", p.parent, p.step)
}

// reference is the memory that a pointer, a slice or a map refers to. Two allocations never overlap.
type reference struct {
	from, to uintptr
	path     *path
}

type references []reference

func (r *references) add(v reflect.Value, size uintptr, at *path) {
	if size > 0 {
		*r = append(*r, reference{v.Pointer(), v.Pointer() + size, at})
	}
}

func (r *references) visit(v reflect.Value, at *path) {
	switch t := v.Type(); {
	case marshalsItself(t):
	case t.Kind() == reflect.Pointer && !v.IsNil():
		r.add(v, t.Elem().Size(), at)
		r.visit(v.Elem(), at)
	case t.Kind() == reflect.Map && !v.IsNil():
		r.add(v, 1, at)
		for key, value := range v.Seq2() {
			r.visit(key, &path{at, fieldName("(a key)")})
			r.visit(value, &path{at, key})
		}
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			r.visit(v.Field(i), &path{at, fieldName(t.Field(i).Name)})
		}
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		if t.Kind() == reflect.Slice {
			r.add(v, uintptr(v.Cap())*t.Elem().Size(), at) // an append writes to the spare part
		}
		for i := 0; i < v.Len() && t.Elem().Kind() > reflect.Complex128; i++ {
			r.visit(v.Index(i), &path{at, i})
		}
	}
}

func marshalsItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[encoding.BinaryMarshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

func (r references) overlap() (a, b *path, found bool) {
	slices.SortStableFunc(r, func(a, b reference) int { return cmp.Compare(a.from, b.from) })
	for i := 1; i < len(r); i++ {
		if r[i].from < r[i-1].to {
			return r[i-1].path, r[i].path, true
		}
	}
	return nil, nil, false
}
