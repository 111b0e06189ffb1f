package e2e

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

func (b *tab) seekReplay(position string) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](`((s) => { s.value = ` + position + `; s.dispatchEvent(new Event("input")) })(document.getElementById("position"))`))
}

// An exported page shows a replay that lies beside it, whatever its server makes of ranges.
func TestViewerSeeksAmongCheckpointsOnAnyServer(t *testing.T) {
	if !isolate(t, "chromium") {
		return
	}
	path := simulatedReplay(t, time.Minute)
	file, err := os.ReadFile(path)
	must(t, err)
	site := http.NewServeMux()
	site.Handle("/", http.FileServer(http.Dir(exported(t))))
	var gone atomic.Bool
	site.HandleFunc("/ranges", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, path) })
	site.HandleFunc("/whole", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(file) })
	site.HandleFunc("/fails", func(w http.ResponseWriter, r *http.Request) {
		if gone.Swap(true) {
			http.Error(w, "gone", http.StatusGone)
		} else {
			http.ServeFile(w, r, path)
		}
	})
	for name, content := range map[string][]byte{"cut": file[:len(file)/2], "stub": file[:30], "empty": nil, "page": []byte("<!doctype html><p>Not found")} {
		site.HandleFunc("/"+name, func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
		})
	}
	server := httptest.NewServer(site)
	defer server.Close()

	b, final := startChromium(t), run(t, peerfray(t), "replay", path, "--verify").awaitText(`The last state is (\w+)`)
	for _, name := range []string{"ranges", "whole"} {
		b.do(chromedp.Navigate(server.URL + "/?replay=" + name))
		b.awaitText("#verdict", "ending in "+final)
		b.do(chromedp.Click("#pause"))
		b.seekReplay("10000")
		b.seekReplay("50000")
		b.await("it shows the later seek", func(v view) bool { return v.Replay.Position == 50000 && len(v.Ships) == 8 })
	}
	checkViewersKeys(b)

	b.do(chromedp.Navigate(server.URL + "/?replay=cut"))
	b.awaitText("#verdict", "The recording was cut short, and ends at 0:")
	b.screenshot("replay-cut")
	for name, message := range map[string]string{
		"fails":   "read the replay at byte 0: the server answered with status 410",
		"missing": "Cannot play missing: there is no such file",
		"empty":   "Cannot play empty: not a peerfray replay",
		"stub":    "Cannot play stub: the replay is cut short before its first snapshot",
		"page":    "Cannot play page: not a peerfray replay",
	} {
		b.do(chromedp.Navigate(server.URL + "/?replay=" + name))
		b.awaitText("#status", message)
		if b.screenshot("replay-" + name); evaluate[bool](b, `document.getElementById("name").checkVisibility()`) {
			t.Error("a replay asks for a name")
		}
	}
}

// checkViewersKeys takes a viewer that is paused at 50 s.
func checkViewersKeys(b *tab) {
	press := func(key string, position int64) {
		b.t.Helper()
		b.key(input.DispatchKeyEventTypeKeyDown, key)
		b.await(key+" seeks", func(v view) bool { return v.Replay.Position == min(position, v.Replay.Length) })
	}
	press("ArrowLeft", 45000)
	b.do(chromedp.Focus("#position"))
	press("ArrowRight", 50000)
	press("Home", 0)
	press("ArrowLeft", 0)
	press("End", time.Hour.Milliseconds())
	if told := evaluate[string](b, `document.getElementById("feed").textContent + document.getElementById("lines").textContent`); told != "" {
		b.t.Errorf("seeking told %q", told)
	}
	b.key(input.DispatchKeyEventTypeKeyDown, "ArrowUp")
	b.awaitText("#speed", "2×")
	b.key(input.DispatchKeyEventTypeKeyDown, "KeyH")
	b.awaitText("#keys", "five seconds back")
	b.checkFits("desktop-replay-help")
	b.awaitText("#pause", "Play")
	b.do(chromedp.Click("#pause"))
	b.await("Play at the end starts again", func(v view) bool { return 0 < v.Replay.Position && v.Replay.Position < 30000 })
}
