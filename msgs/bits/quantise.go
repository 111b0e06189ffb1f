package bits

import "math"

// Range quantises the values from -Limit to Limit into Bits bits. Zero and both
// limits are exact. Values beyond a limit are clamped and NaN becomes zero,
// because Go leaves their conversion to an integer up to the platform.
type Range struct {
	Limit float64
	Bits  int
}

func (q Range) steps() float64 { return float64(uint64(1)<<(q.Bits-1) - 1) }

// MaxError is the most by which a value within the limits changes on the wire.
func (q Range) MaxError() float64 { return q.Limit / q.steps() / 2 }

// Clamp returns the value within the limits that is nearest to v, or zero for NaN.
func (q Range) Clamp(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return max(-q.Limit, min(q.Limit, v))
}

// Pack writes v, rounded to the nearest step.
func (q Range) Pack(w *Writer, v float64) {
	w.Uint(uint64(math.Round(q.Clamp(v)/q.Limit*q.steps())+q.steps()), q.Bits)
}

// Unpack reads what Pack wrote. Any bits yield a value within the limits.
func (q Range) Unpack(r *Reader) float64 {
	return min(1, float64(r.Uint(q.Bits))/q.steps()-1) * q.Limit
}

// Newer reports whether sequence number a comes after b. It is right across the
// wrap while the two are fewer than 32,768 apart.
func Newer(a, b uint16) bool { return int16(a-b) > 0 }
