package rink

import "github.com/peerfray/peerfray/engine/fixed"

// Exhibition is a script for tests of determinism. Up to six play at three peers, and come and go. The
// first ignores the puck, and swerves about with every button held.
func Exhibition(r *Rink, frame int) (bySeat [][]Stick) {
	bySeat = make([][]Stick, 3)
	for n := range frame / (7 * Rate) % 7 {
		id := ID{Seat: n % 3, Local: n / 3}
		stick := r.Advise(id, frame)
		if n == 0 {
			push := fixed.Direction(r.Puck.At.Angle() + fixed.Ratio(frame, 40)).Scale(127 * fixed.One)
			stick = Stick{X: int8(push.X.Int()), Y: int8(push.Y.Int()), Shoot: true, Dash: true}
		}
		bySeat[id.Seat] = append(bySeat[id.Seat], stick)
	}
	return bySeat
}
