package ship

import (
	"time"

	"github.com/peerfray/peerfray/msgs/bits"
	"github.com/peerfray/peerfray/msgs/space"
)

// Weapon is a way to do damage.
type Weapon uint8

// The weapons. The first three are primary, and the next three secondary.
const (
	Pulse  Weapon = iota // every ship has it
	Spread               // three bolts at once
	Lance                // slow to fire, fast and heavy
	Missile
	Titan // bursts into shrapnel
	Mine
	Shrapnel
	Orbiter
	Blast // of a ship's death

	weaponBits = 4
)

var weaponNames = [...]string{"pulse", "spread", "lance", "missile", "titan", "mine", "shrapnel", "orbiter", "blast"}

func (w Weapon) String() string { return weaponNames[min(w, Blast)] }

func unpackWeapon(r *bits.Reader) Weapon { return min(Weapon(r.Uint(weaponBits)), Blast) }

// Stamp is a time on the match's clock, in milliseconds that wrap after a minute.
type Stamp uint16

// StampOf returns the stamp of a time.
func StampOf(clock time.Duration) Stamp { return Stamp(clock.Milliseconds()) }

// Near returns the time with this stamp that is nearest to another.
func (s Stamp) Near(clock time.Duration) time.Duration {
	return time.Duration(clock.Milliseconds()+int64(int16(s-StampOf(clock)))) * time.Millisecond
}

// directionRange keeps a unit vector to a twentieth of a degree.
var directionRange = bits.Range{Limit: 1, Bits: 12}

// Fire tells everyone that a ship has fired straight ahead. It is also an update of that ship.
// Each peer flies the bolts itself.
type Fire struct {
	Ship   Update
	At     Stamp
	Weapon Weapon
}

// Pack implements [bits.Packer].
func (f *Fire) Pack(w *bits.Writer) {
	f.Ship.Pack(w)
	w.Uint(uint64(f.At), 16)
	w.Uint(uint64(f.Weapon), weaponBits)
}

// Unpack implements [bits.Packer].
func (f *Fire) Unpack(r *bits.Reader) {
	f.Ship.Unpack(r)
	f.At, f.Weapon = Stamp(r.Uint(16)), unpackWeapon(r)
}

// Bullet is one bolt that does not leave a ship's nose: an orbiting gun's.
type Bullet struct {
	From, Direction space.Vector
}

// Pack implements [bits.Packer].
func (b *Bullet) Pack(w *bits.Writer) {
	b.From.Pack(w, PositionRange)
	b.Direction.Pack(w, directionRange)
}

// Unpack implements [bits.Packer].
func (b *Bullet) Unpack(r *bits.Reader) {
	b.From, b.Direction = space.UnpackVector(r, PositionRange), space.UnpackVector(r, directionRange)
}

// TitanBits is where a titan burst, as its owner saw it, and which ways the shrapnel flies.
type TitanBits struct {
	From       space.Vector
	Directions [10]space.Vector
}

// Pack implements [bits.Packer].
func (t *TitanBits) Pack(w *bits.Writer) {
	t.From.Pack(w, PositionRange)
	for _, direction := range t.Directions {
		direction.Pack(w, directionRange)
	}
}

// Unpack implements [bits.Packer].
func (t *TitanBits) Unpack(r *bits.Reader) {
	t.From = space.UnpackVector(r, PositionRange)
	for i := range t.Directions {
		t.Directions[i] = space.UnpackVector(r, directionRange)
	}
}

// Hit is a shooter's claim, sent to its target. Only the target decides that it died.
type Hit struct {
	Full   bool // the vectors go as floats
	Weapon Weapon
	Damage uint8
	Recoil space.Vector // added to the target's velocity

	// The target checks that it was near Where at the time that the shooter was drawing.
	Life  uint8
	At    Stamp
	Where space.Vector
}

// Pack implements [bits.Packer].
func (h *Hit) Pack(w *bits.Writer) {
	packVector(w, h.Recoil, VelocityRange, w.Bool(h.Full))
	packVector(w, h.Where, PositionRange, h.Full)
	w.Uint(uint64(h.Weapon), weaponBits)
	w.Uint(uint64(h.Damage), 8)
	w.Uint(uint64(h.Life), lifeBits)
	w.Uint(uint64(h.At), 16)
}

// Unpack implements [bits.Packer].
func (h *Hit) Unpack(r *bits.Reader) {
	h.Full = r.Bool()
	h.Recoil, h.Where = unpackVector(r, VelocityRange, h.Full), unpackVector(r, PositionRange, h.Full)
	h.Weapon, h.Damage, h.Life, h.At = unpackWeapon(r), uint8(r.Uint(8)), uint8(r.Uint(lifeBits)), Stamp(r.Uint(16))
}

// Shockwave is the blast of the sender's death, for those who are near it.
type Shockwave struct {
	At space.Point
}

// Taunt is a line that the sender's biker shouts at those in earshot.
type Taunt struct {
	Variant uint8
}
