package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
)

// tutorialProgram is built from its file's name, as by go run main.go, which the page must cope with.
func tutorialProgram(t *testing.T) string {
	program := filepath.Join(t.TempDir(), "chain")
	goIn(t, tutorialModule(t), nil, "build", "-o", program, "main.go")
	return program
}

// onScreen returns an expression for an element of the screen that page.Enter shows.
func onScreen(selector string) string {
	return fmt.Sprintf(`document.getElementById("peerfray-screen").shadowRoot.querySelector(%q)`, selector)
}

func (b *tab) awaitScreen(selector, want string) {
	b.t.Helper()
	script := fmt.Sprintf(`((e) => e.checkVisibility() && !e.matches(":disabled") && (e.innerText || e.value || "").includes(%q))(%s)`, want, onScreen(selector))
	eventually(b.t, "the screen's "+selector+" shows "+want, func() bool { return evaluate[bool](b, script) })
}

func (b *tab) press(selector string) {
	b.t.Helper()
	b.awaitScreen(selector, "")
	b.do(chromedp.Evaluate[chromedp.Void](onScreen(selector) + ".click()"))
}

func (b *tab) fill(selector, text string) {
	b.t.Helper()
	b.awaitScreen(selector, "")
	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("%s.value = %q", onScreen(selector), text)))
}

// askInvite returns what the Invite button offers.
func (b *tab) askInvite() string {
	b.t.Helper()
	b.press("#invite")
	b.awaitScreen("#link", "")
	defer b.press("#invite")
	b.screenshot("default-invite")
	return evaluate[string](b, onScreen("#link")+".value")
}

// typeLine gives the default page's program a line of input.
func (b *tab) typeLine(line string) {
	b.t.Helper()
	b.awaitText("#input", "")
	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`((field) => { field.value = %q; field.form.requestSubmit() })(document.getElementById("line"))`, line)))
}

// serveOnLAN serves a handler at the namespace's LAN address, where a page is not a secure context.
func serveOnLAN(t testing.TB, handler http.Handler) string {
	listener, err := net.Listen("tcp", lanAddress+":0")
	must(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

// plainHost is as plain as a host can be: it serves files under a path, serves nothing at a folder,
// and compresses nothing.
type plainHost struct {
	folder  string
	fetched sync.Map
}

const hostedAt = "/html/4711/"

func (h *plainHost) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, inside := strings.CutPrefix(r.URL.Path, hostedAt)
	file, err := os.Open(filepath.Join(h.folder, path.Base(name)))
	if err == nil {
		defer file.Close()
	}
	if err != nil || !inside || name == "" {
		http.NotFound(w, r)
		return
	}
	h.fetched.Store(r.Method+" "+name, true)
	info, _ := file.Stat()
	http.ServeContent(w, r, name, info.ModTime(), file)
}

// embed opens a page in a frame of another site's, and returns that frame.
func (b *tab) embed(page string) *tab {
	b.t.Helper()
	portal := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><h1>A portal</h1><iframe src=%q width="800" height="600"></iframe>`, page)
	}))
	b.t.Cleanup(portal.Close)
	b.do(chromedp.Navigate(portal.URL))
	frame := &tab{t: b.t}
	eventually(b.t, "the frame has a process of its own", func() bool {
		targets, _ := chromedp.Targets(b.ctx)
		for _, target := range targets {
			if target.Type == "iframe" && target.URL == page {
				frame.ctx, frame.close = chromedp.NewContext(b.ctx, chromedp.WithTargetID(target.TargetID))
			}
		}
		return frame.ctx != nil
	})
	frame.do()
	return frame
}

func TestTutorialsGamePlaysInTerminalsAndABrowser(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	program := tutorialProgram(t)
	first := run(t, program)
	second, b := run(t, program, first.awaitText(`Invite: (\S+)`)), startChromium(t)
	invite := second.awaitText(`Invite: (\S+)`)
	first.say("Oak ")
	second.awaitText(`\["go" "oak"\]`)
	second.say("owl")
	second.awaitText(`starts as "oak" ends`)
	first.signal(syscall.SIGINT)

	awaitBuild(t, invite)
	b.becomePhone().do(chromedp.Navigate(invite))
	b.awaitScreen("#accept", "Join")
	b.screenshot("default-invited")
	b.do(chromedp.KeyEvent("Ada\r"))
	b.awaitText("#console", "Invite: "+invite+"\nSo far")
	b.awaitText("#input", "")
	b.do(chromedp.KeyEvent("kernel\r")) // the field has the focus
	second.awaitText(`"oak" "kernel"\]`)
	for _, word := range []string{"lime!", "latté", "ÉCLAIR", "r" + strings.Repeat("a", 200)} {
		second.say(word)
	}
	b.awaitText("#console", `"kernel" "latté" "éclair" "raaa`)
	if got := b.askInvite(); got != invite {
		t.Errorf("the button offers %q", got)
	}
	if evaluate[bool](b, `[document.documentElement, document.getElementById("console")].some((e) => e.scrollWidth > 390)`) {
		t.Error("the page scrolls sideways")
	}
}

func TestExportedTutorialPlaysFromASubPathAndInAFrame(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	_, tracker := startTracker(t, lanAddress+":0")
	program, host := tutorialProgram(t), &plainHost{folder: t.TempDir()}
	export := run(t, program, "export", host.folder, tracker)
	within(t, 5*patience, "it has exported", export.hasExited)
	address := serveOnLAN(t, host) + hostedAt + "index.html"

	portal := startChromium(t)
	framed := portal.embed(address + "?v=1712")
	framed.awaitScreen("#listing", "No match is open")
	framed.fill("#code", "nonsense")
	framed.press("#join")
	framed.awaitScreen("#status", `"nonsense" is not a match code`)
	framed.fill("#name", "<i>Ada")
	framed.fill("#password", "sesame")
	portal.screenshot("default-framed")
	framed.press("#host")
	framed.awaitText("#console", "Invite: "+address+"?code=")
	framed.press("#invite")
	framed.awaitScreen("#copied", "Copy this link")
	portal.screenshot("default-framed-invite")
	invite := evaluate[string](framed, onScreen("#link")+".value")

	guest := portal.newTab()
	guest.do(chromedp.Navigate(invite))
	guest.awaitScreen("#matches", "<i>Ada")
	guest.press("#accept")
	guest.awaitScreen("#status", "needs a password")
	guest.screenshot("default-password")
	guest.do(chromedp.KeyEvent("sesame\r"))
	guest.typeLine("oak")
	framed.awaitText("#console", `["go" "oak"]`)
	identity := evaluate[string](guest, "peerfrayPage.identity()")
	guest.do(chromedp.Reload())
	guest.awaitText("#console", `So far: ["go" "oak"]`)
	if again := evaluate[string](guest, "peerfrayPage.identity()"); again != identity || again == "" {
		t.Error("a reload made another player")
	}
	guest.do(chromedp.Navigate(address))
	guest.fill("#password", "sesame")
	guest.press("#quick")
	guest.awaitText("#console", `So far: ["go" "oak"]`)
	guest.close()
	reopened := portal.newTab()
	eventually(t, "the closed tab has let go of its key", func() bool {
		reopened.do(chromedp.Navigate(address))
		return evaluate[bool](reopened, `Object.values(localStorage).every((spare) => JSON.parse(spare).heldUntil <= Date.now())`)
	})
	reopened.fill("#password", "sesame")
	reopened.press("#matches button")
	reopened.awaitText("#console", "So far")
	if evaluate[string](reopened, "peerfrayPage.identity()") != identity {
		t.Error("closing the tab made another player")
	}
	// A terminal reads the page's invite, and gets as far as the password.
	run(t, program, invite).awaitText("wrong password")
	if _, plain := host.fetched.Load("GET game.wasm"); plain {
		t.Error("the WebAssembly was sent uncompressed")
	}
}
