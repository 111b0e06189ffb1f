package stored

import (
	"reflect"

	"github.com/peerfray/peerfray/msgs"
)

// layout is a stored type, as which values of its live counterpart are encoded.
type layout struct {
	typ   reflect.Type
	shape *msgs.Shape
}

func layoutOf[T any]() layout { return layout{reflect.TypeFor[T](), msgs.MustShape[T]()} }

// encode leaves out the fields of *live that the stored type lacks.
func (l layout) encode(live any) ([]byte, error) {
	value := reflect.New(l.typ)
	convert(value.Elem(), reflect.ValueOf(live).Elem())
	return l.shape.Encode(value.Interface())
}

// decode leaves alone the fields of *live that the stored type lacks.
func (l layout) decode(data []byte, live any) error {
	value, err := l.shape.Decode(data)
	if err == nil {
		convert(reflect.ValueOf(live).Elem(), reflect.ValueOf(value).Elem())
	}
	return err
}

// convert copies a value to its counterpart, matching fields by name. Nil stays nil and empty
// stays empty, since they hash differently. The two may share memory afterwards.
//
// It relies on the types alone, never on input: a test holds each stored field to its live one.
func convert(to, from reflect.Value) {
	switch t, kind := to.Type(), from.Kind(); {
	case kind == reflect.Struct:
		for i := range from.NumField() {
			if field := to.FieldByName(from.Type().Field(i).Name); field.IsValid() {
				convert(field, from.Field(i))
			}
		}
	case (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map) && from.IsNil():
		to.SetZero()
	case from.CanConvert(t):
		to.Set(from.Convert(t))
	case kind == reflect.Pointer:
		to.Set(converted(t.Elem(), from.Elem()).Addr())
	case kind == reflect.Slice:
		to.Set(reflect.MakeSlice(t, from.Len(), from.Len()))
		for i := range from.Len() {
			convert(to.Index(i), from.Index(i))
		}
	default:
		to.Set(reflect.MakeMapWithSize(t, from.Len()))
		for key, value := range from.Seq2() {
			to.SetMapIndex(converted(t.Key(), key), converted(t.Elem(), value))
		}
	}
}

func converted(t reflect.Type, from reflect.Value) reflect.Value {
	to := reflect.New(t).Elem()
	convert(to, from)
	return to
}
