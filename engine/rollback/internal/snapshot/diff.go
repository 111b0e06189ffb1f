package snapshot

import (
	"fmt"
	"reflect"
	"slices"
)

// Diff names the first place in which two values of one type differ, as in
// ".Puck.X is 3, and then 4". It returns "" if there is none.
func Diff(first, second any) string {
	return diff(reflect.ValueOf(first), reflect.ValueOf(second))
}

func diff(a, b reflect.Value) string {
	switch kind := a.Kind(); {
	case marshals(a.Type()):
	case kind == reflect.Struct:
		for i := range a.NumField() {
			if found := diff(a.Field(i), b.Field(i)); found != "" {
				return "." + a.Type().Field(i).Name + found
			}
		}
		return ""
	case kind == reflect.Pointer && !a.IsNil() && !b.IsNil():
		return diff(a.Elem(), b.Elem())
	case (kind == reflect.Slice || kind == reflect.Map) && a.Len() != b.Len():
		return fmt.Sprintf(" has %d items, and then %d", a.Len(), b.Len())
	case kind == reflect.Slice || kind == reflect.Array:
		for i := range a.Len() {
			if found := diff(a.Index(i), b.Index(i)); found != "" {
				return fmt.Sprintf("[%d]%s", i, found)
			}
		}
		return ""
	case kind == reflect.Map:
		return diffMaps(a, b)
	}
	if reflect.DeepEqual(a.Interface(), b.Interface()) {
		return ""
	}
	return fmt.Sprintf(" is %v, and then %v", a, b)
}

func diffMaps(a, b reflect.Value) string {
	var found []string
	for key, value := range a.Seq2() {
		if other := b.MapIndex(key); !other.IsValid() {
			found = append(found, fmt.Sprintf("[%v] is there, and then is not", key))
		} else if inside := diff(value, other); inside != "" {
			found = append(found, fmt.Sprintf("[%v]%s", key, inside))
		}
	}
	if len(found) == 0 {
		return ""
	}
	return slices.Min(found)
}
