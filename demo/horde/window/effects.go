package window

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/peerfray/peerfray/demo/horde/game"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/space"
)

// maxSparks bounds the cost of a whole wave ending at once.
const maxSparks = 900

// effects come from the difference between two scenes, so they cost the network nothing.
type effects struct {
	sparks    []spark
	ballSpots []space.Quaternion // each points from the centre to a spot
	ballHeat  float64            // from 0 to 1
}

type spark struct {
	pos, vel   game.Vec
	size, life float64 // life runs from 1 to 0
	tint       tint
}

func (f *effects) advance(before, now *game.Scene) {
	dt := min(max(0, now.Clock-before.Clock).Seconds(), 0.1)
	for i := range f.sparks {
		p := &f.sparks[i]
		p.pos, p.vel, p.life = p.pos.Add(p.vel.Scale(dt)), p.vel.Scale(math.Exp(-4*dt)), p.life-2*dt
	}
	f.sparks = slices.DeleteFunc(f.sparks, func(p spark) bool { return p.life <= 0 })
	for _, e := range gone(before.Enemies, now.Enemies) {
		f.burst(e.Pos, int(e.Breed.Radius()*1.3), 260, breedTints[e.Breed])
	}
	for _, gem := range gone(before.Gems, now.Gems) {
		f.burst(gem.Pos, 10, 130, green)
	}
	for _, p := range now.Players {
		if slices.ContainsFunc(before.Players, func(was game.Player) bool { return was.ID == p.ID && was.Hero.Health > p.Hero.Health }) {
			f.burst(p.Hero.Pos, 30, 380, tintOf(p))
		}
		if rand.Float64() < p.Hero.Vel.Length()*dt/4 {
			f.burst(p.Hero.Pos.Sub(p.Hero.Vel.Scale(0.05)), 1, 35, tintOf(p).fade(0.5))
		}
	}
	f.roll(now.Ball.Value, now.Ball.Value.Pos.Sub(before.Ball.Value.Pos), dt)
}

// gone relies on both lists being in order of id.
func gone[T any](before, now []engine.Entity[T]) (values []T) {
	for _, e := range before {
		for len(now) > 0 && now[0].ID < e.ID {
			now = now[1:]
		}
		if len(now) == 0 || now[0].ID != e.ID {
			values = append(values, e.Value)
		}
	}
	return values
}

func (f *effects) burst(at game.Vec, count int, speed float64, t tint) {
	for range min(count, maxSparks-len(f.sparks)) {
		vel := game.Heading(turn * rand.Float64()).Scale(speed * (0.25 + 0.75*rand.Float64()))
		f.sparks = append(f.sparks, spark{at, vel, 1.2 + 1.6*rand.Float64(), 1, t})
	}
}

func (f *effects) roll(ball game.Ball, moved game.Vec, dt float64) {
	for i, spot := range f.ballSpots {
		f.ballSpots[i] = spot.Turned(space.Vector{X: -moved.Y, Y: moved.X}.Scale(1.0 / game.BallRadius))
	}
	if f.ballHeat = clamp(f.ballHeat - 4*dt); ball.Deadly() {
		f.ballHeat = clamp(f.ballHeat + 12*dt)
		f.burst(ball.Pos.Add(game.Heading(turn*rand.Float64()).Scale(game.BallRadius)), int(rand.Float64()+60*dt), 50, gold)
	}
}

// footballSpots point at the corners of an icosahedron.
func footballSpots() (spots []space.Quaternion) {
	for _, c := range []game.Vec{xy(1, math.Phi), xy(1, -math.Phi), xy(-1, math.Phi), xy(-1, -math.Phi)} {
		for _, corner := range []space.Vector{{X: c.X, Y: c.Y}, {Y: c.X, Z: c.Y}, {Z: c.X, X: c.Y}} {
			spots = append(spots, space.Turn(space.Vector{Y: -corner.Z, Z: corner.Y}.Unit().Scale(math.Acos(corner.Unit().X))))
		}
	}
	return spots
}
