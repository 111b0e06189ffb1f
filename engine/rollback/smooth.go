package rollback

import (
	"math"
	"time"

	"github.com/peerfray/peerfray/msgs/space"
)

// Smoother says where to draw the things in a state, which it knows by keys of type K. Each moves
// evenly from frame to frame, whatever the rate of the screen. When a rollback puts one somewhere
// else, it glides there instead of jumping.
type Smoother[S any, K comparable] struct {
	// HalfLife is the time in which half of a correction is made. It starts as 50 ms.
	HalfLife time.Duration
	// Snap is the distance beyond which a move or a correction is shown at once, as a teleport
	// should be. It starts as infinity.
	Snap float64

	locate func(*S, func(K, space.Vector))
	things map[K]*thing
	moves  int
}

type thing struct {
	before, at space.Vector // in the frame before the one shown, and in that one
	offset     space.Vector // what is left of the corrections
	drawn      space.Vector
	// existed and exists are the last moves that found the thing in those two frames.
	existed, exists int
}

// smoother is a [Smoother] with any keys.
type smoother[S any] struct {
	correct func(shown *S)
	move    func(before, shown *S, fraction float64, elapsed time.Duration)
}

// NewSmoother returns a smoother that lasts as long as the session. Locate calls found for each
// thing in a state.
func NewSmoother[S any, I, K comparable](s *Session[S, I], locate func(state *S, found func(K, space.Vector))) *Smoother[S, K] {
	m := &Smoother[S, K]{HalfLife: 50 * time.Millisecond, Snap: math.Inf(1), locate: locate, things: map[K]*thing{}}
	m.move(s.State(), s.State(), 1, 0)
	s.smoothers = append(s.smoothers, smoother[S]{m.correct, m.move})
	return m
}

// Position returns where to draw a thing that is in [Session.State]. That is up to a frame behind it.
func (m *Smoother[S, K]) Position(key K) (at space.Vector, exists bool) {
	if t := m.things[key]; t != nil {
		return t.drawn, true
	}
	return space.Vector{}, false
}

// correct makes up for what a rollback has done to the frame that was shown last.
func (m *Smoother[S, K]) correct(shown *S) {
	m.locate(shown, func(key K, at space.Vector) {
		if t := m.things[key]; t != nil {
			t.offset, t.at = t.offset.Add(t.at.Sub(at)), at
		}
	})
}

func (m *Smoother[S, K]) move(before, shown *S, fraction float64, elapsed time.Duration) {
	m.moves++
	m.locate(shown, func(key K, at space.Vector) {
		if m.things[key] == nil {
			m.things[key] = &thing{}
		}
		m.things[key].at, m.things[key].exists = at, m.moves
	})
	m.locate(before, func(key K, at space.Vector) {
		if t := m.things[key]; t != nil {
			t.before, t.existed = at, m.moves
		}
	})
	decay := 0.0
	if m.HalfLife > 0 {
		decay = math.Exp2(-elapsed.Seconds() / m.HalfLife.Seconds())
	}
	for key, t := range m.things {
		switch {
		case t.exists != m.moves:
			delete(m.things, key)
		case t.existed != m.moves || t.at.Distance(t.before) > m.Snap:
			t.before, t.offset = t.at, space.Vector{}
		case t.offset.Length() > m.Snap:
			t.offset = space.Vector{}
		}
		t.offset = t.offset.Scale(decay)
		t.drawn = t.before.Add(t.at.Sub(t.before).Scale(fraction)).Add(t.offset)
	}
}
