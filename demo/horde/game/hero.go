package game

import (
	"math"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine/motion"
)

// A hero's measures.
const (
	HeroRadius = 13
	FullHealth = 5
	// RescueTime is how long a friend must stand by a fallen hero, within RescueRange.
	RescueTime  = 1500 * time.Millisecond
	RescueRange = 56

	runSpeed, crawlSpeed = 210, 40
	heroAcceleration     = 1500
	shieldTime           = 1200 * time.Millisecond // after a bite or a rescue
	rescuedHealth        = 2
)

// Hero is a player's avatar.
type Hero struct {
	Pos    Vec `peerfray:"min=0,max=1024,step=0.125"`
	Vel    Vec `peerfray:"min=-256,max=256,step=1"`
	Aim    uint8
	Health uint8
	// Shield is how much longer bites do no harm, and Rescue how long a friend has stood by.
	Shield, Rescue time.Duration
}

// Input is what moves a hero for one frame.
type Input struct {
	X, Y int8  // only the direction counts
	Aim  uint8 // in 256ths of a turn
}

func newHero(seat int) Hero {
	return Hero{Pos: Vec{Width/2 + float64((seat+1)/2*(seat%2*2-1))*55, Height * 0.86}, Aim: 192, Health: FullHealth}
}

// Pose and SetPose make it a [motion.Body], which is drawn smoothly between updates.
func (h *Hero) Pose() motion.Pose { return poseOf(h.Pos, h.Vel) }

// SetPose is the inverse of Pose.
func (h *Hero) SetPose(p motion.Pose) { h.Pos, h.Vel = flat(p.Position), flat(p.Velocity) }

// Down reports whether the hero has fallen, and can only crawl.
func (h Hero) Down() bool { return h.Health == 0 }

// Facing returns the aim in radians.
func (h Hero) Facing() float64 { return float64(h.Aim) * math.Pi / 128 }

func aimAt(direction Vec) uint8 { return uint8(int(math.Round(direction.Angle() * 128 / math.Pi))) }

// move runs on the host and, ahead of it, on the hero's own peer.
func (h *Hero) move(in Input, length time.Duration) {
	speed, dt := float64(runSpeed), length.Seconds()
	if h.Down() {
		speed = crawlSpeed
	}
	h.Vel = h.Vel.towards(Vec{float64(in.X), float64(in.Y)}.unit().Scale(speed), heroAcceleration*dt)
	from := h.Pos
	h.Pos, h.Aim = from.Add(h.Vel.Scale(dt)).inside(HeroRadius), in.Aim
	h.Vel = h.Pos.Sub(from).Scale(1 / dt) // a wall stops it
}

// endure is what happens to a hero whatever its player does, so it runs on the host alone.
func (h *Hero) endure(w *world, length time.Duration) {
	h.Shield = max(0, h.Shield-length)
	helps := func(friend Hero) bool { return !friend.Down() && friend.Pos.near(h.Pos, RescueRange) }
	bites := func(e Enemy) bool { return e.touches(*h) }
	switch {
	case w.resting:
		h.Health, h.Rescue = FullHealth, 0
	case h.Down() && slices.ContainsFunc(w.heroes, helps):
		if h.Rescue += length; h.Rescue >= RescueTime {
			h.Health, h.Shield, h.Rescue = rescuedHealth, shieldTime, 0
		}
	case h.Down():
		h.Rescue = max(0, h.Rescue-length)
	case h.Shield == 0 && slices.ContainsFunc(w.enemies, bites):
		h.Health, h.Shield = h.Health-1, shieldTime
	}
}
