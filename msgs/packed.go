package msgs

import (
	"errors"
	"math"
	"reflect"

	"github.com/peerfray/peerfray/msgs/bits"
)

// Pack writes *pointer, which must have the shape's type, for a frame. A [bits.Packer] writes
// itself. Otherwise a boolean takes a bit, an integer as many bytes as it needs and a float
// its full size, unless a tag quantises it, and none of them allocates. Whatever varies in length
// goes as msgpack.
func (s *Shape) Pack(w *bits.Writer, pointer any) error {
	return s.pack(w, reflect.ValueOf(pointer).Elem())
}

// Unpack replaces *pointer with the whole of what Pack wrote. The new value shares no memory
// with the old.
func (s *Shape) Unpack(r *bits.Reader, pointer any) (err error) {
	defer s.recoverDecoding(&err)
	v := reflect.ValueOf(pointer).Elem()
	v.SetZero()
	s.unpack(r, v)
	return r.Finish()
}

// fixed reports whether the value is a set number of parts.
func (s *Shape) fixed() bool {
	return s.form == formStruct || s.typ.Kind() == reflect.Array && len(s.parts) > 0
}

func (s *Shape) partsOf(v reflect.Value) int {
	if s.form == formStruct {
		return len(s.parts)
	}
	return v.Len()
}

func (s *Shape) part(v reflect.Value, i int) (*Shape, reflect.Value) {
	if s.form == formStruct {
		return s.parts[i], v.Field(i)
	}
	return s.parts[0], v.Index(i)
}

func (s *Shape) pack(w *bits.Writer, v reflect.Value) error {
	switch kind := v.Kind(); {
	case s.packer:
		v.Addr().Interface().(bits.Packer).Pack(w)
	case s.fixed():
		for i := range s.partsOf(v) {
			shape, part := s.part(v, i)
			if err := shape.pack(w, part); err != nil {
				return err
			}
		}
	case s.form != formScalar:
		data, err := s.Encode(v.Addr().Interface())
		w.Bytes(data)
		return err
	case s.quantiser != nil:
		return s.quantiser.pack(w, v)
	case kind == reflect.Bool:
		w.Bool(v.Bool())
	case kind == reflect.Float32:
		w.Float32(float32(v.Float()))
	case kind == reflect.Float64:
		w.Uint(math.Float64bits(v.Float()), 64)
	case kind == reflect.Uint8:
		w.Uint(v.Uint(), 8)
	case v.CanUint():
		w.Varint(v.Uint())
	default:
		w.Varint(uint64(v.Int()<<1 ^ v.Int()>>63))
	}
	return nil
}

var errOutOfRange = errors.New("a number does not fit its type")

func (s *Shape) unpack(r *bits.Reader, v reflect.Value) {
	switch kind := v.Kind(); {
	case s.packer:
		v.Addr().Interface().(bits.Packer).Unpack(r)
	case s.fixed():
		for i := range s.partsOf(v) {
			shape, part := s.part(v, i)
			shape.unpack(r, part)
		}
	case s.form != formScalar:
		if decoded, err := s.Decode(r.Bytes()); err != nil {
			r.Fail(err)
		} else {
			v.Set(reflect.ValueOf(decoded).Elem())
		}
	case s.quantiser != nil:
		s.quantiser.unpack(r, v)
	case kind == reflect.Bool:
		v.SetBool(r.Bool())
	case kind == reflect.Float32:
		v.SetFloat(float64(r.Float32()))
	case kind == reflect.Float64:
		v.SetFloat(math.Float64frombits(r.Uint(64)))
	case kind == reflect.Uint8:
		v.SetUint(r.Uint(8))
	case v.CanUint():
		n := r.Varint()
		if v.SetUint(n); v.OverflowUint(n) {
			r.Fail(errOutOfRange)
		}
	default:
		folded := r.Varint()
		n := int64(folded>>1) ^ -int64(folded&1)
		if v.SetInt(n); v.OverflowInt(n) {
			r.Fail(errOutOfRange)
		}
	}
}
