package window

import (
	"image"
	"math"

	"github.com/hajimehoshi/ebiten/v2"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/peerfray/peerfray/demo/horde/game"
)

// tint is a colour with its alpha multiplied in.
type tint struct{ r, g, b, a float32 }

func rgb(hex uint32) tint {
	return tint{float32(hex>>16) / 255, float32(hex>>8&255) / 255, float32(hex&255) / 255, 1}
}

func (t tint) fade(opacity float64) tint {
	k := float32(clamp(opacity))
	return tint{t.r * k, t.g * k, t.b * k, t.a * k}
}

// light adds to what is under it. Unlike a blend mode, it does not break a batch of draws.
func (t tint) light(strength float64) tint {
	t = t.fade(strength)
	t.a = 0
	return t
}

var (
	night, white, grey = rgb(0x070a16), rgb(0xf2f6ff), rgb(0x8e9bbd)
	gold, green, red   = rgb(0xffd166), rgb(0x5ef2b0), rgb(0xff5c7a)

	breedTints = [...]tint{game.Crawler: red, game.Darter: rgb(0xff9a3d), game.Brute: rgb(0xc069ff)}
	seatTints  = [...]tint{rgb(0x4cc9f0), rgb(0xb6f25c), rgb(0xfff07a), rgb(0xffb3e6), rgb(0x8c9eff), rgb(0x5cf2e0), white, rgb(0xd9b38c)}
)

func tintOf(p game.Player) tint { return seatTints[p.Seat%len(seatTints)] }

// canvas draws in the arena's units, at whatever resolution the window has.
type canvas struct {
	sprites
	screen, floor *ebiten.Image
	scale         float64
	font          *opentype.Font
	// labels were drawn in this frame, and oldLabels in the last. The rest are let go.
	labels, oldLabels map[label]*ebiten.Image
}

type label struct {
	text   string
	pixels int
}

func newCanvas() canvas {
	bold, _ := opentype.Parse(gobold.TTF) // it is compiled in
	return canvas{sprites: newSprites(), font: bold, labels: map[label]*ebiten.Image{}, oldLabels: map[label]*ebiten.Image{}}
}

func (c *canvas) resize(scale float64) {
	if scale = max(scale, 0.1); scale != c.scale {
		c.scale, c.floor = scale, ebiten.NewImage(int(math.Round(game.Width*scale)), int(math.Round(game.Height*scale)))
		c.screen = c.floor
		c.drawFloor()
	}
}

func (c *canvas) begin(screen *ebiten.Image) {
	clear(c.oldLabels)
	c.screen, c.labels, c.oldLabels = screen, c.oldLabels, c.labels
	screen.DrawImage(c.floor, &ebiten.DrawImageOptions{Blend: ebiten.BlendCopy})
}

func xy(x, y float64) game.Vec { return game.Vec{X: x, Y: y} }

// stretch draws a sprite about its centre, with half its width and height given.
func (c *canvas) stretch(sprite *ebiten.Image, at, half game.Vec, angle float64, t tint) {
	options := ebiten.DrawImageOptions{Filter: ebiten.FilterLinear}
	options.GeoM.Translate(-spriteSize/2, -spriteSize/2)
	options.GeoM.Scale(half.X*2/spriteSize, half.Y*2/spriteSize)
	options.GeoM.Rotate(angle)
	options.GeoM.Translate(at.X, at.Y)
	options.GeoM.Scale(c.scale, c.scale)
	options.ColorScale.Scale(t.r, t.g, t.b, t.a)
	c.screen.DrawImage(sprite, &options)
}

func (c *canvas) put(sprite *ebiten.Image, at game.Vec, radius float64, t tint) {
	c.stretch(sprite, at, xy(radius, radius), 0, t)
}

// box fills whole pixels, and at least one, so that a thin line stays sharp.
func (c *canvas) box(corner, size game.Vec, t tint) {
	var options ebiten.DrawImageOptions
	options.GeoM.Scale(max(1, math.Round(size.X*c.scale))/spriteSize, max(1, math.Round(size.Y*c.scale))/spriteSize)
	options.GeoM.Translate(math.Round(corner.X*c.scale), math.Round(corner.Y*c.scale))
	options.ColorScale.Scale(t.r, t.g, t.b, t.a)
	c.screen.DrawImage(c.square, &options)
}

// anchor is the share of a text that lies to the left of its position.
type anchor float64

const left, centre, right anchor = 0, 0.5, 1

// write draws a line of text, centred on its position from top to bottom, and returns its width.
func (c *canvas) write(text string, at game.Vec, size float64, a anchor, t tint) float64 {
	key := label{text, max(1, int(math.Round(size*c.scale)))}
	if c.labels[key] == nil {
		if c.labels[key] = c.oldLabels[key]; c.labels[key] == nil {
			c.labels[key] = c.typeset(key)
		}
	}
	var options ebiten.DrawImageOptions
	extent := c.labels[key].Bounds().Size()
	options.GeoM.Translate(math.Round(at.X*c.scale-float64(a)*float64(extent.X)), math.Round(at.Y*c.scale-float64(extent.Y)/2))
	options.ColorScale.Scale(t.r, t.g, t.b, t.a)
	c.screen.DrawImage(c.labels[key], &options)
	return float64(extent.X) / c.scale
}

func (c *canvas) typeset(l label) *ebiten.Image {
	face, _ := opentype.NewFace(c.font, &opentype.FaceOptions{Size: float64(l.pixels), DPI: 72}) // it never fails
	metrics := face.Metrics()
	pixels := image.NewRGBA(image.Rect(0, 0, font.MeasureString(face, l.text).Ceil()+1, (metrics.Ascent + metrics.Descent).Ceil()))
	(&font.Drawer{Dst: pixels, Src: image.White, Face: face, Dot: fixed.Point26_6{Y: metrics.Ascent}}).DrawString(l.text)
	return ebiten.NewImageFromImage(pixels)
}
