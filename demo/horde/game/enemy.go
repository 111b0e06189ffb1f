package game

import (
	"math"
	"time"

	"github.com/peerfray/peerfray/engine/motion"
)

// Breed is a sort of enemy.
type Breed uint8

// The breeds. One bolt kills any of them, but a brute bursts into darters.
const (
	Crawler Breed = iota
	Darter
	Brute
)

var breeds = [...]struct{ radius, speed, acceleration float64 }{
	Crawler: {10, 58, 160},
	Darter:  {8, 125, 190},
	Brute:   {19, 42, 110},
}

// Radius returns the size of the breed.
func (b Breed) Radius() float64 { return breeds[b].radius }

// Enemy is one of the horde. It may be outside the arena, on its way in.
type Enemy struct {
	Pos   Vec   `peerfray:"min=-1024,max=2048,step=0.25"`
	Vel   Vec   `peerfray:"min=-128,max=128,step=4"`
	Breed Breed `peerfray:"min=0,max=2,step=1"`
}

// Pose and SetPose make it a [motion.Body], which is drawn smoothly between updates.
func (e *Enemy) Pose() motion.Pose { return poseOf(e.Pos, e.Vel) }

// SetPose is the inverse of Pose.
func (e *Enemy) SetPose(p motion.Pose) { e.Pos, e.Vel = flat(p.Position), flat(p.Velocity) }

func (e Enemy) touches(h Hero) bool { return e.Pos.near(h.Pos, e.Breed.Radius()+HeroRadius) }

// chase heads for the nearest hero who stands, and keeps clear of the rest of the horde.
func (e *Enemy) chase(w *world, length time.Duration) {
	breed, target, nearest := breeds[e.Breed], Middle, math.Inf(1)
	for _, h := range w.heroes {
		if distance := h.Pos.Sub(e.Pos).Length(); distance < nearest && !h.Down() {
			target, nearest = h.Pos, distance
		}
	}
	wish := target.Sub(e.Pos).unit()
	shun := func(other Vec, room float64) {
		if away := e.Pos.Sub(other); e.Pos.near(other, room) {
			wish = wish.Add(away.unit().Scale(4 * (1 - away.Length()/room)))
		}
	}
	for _, other := range w.enemies {
		shun(other.Pos, 1.7*(breed.radius+other.Breed.Radius()))
	}
	shun(w.ball.Pos, 1.7*(breed.radius+BallRadius))
	wish = Vec{}.towards(wish.Scale(breed.speed), breed.speed)
	e.Vel = e.Vel.towards(wish, breed.acceleration*length.Seconds())
	e.Pos = e.Pos.Add(e.Vel.Scale(length.Seconds()))
}

// brood returns what comes out of an enemy that is shot.
func (b Breed) brood(at spot) (darters []Enemy) {
	if b == Brute {
		for _, way := range []spot{{0, -10}, {9, 5}, {-9, 5}} {
			darters = append(darters, Enemy{spot{at.X + way.X, at.Y + way.Y}.vec(), way.vec().Scale(12), Darter})
		}
	}
	return darters
}
