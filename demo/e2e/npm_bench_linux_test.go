package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/heapprofiler"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// BenchmarkNpm measures the npm package as it is installed from its tarball. Memory takes 13 minutes.
//
//	PEERFRAY_ALL=1 go test ./demo/e2e -run '^$' -bench Npm -benchtime 1x -timeout 30m
func BenchmarkNpm(b *testing.B) {
	folder := npmProject(b)
	if os.Getenv(isolatedVariable) != "" {
		furnishNamespace(b)
	}
	inChromium := func(name string, measure func(b *testing.B, open func() *tab, tracker string)) {
		b.Run(name, func(b *testing.B) {
			if os.Getenv(isolatedVariable) == "" {
				benchmarkInNamespace(b)
				return
			}
			_, tracker := startTracker(b, lanAddress+":0")
			site, browser := serveFolder(b, folder)+"test/browser/", startChromium(b)
			b.ReportMetric(0, "ns/op")
			measure(b, func() *tab {
				opened := browser.newTab()
				opened.do(chromedp.Navigate(site))
				return opened
			}, tracker)
		})
	}
	b.Run("download", func(b *testing.B) { benchmarkDownload(b, filepath.Join(folder, "node_modules/peerfray/dist")) })
	for _, orcs := range []int{200, 2000} {
		inChromium(fmt.Sprint("entities=", orcs), func(b *testing.B, open func() *tab, tracker string) {
			link, guest := callModule[string](open(), "bench", "found", tracker, 1, orcs), open()
			callModule[any](guest, "bench", "enter", link, 1)
			reportMillis(b, callModule[map[string]float64](guest, "bench", "read", orcs))
		})
	}
	for _, kilobytes := range []int{100, 1000} {
		inChromium(fmt.Sprintf("state=%dKB", kilobytes), func(b *testing.B, open func() *tab, tracker string) {
			host := open()
			callModule[string](host, "bench", "found", tracker, kilobytes, 0)
			reportMillis(b, callModule[map[string]float64](host, "bench", "act", "index"))
			reportMillis(b, callModule[map[string]float64](host, "bench", "act", "search"))
		})
	}
	inChromium("memory", benchmarkMemory)
}

func reportMillis(b *testing.B, times map[string]float64) {
	for name, millis := range times {
		b.ReportMetric(millis, name+"-ms")
	}
}

type byteCount int

func (c *byteCount) Write(data []byte) (int, error) {
	*c += byteCount(len(data))
	return len(data), nil
}

// benchmarkDownload compresses each file on its own, as a server does for a page with no bundler.
func benchmarkDownload(b *testing.B, dist string) {
	b.ReportMetric(0, "ns/op")
	for unit, pattern := range map[string]string{"js-bytes": "*.js", "wasm-bytes": "peerfray.wasm"} {
		var size byteCount
		files, _ := filepath.Glob(filepath.Join(dist, pattern))
		for _, file := range files {
			if name := filepath.Base(file); name == "testing.js" || name == "determinism.js" {
				continue
			}
			data, err := os.ReadFile(file)
			must(b, err)
			compressor := brotli.NewWriterLevel(&size, brotli.BestCompression)
			_, err = compressor.Write(data)
			must(b, err)
			must(b, compressor.Close())
		}
		b.ReportMetric(float64(size), unit)
	}
}

// keepMemory has the page keep the WebAssembly's memory, which holds all of Go's and never shrinks.
const keepMemory = `((instantiate) => {
	WebAssembly.instantiate = (...args) => instantiate(...args).then((instance) => (globalThis.memory = instance.exports.mem, instance));
})(WebAssembly.instantiate)`

func benchmarkMemory(b *testing.B, open func() *tab, tracker string) {
	const kilobytes, orcs, minutes, receipts = 100, 200, 10, 4096
	tabs := map[string]*tab{"host": open(), "guest": open()}
	for _, opened := range tabs {
		opened.do(chromedp.Evaluate[chromedp.Void](keepMemory))
	}
	link := callModule[string](tabs["host"], "bench", "found", tracker, kilobytes, orcs, true)
	callModule[any](tabs["guest"], "bench", "enter", link, kilobytes)
	for _, opened := range tabs {
		callModule[any](opened, "bench", "play", receipts)
	}
	for callModule[int](tabs["guest"], "bench", "sold") < 2*receipts {
		time.Sleep(time.Second)
	}
	for minute := 0; minute <= minutes; minute += 2 {
		time.Sleep(time.Duration(min(minute, 2)) * time.Minute)
		for name, opened := range tabs {
			_, err := chromedp.Call(opened.ctx, heapprofiler.CollectGarbage, cdp.Empty{})
			must(b, err)
			heap, err := chromedp.Call(opened.ctx, runtime.GetHeapUsage, cdp.Empty{})
			must(b, err)
			b.ReportMetric((heap.UsedSize+heap.BackingStorageSize)/1e6, fmt.Sprintf("%s-js-MB@%02d", name, minute))
			b.ReportMetric(evaluate[float64](opened, "memory.buffer.byteLength")/1e6, fmt.Sprintf("%s-go-MB@%02d", name, minute))
		}
	}
	b.ReportMetric(callModule[float64](tabs["guest"], "bench", "sold"), "actions")
}
