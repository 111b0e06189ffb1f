package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// serveFolder serves files from a sub-path of a plain-http site, and returns its address.
func serveFolder(t testing.TB, folder string) string {
	return serveOnLAN(t, http.StripPrefix(hostedAt, http.FileServer(http.Dir(folder)))) + hostedAt
}

// coins is the package's example, open in either browser. It evaluates an expression to text.
type coins func(expression string) string

func (b *tab) openCoins(address string) coins {
	b.do(chromedp.Navigate(address))
	return func(expression string) string { return evaluate[string](b, expression) }
}

func (c coins) awaitScores(t *testing.T, want ...string) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Log(c(`location + " shows " + document.body.innerText`))
		}
	}()
	eventually(t, fmt.Sprint("the scores are ", want), func() bool {
		time.Sleep(50 * time.Millisecond) // asking more often would slow the page
		return c(`scores.textContent.replace(/.*: /g, "")`) == strings.Join(want, "\n")
	})
}

func (c coins) grab()         { c(`coin.click(), ""`) }
func (c coins) place() string { return c(`coin.style.left + coin.style.top`) }

func TestNpmExampleOutlivesItsHostInChromiumAndFirefox(t *testing.T) {
	folder := npmProject(t)
	if !isolate(t, "chromium", "firefox-esr") {
		return
	}
	_, tracker := startTracker(t, lanAddress+":0")
	site, browser := serveFolder(t, folder), startChromium(t)
	hostTab := browser.newTab()
	host := hostTab.openCoins(site + "?tracker=" + tracker)
	host.awaitScores(t, "0")
	link := host("invite.href")

	fox := startFirefox(t)
	fox.call("browsingContext.navigate", object{"context": fox.context, "url": link, "wait": "complete"})
	guest := coins(fox.evaluate)
	guest.awaitScores(t, "0", "0")
	host.grab()
	guest.awaitScores(t, "1", "0")
	guest.grab()
	host.awaitScores(t, "1", "1")
	guest(`dispatchEvent(new PointerEvent("pointermove", { clientX: innerWidth / 2, clientY: 99 })), ""`)
	hostTab.awaitTrue("the host sees the guest's cursor", `Math.round(parseFloat(cursors.firstChild?.style.left)) === 50`)
	hostTab.screenshot("npm-example")

	// A tab that crashes says no goodbye, and gives no answer to this call.
	crashing, cancel := context.WithTimeout(hostTab.ctx, time.Second)
	defer cancel()
	_, _ = chromedp.Call(crashing, page.Crash, cdp.Empty{})
	guest.grab()
	eventually(t, "the guest scores with the host dead", func() bool { return strings.HasSuffix(guest("scores.textContent"), ": 2") })

	// The late joiners play the same source through Vite: built, and from its development server.
	withoutGo(t, folder, npmTool("vite"), "build", "--base", "./", "--outDir", "built")
	development := run(t, "env", "NO_COLOR=1", npmTool("vite"), folder, "--host", lanAddress).awaitText(`(http://\S+)`)
	guest.awaitScores(t, "2") // the host has timed out
	for _, address := range []string{site + "built/", development} {
		lateTab := browser.newTab()
		late := lateTab.openCoins(address + strings.TrimPrefix(link, site))
		late.awaitScores(t, "2", "0")
		if late.place() != guest.place() {
			t.Errorf("at %s the coin is at %s, and in Firefox at %s", address, late.place(), guest.place())
		}
		lateTab.do(chromedp.Navigate("about:blank"))
		guest.awaitScores(t, "2")
	}
}

// callModule calls a function of a module in engine/js/test/browser, whose page the tab must have open.
func callModule[T any](b *tab, module, function string, args ...any) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	list, err := json.Marshal(append([]any{}, args...))
	must(b.t, err)
	script := fmt.Sprintf(`import("./%s.js").then((module) => module.%s(...%s)).then((result) => result ?? null)`, module, function, list)
	result, err := chromedp.Run(ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v\n%s", function, err, evaluate[string](b, "document.title"))
	}
	return result
}

func TestNpmPackageLoadsMeetsAndKeepsAnIdentity(t *testing.T) {
	folder := npmProject(t)
	if !isolate(t, "chromium") {
		return
	}
	_, tracker := startTracker(t, lanAddress+":0")
	site, b := serveFolder(t, folder)+"test/browser/", startChromium(t)
	b.do(chromedp.Navigate(site))
	callModule[string](b, "online", "loading")
	callModule[string](b, "online", "meeting", tracker)

	link, guest := callModule[string](b, "online", "found", startNostrRelay(t, lanAddress+":0").url), b.newTab()
	guest.do(chromedp.Navigate(site))
	id, _, _ := strings.Cut(callModule[string](guest, "online", "visit", link), " ")
	guest.do(chromedp.Reload())
	if again := callModule[string](guest, "online", "visit", link); again != id+" 2" {
		t.Errorf("%s came back from a reload as %s", id, again)
	}
}

func TestNpmTutorialShowsTheExample(t *testing.T) {
	tutorial, err := os.ReadFile("../../docs/javascript.md")
	must(t, err)
	lines := 0
	for _, name := range []string{"game.js", "index.html"} {
		text, err := os.ReadFile(filepath.Join(npmSource, "example", name))
		must(t, err)
		if lines += strings.Count(string(text), "\n"); !strings.Contains(string(tutorial), string(text)) {
			t.Errorf("the tutorial's %s is not the example's", name)
		}
	}
	if lines > 40 {
		t.Errorf("the example has %d lines", lines)
	}
}
