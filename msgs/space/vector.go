// Package space holds positions and orientations in three dimensions, and their packed
// forms. A game in two dimensions leaves Z at zero.
package space

import (
	"math"

	"github.com/peerfray/peerfray/msgs/bits"
)

// Vector is a position, velocity or direction. Z points out of a top-down screen.
type Vector struct{ X, Y, Z float64 }

// Add returns v + w.
func (v Vector) Add(w Vector) Vector { return Vector{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }

// Sub returns v - w.
func (v Vector) Sub(w Vector) Vector { return v.Add(w.Scale(-1)) }

// Scale returns v times k.
func (v Vector) Scale(k float64) Vector { return Vector{v.X * k, v.Y * k, v.Z * k} }

// Dot returns the dot product.
func (v Vector) Dot(w Vector) float64 { return v.X*w.X + v.Y*w.Y + v.Z*w.Z }

// Length returns the length.
func (v Vector) Length() float64 { return math.Sqrt(v.Dot(v)) }

// Distance returns the length of v - w.
func (v Vector) Distance(w Vector) float64 { return v.Sub(w).Length() }

// Unit returns v at length one, or zero if v has no direction.
func (v Vector) Unit() Vector {
	if length := v.Length(); length > 0 && !math.IsInf(length, 0) {
		return v.Scale(1 / length)
	}
	return Vector{}
}

// Bearing returns the angle from the X axis towards the Y axis, in radians.
func (v Vector) Bearing() float64 { return math.Atan2(v.Y, v.X) }

// Pack writes each axis within a range.
func (v Vector) Pack(w *bits.Writer, q bits.Range) {
	q.Pack(w, v.X)
	q.Pack(w, v.Y)
	q.Pack(w, v.Z)
}

// UnpackVector reads what [Vector.Pack] wrote.
func UnpackVector(r *bits.Reader, q bits.Range) Vector {
	return Vector{q.Unpack(r), q.Unpack(r), q.Unpack(r)}
}

// Point is a vector in whole units. Unlike floats, it may be part of a shared state.
type Point struct{ X, Y, Z int16 }

// Round returns the nearest point. It clamps, and takes NaN for zero.
func (v Vector) Round() Point {
	round := func(f float64) int16 {
		if math.IsNaN(f) {
			return 0
		}
		return int16(max(math.MinInt16, min(math.MaxInt16, math.Round(f))))
	}
	return Point{round(v.X), round(v.Y), round(v.Z)}
}

// Vector returns the point as a vector.
func (p Point) Vector() Vector { return Vector{float64(p.X), float64(p.Y), float64(p.Z)} }
