package rollback

import "time"

// slack is by how much of a tick the metronome may run early or late.
const slack = 0.25

// metronome turns match time into ticks, one for each frame.
//
// A game loop that runs at the frame rate drifts against the match's clock, and for a while its
// calls fall right where one tick ends and the next begins. Rounding would then give it no tick at
// one call and two at the next, at random: the picture would judder, and inputs would be dropped.
// So the metronome takes exactly one tick whenever that is nearly right.
type metronome struct {
	rate int
	tick int
	// fraction is how far the time is from this tick to the next, from zero to one.
	fraction float64
}

// advance returns how many ticks have passed.
func (m *metronome) advance(now time.Duration) (ticks int) {
	ahead := now.Seconds()*float64(m.rate) - float64(m.tick)
	switch {
	case ahead >= 2+slack || ahead <= -1:
		ticks = int(ahead)
	case ahead >= 1-slack:
		ticks = 1
	}
	m.tick += ticks
	m.fraction = min(max(0, ahead-float64(ticks)+slack), 1)
	return max(0, ticks)
}
