package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/replay"
)

const (
	seeks = 20
	// verifyingTime is the longest that verification is awaited. A browser needs more for ten hours.
	verifyingTime = 90 * time.Second
)

// BenchmarkReplay opens an hour of eight bots in the arena, seeks to 20 places at random, and
// verifies it. Simulating the hour takes minutes, so name a folder to keep it in. Any other replay
// in that folder is measured too.
//
//	PEERFRAY_REPLAYS=/tmp/replays go test ./demo/e2e -run '^$' -bench 'Replay$' -benchtime 1x
func BenchmarkReplay(b *testing.B) {
	if os.Getenv(isolatedVariable) != "" {
		furnishNamespace(b)
	}
	files, err := filepath.Glob(filepath.Join(filepath.Dir(simulatedReplay(b, time.Hour)), "*.replay"))
	must(b, err)
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".replay")
		b.Run(name+"/native", func(b *testing.B) { benchmarkNativeReplay(b, file) })
		b.Run(name+"/Chromium", func(b *testing.B) {
			if os.Getenv(isolatedVariable) == "" {
				benchmarkInNamespace(b)
			} else {
				benchmarkViewer(b, file)
			}
		})
	}
}

// seekTargets are the same shares of any replay.
func seekTargets(length time.Duration) (targets []time.Duration) {
	random := rand.New(rand.NewPCG(1, 1))
	for range seeks {
		targets = append(targets, time.Duration(random.Float64()*float64(length)))
	}
	return targets
}

func reportSeeks(b *testing.B, micros []int64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(micros, 50)/1000, "seek-p50-ms")
	b.ReportMetric(float64(slices.Max(micros))/1000, "seek-max-ms")
}

// benchmarkNativeReplay gives as memory the peak resident set of `peerfray replay --verify`.
func benchmarkNativeReplay(b *testing.B, path string) {
	file, err := os.Open(path)
	must(b, err)
	defer file.Close()
	info, err := file.Stat()
	must(b, err)
	g, began := game.New(arena.Options{}), time.Now()
	recorded, err := replay.Open(g.Game, file, info.Size())
	must(b, err)
	player, err := recorded.Play()
	must(b, err)
	b.ReportMetric(time.Since(began).Seconds()*1000, "open-ms")
	var waits []int64
	for _, target := range seekTargets(recorded.Length) {
		began := time.Now()
		must(b, player.Seek(target))
		for range player.Match.Poll() {
			continue
		}
		waits = append(waits, time.Since(began).Microseconds())
	}
	reportSeeks(b, waits)

	program := peerfray(b)
	began = time.Now()
	verifier, peak := run(b, program, "replay", path, "--verify"), 0.0
	within(b, verifyingTime, "it has verified", func() bool {
		peak = max(peak, megabytes(fmt.Sprint("/proc/", verifier.command.Process.Pid), "VmHWM"))
		return verifier.hasExited()
	})
	if verifier.exitCode() != 0 {
		b.Fatal(verifier.text())
	}
	b.ReportMetric(time.Since(began).Seconds(), "verify-s")
	b.ReportMetric(peak, "peak-MB")
	b.ReportMetric(float64(info.Size())/1e6, "file-MB")
}

// frameWith is a script's function that awaits the first frame drawn whose replay passes a test.
const frameWith = `const page = await import("./main.js");
	const frameWith = async (test) => {
		while (!page.scene?.match || !test(page.scene.match.replay)) {
			if (page.scene?.end) throw new Error(page.scene.end.message);
			await new Promise(requestAnimationFrame);
		}
	};`

// benchmarkViewer times the first frame from the start of navigation, and each seek from the
// slider's event to the frame that shows it. The page is verifying meanwhile. Memory is the peak
// resident set of the page's process by the end of that, and the part of that set which is its
// own and not Chromium's code or shared with the compositor.
func benchmarkViewer(b *testing.B, file string) {
	server := run(b, peerfray(b), "replay", file)
	link := server.awaitText(`http://\S+`)
	awaitBuild(b, link+"ABCDEFGH")
	page := startChromium(b)
	// chromedp watches the network, and for that Chromium keeps a copy of all that the page fetches.
	_, err := chromedp.Call(page.ctx, network.Disable, cdp.Empty{})
	must(b, err)
	script := func(body string) float64 {
		result, err := chromedp.Run(page.ctx, chromedp.Evaluate[float64]("(async () => {"+frameWith+body+"})()", chromedp.EvalAwaitPromise))
		must(b, err)
		return result
	}
	page.do(chromedp.Navigate(link))
	b.ReportMetric(script(`await frameWith(() => true); return performance.now()`), "open-ms")
	length := script(`document.getElementById("pause").click(); return page.scene.match.replay.length`)
	var waits []int64
	for _, target := range seekTargets(time.Duration(length) * time.Millisecond) {
		waits = append(waits, int64(1000*script(fmt.Sprintf(`const slider = document.getElementById("position"), began = performance.now();
			slider.value = %d;
			slider.dispatchEvent(new Event("input"));
			await frameWith((replay) => replay.position === %[1]d);
			return performance.now() - began`, target.Milliseconds()))))
	}
	reportSeeks(b, waits)
	page.screenshot("replay-after-a-seek")
	var own, verified float64
	for end := time.Now().Add(verifyingTime); verified < 100 && time.Now().Before(end); time.Sleep(250 * time.Millisecond) {
		own = max(own, rendererMegabytes(b, "RssAnon"))
		verified = script(`const { verdict } = page.scene.match.replay;
			if (!verdict.startsWith("Verif")) throw new Error(verdict);
			return verdict.startsWith("Verified") ? 100 : Math.min(99, parseInt(verdict.split(" ")[1]))`)
	}
	b.ReportMetric(verified, "verified-%")
	b.ReportMetric(script(`return performance.now()`)/1000, "verifying-s")
	b.ReportMetric(rendererMegabytes(b, "VmHWM"), "peak-MB")
	b.ReportMetric(own, "own-MB")
	b.ReportMetric(megabytes(fmt.Sprint("/proc/", server.command.Process.Pid), "VmHWM"), "server-MB")
}

// megabytes returns a field of a process's status, or zero if it has gone.
func megabytes(process, field string) float64 {
	status, _ := os.ReadFile(process + "/status")
	_, rest, _ := strings.Cut(string(status), field+":")
	var kibibytes float64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes * 1024 / 1e6
}

// rendererMegabytes is megabytes for the largest of the renderers in this network namespace.
func rendererMegabytes(b *testing.B, field string) (most float64) {
	own, err := os.Readlink("/proc/self/ns/net")
	must(b, err)
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if namespace, _ := os.Readlink(process + "/ns/net"); namespace != own {
			continue
		}
		if command, _ := os.ReadFile(process + "/cmdline"); strings.Contains(string(command), "--type=renderer") {
			most = max(most, megabytes(process, field))
		}
	}
	if most == 0 {
		b.Fatal("there is no renderer")
	}
	return most
}

// benchmarkInNamespace runs a benchmark again as isolate does a test, and reports what that did.
func benchmarkInNamespace(b *testing.B) {
	if _, err := exec.LookPath("chromium"); err != nil || os.Geteuid() != 0 {
		skip(b, "it needs chromium on the PATH, and root to make a network namespace")
	}
	exported(b)
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(b.Name()), "/", "$/^") + "$"
	again := exec.Command(os.Args[0], "-test.run", "^$", "-test.bench", pattern, "-test.benchtime", "1x")
	again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS}
	again.Env = append(os.Environ(), isolatedVariable+"=1", programsVariable+"="+programs, "GOPROXY=off", "NO_PROXY=*", "no_proxy=*")
	output, err := again.CombinedOutput()
	metrics := regexp.MustCompile(`\t *([\d.]+) (\S+)`).FindAllStringSubmatch(string(output), -1)
	if err != nil || len(metrics) == 0 {
		b.Fatalf("in its namespace: %v\n%s", err, output)
	}
	b.ReportMetric(0, "ns/op")
	for _, metric := range metrics {
		value, _ := strconv.ParseFloat(metric[1], 64) // the pattern admits only numbers
		b.ReportMetric(value, metric[2])
	}
}
