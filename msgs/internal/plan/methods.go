package plan

import (
	"bytes"
	"encoding"
	"io"
	"reflect"
	"unsafe"
)

// The stored formats were first written by github.com/vmihailenco/msgpack, so a type's own methods
// are chosen and called as that library does. It is not imported, which keeps it out of browsers.

func implements[I any](t reflect.Type) bool { return t.Implements(reflect.TypeFor[I]()) }

func nilable(t reflect.Type) bool { return t.Kind() == reflect.Slice || t.Kind() == reflect.Map }

// marshaller takes a value's method before a pointer's, and then binary before text.
func marshaller(t reflect.Type) func(unsafe.Pointer) ([]byte, error) {
	if t.Kind() == reflect.Pointer {
		return nil
	}
	for _, receiver := range []reflect.Type{t, reflect.PointerTo(t)} {
		binary, skipNil := implements[encoding.BinaryMarshaler](receiver), receiver == t && nilable(t)
		if !binary && !implements[encoding.TextMarshaler](receiver) {
			continue
		}
		return func(at unsafe.Pointer) ([]byte, error) {
			switch pointer := reflect.NewAt(t, at); {
			case skipNil && pointer.Elem().IsNil():
				return nil, nil
			case binary:
				return pointer.Interface().(encoding.BinaryMarshaler).MarshalBinary()
			default:
				return pointer.Interface().(encoding.TextMarshaler).MarshalText()
			}
		}
	}
	return nil
}

type msgpackUnmarshaler interface{ UnmarshalMsgpack([]byte) error }

// unmarshaller returns a function that decodes bytes which are known to be one well-formed value.
func (p *Plan) unmarshaller() func(*decoder, unsafe.Pointer) error {
	self := func(at unsafe.Pointer) any { return reflect.NewAt(p.typ, at).Interface() }
	switch t := p.pointerType; {
	case takesLibraryType("Decoder", reflect.Zero(t).MethodByName("DecodeMsgpack")):
		return func(d *decoder, at unsafe.Pointer) error {
			method := reflect.NewAt(p.typ, at).MethodByName("DecodeMsgpack")
			library := reflect.New(method.Type().In(0).Elem())
			library.Interface().(interface{ Reset(io.Reader) }).Reset(bytes.NewReader(d.data))
			err, _ := method.Call([]reflect.Value{library})[0].Interface().(error)
			return err
		}
	case implements[msgpackUnmarshaler](t):
		return func(d *decoder, at unsafe.Pointer) error {
			return self(at).(msgpackUnmarshaler).UnmarshalMsgpack(bytes.Clone(d.data))
		}
	case implements[encoding.BinaryUnmarshaler](t):
		return func(d *decoder, at unsafe.Pointer) error {
			if data := d.ownBytes(p); d.err == nil {
				return self(at).(encoding.BinaryUnmarshaler).UnmarshalBinary(data)
			}
			return d.err
		}
	case implements[encoding.TextUnmarshaler](t):
		return func(d *decoder, at unsafe.Pointer) error {
			if data := d.ownBytes(p); d.err == nil {
				return self(at).(encoding.TextUnmarshaler).UnmarshalText(data)
			}
			return d.err
		}
	}
	return nil
}

// EncodesMsgpack reports whether a type would have the library call a method for its msgpack.
func EncodesMsgpack(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return takesLibraryType("Encoder", reflect.Zero(pointer).MethodByName("EncodeMsgpack")) ||
		implements[interface{ MarshalMsgpack() ([]byte, error) }](pointer)
}

// takesLibraryType reports whether there is such a method, from a pointer to one of the library's types to an error.
func takesLibraryType(name string, method reflect.Value) bool {
	if !method.IsValid() {
		return false
	}
	t := method.Type()
	if t.NumIn() != 1 || t.In(0).Kind() != reflect.Pointer || t.NumOut() != 1 || t.Out(0) != reflect.TypeFor[error]() {
		return false
	}
	return t.In(0).Elem().PkgPath() == "github.com/vmihailenco/msgpack/v5" && t.In(0).Elem().Name() == name
}
