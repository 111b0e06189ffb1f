package window

import (
	"image"
	"math"

	"github.com/hajimehoshi/ebiten/v2"
)

const (
	turn       = 2 * math.Pi
	spriteSize = 128
)

// sprites are white, and tinted as they are drawn. One that has a front faces right.
type sprites struct {
	square, disc, ring, glow            *ebiten.Image
	ship, burr, dart, gem, heart, crown *ebiten.Image
	sphere                              *ebiten.Image
}

// paint makes a sprite from its brightness and opacity over the square from -1 to 1.
func paint(at func(x, y float64) (brightness, opacity float64)) *ebiten.Image {
	pixels := image.NewRGBA(image.Rect(0, 0, spriteSize, spriteSize))
	for i := range spriteSize * spriteSize {
		brightness, opacity := at((float64(i%spriteSize)+0.5)/spriteSize*2-1, (float64(i/spriteSize)+0.5)/spriteSize*2-1)
		grey := uint8(255 * clamp(brightness) * clamp(opacity))
		copy(pixels.Pix[4*i:], []uint8{grey, grey, grey, uint8(255 * clamp(opacity))})
	}
	return ebiten.NewImageFromImage(pixels)
}

func clamp(v float64) float64 { return min(max(v, 0), 1) }

// edge turns the distance inside a shape into an opacity, which softens its outline.
func edge(depth float64) float64 { return depth * spriteSize / 3 }

func flat(depth func(x, y float64) float64) *ebiten.Image {
	return paint(func(x, y float64) (float64, float64) { return 1, edge(depth(x, y)) })
}

// rimmed is a shape that is bright at its edge and darker within.
func rimmed(depth func(x, y float64) float64) *ebiten.Image {
	return paint(func(x, y float64) (float64, float64) {
		return max(0.5, 1.5-4*depth(x, y)), edge(depth(x, y))
	})
}

func newSprites() sprites {
	return sprites{
		square: flat(func(_, _ float64) float64 { return 1 }),
		disc:   flat(func(x, y float64) float64 { return 0.98 - math.Hypot(x, y) }),
		ring:   flat(func(x, y float64) float64 { return 0.04 - math.Abs(math.Hypot(x, y)-0.94) }),
		glow:   paint(func(x, y float64) (float64, float64) { return 1, math.Pow(clamp(1-math.Hypot(x, y)), 2.4) }),
		ship: paint(func(x, y float64) (float64, float64) {
			return 0.88 - 0.12*math.Copysign(1, y), edge(min((0.98-x)*0.41-math.Abs(y)*0.91, (x+0.4+0.55*math.Abs(y))*0.87))
		}),
		burr: rimmed(func(x, y float64) float64 { return 0.87 + 0.1*math.Cos(9*math.Atan2(y, x)) - math.Hypot(x, y) }),
		dart: rimmed(func(x, y float64) float64 {
			return max(0.66-math.Hypot(x-0.3, y), min(0.1-x, 0.5*(x+0.98)-0.86*math.Abs(y)))
		}),
		gem: paint(func(x, y float64) (float64, float64) {
			return 0.8 - 0.1*math.Copysign(1, x) - 0.1*math.Copysign(1, y), edge(0.56 - 0.82*math.Abs(x) - 0.57*math.Abs(y))
		}),
		heart: flat(func(x, y float64) float64 {
			x = math.Abs(x)
			return max(0.52-math.Hypot(x-0.42, y+0.36), min(y+0.2, 0.82-x, 0.65-0.75*x-0.68*y))
		}),
		crown: flat(func(x, y float64) float64 {
			return min(0.6-y, 0.85-0.2*y-math.Abs(x), (y+0.7-1.6*math.Abs(math.Remainder(x, 0.95)))/2)
		}),
		sphere: paint(func(x, y float64) (float64, float64) {
			z := math.Sqrt(clamp(1 - x*x - y*y))
			return 0.42 + 0.6*(0.75*z-0.4*x-0.5*y), edge(0.98 - math.Hypot(x, y))
		}),
	}
}
