package plan

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"net"
	"net/netip"
	"reflect"
	"strconv"
	"strings"
	"unsafe"
)

// cached marshals itself, and has a field that does not survive that.
type cached struct {
	n    int16
	note string
}

func (c cached) MarshalText() ([]byte, error) { return strconv.AppendInt(nil, int64(c.n), 10), nil }

func (c *cached) UnmarshalText(text []byte) error {
	n, err := strconv.ParseInt(string(text), 10, 16)
	c.n = int16(n)
	return err
}

// level is a number that marshals itself, and grade a byte that does.
type (
	level int32
	grade uint8
)

func (l level) MarshalBinary() ([]byte, error) { return []byte(strconv.Itoa(int(l))), nil }

func (l *level) UnmarshalBinary(data []byte) error {
	n, err := strconv.ParseInt(string(data), 10, 32)
	*l = level(n)
	return err
}

func (g grade) MarshalText() ([]byte, error) { return []byte{'g', byte(g)}, nil }

func (g *grade) UnmarshalText(text []byte) error {
	if len(text) != 2 {
		return errors.New("no grade")
	}
	*g = grade(text[1])
	return nil
}

// word is encoded as any string is, and checks itself when it is decoded.
type word string

func (w *word) UnmarshalText(text []byte) error {
	if *w = word(text); strings.Contains(string(text), " ") {
		return errors.New("two words")
	}
	return nil
}

func typesOf(values ...any) (types []reflect.Type) {
	for _, v := range values {
		types = append(types, reflect.TypeOf(v))
	}
	return types
}

var (
	keyTypes = typesOf(false, 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0), "",
		[3]byte{}, level(0), word(""), struct{}{}, struct {
			A int8
			B int
		}{})
	leafTypes = append(typesOf(float32(0), 0.0, []byte{}, []grade{}, grade(0), cached{}, netip.Addr{}, net.IP{}, [200]byte{}, [40]int{}), keyTypes...)
)

// dice makes the same types and values from a seed on every platform.
type dice struct {
	*rand.Rand
	// budget is how many more elements the long lists and maps of one value may have.
	budget int
	leaves []reflect.Type
}

func newDice(seed uint64) *dice { return &dice{rand.New(rand.NewPCG(seed, 0)), 12_000, leafTypes} }

func (d *dice) below(n int) int { return int(d.Uint64() % uint64(n)) }

func (d *dice) typ(depth int) reflect.Type {
	if depth == 0 {
		return d.leaves[d.below(len(d.leaves))]
	}
	switch part := func() reflect.Type { return d.typ(d.below(depth)) }; d.below(7) {
	case 0, 1:
		return reflect.SliceOf(part())
	case 2:
		if elem := part(); elem != reflect.TypeFor[grade]() { // the library cannot encode those in a map
			return reflect.ArrayOf(d.below(4), elem)
		}
		return part()
	case 3:
		return reflect.MapOf(keyTypes[d.below(len(keyTypes))], part())
	case 4:
		return reflect.PointerTo(part())
	default:
		fields := make([]reflect.StructField, []int{0, 1, 2, 3, 4, 6, 17}[d.below(7)])
		for i := range fields {
			fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: part()}
		}
		return reflect.StructOf(fields)
	}
}

// length is -1 for nil, and is sometimes on either side of a change of encoding or of a block.
func (d *dice) length() int {
	n := d.below(5) - 1
	if d.below(4) == 0 {
		n = []int{15, 16, 31, 32, 64, 65, 255, 256, 1025, 9000}[d.below(10)]
	}
	if n > d.budget {
		return d.below(3) - 1
	}
	d.budget -= max(n, 0)
	return n
}

// number is near a power of two as often as not.
func (d *dice) number() int64 {
	if d.below(2) == 0 {
		return int64(d.Uint64()) >> d.below(64)
	}
	return (int64(1)<<d.below(64) - int64(d.below(2))) * int64(1-2*d.below(2))
}

func (d *dice) value(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	d.fill(v)
	return v
}

func (d *dice) fill(v reflect.Value) {
	switch own := v.Addr().Interface().(type) {
	case *cached:
		*own = cached{int16(d.number()), "lost"}
		return
	case *big.Int:
		own.SetInt64(d.number())
		return
	case *netip.Addr:
		*own = netip.AddrFrom4([4]byte{127, 0, 0, byte(d.number())})
		return
	case *net.IP:
		*own = []net.IP{nil, net.IPv4(127, 0, 0, byte(d.number()))}[d.below(2)]
		return
	}
	switch t := v.Type(); t.Kind() {
	case reflect.Bool:
		v.SetBool(d.below(2) == 0)
	case reflect.Int: // of 32 bits, as on the narrowest platform
		v.SetInt(int64(int32(d.number())))
	case reflect.Uint:
		v.SetUint(uint64(uint32(d.number())))
	case reflect.Float32, reflect.Float64:
		v.SetFloat([]float64{0, -1.5, 3, math.Inf(1)}[d.below(4)])
	case reflect.String:
		v.SetString(strings.Repeat("a", max(0, d.length())) + []string{"", "b", "é"}[d.below(3)])
	case reflect.Pointer:
		if d.below(4) > 0 {
			v.Set(d.value(t.Elem()).Addr())
		}
	case reflect.Slice:
		if n := d.length(); n >= 0 {
			v.Set(reflect.MakeSlice(t, n, n+d.below(2)))
		}
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			d.fill(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			d.fill(v.Field(i))
		}
		soilPadding(v)
	case reflect.Map:
		if n := d.length(); n >= 0 {
			v.Set(reflect.MakeMap(t))
			for range n {
				v.SetMapIndex(d.value(t.Key()), d.value(t.Elem()))
			}
		}
	default:
		if v.CanInt() {
			v.SetInt(d.number())
		} else {
			v.SetUint(uint64(d.number()))
		}
	}
}

func soilPadding(v reflect.Value) {
	memory, end := unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size()), uintptr(0)
	soil := func(to uintptr) {
		for ; end < to; end++ {
			memory[end] = 0xa5
		}
	}
	for f := range v.Type().Fields() {
		soil(f.Offset)
		end += f.Type.Size()
	}
	soil(v.Type().Size())
}

// disturb changes one part of a value, or every part, in place where it can. It may change nothing.
func (d *dice) disturb(v reflect.Value, all bool) {
	each := func(count int, visit func(int)) {
		if !all && count > 0 {
			visit(d.below(count))
		}
		for i := 0; all && i < count; i++ {
			visit(i)
		}
	}
	switch kind := v.Kind(); {
	case Of(v.Type()).kind == kindMarshalled, !all && d.below(8) == 0:
		d.fill(v)
	case kind == reflect.Pointer && !v.IsNil():
		d.disturb(v.Elem(), all)
	case kind == reflect.Slice && v.Len() > 0, kind == reflect.Array:
		each(v.Len(), func(i int) { d.disturb(v.Index(i), all) })
	case kind == reflect.Struct:
		each(v.NumField(), func(i int) { d.disturb(v.Field(i), all) })
	case kind == reflect.Map && v.Len() > 0:
		keys := v.MapKeys()
		each(len(keys), func(i int) {
			elem := reflect.New(v.Type().Elem()).Elem()
			elem.Set(v.MapIndex(keys[i]))
			d.disturb(elem, all)
			v.SetMapIndex(keys[i], elem)
		})
	default:
		d.fill(v)
	}
}
