//go:build soak && !js

package online

import (
	"context"
	"flag"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
)

var soak = flag.Duration("soak", 10*time.Minute, "how long TestSoak plays")

// TestSoak plays eight real peers in this process, and every two seconds replaces one: by turns
// it quits or crashes, and half the time it is the host. It fails if the heap or the number of
// goroutines is larger in the last third of the run than in the middle third, by when logs and
// tables have reached their working size.
//
//	go test ./engine/online -tags soak -run Soak -timeout 15m -v
func TestSoak(t *testing.T) {
	const size, churnEvery, sampleEvery = 8, 2 * time.Second, 5 * time.Second
	game := newGame()
	var peers []*driver
	enter := func(identity *engine.Identity) {
		var target *invitation
		if len(peers) > 0 {
			target, _ = parseInvite(peers[rand.N(len(peers))].Invite(), "")
		}
		d, err := start(context.Background(), game.Game, target, Options{Listen: onLoopback.Listen, Identity: identity})
		if err == nil {
			_, err = d.await(context.Background())
		}
		if err != nil {
			t.Fatal(err)
		}
		peers = append(peers, d)
	}
	for range size {
		enter(engine.NewIdentity())
	}

	var heap, goroutines []float64
	var churns, entries int
	frames, churn, sample := time.NewTicker(time.Second/30), time.NewTicker(churnEvery), time.NewTicker(sampleEvery)
	for end, frame := time.Now().Add(*soak), 0; time.Now().Before(end); {
		select {
		case <-frames.C:
			frame++
			for _, d := range peers {
				playFrame(t, game, d.match, frame)
			}
			entries = int(peers[0].match.Index())
		case <-churn.C:
			churns++
			at := rand.N(size)
			if host, _ := peers[0].match.Host(); churns%4 < 2 {
				at = max(0, slices.IndexFunc(peers, func(d *driver) bool { return d.match.Self() == host }))
			}
			gone, identity := peers[at], engine.NewIdentity()
			if peers = slices.Delete(peers, at, at+1); churns%2 == 0 {
				gone.handle.Lock()
				gone.handle.Peer.Fail(context.Canceled)
				gone.handle.Unlock()
				identity = gone.options.Identity
			}
			gone.match.Close()
			enter(identity)
		case <-sample.C:
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			heap, goroutines = append(heap, float64(memory.HeapAlloc)/1e6), append(goroutines, float64(runtime.NumGoroutine()))
		}
	}
	_, epoch := peers[0].match.Host()
	for _, d := range peers {
		d.match.Close()
	}
	t.Logf("%d peers replaced, %d epochs, %d entries", churns, epoch, entries)
	for name, samples := range map[string][]float64{"heap in MB": heap, "goroutines": goroutines} {
		third := len(samples) / 3
		first, middle, last := median(samples[:third]), median(samples[third:2*third]), median(samples[2*third:])
		if t.Logf("%s, median of each third: %.1f, %.1f, %.1f", name, first, middle, last); last > 1.1*middle {
			t.Errorf("%s grew", name)
		}
	}
}

func playFrame(t *testing.T, game *testGame, match *engine.Match, frame int) {
	for event := range match.Poll() {
		if closed, ok := event.(engine.Closed); ok {
			t.Fatal("a peer closed: ", closed.Err)
		}
	}
	err := game.step.Publish(match, frame)
	switch rand.N(10) {
	case 0:
		err = game.note.Broadcast(match, note{Body: make([]byte, 100)})
	case 1:
		_, err = game.write.Submit(match, make([]byte, 20))
	case 2:
		_, err = game.wipe.Submit(match, struct{}{})
	}
	if err != nil {
		t.Fatal(err)
	}
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }
