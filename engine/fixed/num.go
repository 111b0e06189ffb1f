package fixed

import (
	"math"
	"math/bits"
	"strconv"
)

// Num is a number with 32 bits on each side of the binary point. It reaches about two billion, in
// steps of about 0.0000000002.
type Num int64

const point = 32

// Min is -Max, so that every result can be negated.
const (
	One  Num = 1 << point
	Half Num = One / 2
	Max  Num = math.MaxInt64
	Min  Num = -Max
)

// Int returns a whole number.
func Int(n int) Num { return Ratio(n, 1) }

// Ratio returns n/d, rounded towards zero.
func Ratio(n, d int) Num { return Num(n).Div(Num(d)) }

// FromFloat returns the nearest number to f, and zero for NaN. It is the same everywhere only if f is,
// so use it for constants and for a player's own input.
func FromFloat(f float64) Num {
	switch scaled := math.Round(f * float64(One)); {
	case math.IsNaN(f):
		return 0
	case math.Abs(scaled) >= float64(Max):
		return signed(math.MaxUint64, f < 0)
	default:
		return Num(scaled)
	}
}

// Float returns x for drawing.
func (x Num) Float() float64 { return float64(x) / float64(One) }

// Int returns x without its fraction.
func (x Num) Int() int { return int(x / One) }

// String returns x in decimal, with enough digits to tell it from its neighbours.
func (x Num) String() string {
	const scale = 10_000_000_000
	size, text := x.size(), []byte(nil)
	if x < 0 {
		text = append(text, '-')
	}
	text = strconv.AppendUint(text, size>>point, 10)
	// The fraction times the scale would not fit 64 bits, so a factor of four is cancelled first.
	fraction := (size<<point>>point*(scale/4) + 1<<(point-3)) >> (point - 2)
	if fraction > 0 {
		text = append(text, '.')
	}
	for place := uint64(scale / 10); fraction > 0; place /= 10 {
		text, fraction = append(text, byte('0'+fraction/place)), fraction%place
	}
	return string(text)
}

// size returns the absolute value, which always fits.
func (x Num) size() uint64 {
	if x < 0 {
		return -uint64(x)
	}
	return uint64(x)
}

func signed(size uint64, negative bool) Num {
	x := Num(min(size, uint64(Max)))
	if negative {
		return -x
	}
	return x
}

// Abs returns x without its sign.
func (x Num) Abs() Num { return signed(x.size(), false) }

// Floor returns the greatest whole number that is not above x.
func (x Num) Floor() Num { return max(Min, x&^(One-1)) }

// Ceil returns the least whole number that is not below x.
func (x Num) Ceil() Num { return -(-max(Min, x)).Floor() }

// Round returns the nearest whole number, and of two the one further from zero.
func (x Num) Round() Num { return signed((x.size()+uint64(Half))>>point<<point, x < 0) }

// Clamp returns the nearest number to x from least to greatest.
func (x Num) Clamp(least, greatest Num) Num { return min(max(x, least), greatest) }

// Mul returns x*y. It rounds towards zero, so friction brings a thing to rest.
func (x Num) Mul(y Num) Num {
	high, low := bits.Mul64(x.size(), y.size())
	if high>>point != 0 {
		return signed(math.MaxUint64, x^y < 0)
	}
	return signed(high<<point|low>>point, x^y < 0)
}

// Div returns x/y, rounded towards zero. Division by zero gives [Max] or [Min], or zero if x is.
func (x Num) Div(y Num) Num { return x.mulDiv(One, y) }

// mulDiv returns x*y/z with one rounding, and no overflow on the way.
func (x Num) mulDiv(y, z Num) Num {
	high, low := bits.Mul64(x.size(), y.size())
	switch {
	case high|low == 0:
		return 0
	case high >= z.size():
		return signed(math.MaxUint64, x^y^z < 0)
	}
	quotient, _ := bits.Div64(high, low, z.size())
	return signed(quotient, x^y^z < 0)
}

// Lerp returns x when t is zero, y when it is one, and what lies between or beyond otherwise.
func (x Num) Lerp(y, t Num) Num { return x + (y - x).Mul(t) }

// Sqrt returns the square root, rounded down. That of a negative number is zero.
func (x Num) Sqrt() Num { return root(bits.Mul64(max(0, x).size(), uint64(One))) }

// length returns the root of a sum of up to three squares, which it keeps in 128 bits.
func length(parts ...Num) Num {
	var high, low, carry uint64
	for _, part := range parts {
		h, l := bits.Mul64(part.size(), part.size())
		low, carry = bits.Add64(low, l, 0)
		high += h + carry
	}
	return root(high, low)
}

// root returns the greatest integer whose square is at most a number of 128 bits.
func root(high, low uint64) Num {
	switch {
	case high|low == 0:
		return 0
	case high>>62 != 0:
		return Max
	}
	// The float is only a first guess. A step of Newton's method never lands below the answer, and
	// the loop comes down to it exactly, however the guess was rounded.
	r := uint64(math.Sqrt(float64(high)*0x1p64 + float64(low)))
	quotient, _ := bits.Div64(high, low, r)
	for r = r/2 + quotient/2 + r&quotient&1; ; r-- {
		if h, l := bits.Mul64(r, r); h < high || h == high && l <= low {
			return Num(r)
		}
	}
}
