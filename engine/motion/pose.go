// Package motion turns updates that arrive late, unevenly or not at all into movement that
// looks continuous.
//
// A [Track] is a body's recent history, which can be read at any time: between updates,
// a little beyond the last, or back where a shooter saw it. A [Follower] adds the choice of
// which time to draw. Package engine keeps one for each stream value that is a [Body], so
// most games need only implement that interface.
//
// Nothing here is deterministic across platforms. Keep its results out of a shared state.
package motion

import (
	"math"
	"time"

	"github.com/peerfray/peerfray/msgs/space"
)

// Body is a value that moves. Implement it on the pointer type.
type Body interface {
	Pose() Pose
	SetPose(Pose)
}

// Pose is where a body is and how it moves. Only Position is required.
type Pose struct {
	Position    space.Vector
	Velocity    space.Vector // units a second
	Orientation space.Quaternion
	Spin        space.Vector // the axis of rotation, as long as its radians a second
	// Teleports counts the body's jumps, and may wrap. Nothing is blended across a change.
	Teleports uint8
}

const (
	// With no news a body keeps its speed for coastTime, and then slows to a halt as far
	// on as brakeTime more would have taken it. Any further guess is likelier to be a wall.
	coastTime = 150 * time.Millisecond
	brakeTime = 100 * time.Millisecond
)

// reckon returns the pose some time later, by dead reckoning.
func (p Pose) reckon(later time.Duration) Pose {
	travelled, speed := later.Seconds(), 1.0
	if later > coastTime {
		speed = math.Exp(-float64(later-coastTime) / float64(brakeTime))
		travelled = coastTime.Seconds() + brakeTime.Seconds()*(1-speed)
	}
	p.Position, p.Orientation = p.Position.Add(p.Velocity.Scale(travelled)), p.Orientation.Turned(p.Spin.Scale(travelled))
	p.Velocity, p.Spin = p.Velocity.Scale(speed), p.Spin.Scale(speed)
	return p
}

// towards returns the pose a share of the way to one that comes a gap later. The path is the
// cubic that has both velocities, or a line for a body that gives none.
func (p Pose) towards(next Pose, gap time.Duration, share float64) Pose {
	mix := func(a, b space.Vector) space.Vector { return a.Add(b.Sub(a).Scale(share)) }
	position := mix(p.Position, next.Position)
	if p.Velocity != (space.Vector{}) || next.Velocity != (space.Vector{}) {
		chord := next.Position.Sub(p.Position)
		out, in := p.Velocity.Scale(gap.Seconds()).Sub(chord), chord.Sub(next.Velocity.Scale(gap.Seconds()))
		position = position.Add(mix(out, in).Scale(share * (1 - share)))
	}
	return Pose{position, mix(p.Velocity, next.Velocity), p.Orientation.Slerp(next.Orientation, share), mix(p.Spin, next.Spin), p.Teleports}
}

// sound reports whether the pose can be calculated with. It may be a stranger's.
func (p Pose) sound() bool {
	q := p.Orientation
	const limit = 1e100 // far from overflow, and false for NaN
	return p.Position.Length()+p.Velocity.Length()+p.Spin.Length()+math.Abs(q.W)+math.Abs(q.X)+math.Abs(q.Y)+math.Abs(q.Z) < limit
}
