package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// tab is a page in headless Chromium.
type tab struct {
	t     testing.TB
	ctx   context.Context
	close context.CancelFunc
}

// startChromium returns a browser's first tab. Call it only inside a namespace.
func startChromium(t testing.TB) *tab {
	t.Helper()
	// None of chromedp's defaults, which stop the throttling that real tabs suffer.
	allocator, stop := chromedp.NewExecAllocator(context.Background(), chromedp.ExecPath("chromium"), chromedp.Headless,
		chromedp.DisableGPU, chromedp.NoFirstRun, chromedp.WindowSize(1100, 760), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("no-proxy-server", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true), chromedp.Flag("disable-dev-shm-usage", true))
	t.Cleanup(stop)
	return (&tab{t: t, ctx: allocator}).newTab()
}

// newTab opens another tab of the same browser, in a window of its own.
func (b *tab) newTab() *tab {
	b.t.Helper()
	ctx, cancel := chromedp.NewContext(b.ctx)
	b.t.Cleanup(cancel)
	opened := &tab{b.t, ctx, cancel}
	opened.do()
	return opened
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// evaluate gives the zero value while a page is between documents.
func evaluate[T any](b *tab, expression string) T {
	value, _ := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	return value
}

func (b *tab) awaitText(selector, want string) {
	b.t.Helper()
	script := `(() => { const e = document.querySelector("` + selector + `"); return e.checkVisibility() && e.innerText.includes(` + "`" + want + "`" + `) })()`
	eventually(b.t, selector+" shows "+want, func() bool { return evaluate[bool](b, script) })
}

func (b *tab) key(kind input.DispatchKeyEventType, code string) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: kind, Code: code, Key: code}); err != nil {
		b.t.Fatal(err)
	}
}

// paste returns what the clipboard puts into an empty field.
func (b *tab) paste(selector string) string {
	b.t.Helper()
	b.do(chromedp.Focus(selector))
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Commands: []string{"paste"}})
	must(b.t, err)
	return b.value(selector)
}

func (b *tab) value(selector string) string {
	return evaluate[string](b, fmt.Sprintf("document.querySelector(%q).value", selector))
}

// awaitTrue waits until a script's expression is true.
func (b *tab) awaitTrue(what, expression string) {
	b.t.Helper()
	eventually(b.t, what, func() bool { return evaluate[bool](b, expression) })
}

// mouse moves the pointer, or presses or releases its left button.
func (b *tab) mouse(kind input.DispatchMouseEventType, x, y float64) {
	b.t.Helper()
	event := input.DispatchMouseEventParams{Type: kind, X: x, Y: y}
	if kind != input.DispatchMouseEventTypeMouseMoved {
		event.Button, event.ClickCount = input.MouseButtonLeft, 1
	}
	if _, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, event); err != nil {
		b.t.Fatal(err)
	}
}

// chat types a line into the demo's chat box.
func (b *tab) chat(line string) {
	b.t.Helper()
	b.do(chromedp.Focus("#text"), chromedp.KeyEvent(line+"\r"))
}

// hide minimises the tab's window, or restores it.
func (b *tab) hide(hidden bool) {
	b.t.Helper()
	state := browser.WindowStateNormal
	if hidden {
		state = browser.WindowStateMinimized
	}
	window, err := chromedp.Call(b.ctx, browser.GetWindowForTarget, browser.GetWindowForTargetParams{})
	if err == nil {
		_, err = chromedp.Call(b.ctx, browser.SetWindowBounds, browser.SetWindowBoundsParams{WindowID: window.WindowID, Bounds: &browser.Bounds{WindowState: state}})
	}
	if err != nil {
		b.t.Fatal(err)
	}
	eventually(b.t, "the tab's visibility changes", func() bool { return evaluate[bool](b, "document.hidden") == hidden })
}

func (b *tab) screenshot(name string) {
	b.t.Helper()
	savePicture(b.t, name, func() []byte {
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		must(b.t, err)
		return picture
	})
}

// savePicture takes one only if PEERFRAY_SCREENSHOTS asks for it.
func savePicture(t testing.TB, name string, take func() []byte) {
	t.Helper()
	if folder := os.Getenv("PEERFRAY_SCREENSHOTS"); folder != "" {
		must(t, os.MkdirAll(folder, 0o755))
		must(t, os.WriteFile(filepath.Join(folder, name+".png"), take(), 0o644))
	}
}

// view is the part of the demo page's last frame that tests read.
type view struct {
	Epoch, Index, Millis int64
	Phase, Code          string
	Watching             bool
	Replay               struct{ Position, Length int64 }
	Players              []viewPlayer
	Ships                []viewShip
}

type viewPlayer struct {
	ID, Name, Route  string
	Seat, Score      int
	Self, Host, Away bool
	Fighting, Admin  bool
}

type viewShip struct {
	Name       string
	X, Y, Hull float64
}

func (v view) player(name string) (found viewPlayer) {
	for _, p := range v.Players {
		if p.Name == name {
			found = p
		}
	}
	return found
}

func (v view) ship(name string) (found viewShip) {
	for _, s := range v.Ships {
		if s.Name == name {
			found = s
		}
	}
	return found
}

// await returns the first frame from now on that matches.
func (b *tab) await(what string, matches func(view) bool) (v view) {
	b.t.Helper()
	eventually(b.t, what, func() bool {
		time.Sleep(50 * time.Millisecond) // asking more often would slow the page
		v = evaluate[view](b, `import("./main.js").then((page) => page.scene?.match ?? {})`)
		return len(v.Players) > 0 && matches(v)
	})
	return v
}

// play opens an invite under a name, and returns the player once it has a seat.
func (b *tab) play(invite, name, query string) viewPlayer {
	b.t.Helper()
	b.do(chromedp.Navigate(invite + "?name=" + name + query))
	return b.await(name+" has a seat", func(v view) bool { return v.player(name).Self }).player(name)
}

// awaitBuild waits until a door can serve the browser version, which may take minutes.
func awaitBuild(t testing.TB, invite string) {
	t.Helper()
	response, err := http.Get(invite[:len(invite)-len("ABCDEFGH")] + "game.wasm")
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatal(response, err)
	}
	response.Body.Close()
}
