package rink

import "github.com/peerfray/peerfray/engine/fixed"

// The rink's centre is at the origin.
const (
	HalfLength   = 480 * fixed.One
	HalfWidth    = 270 * fixed.One
	CornerRadius = 110 * fixed.One
	HalfMouth    = 95 * fixed.One
	NetDepth     = 44 * fixed.One
	SkaterRadius = 21 * fixed.One
	PuckRadius   = 11 * fixed.One
)

// Speeds are in lengths a frame, and a glide is the share of a speed that is left after one.
const (
	percent = fixed.One / 100

	stride      = 36 * percent
	skaterGlide = 93 * percent
	puckGlide   = 99 * percent
	netGlide    = 80 * percent
	dashSpeed   = 8 * fixed.One
	shotSpeed   = 10 * fixed.One
	// fastestPuck is less than its diameter, so it passes through nothing.
	fastestPuck = 18 * fixed.One
	// reach is how far from a skater's centre it can shoot the puck.
	reach = SkaterRadius + PuckRadius + 12*fixed.One

	// A bounce is the share of the closing speed with which two things part.
	boardBounce  = 80 * percent
	bladeBounce  = 35 * percent
	skaterBounce = 60 * percent
	// audible is the least closing speed that makes a sound.
	audible = 2 * fixed.One

	reloadTime = Rate / 3
	// RecoveryTime is the frames between dashes.
	RecoveryTime = 3 * Rate / 2
)

// Body is a disc on the ice.
type Body struct{ At, Velocity fixed.Vec2 }

func (r *Rink) move(f *frame) {
	r.chooseSticks(f)
	for i := range r.Skaters {
		r.Skaters[i].skate(f)
	}
	r.Puck.Velocity = r.Puck.Velocity.Scale(puckGlide).Limit(fastestPuck)
	r.Puck.At = r.Puck.At.Add(r.Puck.Velocity)
	for i := range r.Skaters {
		// They take turns to go first, so that neither team wins every race for the puck.
		r.play(&r.Skaters[(i+f.Number)%len(r.Skaters)], f)
		for j := range i {
			r.Skaters[i].Body.collide(&r.Skaters[j].Body)
		}
	}
	for i := range r.Skaters {
		r.Skaters[i].Body.keepOnIce(SkaterRadius, 0)
	}
	r.containPuck(f)
}

func (r *Rink) chooseSticks(f *frame) {
	for _, p := range f.Players {
		s := r.Skater(idOf(p))
		s.Stick, s.Silent = p.Input, p.Silent
	}
	for i := range r.Skaters {
		if s := &r.Skaters[i]; s.Bot() || s.Silent {
			s.Stick = r.Advise(s.ID, f.Number)
		}
	}
}

func (s *Skater) skate(f *frame) {
	push := fixed.Vec2{X: fixed.Ratio(int(s.Stick.X), 127), Y: fixed.Ratio(int(s.Stick.Y), 127)}.Limit(fixed.One)
	s.Reload, s.Recovery = max(0, s.Reload-1), max(0, s.Recovery-1)
	s.Body.Velocity = s.Body.Velocity.Scale(skaterGlide).Add(push.Scale(stride))
	if s.Stick.Dash && s.Recovery == 0 && push != (fixed.Vec2{}) {
		s.Body.Velocity, s.Recovery = s.Body.Velocity.Add(push.Unit().Scale(dashSpeed)), RecoveryTime
		f.Emit(Dash{s.ID})
	}
	s.Body.At = s.Body.At.Add(s.Body.Velocity)
}

// play lets a skater push or shoot the puck, which is too light to push back.
func (r *Rink) play(s *Skater, f *frame) {
	puck := &r.Puck
	away, distance, near := apart(s.Body.At, puck.At, reach)
	if !near {
		return
	}
	if overlap := SkaterRadius + PuckRadius - distance; overlap > 0 {
		puck.deflect(away, overlap, s.Body.Velocity, bladeBounce)
		r.Touched[s.Team] = s.ID
	}
	if s.Stick.Shoot && s.Reload == 0 {
		puck.Velocity = away.Scale(shotSpeed + max(0, s.Body.Velocity.Dot(away)))
		s.Reload, r.Touched[s.Team] = reloadTime, s.ID
		f.Emit(Shot{s.ID})
	}
}

// collide parts two skaters, who weigh the same.
func (b *Body) collide(other *Body) {
	if away, distance, touch := apart(other.At, b.At, 2*SkaterRadius); touch {
		shared, overlap := b.Velocity.Add(other.Velocity).Scale(fixed.Half), SkaterRadius-distance/2
		b.deflect(away, overlap, shared, skaterBounce)
		other.deflect(away.Scale(-fixed.One), overlap, shared, skaterBounce)
	}
}

// apart returns the way from one point to another and its length, if that is within a limit.
func apart(from, to fixed.Vec2, limit fixed.Num) (way fixed.Vec2, distance fixed.Num, within bool) {
	gap := to.Sub(from)
	switch {
	case max(gap.X.Abs(), gap.Y.Abs()) >= limit, squared(gap) >= limit.Mul(limit):
		return way, 0, false
	case gap == fixed.Vec2{}:
		return fixed.Vec2{Y: fixed.One}, 0, true
	}
	return gap.Unit(), gap.Length(), true
}

func squared(v fixed.Vec2) fixed.Num { return v.Dot(v) }

// deflect moves a body out of a surface that has a velocity, and returns the speed at which they met.
func (b *Body) deflect(normal fixed.Vec2, overlap fixed.Num, surface fixed.Vec2, bounce fixed.Num) (closing fixed.Num) {
	closing = max(0, surface.Sub(b.Velocity).Dot(normal))
	b.At = b.At.Add(normal.Scale(overlap))
	b.Velocity = b.Velocity.Add(normal.Scale(closing + closing.Mul(bounce)))
	return closing
}

// outward returns the way to a point from the rectangle that is everywhere CornerRadius inside the boards.
func outward(at fixed.Vec2) fixed.Vec2 {
	const x, y = HalfLength - CornerRadius, HalfWidth - CornerRadius
	return at.Sub(fixed.Vec2{X: at.X.Clamp(-x, x), Y: at.Y.Clamp(-y, y)})
}

func (b *Body) keepOnIce(radius, bounce fixed.Num) (closing fixed.Num) {
	inward := outward(b.At).Scale(-fixed.One)
	if room := CornerRadius - radius; squared(inward) > room.Mul(room) {
		return b.deflect(inward.Unit(), inward.Length()-room, fixed.Vec2{}, bounce)
	}
	return 0
}

func (r *Rink) containPuck(f *frame) {
	puck := &r.Puck
	inNet := r.Phase != Playing && puck.At.X.Abs() > HalfLength
	switch {
	case inNet:
		const x, y = HalfLength + NetDepth - PuckRadius, HalfMouth - PuckRadius
		puck.At, puck.Velocity = fixed.Vec2{X: puck.At.X.Clamp(-x, x), Y: puck.At.Y.Clamp(-y, y)}, puck.Velocity.Scale(netGlide)
	case puck.At.Y.Abs() >= HalfMouth:
		if puck.keepOnIce(PuckRadius, boardBounce) > audible {
			f.Emit(Rebound{})
		}
	default:
		for _, post := range [...]fixed.Vec2{{X: HalfLength, Y: HalfMouth}, {X: HalfLength, Y: -HalfMouth}, {X: -HalfLength, Y: HalfMouth}, {X: -HalfLength, Y: -HalfMouth}} {
			if away, distance, touch := apart(post, puck.At, PuckRadius); touch && puck.deflect(away, PuckRadius-distance, fixed.Vec2{}, boardBounce) > audible {
				f.Emit(Rebound{Post: true})
			}
		}
	}
}
