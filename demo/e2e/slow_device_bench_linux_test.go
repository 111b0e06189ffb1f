package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

const slowDeviceTime = 15 * time.Second

// frameGaps is a script that gives the microseconds between the page's frames, for so many milliseconds.
const frameGaps = `(async () => {
	const page = await import("./main.js"), gaps = [], began = performance.now();
	for (let last = began; last < began + %d; ) {
		for (const shown = page.scene; page.scene === shown; ) await new Promise(requestAnimationFrame);
		const now = performance.now();
		gaps.push(Math.round(1000 * (now - last)));
		last = now;
	}
	return gaps;
})()`

// BenchmarkSlowDevice plays the arena against four bots, in a tab that Chromium slows down. It
// reports how long the picture stands still, and how long a line of chat then takes to show.
//
//	go test ./demo/e2e -run '^$' -bench SlowDevice -benchtime 1x
func BenchmarkSlowDevice(b *testing.B) {
	for _, slowdown := range []float64{4, 10} {
		b.Run(fmt.Sprint(slowdown, "x"), func(b *testing.B) {
			if os.Getenv(isolatedVariable) == "" {
				benchmarkInNamespace(b)
			} else {
				benchmarkSlowDevice(b, slowdown)
			}
		})
	}
}

func benchmarkSlowDevice(b *testing.B, slowdown float64) {
	furnishNamespace(b)
	_, tracker := startTrackerWith(b, "--listen", lanAddress+":0", "--web", exported(b))
	host := run(b, peerfray(b), "host", "--json", "--tracker", tracker, "--autopilot", "--bots", "3")
	page := startChromium(b)
	page.play(tracker+"/"+host.ready().Code, "Ada", "&autopilot=1")
	host.await("stats", meshed(5))
	_, err := chromedp.Call(page.ctx, emulation.SetCPUThrottlingRate, emulation.SetCPUThrottlingRateParams{Rate: slowdown})
	must(b, err)

	ctx, cancel := context.WithTimeout(page.ctx, 3*slowDeviceTime)
	defer cancel()
	gaps, err := chromedp.Run(ctx, chromedp.Evaluate[[]int64](fmt.Sprintf(frameGaps, slowDeviceTime.Milliseconds()), chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatal("the page has frozen: ", err)
	}
	said := time.Now()
	host.say("still there?")
	page.awaitText("#lines", "still there?")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(time.Since(said).Seconds()*1000, "chat-ms")
	b.ReportMetric(percentile(gaps, 50)/1000, "frame-p50-ms")
	b.ReportMetric(float64(slices.Max(gaps))/1000, "frame-max-ms")
	b.ReportMetric(float64(len(host.all("left"))), "departures")
	page.screenshot("slow-device")
}
