//go:build js

package bridge

import (
	"encoding/json"
	"math"
	"strconv"
	"syscall/js"
	"unsafe"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/motion"
	"github.com/peerfray/peerfray/msgs/bits"
	"github.com/peerfray/peerfray/msgs/space"
)

// The fields that are smoothed, in the order of MOTION in src/values.ts.
const (
	x = iota
	y
	z
	vx
	vy
	vz
	angle
	qw
	qx
	qy
	qz
	teleports
	motionFields
)

// value is that of every stream and entity.
type value struct {
	// Motion has a zero for each field that the game does not use, and those are not sent.
	Motion [motionFields]float64
	// Rest is the other fields, as a JSON array without its brackets.
	Rest string
}

// valueOf reads the bytes of a Float64Array, and a string.
func valueOf(numbers, rest js.Value) (v value) {
	js.CopyBytesToGo(asBytes(v.Motion[:]), numbers)
	v.Rest = rest.String()
	return v
}

// asBytes is sound because WebAssembly and typed arrays lay numbers out alike.
func asBytes(numbers []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(numbers))), 8*len(numbers))
}

// Pack writes which of the numbers are not zero, those numbers, and the rest.
func (v *value) Pack(w *bits.Writer) {
	var used uint64
	for i, n := range v.Motion {
		if float32(n) != 0 {
			used |= 1 << i
		}
	}
	w.Varint(used)
	for i, n := range v.Motion {
		if used&(1<<i) != 0 {
			w.Float32(float32(n))
		}
	}
	w.Bytes([]byte(v.Rest))
}

// Unpack refuses what would spoil the JSON of a whole table.
func (v *value) Unpack(r *bits.Reader) {
	used := r.Varint()
	for i := range v.Motion {
		if used&(1<<i) == 0 {
			continue
		}
		if v.Motion[i] = float64(r.Float32()); math.IsNaN(v.Motion[i]) || math.IsInf(v.Motion[i], 0) {
			r.Fail(errNotJSON)
		}
	}
	if v.Rest = string(r.Bytes()); v.Rest != "" && !json.Valid([]byte("["+v.Rest+"]")) {
		r.Fail(errNotJSON)
	}
}

func (v *value) hasQuaternion() bool { return [4]float64(v.Motion[qw:teleports]) != [4]float64{} }

// Pose is for [motion.Body].
func (v *value) Pose() motion.Pose {
	m := &v.Motion
	turn := space.Quaternion{W: m[qw], X: m[qx], Y: m[qy], Z: m[qz]}
	if !v.hasQuaternion() {
		turn.Z, turn.W = math.Sincos(m[angle] / 2)
	}
	return motion.Pose{
		Position: space.Vector{X: m[x], Y: m[y], Z: m[z]}, Velocity: space.Vector{X: m[vx], Y: m[vy], Z: m[vz]},
		Orientation: turn, Teleports: uint8(int64(m[teleports])),
	}
}

// SetPose keeps an angle within half a turn of the one that was published, whatever range the game uses.
func (v *value) SetPose(p motion.Pose) {
	m, turn := &v.Motion, p.Orientation
	m[x], m[y], m[z], m[vx], m[vy], m[vz] = p.Position.X, p.Position.Y, p.Position.Z, p.Velocity.X, p.Velocity.Y, p.Velocity.Z
	if v.hasQuaternion() {
		m[qw], m[qx], m[qy], m[qz] = turn.W, turn.X, turn.Y, turn.Z
	} else if turn.Z != 0 || m[angle] != 0 {
		by := 2*math.Atan2(turn.Z, turn.W) - m[angle]
		m[angle] += by - 2*math.Pi*math.Round(by/(2*math.Pi))
	}
}

// entityID reads anything but an id as zero, which no entity has.
func entityID(text string) engine.EntityID {
	id, _ := strconv.ParseUint(text, 10, 64)
	return engine.EntityID(id)
}

func describeID(id engine.EntityID) string { return strconv.FormatUint(uint64(id), 10) }
