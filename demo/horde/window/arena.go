package window

import (
	"math"
	"time"

	"github.com/peerfray/peerfray/demo/horde/game"
	"github.com/peerfray/peerfray/engine"
)

func (c *canvas) drawFloor() {
	const cell = 60
	blue := rgb(0x3d6bd9)
	c.box(xy(0, 0), xy(game.Width, game.Height), night)
	c.stretch(c.glow, game.Middle, xy(1000, 700), 0, blue.light(0.26))
	c.put(c.glow, xy(80, game.Height), 520, rgb(0x7a2fb8).light(0.25))
	c.put(c.glow, xy(game.Width-60, 0), 520, rgb(0x0fa3a3).light(0.2))
	for x := 0.0; x < game.Width; x += cell {
		c.box(xy(x, 0), xy(1, game.Height), blue.light(0.09))
		c.box(xy(0, x+cell/2), xy(game.Width, 1), blue.light(0.09))
		for y := cell / 2.0; y < game.Height; y += cell {
			c.put(c.disc, xy(x+0.5, y+0.5), 1.8, blue.light(0.35))
		}
	}
}

func (w *window) drawArena(s *game.Scene) {
	for _, gem := range s.Gems {
		bob := pulse(s.Clock+phaseOf(gem.ID), 1)
		w.put(w.glow, gem.Value.Pos, 26, green.light(0.3+0.25*bob))
		w.put(w.gem, gem.Value.Pos.Add(xy(0, -3*bob)), 9, green)
	}
	for _, e := range s.Enemies {
		w.drawAura(e.Value)
	}
	for _, e := range s.Enemies {
		w.drawEnemy(e.Value, s.Clock+phaseOf(e.ID))
	}
	if s.Ball.ID != 0 {
		w.drawBall(s.Ball.Value)
	}
	for _, p := range s.Players {
		for _, bolt := range s.Bolts {
			if at, angle := bolt.Value.At(s.Clock), bolt.Value.Facing(); bolt.Owner == p.ID {
				w.stretch(w.glow, at, xy(34, 13), angle, tintOf(p).light(0.9))
				w.stretch(w.disc, at, xy(9, 2), angle, white)
			}
		}
	}
	for _, p := range w.effects.sparks {
		w.stretch(w.disc, p.pos, xy(p.size+p.vel.Length()/45, p.size).Scale(0.4+0.6*p.life), p.vel.Angle(), p.tint.light(1.5*p.life))
	}
	for _, p := range s.Players {
		w.drawHero(p, s)
	}
}

// phaseOf keeps entities from moving in step with each other.
func phaseOf(id engine.EntityID) time.Duration { return time.Duration(id%997) * 37 * time.Millisecond }

// drawAura lights the floor under an enemy, or the wall that it is about to come through.
func (c *canvas) drawAura(e game.Enemy) {
	wall := xy(min(max(e.Pos.X, 0), game.Width), min(max(e.Pos.Y, 0), game.Height))
	if outside := wall.Sub(e.Pos).Length(); outside < 200 {
		c.put(c.glow, wall, 3*e.Breed.Radius()+outside/6, breedTints[e.Breed].light(0.42*(1-outside/200)))
	}
}

func (c *canvas) drawEnemy(e game.Enemy, clock time.Duration) {
	radius, angle, squash := e.Breed.Radius(), e.Vel.Angle(), 0.16*pulse(clock, 2.5)
	if e.Breed == game.Darter {
		c.stretch(c.dart, e.Pos, xy(1.55+squash, 1.4-squash).Scale(radius), angle, breedTints[e.Breed])
	} else {
		c.stretch(c.burr, e.Pos, xy(1.1+squash, 1.26-squash).Scale(radius), angle+squash, breedTints[e.Breed])
	}
	for _, side := range []float64{-0.75, 0.75} {
		eye := e.Pos.Add(game.Heading(angle + side).Scale(0.5 * radius))
		c.put(c.disc, eye, 0.3*radius, white)
		c.put(c.disc, eye.Add(game.Heading(angle).Scale(0.1*radius)), 0.16*radius, night)
	}
}

func (w *window) drawBall(b game.Ball) {
	heat := w.effects.ballHeat
	w.put(w.glow, b.Pos.Add(xy(5, 8)), 2*game.BallRadius, night)
	w.put(w.glow, b.Pos, 3.4*game.BallRadius, gold.light(0.15+0.7*heat))
	w.put(w.sphere, b.Pos, game.BallRadius+1, rgb(0xdfe8ff))
	w.put(w.sphere, b.Pos, game.BallRadius+1, gold.fade(heat))
	for _, way := range w.effects.ballSpots {
		spot := way.Forward()
		if flat := xy(spot.X, spot.Y); spot.Z > 0.15 {
			w.stretch(w.disc, b.Pos.Add(flat.Scale(0.95*game.BallRadius)), xy(7*spot.Z, 7), flat.Angle(), rgb(0x27355e).fade(0.3+spot.Z))
		}
	}
}

func (c *canvas) drawHero(p game.Player, s *game.Scene) {
	h, t := p.Hero, tintOf(p)
	body := t
	switch {
	case h.Down():
		body = grey.fade(0.6)
		const dots = 28
		for i := range dots {
			dot := t.fade(0.2 + 0.3*pulse(s.Clock, 1))
			if h.Rescue*dots > time.Duration(i)*game.RescueTime {
				dot = green
			}
			c.put(c.disc, h.Pos.Add(game.Heading(turn*(float64(i)/dots-0.25)).Scale(game.RescueRange)), 2.4, dot)
		}
	case h.Shield > 0:
		c.put(c.ring, h.Pos, 23, white.fade(pulse(s.Clock, 2.5)))
	case p.ID == s.Me.ID:
		c.put(c.ring, h.Pos, 23, t.fade(0.35))
	}
	c.put(c.glow, h.Pos, 60, body.light(0.5))
	c.stretch(c.ship, h.Pos, xy(19, 19), h.Facing(), body)
	c.stretch(c.disc, h.Pos.Add(game.Heading(h.Facing())), xy(4.5, 2.6), h.Facing(), night.fade(0.8))
	c.write(short(p.Name), h.Pos.Add(xy(0, math.Copysign(33, 60-h.Pos.Y))), 11, centre, t.fade(0.9))
}
