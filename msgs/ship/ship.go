// Package ship holds what an arena's players tell each other directly: where their
// ships are, what they fire and what they hit.
//
// Poses are fully three-dimensional. Any bits decode to finite values within range.
package ship

import (
	"math"

	"github.com/peerfray/peerfray/msgs/bits"
)

// Update is a ship as its owner sees it now. It packs into 18 bytes.
type Update struct {
	Position    Vector
	Velocity    Vector // units a second
	Orientation Quaternion

	Hull, Shield uint8 // a ship with no hull is destroyed
	// Life counts respawns, and wraps. It tells a respawn from a fast move, and keeps a
	// late hit from harming the next ship.
	Life         uint8
	Thrusting    bool
	Invulnerable bool
}

// The ranges of an update's parts. Values beyond them are clamped.
var (
	PositionRange = bits.Range{Limit: 4096, Bits: 16}
	VelocityRange = bits.Range{Limit: 1024, Bits: 11}
	// The largest part of a unit quaternion is left out, so the others are within 1/√2.
	orientationRange = bits.Range{Limit: math.Sqrt2 / 2, Bits: 11}
)

// Pack implements [bits.Packer].
func (u *Update) Pack(w *bits.Writer) {
	u.Position.pack(w, PositionRange)
	u.Velocity.pack(w, VelocityRange)
	u.Orientation.pack(w)
	w.Uint(uint64(u.Hull), 8)
	w.Uint(uint64(u.Shield), 8)
	w.Uint(uint64(u.Life), 8)
	w.Bool(u.Thrusting)
	w.Bool(u.Invulnerable)
}

// Unpack implements [bits.Packer].
func (u *Update) Unpack(r *bits.Reader) {
	u.Position, u.Velocity = unpackVector(r, PositionRange), unpackVector(r, VelocityRange)
	u.Orientation = unpackQuaternion(r)
	u.Hull, u.Shield, u.Life = uint8(r.Uint(8)), uint8(r.Uint(8)), uint8(r.Uint(8))
	u.Thrusting, u.Invulnerable = r.Bool(), r.Bool()
}

func (v Vector) pack(w *bits.Writer, q bits.Range) {
	q.Pack(w, v.X)
	q.Pack(w, v.Y)
	q.Pack(w, v.Z)
}

func unpackVector(r *bits.Reader, q bits.Range) Vector {
	return Vector{q.Unpack(r), q.Unpack(r), q.Unpack(r)}
}

// pack relies on q and -q being the same orientation, so the part left out is positive.
func (q Quaternion) pack(w *bits.Writer) {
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
			orientationRange.Pack(w, part*scale)
		}
	}
}

func unpackQuaternion(r *bits.Reader) Quaternion {
	largest, rest := int(r.Uint(2)), unpackVector(r, orientationRange)
	if length := rest.Length(); length > 1 {
		rest = rest.Scale(1 / length)
	}
	var parts [4]float64
	copy(parts[:], []float64{rest.X, rest.Y, rest.Z})
	copy(parts[largest+1:], parts[largest:])
	parts[largest] = math.Sqrt(max(0, 1-rest.Dot(rest)))
	return Quaternion{parts[0], parts[1], parts[2], parts[3]}
}

// Weapon is a kind of gun.
type Weapon uint8

// The weapons.
const (
	Pulse  Weapon = iota // every ship has it
	Spread               // three bolts at once
	Lance                // slow to fire, fast and heavy
)

func (w Weapon) String() string {
	switch w {
	case Spread:
		return "spread"
	case Lance:
		return "lance"
	}
	return "pulse"
}

// Shot tells everyone that a gun has fired. Each peer flies the bolts itself.
type Shot struct {
	Weapon Weapon
	From   Point
	Aim    Point // a direction, of any length
}

// Hit is a shooter's claim, sent to its target. Only the target decides that it died.
type Hit struct {
	Weapon Weapon
	Life   uint8 // the target's, as the shooter saw it
}
