package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

func (b *tab) becomePhone() *tab {
	b.do(chromedp.EmulateViewport(390, 780, chromedp.EmulateMobile, chromedp.EmulateTouch))
	return b
}

func (b *tab) touch(kind input.DispatchTouchEventType, points ...*input.TouchPoint) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: append([]*input.TouchPoint{}, points...)}); err != nil {
		b.t.Fatal(err)
	}
}

// tap presses a control with a finger, which reaches it only if nothing lies on top.
func (b *tab) tap(selector string) {
	b.t.Helper()
	b.awaitText(selector, "")
	at := evaluate[input.TouchPoint](b, fmt.Sprintf(`((e) => {
		e.scrollIntoView({ block: "nearest" });
		const box = e.getBoundingClientRect();
		return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
	})(document.querySelector(%q))`, selector))
	b.touch(input.DispatchTouchEventTypeTouchStart, &at)
	b.touch(input.DispatchTouchEventTypeTouchEnd)
}

// layoutFaults lists what is off the screen, covers another panel, or is too small to read or press.
const layoutFaults = `(() => {
	const faults = [], name = (e) => e.id || e.textContent, touch = matchMedia("(pointer: coarse)").matches;
	const shown = (selector) => [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility());
	const seen = (e) => {
		let { left, top, right, bottom } = e.getBoundingClientRect();
		for (let around = e.parentElement; around !== document.body; around = around.parentElement) {
			const box = around.getBoundingClientRect(), { overflowY, display } = getComputedStyle(around);
			if (overflowY !== "visible" && display !== "contents") [top, bottom] = [Math.max(top, box.top), Math.min(bottom, box.bottom)];
		}
		return { left, top, right, bottom };
	};
	for (const e of shown(".panel, button, input, select, #matches b")) {
		const { left, top, right, bottom } = seen(e), { width, height } = e.getBoundingClientRect();
		if (left < 0 || right > innerWidth || top < bottom && (top < 0 || bottom > innerHeight)) faults.push(name(e) + " is off the screen");
		if (e.matches("#name, #code, #mode, #matches b") && width < (e.matches("b") ? Math.min(60, e.scrollWidth - 1) : 60)) faults.push(name(e) + " is narrow");
		if (touch && e.matches("button") && Math.min(width, height) < 44) faults.push(name(e) + " is too small for a finger");
	}
	const panels = shown("#hud .panel, #feed, #talk:not(:focus-within), #pad");
	panels.forEach((e, i) => panels.slice(i + 1).forEach((other) => {
		const [a, b] = [seen(e), seen(other)];
		const overlap = Math.min(Math.min(a.right, b.right) - Math.max(a.left, b.left), Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top));
		if (overlap > 1) faults.push(name(e) + " overlaps " + name(other));
	}));
	return faults;
})()`

// checkFits checks the layout. A phone is tried at the smallest size too, upright and on its side.
func (b *tab) checkFits(screen string) {
	b.t.Helper()
	check := func(screen string) {
		b.screenshot(screen)
		faults, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](layoutFaults))
		if err != nil || len(faults) > 0 {
			b.t.Errorf("on the screen %s: %q, %v", screen, faults, err)
		}
	}
	check(screen)
	if !strings.HasPrefix(screen, "phone") {
		return
	}
	for name, size := range map[string][2]int64{"-small": {320, 568}, "-landscape": {568, 320}} {
		b.do(chromedp.EmulateViewport(size[0], size[1], chromedp.EmulateMobile, chromedp.EmulateTouch))
		check(screen + name)
	}
	b.becomePhone()
}

// A desktop founds a match from exported files, and a phone picks it from the list.
func TestEveryScreenOnADesktopAndAPhone(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	_, tracker := startTrackerWith(t, "--listen", lanAddress+":0", "--web", exported(t))
	desktop := startChromium(t)
	phone := desktop.newTab().becomePhone()
	both := func(screen, selector, text string) {
		t.Helper()
		for size, b := range map[string]*tab{"desktop": desktop, "phone": phone} {
			b.awaitText(selector, text)
			b.checkFits(size + "-" + screen)
		}
	}
	for name, b := range map[string]*tab{"Ada": desktop, "<i>Grace</i>": phone} {
		b.do(chromedp.Navigate(tracker))
		b.awaitText("#listing", "None yet")
		b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`document.getElementById("name").value = %q`, name)))
	}
	desktop.checkFits("desktop-list")
	desktop.do(chromedp.Evaluate[chromedp.Void](`document.getElementById("mode").value = "ctf"`), chromedp.Click("#create"))
	code := desktop.await("the match is founded", func(v view) bool { return v.Phase == "lobby" }).Code
	phone.awaitText("#matches", "ctf")
	phone.checkFits("phone-list")
	phone.do(chromedp.Click("#matches button"))
	bots := lanPeer(t, "join", code, "--tracker", tracker, "--name", "Native", "--autopilot", "--bots", "1")
	both("lobby", "#players", "Bot 1")
	desktop.do(chromedp.Click("#ready"))
	phone.do(chromedp.Click("#ready"))
	phone.await("play begins", func(v view) bool { return v.Phase == "playing" })
	phone.touch(input.DispatchTouchEventTypeTouchStart, &input.TouchPoint{X: 150, Y: 400})
	phone.touch(input.DispatchTouchEventTypeTouchMove, &input.TouchPoint{X: 150, Y: 470})
	desktop.awaitMoving("<i>Grace</i>")
	phone.touch(input.DispatchTouchEventTypeTouchEnd)

	phone.chat("/yell <img src=x onerror=alert(1)> 世界")
	bots.await("chat", func(e event) bool { return e.Kind == "yell" && strings.HasPrefix(e.Text, "<img") })
	bots.say("/pm Ada, only for you")
	desktop.awaitText("#lines", "Native: only for you")
	desktop.chat("hello, all")
	desktop.chat("/weather rain")
	desktop.chat("/give orbiter")
	both("play", "#lines", "<i>Grace</i>: <img src=x onerror=alert(1)> 世界")
	if evaluate[bool](desktop, `!!document.querySelector("#hud :is(img, i)")`) || evaluate[bool](phone, `document.body.innerText.includes("only for you")`) {
		t.Error("markup had an effect, or a whisper reached a third player")
	}
	desktop.do(chromedp.Focus("#text"), chromedp.KeyEvent("/warpo\t"))
	desktop.awaitText("#hints", "/warpother Bot 1")
	desktop.checkFits("desktop-chat")
	desktop.do(chromedp.KeyEvent("Bot 1, Furnace\r"))

	for _, step := range [][3]string{{"#network", "#mesh", "direct"}, {"#help", "#keys", "fire"}} {
		desktop.do(chromedp.Click(step[0]))
		phone.tap("#menu")
		phone.tap(step[0])
		at := desktop.await("the panel is drawn", func(view) bool { return true }).Millis
		phone.await("the others have answered", func(v view) bool { return v.Millis > at+1500 })
		both(step[1][1:], step[1], "")
	}
	desktop.do(chromedp.Click("#keys"))
	phone.tap("#keys")
	phone.tap("#mesh")
	phone.tap("#chat")
	phone.awaitTrue("the chat opens", `document.activeElement.id === "text"`)
	phone.checkFits("phone-chat")
	phone.tap("#close-chat")
	phone.awaitTrue("the chat closes", `document.activeElement === document.body`)
	phone.tap("#menu")
	phone.awaitText("#leave", "Leave")
	phone.checkFits("phone-menu")
	phone.tap("#leave")
	phone.awaitText("#leaving", "Leave the match?")
	phone.checkFits("phone-leaving")
	phone.tap("#stay")
	// Headless Chromium has no share sheet.
	phone.do(chromedp.Evaluate[chromedp.Void](`navigator.share = async ({ url }) => (globalThis.sent = url)`))
	phone.tap("#menu")
	phone.tap("#invite")
	phone.awaitTrue("Invite shares the link", `sent.includes("code=`+code+`")`)
	desktop.chat("/pause")
	both("paused", "#banner", "Paused")
	desktop.chat("/kick <i>Grace</i>")
	phone.awaitText("#status", "icked")
	phone.checkFits("phone-kicked")
	newcomer := desktop.newTab()
	newcomer.do(chromedp.Navigate(tracker))
	newcomer.awaitText("#matches", "ctf")
	newcomer.do(chromedp.SendKeys("#code", strings.ToLower(code)+"\r"))
	newcomer.awaitText("#banner", "Paused")
}

func TestScoreScreenComesAndGoes(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	invite := lanPeer(t, "host", "--mode", "team", "--time-limit", "12s", "--bots", "2").ready().Invite
	b := startChromium(t)
	b.play(invite, "Ada", "&autopilot=1")
	b.await("the round ends", func(v view) bool { return v.Phase == "scores" })
	b.awaitText("#waiting", "next level")
	b.checkFits("desktop-scores")
	b.becomePhone().checkFits("phone-scores")
	b.do(chromedp.Click("#ready"))
	b.await("the next round begins", func(v view) bool { return v.Phase == "playing" })
}

func TestReplayVerifiesAndPlaysInABrowser(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	file := recordFailover(t)
	b := startChromium(t)
	b.do(chromedp.Navigate(run(t, peerfray(t), "replay", file).awaitText(`http://\S+`)))
	b.awaitText("#verdict", "ending in "+verify(t, file))
	b.awaitMoving("Other")
	b.do(chromedp.Click("#pause"))
	b.seekReplay("s.max")
	b.await("it shows the end", func(v view) bool { return v.Epoch == 2 && v.Replay.Position == v.Replay.Length })
	b.seekReplay("500")
	b.await("it stands still near the start", func(v view) bool { return v.Epoch == 1 && v.Replay.Position == 500 })
	b.checkFits("desktop-replay")
	b.becomePhone().checkFits("phone-replay")
	b.do(chromedp.Click("#speed"), chromedp.Click("#pause"))
	b.awaitText("#speed", "2×")
	b.await("it plays to the end", func(v view) bool { return v.Replay.Position == v.Replay.Length })
}

func TestBrowserBuildIsSmallAndCacheable(t *testing.T) {
	if !isolate(t) {
		return
	}
	invite := lanPeer(t, "host").ready().Invite
	status, err := os.ReadFile(exported(t) + "/build.json")
	must(t, err)
	var build struct{ ID string }
	must(t, json.Unmarshal(status, &build))
	request, _ := http.NewRequest(http.MethodGet, invite[:strings.LastIndex(invite, "/")+1]+"game.wasm?"+build.ID, nil)
	request.Header.Set("Accept-Encoding", "gzip")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	size, _ := io.Copy(io.Discard, response.Body)
	if t.Log(size, "bytes"); size > 2_500_000 || response.Header.Get("Content-Encoding") != "gzip" || !strings.Contains(response.Header.Get("Cache-Control"), "immutable") {
		t.Errorf("%d bytes, with %v", size, response.Header)
	}
}
