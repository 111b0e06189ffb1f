package game

import (
	"time"

	"github.com/peerfray/peerfray/engine/motion"
)

// BallRadius is the size of the ball.
const BallRadius = 26

const (
	ballFriction = 120
	ballTopSpeed = 500
	crushSpeed   = 80
	// ballReach is how near a hero lays claim to the ball. It is well before they touch, so that the
	// answer is usually there in time.
	ballReach = 110
	// stale is the age at which word of the ball is too old to crush anything.
	stale = 400 * time.Millisecond
	// longestFrame keeps the ball from passing through a hero after a hitch.
	longestFrame = 100 * time.Millisecond
)

var kickOff = Vec{Width / 2, Height * 0.68}

// Ball is pushed by the heroes, and crushes the enemies that it rolls over.
type Ball struct {
	Pos Vec `peerfray:"min=0,max=1024,step=0.125"`
	Vel Vec `peerfray:"min=-512,max=512,step=1"`
}

// Pose and SetPose make it a [motion.Body], which is drawn smoothly between updates.
func (b *Ball) Pose() motion.Pose { return poseOf(b.Pos, b.Vel) }

// SetPose is the inverse of Pose.
func (b *Ball) SetPose(p motion.Pose) { b.Pos, b.Vel = flat(p.Position), flat(p.Velocity) }

// Deadly reports whether the ball is fast enough to crush.
func (b Ball) Deadly() bool { return b.Vel.Length() > crushSpeed }

func (b Ball) crushes(e Enemy) bool {
	return b.Deadly() && b.Pos.near(e.Pos, BallRadius+e.Breed.Radius())
}

func (b *Ball) roll(players []Player, length time.Duration) {
	b.Vel = b.Vel.towards(Vec{}, ballFriction*length.Seconds())
	b.Pos = b.Pos.Add(b.Vel.Scale(length.Seconds()))
	for _, p := range players {
		if b.Pos.near(p.Hero.Pos, BallRadius+HeroRadius) {
			away := Heading(b.Pos.Sub(p.Hero.Pos).Angle())
			closing := max(0, p.Hero.Vel.Sub(b.Vel).dot(away))
			b.Pos = p.Hero.Pos.Add(away.Scale(BallRadius + HeroRadius))
			b.Vel = Vec{}.towards(b.Vel.Add(away.Scale(2*closing)), ballTopSpeed)
		}
	}
	kept := b.Pos.inside(BallRadius)
	if (kept.X-b.Pos.X)*b.Vel.X < 0 {
		b.Vel.X *= -0.85
	}
	if (kept.Y-b.Pos.Y)*b.Vel.Y < 0 {
		b.Vel.Y *= -0.85
	}
	b.Pos = kept
}
