// Package ship holds what an arena's players tell each other directly: where their
// ships are, what they fire and what they hit.
//
// Poses are fully three-dimensional. Every type packs itself; values out of range are clamped
// and NaN becomes zero, and any bits decode to finite values within range.
package ship

import (
	"math"

	"github.com/peerfray/peerfray/msgs/bits"
	"github.com/peerfray/peerfray/msgs/space"
)

// Update is a ship as its owner sees it now.
type Update struct {
	// Full sends the pose as floats, in 60 bytes. Otherwise it is quantised into 24, or 17 at rest.
	Full bool

	Position    space.Vector
	Velocity    space.Vector // units a second
	Orientation space.Quaternion
	Spin        space.Vector // the turn rate: an axis, as long as its radians a second
	Bank        float64      // radians of roll, for show
	Room        uint8        // below MaxRooms

	Mode         Mode
	Flags        Flags
	Hull, Shield uint8
	Orbiters     uint8 // at most MaxOrbiters
	Power        uint8 // at most MaxPower
	// Life counts respawns and warps, below Lives. It tells either from a fast move, and keeps
	// a late hit from harming the next ship.
	Life uint8
}

// The limits of an update's counts.
const (
	MaxRooms    = 1 << roomBits
	MaxOrbiters = 8
	MaxPower    = 1<<powerBits - 1
	Lives       = 1 << lifeBits

	roomBits, modeBits, orbiterBits, powerBits, lifeBits = 7, 3, 4, 2, 3
	orientationBits                                      = 10
)

// The ranges of an update's parts. Each says how exact it is when quantised.
var (
	PositionRange = bits.Range{Limit: 4096, Bits: 16}
	VelocityRange = bits.Range{Limit: 1024, Bits: 10}
	SpinRange     = bits.Range{Limit: 8, Bits: 8}
	BankRange     = bits.Range{Limit: math.Pi / 6, Bits: 5}
)

// Mode is what a ship is doing.
type Mode uint8

// The modes. Only a ship that is Flying can be hit.
const (
	Watching Mode = iota // there is no ship
	Flying
	Dying
	Limbo // blown up, and awaiting its respawn
	GameOver
)

// Flags are what can be seen of a ship besides its pose.
type Flags uint16

// The flags.
const (
	Thrusting Flags = 1 << iota
	Turbo
	Stealth
	Invulnerable
	Super    // its guns do double damage
	Charging // its gun is reloading
	PrimaryFire
	SecondaryFire
	OrbitersFire
	InWater
	LitUp     // it has just been hit
	Scattered // a blast has it spinning out of control
	Headlights
	CarryingFlag

	flagBits = iota
)

// Has reports whether a flag is set.
func (f Flags) Has(flag Flags) bool { return f&flag != 0 }

// Set turns a flag on or off.
func (f *Flags) Set(flag Flags, on bool) {
	if *f &^= flag; on {
		*f |= flag
	}
}

// Pack implements [bits.Packer].
func (u *Update) Pack(w *bits.Writer) {
	packVector(w, u.Position, PositionRange, w.Bool(u.Full))
	if w.Bool(u.Velocity != space.Vector{} || u.Spin != space.Vector{}) {
		packVector(w, u.Velocity, VelocityRange, u.Full)
		packVector(w, u.Spin, SpinRange, u.Full)
	}
	u.Orientation.Pack(w, orientationWidth(u.Full))
	bankRange(u.Full).Pack(w, u.Bank)
	w.Uint(uint64(min(u.Room, MaxRooms-1)), roomBits)
	w.Uint(uint64(min(u.Mode, GameOver)), modeBits)
	w.Uint(uint64(u.Flags), flagBits)
	w.Uint(uint64(u.Hull), 8)
	w.Uint(uint64(u.Shield), 8)
	w.Uint(uint64(min(u.Orbiters, MaxOrbiters)), orbiterBits)
	w.Uint(uint64(min(u.Power, MaxPower)), powerBits)
	w.Uint(uint64(u.Life), lifeBits)
}

// Unpack implements [bits.Packer].
func (u *Update) Unpack(r *bits.Reader) {
	*u = Update{Full: r.Bool()}
	u.Position = unpackVector(r, PositionRange, u.Full)
	if r.Bool() {
		u.Velocity, u.Spin = unpackVector(r, VelocityRange, u.Full), unpackVector(r, SpinRange, u.Full)
	}
	u.Orientation, u.Bank = space.UnpackQuaternion(r, orientationWidth(u.Full)), bankRange(u.Full).Unpack(r)
	u.Room, u.Mode, u.Flags = uint8(r.Uint(roomBits)), min(Mode(r.Uint(modeBits)), GameOver), Flags(r.Uint(flagBits))
	u.Hull, u.Shield = uint8(r.Uint(8)), uint8(r.Uint(8))
	u.Orbiters, u.Power, u.Life = min(uint8(r.Uint(orbiterBits)), MaxOrbiters), uint8(r.Uint(powerBits)), uint8(r.Uint(lifeBits))
}

// orientationWidth and bankRange give a full update more than a float's precision.
func orientationWidth(full bool) int {
	if full {
		return 32
	}
	return orientationBits
}

func bankRange(full bool) bits.Range {
	if full {
		return bits.Range{Limit: BankRange.Limit, Bits: 32}
	}
	return BankRange
}

func packVector(w *bits.Writer, v space.Vector, q bits.Range, full bool) {
	if !full {
		v.Pack(w, q)
		return
	}
	for _, axis := range [...]float64{v.X, v.Y, v.Z} {
		w.Float32(float32(q.Clamp(axis)))
	}
}

func unpackVector(r *bits.Reader, q bits.Range, full bool) space.Vector {
	if !full {
		return space.UnpackVector(r, q)
	}
	return space.Vector{X: q.Clamp(float64(r.Float32())), Y: q.Clamp(float64(r.Float32())), Z: q.Clamp(float64(r.Float32()))}
}
