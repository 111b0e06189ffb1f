package game

// Autopilot plays from what a player would see. It keeps away from enemies, walls and friends, and goes for
// a fallen friend, or else a gem, or else the ball.
func Autopilot(s *Scene) Controls {
	me, goal := s.Me.Hero, s.Ball.Value.Pos
	for i, gem := range s.Gems {
		if i == 0 || gem.Value.Pos.near(me.Pos, goal.Sub(me.Pos).Length()) {
			goal = gem.Value.Pos
		}
	}
	for _, p := range s.Players {
		if p.ID != s.Me.ID && p.Hero.Down() != me.Down() {
			goal = p.Hero.Pos
		}
	}
	move := goal.Sub(me.Pos).unit().Add(me.Pos.inside(70).Sub(me.Pos).Scale(1.0 / 60))
	for _, e := range s.Enemies {
		const wary = 120
		if away := me.Pos.Sub(e.Value.Pos); away.Length() < wary {
			move = move.Add(away.unit().Scale(3 * (1 - away.Length()/wary)))
		}
	}
	for _, p := range s.Players {
		const room = 48 // less than RescueRange
		if away := me.Pos.Sub(p.Hero.Pos); away.Length() < room {
			move = move.Add(away.unit().Scale(1.2))
		}
	}
	aim, found := s.Target()
	if !found {
		aim = move
	}
	return Controls{Move: move, Aim: aim, Fire: found, Ready: true}
}
