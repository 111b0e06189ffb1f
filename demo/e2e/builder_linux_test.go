package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// site is what the builder's page shows. Map tells two maps apart, and Tiles counts each surface.
type site struct {
	Cash                     int64
	Paused, Sandbox, Unsaved bool
	Unconfirmed              []any
	Players                  []struct {
		Name, Last string
		Host       bool
		Spent      int64
		Cursor     *struct{ X1, Y1 int }
	}
	Map   string
	Tiles [7]int
}

const readSite = `import("./builder.js").then(({scene, planes}) => !scene?.Ready ? {} : {
	...scene, Map: Object.values(planes).map((plane) => plane.join("")).join(),
	Tiles: [0, 1, 2, 3, 4, 5, 6].map((surface) => planes.surfaces.filter((tile) => tile === surface).length),
})`

func (b *tab) awaitSite(what string, holds func(site) bool) {
	b.t.Helper()
	eventually(b.t, what, func() bool { s := evaluate[site](b, readSite); return s.Map != "" && holds(s) })
}

// point takes a tile as counted from the middle of the map.
func (b *tab) point(kind input.DispatchMouseEventType, x, y float64) {
	b.t.Helper()
	const zoom = 22
	middle := evaluate[[2]float64](b, `((r) => [r.x + r.width / 2, r.y + r.height / 2])(document.getElementById("map").getBoundingClientRect())`)
	b.mouse(kind, middle[0]+(x+0.5)*zoom, middle[1]+(y+0.5)*zoom)
}

func (b *tab) beginDrag(x0, y0, x1, y1 float64) (release func()) {
	b.t.Helper()
	b.point(input.DispatchMouseEventTypeMousePressed, x0, y0)
	b.point(input.DispatchMouseEventTypeMouseMoved, x1, y1)
	return func() {
		b.point(input.DispatchMouseEventTypeMouseReleased, x1, y1)
		b.mouse(input.DispatchMouseEventTypeMouseMoved, 5, 5) // off the map, so that no preview is shown
	}
}

func (b *tab) choose(group string, value any) {
	b.t.Helper()
	b.do(chromedp.Click(fmt.Sprintf(`input[name=%s][value="%v"]`, group, value)))
}

func builderProgram(t *testing.T) string { return built(t, "builder", "demo/builder", nil) }

func TestTwoBrowsersPaintOverEachOtherWhileTheHostIsKilled(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	const sand, water, wood = 1, 4, 1
	save := filepath.Join(t.TempDir(), "park.save")
	host := run(t, builderProgram(t), "--save", save)
	invite := host.awaitText(`http://\S+`)
	awaitBuild(t, invite)
	ada := startChromium(t)
	grace := ada.newTab()
	for name, b := range map[string]*tab{"Ada": ada, "Grace": grace} {
		b.do(chromedp.Navigate(invite + "?name=" + name))
	}
	keeper := run(t, builderProgram(t), invite, "--save", save+"2")
	for _, b := range []*tab{ada, grace} {
		b.awaitSite("all are here", func(s site) bool { return len(s.Players) == 4 })
	}
	grace.choose("surface", water)
	grace.choose("edge", wood)
	first, second := ada.beginDrag(-12, -5, 0, 0), grace.beginDrag(-2, -2, 3, 3)
	ada.awaitText("#price", "1,320") // 11 by 6 owned tiles of sand
	ada.awaitSite("Grace's cursor shows", func(s site) bool {
		for _, p := range s.Players {
			if p.Name == "Grace" && p.Cursor != nil && p.Cursor.X1 == 64+3 {
				return true
			}
		}
		return false
	})
	ada.screenshot("builder")

	first()
	host.signal(syscall.SIGKILL)
	second()
	ada.beginDrag(2, 2, 5, 5)()
	var agreed site
	ada.awaitSite("both have the same map and funds, with all three strokes", func(s site) bool {
		agreed = evaluate[site](grace, readSite)
		spent := int64(0)
		for _, p := range s.Players {
			spent += p.Spent
		}
		return spent == 66*20+36*60+20*100+16*20 && agreed.Map == s.Map && agreed.Cash == s.Cash && !s.Players[0].Host
	})
	if painted := agreed.Tiles[sand] + agreed.Tiles[water]; painted != 66+36+16-9-4 {
		t.Errorf("%d tiles are painted", painted)
	}

	ada.do(chromedp.Click("#pause"))
	grace.awaitText("#notice", "Paused")
	grace.beginDrag(7, 7, 8, 8)()
	grace.awaitText("#notice", "Cannot restyle this land")
	grace.do(chromedp.Click("#sandbox"))
	ada.awaitSite("the sandbox is on", func(s site) bool { return s.Sandbox && s.Map == agreed.Map })

	keeper.signal(syscall.SIGINT)
	keeper.exitCode()
	invite = run(t, builderProgram(t), "--save", save+"2").awaitText(`http://\S+`)
	ada = ada.newTab()
	ada.do(chromedp.Navigate(invite + "?name=Ada"))
	ada.awaitSite("a new match starts from the save, in its pause", func(s site) bool { return len(s.Players) == 2 && s.Map == agreed.Map && s.Paused })

	must(t, os.WriteFile(save, []byte("peerfray-save 1\nnotes"), 0o600))
	if refused := run(t, builderProgram(t), "--save", save); refused.exitCode() != 1 || !strings.Contains(refused.text(), "damaged") {
		t.Errorf("a damaged save gave: %s", refused.text())
	}
}

// asksBeforeLeaving reports whether the browser would ask the player before it closed the page.
func (b *tab) asksBeforeLeaving() bool {
	return evaluate[bool](b, `!dispatchEvent(new Event("beforeunload", {cancelable: true}))`)
}

func TestBuilderOnAPhoneLosesNoWorkInSilence(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	const sand = 1
	save := filepath.Join(t.TempDir(), "park.save")
	keeper := run(t, builderProgram(t), "--save", save)
	invite := keeper.awaitText(`http://\S+`)
	awaitBuild(t, invite)
	phone := startChromium(t).becomePhone()
	// The test's own reload must not wait for an answer.
	_, err := chromedp.Call(phone.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: `addEventListener("beforeunload", (event) => event.isTrusted && event.stopImmediatePropagation())`,
	})
	must(t, err)
	phone.do(chromedp.Navigate(invite + "?name=Ada"))
	phone.awaitSite("the park is saved", func(s site) bool { return !s.Unsaved })
	finger := func(id, x, y float64) *input.TouchPoint { return &input.TouchPoint{ID: &id, X: x, Y: y} }
	tap := func(y float64) {
		phone.touch(input.DispatchTouchEventTypeTouchStart, finger(0, 200, y))
		phone.touch(input.DispatchTouchEventTypeTouchEnd)
	}

	phone.touch(input.DispatchTouchEventTypeTouchStart, finger(0, 170, 220))
	phone.touch(input.DispatchTouchEventTypeTouchStart, finger(0, 170, 220), finger(1, 220, 220))
	phone.touch(input.DispatchTouchEventTypeTouchMove, finger(0, 145, 220), finger(1, 245, 220))
	eventually(t, "a pinch zooms", func() bool { return evaluate[int](phone, `import("./map.js").then((map) => map.camera.zoom)`) == 44 })
	phone.touch(input.DispatchTouchEventTypeTouchEnd, finger(1, 245, 220))
	phone.touch(input.DispatchTouchEventTypeTouchMove, finger(0, 100, 300))
	phone.touch(input.DispatchTouchEventTypeTouchEnd)
	tap(100)
	phone.awaitSite("the tap alone has painted, and is saved", func(s site) bool { return s.Tiles[sand] == 1 && s.Unconfirmed == nil && !s.Unsaved })
	if phone.asksBeforeLeaving() {
		t.Error("it asks before leaving, though all is saved")
	}

	keeper.signal(syscall.SIGSTOP)
	tap(150)
	phone.awaitSite("a stroke is unconfirmed", func(s site) bool { return len(s.Unconfirmed) == 1 })
	if !phone.asksBeforeLeaving() {
		t.Error("it would leave a stroke behind without asking")
	}
	if !strings.Contains(evaluate[string](phone, `JSON.stringify(sessionStorage)`), "restyle") {
		t.Error("the stroke is not kept for after a reload")
	}
	keeper.signal(syscall.SIGCONT)
	phone.awaitSite("it is confirmed", func(s site) bool { return s.Unconfirmed == nil })
	// Whether a stroke in flight arrives is a race, so this one is put in storage without being sent.
	evaluate[any](phone, `sessionStorage.setItem("builder.unconfirmed." + location.pathname,
		'[{"Action":"restyle","Area":{"X0":60,"Y0":66,"X1":61,"Y1":66},"Surface":1,"Edge":1,"Price":240}]')`)
	phone.do(chromedp.Reload())
	phone.awaitSite("the kept stroke is sent after a reload", func(s site) bool { return s.Tiles[sand] == 4 && s.Unconfirmed == nil && !s.Unsaved })

	must(t, os.Rename(filepath.Dir(save), filepath.Dir(save)+".moved"))
	phone.awaitText("#problem", "Keeper cannot write its save file")
	must(t, os.Rename(filepath.Dir(save)+".moved", filepath.Dir(save)))
	keeper.awaitText("Saving works again")

	keeper.signal(syscall.SIGKILL)
	tap(250)
	phone.awaitText("#problem", "Nobody is saving this park. It is lost when")
	if !phone.asksBeforeLeaving() {
		t.Error("it would close the only copy without asking")
	}
	if !evaluate[bool](phone, `document.querySelector("aside").scrollTop = 1000, document.getElementById("cash").getBoundingClientRect().top >= 0`) {
		t.Error("the funds scroll out of sight")
	}
	phone.checkFits("builder-phone")
}

func TestAReleasedParkOpensAndTakesSigns(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	const water, text = 4, "<b>Café</b> & pond"
	released, err := os.ReadFile("../testdata/1.save")
	must(t, err)
	save := filepath.Join(t.TempDir(), "park.save")
	must(t, os.WriteFile(save, released, 0o600))
	keeper := run(t, builderProgram(t), "--save", save)
	keeper.awaitText(`Version "1" of the builder wrote this save`)
	invite := keeper.awaitText(`http://\S+`)
	awaitBuild(t, invite)
	ada := startChromium(t)
	ada.do(chromedp.Navigate(invite + "?name=Ada"))
	ada.awaitSite("the old park shows", func(s site) bool { return s.Tiles[water] == 9 })
	ada.do(chromedp.Click("#sign-text"))
	ada.do(chromedp.SendKeys("#sign-text", text+" "))
	ada.beginDrag(0, 0, 1, 1)()
	signed := func(s site) bool {
		return strings.HasSuffix(s.Map, fmt.Sprint(",", 17*32+17, ",", text)) && s.Tiles[water] == 9
	}
	ada.awaitSite("the sign stands, and is saved", func(s site) bool { return signed(s) && s.Unconfirmed == nil && !s.Unsaved })
	ada.screenshot("builder-sign")

	keeper.signal(syscall.SIGINT)
	keeper.exitCode()
	ada = ada.newTab()
	ada.do(chromedp.Navigate(run(t, builderProgram(t), "--save", save).awaitText(`http://\S+`) + "?name=Ada"))
	ada.awaitSite("the new save has the sign", signed)
}
