// Package plan encodes, decodes, copies and hashes values by walking their memory, along a plan
// that is worked out once for each type.
//
// It takes only the types that msgs.ShapeOf accepts. Those cannot contain themselves, so no value
// or input makes a walk deeper than its type.
package plan

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// Plan is where the parts of one type lie in memory. It never changes once it is made.
type Plan struct {
	typ, pointerType reflect.Type
	kind             kind
	size             uintptr

	length    int // of an array
	fields    []field
	key, elem *Plan

	// least is the fewest bytes in which a value can be encoded.
	least int
	// marshal is set for a type that marshals itself.
	marshal func(at unsafe.Pointer) ([]byte, error)
	// unmarshal is set for a type that has a method by which it is decoded.
	unmarshal func(d *decoder, at unsafe.Pointer) error

	// pointerFree says that a value is all in its own bytes, and assignable that a copy of those
	// bytes shares nothing that can be changed.
	pointerFree, assignable bool
	// keepsDigest says that a value begins with a [KeptDigest].
	keepsDigest bool

	// For hashing, a value is a row of numbers and then the rest of its parts.
	row  row
	rest []field
}

type field struct {
	offset uintptr
	*Plan
}

type kind uint8

const (
	kindBool kind = iota
	kindInt
	kindUint
	kindFloat
	kindString
	kindByteArray
	kindByteSlice
	kindArray
	kindSlice
	kindStruct
	kindMap
	kindPointer
	kindMarshalled
)

var plans sync.Map // by reflect.Type

// Of returns the plan for a type.
func Of(t reflect.Type) *Plan {
	if known, ok := plans.Load(t); ok {
		return known.(*Plan)
	}
	p := &Plan{typ: t, pointerType: reflect.PointerTo(t), size: t.Size(), least: 1, pointerFree: pointerFree(t)}
	p.assignable = p.pointerFree
	marshal, binary := marshaller(t)
	if p.marshal = marshal; marshal != nil {
		p.kind = kindMarshalled
		p.keepsDigest = KeepsDigest(t)
		// With this method a type vouches that it never changes what it refers to, so that a copy
		// need not go through its bytes.
		p.assignable = p.assignable || p.keepsDigest || implements[interface{ PeerfrayImmutable() }](p.pointerType)
	} else {
		p.describe()
	}
	p.unmarshal = p.unmarshaller(marshal != nil && !binary)
	p.divide()
	plans.Store(t, p)
	return p
}

// Assignable reports whether assigning a value copies all of it that can be changed.
func (p *Plan) Assignable() bool { return p.assignable }

func (p *Plan) describe() {
	switch t := p.typ; t.Kind() {
	case reflect.Bool:
		p.kind = kindBool
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		p.kind = kindInt
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		p.kind = kindUint
	case reflect.Float32, reflect.Float64:
		p.kind = kindFloat
	case reflect.String:
		p.kind, p.assignable = kindString, true
	case reflect.Array:
		if p.length = t.Len(); t.Elem().Kind() == reflect.Uint8 {
			p.kind, p.elem = kindByteArray, bytePlan()
		} else {
			p.kind, p.elem = kindArray, Of(t.Elem())
		}
		p.least, p.assignable = 1+p.length*p.elem.least, p.elem.assignable
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			p.kind, p.elem = kindByteSlice, bytePlan()
		} else {
			p.kind, p.elem = kindSlice, Of(t.Elem())
		}
	case reflect.Struct:
		p.kind, p.assignable = kindStruct, true
		for f := range t.Fields() {
			part := Of(f.Type)
			p.fields = append(p.fields, field{f.Offset, part})
			p.least, p.assignable = p.least+part.least, p.assignable && part.assignable
		}
	case reflect.Map:
		p.kind, p.key, p.elem = kindMap, Of(t.Key()), Of(t.Elem())
	default:
		p.kind, p.elem = kindPointer, Of(t.Elem())
	}
}

// bytePlan stands for any element of one byte in a list: msgpack ignores such a type's methods.
func bytePlan() *Plan { return Of(reflect.TypeFor[byte]()) }

func pointerFree(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return pointerFree(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if !pointerFree(f.Type) {
				return false
			}
		}
		return true
	default:
		return t.Kind() <= reflect.Complex128
	}
}

// address checks a caller's pointer, since nothing after this checks a type.
func (p *Plan) address(pointer any) (unsafe.Pointer, error) {
	if reflect.TypeOf(pointer) != p.pointerType || reflect.ValueOf(pointer).IsNil() {
		return nil, fmt.Errorf("a %T does not point to one", pointer)
	}
	return reflect.ValueOf(pointer).UnsafePointer(), nil
}

// valueAt returns the value at an address, which can be set.
func (p *Plan) valueAt(at unsafe.Pointer) reflect.Value { return reflect.NewAt(p.typ, at).Elem() }

// nth returns the address of one in a run of values.
func (p *Plan) nth(first unsafe.Pointer, n int) unsafe.Pointer {
	return unsafe.Add(first, uintptr(n)*p.size)
}

// slice is the memory of any slice. Its first is nil only if the slice is.
type slice struct {
	first            unsafe.Pointer
	length, capacity int
}

// pointee returns what a pointer or a map refers to.
func pointee(at unsafe.Pointer) unsafe.Pointer { return *(*unsafe.Pointer)(at) }
