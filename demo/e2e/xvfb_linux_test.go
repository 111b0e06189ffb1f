package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"testing"
)

// desktop is an X server with no monitor, on which one program has the keyboard and the mouse.
type desktop struct {
	t               *testing.T
	display, folder string
}

// startDesktop listens on an abstract socket alone, which belongs to the test's namespace.
func startDesktop(t *testing.T, width, height int) desktop {
	t.Helper()
	folder := t.TempDir()
	server := run(t, "Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-nolisten", "unix", "-noreset", "-nocursor",
		"-screen", "0", fmt.Sprintf("%dx%dx24", width, height), "-fbdir", folder)
	return desktop{t, "DISPLAY=:" + server.awaitText(`(?m)^(\d+)$`), folder}
}

func (d desktop) run(program string, args ...string) *process {
	d.t.Helper()
	return run(d.t, "env", append([]string{d.display, program}, args...)...)
}

// input presses keys and buttons, and moves the mouse, with xdotool's commands.
func (d desktop) input(commands ...string) {
	d.t.Helper()
	if d.run("xdotool", commands...).exitCode() != 0 {
		d.t.Fatal("xdotool failed")
	}
}

// picture reads the screen, which Xvfb keeps in a file in XWD format. Its pixels come last.
func (d desktop) picture() image.Image {
	d.t.Helper()
	dump, err := os.ReadFile(filepath.Join(d.folder, "Xvfb_screen0"))
	must(d.t, err)
	width, height := int(binary.BigEndian.Uint32(dump[16:])), int(binary.BigEndian.Uint32(dump[20:]))
	picture, pixels := image.NewRGBA(image.Rect(0, 0, width, height)), dump[len(dump)-4*width*height:]
	for i := range width * height {
		picture.SetRGBA(i%width, i/width, color.RGBA{pixels[4*i+2], pixels[4*i+1], pixels[4*i], 255})
	}
	return picture
}

func (d desktop) screenshot(name string) {
	d.t.Helper()
	savePicture(d.t, name, func() []byte {
		var file bytes.Buffer
		must(d.t, png.Encode(&file, d.picture()))
		return file.Bytes()
	})
}
