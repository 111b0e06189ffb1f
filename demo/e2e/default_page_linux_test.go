package e2e

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/peerfray/peerfray/engine/page"
)

// exportedPrompt returns a site with a small program that asks a question and exits.
func exportedPrompt(t *testing.T) string {
	folder := t.TempDir()
	must(t, page.New(context.Background(), page.Options{Main: "github.com/peerfray/peerfray/demo/e2e/prompt"}).Export(t.Context(), folder, ""))
	return folder
}

func TestDefaultPageIsATerminalOnAnyHost(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	folder, b := exportedPrompt(t), startChromium(t)
	files := http.FileServer(http.Dir(folder))
	codings := map[string]string{".gz": "gzip", ".br": "br"}
	// Each host is on loopback, where a browser accepts Brotli as it does over HTTPS.
	for name, host := range map[string]http.HandlerFunc{
		"labels compressed files": func(w http.ResponseWriter, r *http.Request) {
			if coding := codings[filepath.Ext(r.URL.Path)]; coding != "" {
				w.Header().Set("Content-Encoding", coding)
			}
			files.ServeHTTP(w, r)
		},
		"answers for them with the page": func(w http.ResponseWriter, r *http.Request) {
			if codings[filepath.Ext(r.URL.Path)] != "" || strings.HasPrefix(r.URL.Path, "/v1/") {
				r.URL.Path = "/"
			}
			files.ServeHTTP(w, r)
		},
		"has only Brotli, and negotiates": func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/game.wasm":
				w.Header().Set("Content-Encoding", "br")
				r.URL.Path += ".br"
			case "/game.wasm.gz":
				t.Error("gzip was fetched where Brotli was on offer")
			}
			files.ServeHTTP(w, r)
		},
	} {
		t.Log("a host that", name)
		server := httptest.NewServer(host)
		t.Cleanup(server.Close)
		b.do(chromedp.Navigate(server.URL))
		b.awaitText("#console", "Your name?")
	}

	b.do(chromedp.Evaluate[chromedp.Void](`addEventListener("error", (event) => (globalThis.thrown = event.message))`))
	b.awaitText("#input", "")
	b.do(chromedp.KeyEvent("<b>Zoë\r"))
	b.awaitText("#console", "Your name? <b>Zoë\nGoodbye, <b>Zoë.\nThe program has failed, with exit code 3.")
	b.screenshot("default-exited")
	// The program's timer would have fired before this one, and its handler is called now.
	if thrown := evaluate[string](b, `new Promise((resolve) => {
		dispatchEvent(new Event("resize"));
		setTimeout(() => resolve(globalThis.thrown ?? "nothing"), 200);
	})`); thrown != "nothing" {
		t.Errorf("after the exit, the page threw %q", thrown)
	}
}

// Games read their own settings from the page's link, so it must reach them whole.
func TestAnExportedPagesOwnLinkHostsOrJoins(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	_, tracker := startTracker(t, lanAddress+":0")
	host := &plainHost{folder: t.TempDir()}
	must(t, page.New(t.Context(), page.Options{Main: "github.com/peerfray/peerfray/demo/e2e/hostorjoin"}).Export(t.Context(), host.folder, tracker))
	link, founder := serveOnLAN(t, host)+hostedAt+"index.html?level=2", startChromium(t)
	founder.do(chromedp.Navigate(link))
	founder.awaitText("#console", "Opened at "+link)
	founder.awaitText("#console", "1 present")
	invite := evaluate[string](founder, `document.getElementById("console").innerText.match(/Invite (\S+)/)[1]`)

	guest := founder.newTab()
	guest.do(chromedp.Navigate(invite))
	guest.awaitText("#console", "Opened at "+invite)
	guest.awaitText("#console", "2 present")
}
