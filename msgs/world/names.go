package world

import (
	"fmt"
	"slices"
	"strings"
)

// names are the words for the values of a small type, in order.
type names[T ~uint8] []string

func (n names[T]) of(value T) string {
	if int(value) < len(n) {
		return n[value]
	}
	return "unknown"
}

func (n names[T]) parse(kind, text string) (T, error) {
	i := slices.Index(n, strings.ToLower(text))
	if i < 0 {
		return 0, fmt.Errorf("there is no %s %q; there are %s", kind, text, strings.Join(n, ", "))
	}
	return T(i), nil
}
