package msgs

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/peerfray/peerfray/msgs/bits"
	"github.com/peerfray/peerfray/msgs/internal/plan"
)

// Shape is the msgpack layout of one Go type. It lets input be checked before it
// is decoded, gives equal values equal bytes, and describes the type exactly
// enough for two builds to tell whether they mean the same one.
type Shape struct {
	typ      reflect.Type
	plan     *plan.Plan
	form     form
	parts    []*Shape // fields, the element, or key and value
	layout   string
	hasFloat bool
	packer   bool // the type is a [bits.Packer]
	// quantiser is nil unless this is a number with a tag.
	quantiser *quantiser
}

type form uint8

const (
	formScalar form = iota
	formBytes
	formList
	formStruct
	formMap
	formPointer
)

// ShapeOf returns the shape of t, or an error naming the part of t that would not
// arrive as it was sent.
func ShapeOf(t reflect.Type) (*Shape, error) {
	shape, err := shapeAt(t, 1)
	if err != nil {
		return nil, fmt.Errorf("%v: %w", t, err)
	}
	shape.makePlans()
	return shape, nil
}

// makePlans must wait until the whole type has been accepted.
func (s *Shape) makePlans() {
	s.plan = plan.Of(s.typ)
	for _, part := range s.parts {
		part.makePlans()
	}
}

// MustShape is [ShapeOf] for the engine's own types.
func MustShape[T any]() *Shape { return must(ShapeOf(reflect.TypeFor[T]())) }

// must is for failures that only a mistake in this module can cause, never input.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// String describes the layout, with the names of fields but not those of types.
func (s *Shape) String() string { return s.layout }

// Packs reports whether the type is a [bits.Packer].
func (s *Shape) Packs() bool { return s.packer }

// Packed describes which parts of the type pack themselves, and which are quantised.
func (s *Shape) Packed() string {
	text := fmt.Sprint(s.packer) + s.quantiser.String()
	for _, part := range s.parts {
		text += "(" + part.Packed() + ")"
	}
	return text
}

// HasFloat reports whether any part of the type is a floating-point number.
func (s *Shape) HasFloat() bool { return s.hasFloat }

func shapeAt(t reflect.Type, depth int) (*Shape, error) {
	if depth > MaxDepth {
		return nil, fmt.Errorf("nests deeper than %d levels, or contains itself", MaxDepth)
	}
	s := &Shape{typ: t, layout: t.Kind().String(), packer: implements[bits.Packer](t)}
	switch {
	case t == reflect.TypeFor[time.Time]():
		return nil, errors.New("peers disagree about time.Time; use match time, a time.Duration")
	case isSortedMap(t):
		return s, s.describeSortedMap(depth)
	case plan.EncodesMsgpack(t):
		return nil, errors.New("a custom msgpack encoding cannot be checked; implement encoding.BinaryMarshaler")
	case implements[encoding.BinaryMarshaler](t) && implements[encoding.BinaryUnmarshaler](t),
		implements[encoding.TextMarshaler](t) && implements[encoding.TextUnmarshaler](t):
		s.form, s.layout = formBytes, "marshalled"
		return s, checkBorrowedMethods(t)
	case implements[encoding.BinaryMarshaler](t), implements[encoding.TextMarshaler](t):
		return nil, errors.New("it has a Marshal method and no Unmarshal method to match")
	}
	switch t.Kind() {
	case reflect.Bool, reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64,
		reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return s, nil
	case reflect.Float32, reflect.Float64:
		s.hasFloat = true
		return s, nil
	case reflect.String:
		s.form = formBytes
		return s, nil
	case reflect.Slice, reflect.Array:
		return s, s.describeList(depth)
	case reflect.Struct:
		return s, s.describeStruct(depth)
	case reflect.Map:
		s.form = formMap
		return s, errors.Join(s.add(t.Key(), " of ", depth), s.add(t.Elem(), " to ", depth))
	case reflect.Pointer:
		s.form = formPointer
		return s, s.add(t.Elem(), " to ", depth)
	default:
		return nil, fmt.Errorf("a value of kind %v cannot be sent", t.Kind())
	}
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// checkBorrowedMethods refuses a struct that marshals itself only because an embedded field does,
// since that field's methods know nothing of the others.
func checkBorrowedMethods(t reflect.Type) error {
	if t.Kind() != reflect.Struct || plan.DeclaresMarshal(t) {
		return nil
	}
	fields := slices.Collect(t.Fields())
	lender := slices.IndexFunc(fields, func(f reflect.StructField) bool { return f.Anonymous && marshals(f.Type) })
	for i, field := range fields {
		switch {
		case i == lender && field.Type.Kind() == reflect.Pointer:
			return fmt.Errorf("field %s: an embedded pointer is nil when it is to be unmarshalled, so it needs a name", field.Name)
		case i != lender && lender >= 0 && field.IsExported():
			return fmt.Errorf("field %s: it would be lost, since the embedded %s marshals the whole struct; give that a name", field.Name, fields[lender].Name)
		}
	}
	return nil
}

func marshals(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return implements[encoding.BinaryMarshaler](t) || implements[encoding.TextMarshaler](t)
}

func (s *Shape) add(t reflect.Type, label string, depth int) error {
	part, err := shapeAt(t, depth+1)
	if err != nil {
		return err
	}
	s.parts = append(s.parts, part)
	s.layout += label + part.layout
	s.hasFloat = s.hasFloat || part.hasFloat
	return nil
}

func (s *Shape) describeList(depth int) error {
	s.form = formList
	if s.typ.Elem().Kind() == reflect.Uint8 {
		s.form = formBytes
	}
	if s.typ.Kind() == reflect.Array {
		s.layout += fmt.Sprint(s.typ.Len())
	}
	return s.add(s.typ.Elem(), " of ", depth)
}

func (s *Shape) describeStruct(depth int) error {
	s.form, s.layout = formStruct, "{"
	for field := range s.typ.Fields() {
		var err error
		switch {
		case !field.IsExported():
			err = errors.New("an unexported field would be lost on the wire")
		case field.Anonymous:
			err = errors.New("an embedded field needs a name")
		case strings.Contains(string(field.Tag), "msgpack:"):
			err = errors.New("msgpack tags are not supported")
		default:
			err = s.add(field.Type, " "+field.Name+":", depth)
		}
		if err == nil {
			err = s.parts[len(s.parts)-1].readTag(field)
		}
		if err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
	}
	s.layout += " }"
	return nil
}
