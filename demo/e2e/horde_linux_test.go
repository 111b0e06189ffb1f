package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// Horde's arena is 960 by 540. Its windows are half that here, since no GPU draws them.
const hordeWidth, hordeHeight, hordeScale = 480, 270, 0.5

// isolateHorde builds the game first, since its module may need downloads that a namespace cannot make.
func isolateHorde(t *testing.T, needs ...string) bool {
	t.Helper()
	if runsAll() && os.Getenv(isolatedVariable) == "" {
		goIn(t, "../horde", []string{"GOPROXY=" + os.Getenv("GOPROXY")}, "build", "-o", filepath.Join(programs, "horde"))
	}
	return isolate(t, append(needs, "Xvfb", "xdotool")...)
}

func (d desktop) horde(args ...string) *process {
	d.t.Helper()
	return d.run(filepath.Join(programs, "horde"), append(args, "--json", "--width", fmt.Sprint(hordeWidth))...)
}

// nextScene returns the first scene from now on that matches.
func (p *process) nextScene(matches func(event) bool) event {
	p.t.Helper()
	now := time.Now().UnixMilli()
	return p.await("scene", func(e event) bool { return e.T >= now && matches(e) })
}

func hasHeroes(count int) func(event) bool {
	return func(e event) bool { return len(e.Heroes) == count }
}

func hasWave(e event) bool { return len(e.Enemies) >= 10 }

// movedOn matches a scene in which several enemies of an earlier one are further along than guessing would have them.
func movedOn(before event) func(event) bool {
	return func(e event) bool {
		moved := 0
		for id, is := range e.Enemies {
			if was, ok := before.Enemies[id]; ok && math.Hypot(is.X-was.X, is.Y-was.Y) > 60 {
				moved++
			}
		}
		return moved >= 3
	}
}

// awaitSuccession waits for a host other than the one that is gone, and then for it to move the
// enemies that the last one had.
func (p *process) awaitSuccession(gone string, since event) {
	p.t.Helper()
	p.await("host", func(e event) bool { return e.T >= since.T && e.Host != gone })
	after := p.nextScene(func(event) bool { return true })
	for id := range after.Enemies {
		if _, known := since.Enemies[id]; !known {
			delete(after.Enemies, id)
		}
	}
	p.nextScene(movedOn(after))
}

// showsHero reports whether a picture is lit where a scene has a hero, as the floor is nowhere.
func showsHero(picture image.Image, hero figure) bool {
	lit, x, y := 0, int(hero.X*hordeScale), int(hero.Y*hordeScale)
	for i := range 9 * 9 {
		if _, green, _, _ := picture.At(x+i%9-4, y+i/9-4).RGBA(); green > 0x8000 {
			lit++
		}
	}
	_, floor, _, _ := picture.At(10, hordeHeight/2).RGBA()
	return lit >= 15 && floor < 0x4000
}

func TestHordeOutlivesItsHostOnDesktops(t *testing.T) {
	if !isolateHorde(t) {
		return
	}
	first, desk := startDesktop(t, hordeWidth, hordeHeight), startDesktop(t, hordeWidth, hordeHeight)
	ada := first.horde("--name", "Ada")
	if lost := desk.horde("join", "127.0.0.1:1"); lost.await("error", nil).Code != "unreachable" || lost.exitCode() != 1 {
		t.Error("joining nobody does not fail as it should")
	}
	grace := desk.horde("join", ada.ready().Invite, "--name", "Grace", "--lag", "40ms", "--loss", "2")
	self := grace.id()

	start := ada.nextScene(hasHeroes(2)).Heroes[self]
	desk.input("keydown", "d")
	ada.nextScene(func(e event) bool { return e.Heroes[self].X > start.X+100 })
	desk.input("keyup", "d")
	eventually(t, "the window shows the hero where the host has it", func() bool {
		return showsHero(desk.picture(), ada.nextScene(hasHeroes(2)).Heroes[self])
	})
	desk.screenshot("horde-lobby")

	desk.input("key", "Return")
	ada.nextScene(func(e event) bool { return e.Heroes[self].Ready })
	first.input("key", "Return")
	wave := grace.nextScene(hasWave)
	ada.signal(syscall.SIGKILL)
	grace.awaitSuccession(ada.id(), wave)
	desk.input("keydown", "space")
	grace.nextScene(func(e event) bool { return e.Heroes[self].Kills > 0 })
	desk.screenshot("horde-wave")

	visitor := first.horde("join", grace.ready().Invite, "--autopilot", "--duration", "1ms")
	if visitor.exitCode() != 0 || grace.await("left", func(e event) bool { return e.Player == visitor.id() }).Reason != "quit" {
		t.Error("a player whose time is up does not leave politely")
	}
}

func TestHordeOutlivesItsHostInABrowser(t *testing.T) {
	if !isolateHorde(t, "chromium") {
		return
	}
	// The page is built before anyone plays, and the desktop then serves that build.
	export := run(t, filepath.Join(programs, "horde"), "export", t.TempDir())
	within(t, 5*patience, "the page is exported", export.hasExited)
	if export.exitCode() != 0 {
		t.Fatal("the export failed")
	}
	_, tracker := startTracker(t, lanAddress+":0")
	desk, door := startDesktop(t, hordeWidth, hordeHeight), lanAddress+":7470"
	flags := []string{"--name", "Ada", "--identity", identityFile(t), "--listen", door, "--tracker", tracker}
	ada := desk.horde(flags...)

	phone := startChromium(t)
	phone.do(chromedp.EmulateViewport(hordeWidth, hordeHeight, chromedp.EmulateMobile, chromedp.EmulateTouch),
		chromedp.Navigate("http://"+door+"/"+ada.ready().Code+"?name=Alan"))
	alan := ada.await("joined", func(e event) bool { return e.Name == "Alan" }).Player
	picture := func() image.Image {
		file, err := chromedp.Run(phone.ctx, chromedp.CaptureScreenshot())
		must(t, err)
		decoded, err := png.Decode(bytes.NewReader(file))
		must(t, err)
		return decoded
	}
	start := ada.nextScene(hasHeroes(2)).Heroes[alan]
	eventually(t, "the page shows the hero", func() bool { return showsHero(picture(), start) })
	finger := func(x float64) *input.TouchPoint { return &input.TouchPoint{X: x, Y: 200} }
	phone.touch(input.DispatchTouchEventTypeTouchStart, finger(100))
	phone.awaitFrames()
	phone.touch(input.DispatchTouchEventTypeTouchMove, finger(160))
	ada.nextScene(func(e event) bool { return e.Heroes[alan].X > start.X+100 })
	phone.screenshot("horde-phone")
	phone.touch(input.DispatchTouchEventTypeTouchEnd)
	phone.awaitFrames()
	phone.touch(input.DispatchTouchEventTypeTouchStart, finger(100))
	phone.awaitFrames()
	phone.touch(input.DispatchTouchEventTypeTouchEnd)
	ada.nextScene(func(e event) bool { return e.Heroes[alan].Ready })
	desk.input("key", "Return")

	// The browser runs the world alone, until the desktop is back.
	wave := ada.nextScene(hasWave)
	ada.signal(syscall.SIGTERM)
	ada.exitCode()
	back := desk.horde(append([]string{"join", ada.ready().Code}, flags...)...)
	if ready := back.ready(); ready.Host != alan || ready.Player != ada.id() {
		t.Fatalf("the desktop comes back to %+v", ready)
	}
	wave = back.nextScene(movedOn(wave))
	phone.hide(true)
	back.awaitSuccession(alan, wave)
}

// awaitFrames lets a game see one touch before the next.
func (b *tab) awaitFrames() {
	b.t.Helper()
	b.awaitTrue("two frames pass", `new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(() => drawn(true))))`)
}
