package rules

import (
	"reflect"

	"github.com/peerfray/peerfray/msgs"
)

// PathToFloat names the fields that lead to a float, in a type that has one.
func PathToFloat(t reflect.Type) string {
	hasFloat := func(t reflect.Type) bool {
		shape, err := msgs.ShapeOf(t)
		return err == nil && shape.HasFloat()
	}
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			if hasFloat(field.Type) {
				return "field " + field.Name + ": " + PathToFloat(field.Type)
			}
		}
	case reflect.Map, reflect.Slice, reflect.Array, reflect.Pointer:
		if !hasFloat(t.Elem()) {
			return PathToFloat(t.Key())
		}
		return PathToFloat(t.Elem())
	}
	return ""
}
