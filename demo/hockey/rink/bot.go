package rink

import (
	"math/rand/v2"

	"github.com/peerfray/peerfray/engine/fixed"
)

const (
	// botEffort is the share of a full push that a bot gives, so that a person can outskate it.
	botEffort = 85 * percent
	// whimTime is how many frames a bot keeps to one aim.
	whimTime = Rate * 2 / 3
)

// Advise returns what a bot would do in a skater's place. It plays for the bots and for silent players
// within the step, and for --autopilot outside it.
func (r *Rink) Advise(id ID, frame int) Stick {
	s := r.Skater(id)
	if s == nil || r.Phase != Playing {
		return Stick{}
	}
	var whim rand.PCG
	whim.Seed(uint64(frame/whimTime), uint64(id.Seat*64+id.Local))
	// From -1 to 1.
	chance := func() fixed.Num { return fixed.Num(whim.Uint64()>>31) - fixed.One }

	puck := r.Puck.At.Add(r.Puck.Velocity.Scale(6 * fixed.One))
	home := fixed.Vec2{X: -HalfLength * s.Team.forward()}
	switch nearerPuck, nearerHome := r.ranks(s, puck, home); {
	case nearerPuck == 0:
		return s.attack(r.Puck.At, puck, fixed.Vec2{X: -home.X, Y: (HalfMouth * 5 / 4).Mul(chance())}, chance() > 0)
	case nearerHome == 0:
		guard := home.Add(puck.Sub(home).Limit(110 * fixed.One))
		return s.steer(guard.Add(fixed.Vec2{Y: 90 * chance()}))
	default:
		return s.steer(fixed.Vec2{X: puck.X/2 + 200*chance(), Y: s.Body.At.Y/2 + 150*chance()})
	}
}

// ranks counts a skater's team-mates who are nearer to the puck, and those who are further back.
func (r *Rink) ranks(s *Skater, puck, home fixed.Vec2) (nearerPuck, nearerHome int) {
	fromPuck, fromHome := squared(s.Body.At.Sub(puck)), squared(s.Body.At.Sub(home))
	for i := range r.Skaters {
		if mate := &r.Skaters[i]; mate.Team == s.Team && mate != s {
			if squared(mate.Body.At.Sub(puck)) < fromPuck {
				nearerPuck++
			}
			if squared(mate.Body.At.Sub(home)) < fromHome {
				nearerHome++
			}
		}
	}
	return nearerPuck, nearerHome
}

// attack gets behind the puck, as seen from the aim, and then goes through it.
func (s *Skater) attack(puck, soon, aim fixed.Vec2, bold bool) Stick {
	line, toPuck := aim.Sub(soon).Unit(), soon.Sub(s.Body.At)
	lined := toPuck.Unit().Dot(line)
	target := soon.Sub(line.Scale(reach))
	switch {
	case lined > 85*percent:
		target = soon.Add(line.Scale(reach))
	case lined < 0: // go round it, on the nearer side
		side := fixed.Vec2{X: -line.Y, Y: line.X}
		if side.Dot(toPuck) > 0 {
			side = side.Scale(-fixed.One)
		}
		target = target.Add(side.Scale(reach))
	}
	// There is no getting behind a puck on the boards, so it is knocked loose at whatever angle comes.
	boarded := outward(puck).Length() > CornerRadius-reach
	if boarded && bold {
		target = soon
	}
	stick, shot := s.steer(target), puck.Sub(s.Body.At).Unit()
	clears := puck.X*s.Team.forward() < 0 && shot.X*s.Team.forward() > 30*percent
	stick.Shoot = clears || shot.Dot(line) > 93*percent || boarded && bold
	stick.Dash = bold && lined > 90*percent && toPuck.Length() < 150*fixed.One
	return stick
}

// steer allows for the distance that a skater slides.
func (s *Skater) steer(to fixed.Vec2) Stick {
	const slide, easing = 5 * fixed.One, fixed.One / 16
	push := to.Sub(s.Body.At).Sub(s.Body.Velocity.Scale(slide)).Scale(easing).Limit(botEffort)
	return Stick{X: int8((push.X * 127).Int()), Y: int8((push.Y * 127).Int())}
}
