package ship

import "math"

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

// Bearing returns the angle from the X axis towards the Y axis, in radians.
func (v Vector) Bearing() float64 { return math.Atan2(v.Y, v.X) }

// Quaternion is an orientation. A ship with the identity points along X.
type Quaternion struct{ W, X, Y, Z float64 }

// Facing returns the orientation of a level ship that points along a bearing.
func Facing(bearing float64) Quaternion {
	sin, cos := math.Sincos(bearing / 2)
	return Quaternion{W: cos, Z: sin}
}

// Forward returns the direction in which a ship with this orientation points.
func (q Quaternion) Forward() Vector {
	return Vector{1 - 2*(q.Y*q.Y+q.Z*q.Z), 2 * (q.X*q.Y + q.W*q.Z), 2 * (q.X*q.Z - q.W*q.Y)}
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
