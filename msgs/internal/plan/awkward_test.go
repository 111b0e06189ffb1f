package plan

import (
	"bytes"
	"errors"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"testing"
)

// These are types that games write, and that the library does not read back.
type (
	// sack marshals to nil or to no bytes when it is empty, and forgets which.
	sack struct{ Items []byte }
	// byPointer has its methods on the pointer.
	byPointer struct{ Cells [2]byte }
	// bilingual has both pairs of methods, on different receivers.
	bilingual uint16
	// halfBinary has a MarshalBinary with no match, and a pair for text.
	halfBinary uint16
	// parsed is a number that can be read from a settings file.
	parsed uint16
)

func (s sack) MarshalBinary() ([]byte, error)          { return s.Items, nil }
func (s *sack) UnmarshalBinary(data []byte) error      { s.Items = append([]byte(nil), data...); return nil }
func (b *byPointer) MarshalBinary() ([]byte, error)    { return b.Cells[:], nil }
func (b *byPointer) UnmarshalBinary(data []byte) error { copy(b.Cells[:], data); return nil }

func parse[T ~uint16](to *T, text []byte) error {
	n, err := strconv.ParseUint(string(text), 10, 16)
	*to = T(n)
	return err
}

var errUnused = errors.New("this method should not be chosen")

func (b bilingual) MarshalText() ([]byte, error)      { return strconv.AppendInt(nil, int64(b), 10), nil }
func (b *bilingual) UnmarshalText(text []byte) error  { return parse(b, text) }
func (*bilingual) MarshalBinary() ([]byte, error)     { return nil, errUnused }
func (*bilingual) UnmarshalBinary([]byte) error       { return errUnused }
func (halfBinary) MarshalBinary() ([]byte, error)     { return nil, errUnused }
func (h halfBinary) MarshalText() ([]byte, error)     { return strconv.AppendInt(nil, int64(h), 10), nil }
func (h *halfBinary) UnmarshalText(text []byte) error { return parse(h, text) }
func (*parsed) UnmarshalText([]byte) error            { return errUnused }

// EachAwkward gives a test a pointer to a value of each of the types that the seeds make up.
func EachAwkward(t *testing.T, test func(seed uint64, pointer any)) {
	t.Helper()
	awkward := typesOf(sack{}, byPointer{}, bilingual(0), halfBinary(0), parsed(0), big.Int{}, [16]grade{}, new([]int), new(*int), new(map[int]int))
	for seed := range 3 * *seeds {
		d := newDice(seed)
		d.leaves, d.budget = slices.Concat(leafTypes, awkward, awkward), 300
		test(seed, d.value(d.typ(d.below(5))).Addr().Interface())
	}
}

// Same is [reflect.DeepEqual], except that a type that marshals itself may lose what it chooses to.
func Same(a, b reflect.Value) bool {
	switch own := a.Interface().(type) {
	case cached:
		return own.n == b.Interface().(cached).n
	case sack:
		return bytes.Equal(own.Items, b.Interface().(sack).Items)
	case big.Int:
		return own.Cmp(new(b.Interface().(big.Int))) == 0
	}
	all := func(count int, same func(int) bool) bool {
		for i := range count {
			if !same(i) {
				return false
			}
		}
		return true
	}
	switch kind := a.Kind(); {
	case Of(a.Type()).kind == kindMarshalled, kind <= reflect.Complex128, kind == reflect.String:
		return reflect.DeepEqual(a.Interface(), b.Interface())
	case kind == reflect.Struct:
		return all(a.NumField(), func(i int) bool { return Same(a.Field(i), b.Field(i)) })
	case kind != reflect.Array && (a.IsNil() || b.IsNil()):
		return a.IsNil() == b.IsNil()
	case kind == reflect.Pointer:
		return Same(a.Elem(), b.Elem())
	case kind == reflect.Map:
		keys := a.MapKeys()
		return len(keys) == b.Len() && all(len(keys), func(i int) bool { return Same(a.MapIndex(keys[i]), b.MapIndex(keys[i])) })
	default:
		return a.Len() == b.Len() && all(a.Len(), func(i int) bool { return Same(a.Index(i), b.Index(i)) })
	}
}

func TestADamagedPointerToNilIsRefused(t *testing.T) {
	for _, typ := range typesOf(new(int), new([]int), new(*int), []int{}) {
		for _, data := range []string{"\xd4\x00", "\xd4\x00\x00", "\xd4\x01\x01", "\xd4\x00\x02"} {
			if _, err := Of(typ).Decode([]byte(data)); err == nil {
				t.Errorf("%q is a %v", data, typ)
			}
		}
	}
}
