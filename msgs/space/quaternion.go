package space

import (
	"math"

	"github.com/peerfray/peerfray/msgs/bits"
)

// Quaternion is an orientation. A body with the identity points along X.
type Quaternion struct{ W, X, Y, Z float64 }

// Facing returns the orientation of a level body that points along a bearing.
func Facing(bearing float64) Quaternion { return Turn(Vector{Z: bearing}) }

// Turn returns the rotation about an axis by as many radians as the axis is long.
func Turn(axis Vector) Quaternion {
	sin, cos := math.Sincos(axis.Length() / 2)
	axis = axis.Unit().Scale(sin)
	return Quaternion{cos, axis.X, axis.Y, axis.Z}
}

// Forward returns the direction in which a body with this orientation points.
func (q Quaternion) Forward() Vector {
	return Vector{1 - 2*(q.Y*q.Y+q.Z*q.Z), 2 * (q.X*q.Y + q.W*q.Z), 2 * (q.X*q.Z - q.W*q.Y)}
}

// Turned returns q after a [Turn] about one of the world's axes.
func (q Quaternion) Turned(axis Vector) Quaternion { return Turn(axis).times(q) }

// TurnTo returns the axis of the shortest turn from q to another orientation.
func (q Quaternion) TurnTo(to Quaternion) Vector {
	d := to.times(Quaternion{q.W, -q.X, -q.Y, -q.Z})
	axis := Vector{d.X, d.Y, d.Z}
	return axis.Unit().Scale(math.Copysign(2*math.Atan2(axis.Length(), math.Abs(d.W)), d.W))
}

// Slerp returns the orientation that is a share of the shortest way from q to another.
func (q Quaternion) Slerp(to Quaternion, share float64) Quaternion {
	return q.Turned(q.TurnTo(to).Scale(share))
}

func (q Quaternion) times(r Quaternion) Quaternion {
	return Quaternion{
		q.W*r.W - q.X*r.X - q.Y*r.Y - q.Z*r.Z,
		q.W*r.X + q.X*r.W + q.Y*r.Z - q.Z*r.Y,
		q.W*r.Y - q.X*r.Z + q.Y*r.W + q.Z*r.X,
		q.W*r.Z + q.X*r.Y - q.Y*r.X + q.Z*r.W,
	}
}

// lesserParts is the range of a unit quaternion's parts, once the largest is left out.
func lesserParts(width int) bits.Range { return bits.Range{Limit: math.Sqrt2 / 2, Bits: width} }

// Pack writes the orientation in 2 + 3×width bits. It relies on q and -q being the same
// orientation, so the part left out is positive.
func (q Quaternion) Pack(w *bits.Writer, width int) {
	parts, largest := [4]float64{q.W, q.X, q.Y, q.Z}, 0
	for i, part := range parts {
		if math.Abs(part) > math.Abs(parts[largest]) {
			largest = i
		}
	}
	scale := math.Copysign(1/math.Sqrt(q.W*q.W+q.X*q.X+q.Y*q.Y+q.Z*q.Z), parts[largest])
	w.Uint(uint64(largest), 2)
	for i, part := range parts {
		if i != largest {
			lesserParts(width).Pack(w, part*scale)
		}
	}
}

// UnpackQuaternion reads what [Quaternion.Pack] wrote. Any bits yield a unit quaternion.
func UnpackQuaternion(r *bits.Reader, width int) Quaternion {
	largest, rest := int(r.Uint(2)), UnpackVector(r, lesserParts(width))
	if rest.Length() > 1 {
		rest = rest.Unit()
	}
	parts := [4]float64{rest.X, rest.Y, rest.Z}
	copy(parts[largest+1:], parts[largest:])
	parts[largest] = math.Sqrt(max(0, 1-rest.Dot(rest)))
	return Quaternion{parts[0], parts[1], parts[2], parts[3]}
}
