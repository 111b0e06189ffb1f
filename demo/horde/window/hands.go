package window

import (
	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/peerfray/peerfray/demo/horde/game"
)

// A finger steers once it is deadZone from where it came down, and pulls that place along beyond stickReach.
const (
	deadZone   = 12
	stickReach = 55
)

// hands turns the keyboard, the mouse and a finger into controls.
type hands struct {
	aim     game.Vec // kept while nothing else says where to face
	touched bool     // the player has a touch screen
	stick   *stick   // nil unless a finger is down
}

// stick is a joystick that appears under a finger.
type stick struct {
	finger    ebiten.TouchID
	base, tip game.Vec
	dragged   bool
}

// read takes how many of the screen's pixels make one of the arena's units.
func (h *hands) read(s *game.Scene, scale float64) game.Controls {
	place := func(x, y int) game.Vec { return xy(float64(x), float64(y)).Scale(1 / scale) }
	drag, tapped := h.touch(place)
	clicking := ebiten.IsMouseButtonPressed(ebiten.MouseButtonLeft)
	target, found := s.Target()
	c := game.Controls{
		Move: drag.Add(xy(
			held(ebiten.KeyD, ebiten.KeyArrowRight)-held(ebiten.KeyA, ebiten.KeyArrowLeft),
			held(ebiten.KeyS, ebiten.KeyArrowDown)-held(ebiten.KeyW, ebiten.KeyArrowUp),
		)),
		Fire:  clicking || ebiten.IsKeyPressed(ebiten.KeySpace) || h.touched && found,
		Ready: tapped || ebiten.IsKeyPressed(ebiten.KeyEnter),
	}
	switch {
	case clicking:
		h.aim = place(ebiten.CursorPosition()).Sub(s.Me.Hero.Pos)
	case found && c.Fire:
		h.aim = target
	case c.Move != game.Vec{}:
		h.aim = c.Move
	}
	c.Aim = h.aim
	return c
}

func held(key, other ebiten.Key) float64 {
	if ebiten.IsKeyPressed(key) || ebiten.IsKeyPressed(other) {
		return 1
	}
	return 0
}

// touch follows the first finger that came down.
func (h *hands) touch(place func(x, y int) game.Vec) (drag game.Vec, tapped bool) {
	if fingers := inpututil.AppendJustPressedTouchIDs(nil); h.stick == nil && len(fingers) > 0 {
		h.touched, h.stick = true, &stick{finger: fingers[0], base: place(ebiten.TouchPosition(fingers[0]))}
	}
	s := h.stick
	switch {
	case s == nil:
		return drag, false
	case inpututil.TouchPressDuration(s.finger) == 0:
		h.stick = nil
		return drag, !s.dragged
	}
	s.tip = place(ebiten.TouchPosition(s.finger))
	if drag = s.tip.Sub(s.base); drag.Length() < deadZone {
		return game.Vec{}, false
	}
	s.base, s.dragged = s.tip.Sub(drag.Scale(min(1, stickReach/drag.Length()))), true
	return drag, false
}

func (w *window) drawStick() {
	if s := w.hands.stick; s != nil {
		w.put(w.ring, s.base, stickReach, white.fade(0.25))
		w.put(w.disc, s.tip, 20, white.fade(0.25))
	}
}
