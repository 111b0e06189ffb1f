//go:build !js

package cli

import (
	"fmt"
	"strconv"
	"strings"
)

// Percent is a number from 0 to 100, with or without its sign.
type Percent float64

// UnmarshalText reads a flag.
func (p *Percent) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(strings.TrimSuffix(string(text), "%"), 64)
	if err != nil || !(value >= 0 && value <= 100) {
		return fmt.Errorf("%q is not a percentage from 0 to 100", text)
	}
	*p = Percent(value)
	return nil
}
