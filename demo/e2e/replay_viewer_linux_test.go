package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"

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
	b.do(chromedp.Navigate(server.URL + "/?replay=fails"))
	b.awaitText("#status", "read the replay at byte 0: the server answered with status 410")
}
