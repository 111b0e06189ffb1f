package replay_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/replay"
)

var repeat = flag.String("repeat", "", "a replay to write ten times in a row, as a file beside it")

func TestRepeatedRecordingVerifies(t *testing.T) {
	g := newRace(1)
	once, final := record(t, g, false)
	var file bytes.Buffer
	ok(t, replay.Repeat(&file, once, 3))
	r, err := open(g.Game, file.Bytes())
	ok(t, err)
	if report, err := r.Verify(); err != nil || report.Final != final || r.Length < time.Minute {
		t.Errorf("%+v of %v: %v", report, r.Length, err)
	}
	if *repeat != "" {
		once, err := os.ReadFile(*repeat)
		ok(t, err)
		out, err := os.Create(strings.TrimSuffix(*repeat, ".replay") + "-x10.replay")
		ok(t, err)
		ok(t, replay.Repeat(out, once, 10), out.Close())
	}
}

// BenchmarkLargeState records a large state that keeps changing, with messages enough for three
// checkpoints. It reports the flushes that made one, the worst of the others, the checkpoints'
// share of the file, and a seek.
func BenchmarkLargeState(b *testing.B) {
	type cell struct{ Height, Owner uint32 } // eleven bytes, encoded
	for _, size := range []int{1e6, 10e6} {
		b.Run(fmt.Sprintf("%.0fMB", float64(size)/1e6), func(b *testing.B) {
			g := newFarm()
			field := engine.NewState(g.Game, "field", engine.Hooks[[]cell]{New: func() []cell { return slices.Repeat([]cell{{1 << 30, 1 << 30}}, size/11) }})
			dig := engine.NewAction(field, "dig", engine.Rules[[]cell, int]{For: engine.Players, Execute: func(f *[]cell, _ engine.Context, at int) { (*f)[at].Height++ }})
			sim := enginetest.New(g.Game, enginetest.Options{})
			peers, err := sim.Start("a")
			ok(b, err)
			out, err := os.Create(b.TempDir() + "/large.replay")
			ok(b, err)
			defer out.Close()
			recorder, err := replay.Record(peers[0].Match, out)
			ok(b, err)
			var written, checkpoints int64
			var worst, others time.Duration
			for hay := make([]byte, size/100); written < int64(30*size); {
				_, err := dig.Submit(peers[0].Match, int(written/1000))
				ok(b, err, g.hay.Send(peers[0].Match, hay), sim.Run(time.Millisecond))
				began := time.Now()
				ok(b, recorder.Flush())
				took := time.Since(began)
				info, err := out.Stat()
				ok(b, err)
				if grown := info.Size() - written; written > 0 && grown > int64(size/2) {
					worst, checkpoints = max(worst, took), checkpoints+grown
				} else {
					others = max(others, took)
				}
				written = info.Size()
			}
			r, err := replay.Open(g.Game, out, written)
			ok(b, err)
			player, err := r.Play()
			ok(b, err)
			for b.Loop() {
				ok(b, player.Seek(r.Length))
				for range player.Match.Poll() {
					continue
				}
			}
			b.ReportMetric(worst.Seconds()*1000, "checkpoint-ms")
			b.ReportMetric(others.Seconds()*1000, "flush-max-ms")
			b.ReportMetric(100*float64(checkpoints)/float64(written), "%-of-file")
		})
	}
}
