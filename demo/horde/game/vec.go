package game

import (
	"math"

	"github.com/peerfray/peerfray/engine/motion"
	"github.com/peerfray/peerfray/msgs/space"
)

// The size of the arena. Its origin is the top left corner, and Y points down.
const (
	Width  = 960
	Height = 540
)

// Vec is a position or a velocity, in the arena's units.
type Vec struct{ X, Y float64 }

// Middle is the centre of the arena.
var Middle = Vec{Width / 2, Height / 2}

// Heading returns the unit vector at an angle.
func Heading(radians float64) Vec { return Vec{math.Cos(radians), math.Sin(radians)} }

// Add returns v + w.
func (v Vec) Add(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y} }

// Sub returns v - w.
func (v Vec) Sub(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y} }

// Scale returns v times k.
func (v Vec) Scale(k float64) Vec { return Vec{v.X * k, v.Y * k} }

// Length returns the length of v.
func (v Vec) Length() float64 { return math.Sqrt(v.dot(v)) }

// Angle is the inverse of [Heading].
func (v Vec) Angle() float64 { return math.Atan2(v.Y, v.X) }

func (v Vec) dot(w Vec) float64 { return v.X*w.X + v.Y*w.Y }

func (v Vec) near(w Vec, distance float64) bool { return v.Sub(w).dot(v.Sub(w)) < distance*distance }

// unit leaves the zero vector as it is.
func (v Vec) unit() Vec { return v.Scale(1 / max(v.Length(), 1e-9)) }

// towards moves v straight to w, by no more than a step.
func (v Vec) towards(w Vec, step float64) Vec {
	if v.near(w, step) {
		return w
	}
	return v.Add(w.Sub(v).unit().Scale(step))
}

// inside returns the nearest place at which a circle is wholly in the arena.
func (v Vec) inside(radius float64) Vec {
	return Vec{min(max(v.X, radius), Width-radius), min(max(v.Y, radius), Height-radius)}
}

// spot is a position in whole units. Rules that every peer runs use it, since platforms round
// floats differently.
type spot struct{ X, Y int16 }

func (v Vec) spot() spot { return spot{int16(math.Round(v.X)), int16(math.Round(v.Y))} }
func (s spot) vec() Vec  { return Vec{float64(s.X), float64(s.Y)} }

func poseOf(pos, vel Vec) motion.Pose {
	return motion.Pose{Position: space.Vector{X: pos.X, Y: pos.Y}, Velocity: space.Vector{X: vel.X, Y: vel.Y}}
}

func flat(v space.Vector) Vec { return Vec{v.X, v.Y} }
