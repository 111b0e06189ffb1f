// Package window shows Horde with Ebitengine and reads the player's keys, natively and in a browser.
package window

import (
	"cmp"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/peerfray/peerfray/demo/horde/game"
	"github.com/peerfray/peerfray/engine"
)

// maxScale bounds the pixels drawn for each of the arena's units. A larger window is stretched.
const maxScale = 2

// Options configure a window. The zero value suits a person at a keyboard.
type Options struct {
	// Width is the window's at first, on a desktop.
	Width int
	// Autopilot has a bot play.
	Autopilot bool
	// Event and Frame, if set, are shown each event and each scene.
	Event func(engine.Event)
	Frame func(*game.Scene)
}

// window is an [ebiten.Game].
type window struct {
	Options
	peer game.Peer
	canvas
	effects effects
	news    news
	hands   hands
}

// Play runs until the match or the window is closed. Call it from main.
func Play(match *engine.Match, options Options) error {
	width := cmp.Or(options.Width, 1200)
	ebiten.SetWindowTitle("Horde")
	ebiten.SetWindowSize(width, width*game.Height/game.Width)
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	ebiten.SetCursorShape(ebiten.CursorShapeCrosshair)
	ebiten.SetTPS(ebiten.SyncWithFPS) // the match keeps the time, so poll once for each picture
	return ebiten.RunGame(&window{Options: options, peer: game.Peer{Match: match}, canvas: newCanvas(), effects: effects{ballSpots: footballSpots()}})
}

func (w *window) Update() error {
	for event := range w.peer.Match.Poll() {
		w.peer.Handle(event)
		w.news.hear(w.peer.Match, event)
		if w.Event != nil {
			w.Event(event)
		}
		if closed, ok := event.(engine.Closed); ok {
			return cmp.Or(closed.Err, ebiten.Termination)
		}
	}
	before := w.peer.Scene
	if err := w.peer.Frame(w.controls(&before)); err != nil && !game.Passing(err) {
		return err
	}
	w.effects.advance(&before, &w.peer.Scene)
	if w.Frame != nil {
		w.Frame(&w.peer.Scene)
	}
	return nil
}

func (w *window) controls(s *game.Scene) game.Controls {
	if w.Autopilot {
		return game.Autopilot(s)
	}
	return w.hands.read(s, w.scale)
}

func (w *window) Draw(screen *ebiten.Image) {
	s := &w.peer.Scene
	w.begin(screen)
	w.drawArena(s)
	w.drawStatus(s)
	w.drawNews(s.Clock)
	w.drawStick()
	switch {
	case s.Director.Phase.Idle() && s.Director.Round == s.Tally.Round:
		w.drawLobby(s)
	case s.Director.Phase == game.Resting:
		w.drawBanner(s)
	}
}

func (w *window) Layout(width, height int) (int, int) {
	w.resize(min(maxScale, ebiten.Monitor().DeviceScaleFactor()*min(float64(width)/game.Width, float64(height)/game.Height)))
	return w.floor.Bounds().Dx(), w.floor.Bounds().Dy()
}

// pulse swings between 0 and 1 so many times a second.
func pulse(clock time.Duration, hertz float64) float64 {
	return 0.5 + 0.5*game.Heading(clock.Seconds()*hertz*turn).Y
}
