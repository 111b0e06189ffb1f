package fixed

import "math/bits"

// Pi is half a turn. Angles are in radians.
const Pi Num = 13493037705

// The series are summed with 62 bits of fraction, and rounded once.
const (
	finePoint      = 62
	fineOne        = 1 << finePoint
	fineHalfPi     = 0x6487ed5110b4611a
	turnsPerRadian = 0x28be60db9391054a // with 64 bits of fraction
)

func fineMul(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high<<(64-finePoint) | low>>finePoint
}

// fineDiv returns a/b, which must be at most one.
func fineDiv(a, b uint64) uint64 {
	quotient, _ := bits.Div64(a>>(64-finePoint), a<<finePoint, b)
	return quotient
}

func fromFine(size uint64, negative bool) Num {
	const dropped = finePoint - point
	return signed((size+1<<(dropped-1))>>dropped, negative)
}

// A phase is an angle as a share of a turn, with 64 bits of fraction. So it wraps as angles do.
const quarterTurn, halfTurn = 1 << 62, 1 << 63

func phaseOf(angle uint64) uint64 {
	high, low := bits.Mul64(angle, turnsPerRadian)
	return high<<(64-point) | low>>point
}

// Sin returns the sine of an angle. Like the other functions of angles, but for Tan, it is within two
// steps of a Num of the true value.
func Sin(angle Num) Num {
	size, negative := sine(phaseOf(angle.size()))
	return fromFine(size, negative != (angle < 0))
}

// Cos returns the cosine of an angle.
func Cos(angle Num) Num { return fromFine(sine(phaseOf(angle.size()) + quarterTurn)) }

// Tan returns the sine of an angle divided by its cosine.
func Tan(angle Num) Num { return Sin(angle).Div(Cos(angle)) }

// sine sums x (1 - x²/(2·3) (1 - x²/(4·5) (1 - …))) in the first quadrant, where every term is positive.
func sine(phase uint64) (size uint64, negative bool) {
	negative = phase >= halfTurn
	phase %= halfTurn
	x := fineMul(min(phase, halfTurn-phase), fineHalfPi)
	square, sum := fineMul(x, x), uint64(fineOne)
	for n := uint64(16); n > 0; n -= 2 {
		sum = fineOne - fineMul(square, sum)/(n*(n+1))
	}
	return fineMul(x, sum), negative
}

// Atan2 returns the angle from the X axis to the point (x, y), from -Pi to Pi. That of (0, 0) is zero.
func Atan2(y, x Num) Num {
	var angle uint64
	switch across, up := x.size(), y.size(); {
	case up > across:
		angle = fineHalfPi - arctangent(fineDiv(across, up))
	case up > 0:
		angle = arctangent(fineDiv(up, across))
	}
	if x < 0 {
		angle = 2*fineHalfPi - angle
	}
	return fromFine(angle, y < 0)
}

// arctangent sums t (1 - t² (1/3 - t² (1/5 - …))) for a t from zero to one. That is slow to converge
// near one, so the upper half of the range is measured back from the diagonal.
func arctangent(t uint64) uint64 {
	if t > fineOne/2 {
		return fineHalfPi/2 - arctangent(fineDiv(fineOne-t, fineOne+t))
	}
	square, sum := fineMul(t, t), uint64(0)
	for n := 33; n > 0; n -= 2 {
		sum = fineOne/uint64(n) - fineMul(square, sum)
	}
	return fineMul(t, sum)
}

// Asin returns the angle from -Pi/2 to Pi/2 whose sine is x, which is first clamped to -1 to 1.
func Asin(x Num) Num { return Atan2(legs(x)) }

// Acos returns the angle from zero to Pi whose cosine is x, which is first clamped to -1 to 1.
func Acos(x Num) Num {
	across, up := legs(x)
	return Atan2(up, across)
}

// legs returns x and √(1 - x²), both scaled up so that the root loses nothing.
func legs(x Num) (given, other Num) {
	const scale = 1 << 29
	x = x.Clamp(-One, One)
	return x * scale, root(bits.Mul64(uint64(One-x)*scale, uint64(One+x)*scale))
}
