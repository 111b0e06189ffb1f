//go:build !js

package main

import (
	"image"
	"image/draw"
	"strings"
	"testing"

	qr "github.com/piglig/go-qr"
)

func TestQRCodeOnATerminalScansAsTheInvite(t *testing.T) {
	const invite, cell = "http://192.168.1.20:7470/ABCDEFGH?tracker=https://tracker.example", 6
	lines := strings.Split(strings.NewReplacer("    "+blackOnWhite, "", usualColours, "").Replace(qrCode(invite)), "\n")
	screen := image.NewGray(image.Rect(0, 0, len([]rune(lines[0]))*cell, len(lines)*2*cell))
	draw.Draw(screen, screen.Bounds(), image.White, image.Point{}, draw.Src)
	for row, line := range lines {
		for column, glyph := range []rune(line) {
			for half, inked := range []string{"▀█", "▄█"} {
				if strings.ContainsRune(inked, glyph) {
					draw.Draw(screen, image.Rect(0, 0, cell, cell).Add(image.Pt(column, 2*row+half).Mul(cell)), image.Black, image.Point{}, draw.Src)
				}
			}
		}
	}
	if got, err := qr.Decode(screen); err != nil || got != invite {
		t.Errorf("it scans as %q, %v", got, err)
	}
}
