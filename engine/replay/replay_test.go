package replay_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/motion"
	"github.com/peerfray/peerfray/engine/replay"
)

// runner has no velocity, so only a look at its next update can place it between two.
type runner struct{ Seconds float64 }

func (r *runner) Pose() (p motion.Pose) { p.Position.X = r.Seconds; return p }
func (r *runner) SetPose(p motion.Pose) { r.Seconds = p.Position.X }

type race struct {
	*engine.Game
	runner *engine.Stream[runner]
	cheer  *engine.Message[int]
	laps   *engine.State[int]
	lap    *engine.Action[int]
}

func newRace(worth int) *race {
	g := &race{Game: engine.NewGame("race", "1")}
	g.runner, g.cheer = engine.NewStream[runner](g.Game, "runner"), engine.NewMessage[int](g.Game, "cheer", engine.Reliable).Replayed()
	g.laps = engine.NewState(g.Game, "laps", engine.Hooks[int]{})
	g.lap = engine.NewAction(g.laps, "lap", engine.Rules[int, int]{For: engine.Players, Execute: func(laps *int, _ engine.Context, n int) { *laps += n * worth }})
	return g
}

func ok(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// record runs twenty laps of a second. The host dies in the fifth, and if fork is set the recorder
// is then cut off long enough to lose a fork.
func record(t testing.TB, g *race, fork bool) (file []byte, final engine.Hash) {
	sim := enginetest.New(g.Game, enginetest.Options{Rate: 5, Network: enginetest.Conditions{Delay: 20 * time.Millisecond}})
	peers, err := sim.Start("host", "recorder", "runner", "d", "e")
	ok(t, err)
	var out bytes.Buffer
	recorder, err := replay.Record(peers[1].Match, &out)
	ok(t, err)
	for step, m := 0, peers[2].Match; step < 100; step++ {
		switch {
		case step == 22:
			peers[0].Kill()
		case fork && step == 30:
			sim.Partition(peers[1])
		case step == 60:
			sim.Heal()
		}
		if step%5 == 0 {
			_, err := g.lap.Submit(m, 1)
			ok(t, err, g.cheer.Broadcast(m, step))
		}
		ok(t, g.runner.Publish(m, runner{m.Clock().Seconds()}), sim.Run(200*time.Millisecond), recorder.Flush())
	}
	ok(t, sim.Settle(), recorder.Close())
	if fork && sim.Report().Resets == 0 {
		t.Fatal("no fork was lost")
	}
	return out.Bytes(), peers[1].Match.StateHash()
}

func TestReplayVerifiesAcrossAChangeOfHostAndALostFork(t *testing.T) {
	for _, fork := range []bool{false, true} {
		g := newRace(1)
		file, final := record(t, g, fork)
		r, err := replay.Read(g.Game, file)
		ok(t, err)
		report, err := r.Verify()
		if err != nil || r.Cut || report.Final != final || report.HostChanges == 0 || report.States < 15 || r.Length < 20*time.Second {
			t.Errorf("%+v of %v, cut %t: %v", report, r.Length, r.Cut, err)
		}

		r, err = replay.Read(newRace(2).Game, file)
		ok(t, err)
		if _, err := r.Verify(); err == nil || !strings.Contains(err.Error(), "was recorded as") {
			t.Errorf("other rules gave %v", err)
		}
	}
}

func TestPlaybackLooksAheadAndSeeks(t *testing.T) {
	g := newRace(1)
	file, final := record(t, g, false)
	r, err := replay.Read(g.Game, file)
	ok(t, err)
	player, err := r.Play()
	ok(t, err)
	m, cheers, resets := player.Match, 0, 0
	frame := func() {
		t.Helper()
		for event := range m.Poll() {
			switch event.(type) {
			case engine.Received:
				cheers++
			case engine.Reset:
				resets++
			}
		}
		drawn := 0
		for _, sample := range g.runner.Smoothed(m) {
			if off := math.Abs(sample.Value.Seconds - m.Clock().Seconds()); off < 0.02 {
				drawn++
			}
		}
		if at := player.Position(); at > time.Second && at < 19*time.Second && drawn != 1 {
			t.Fatalf("at %v the runner is not where it was", at)
		}
	}
	for frame(); player.Position() < r.Length; frame() {
		ok(t, player.Advance(17*time.Millisecond))
	}
	if cheers != 20 || *g.laps.Get(m) != 20 || m.StateHash() != final || resets != 0 {
		t.Errorf("%d cheers, %d laps and %d resets", cheers, *g.laps.Get(m), resets)
	}
	for _, seconds := range []int{3, 17, 0, 9} {
		ok(t, player.Seek(time.Duration(seconds)*time.Second+500*time.Millisecond))
		if frame(); *g.laps.Get(m) != seconds+1 || cheers != 20 || m.Time() != m.Clock() {
			t.Errorf("after a seek to %d s there are %d laps", seconds, *g.laps.Get(m))
		}
	}
	if _, err := g.lap.Submit(m, 1); resets != 4 || !errors.Is(err, engine.ErrNotPlaying) {
		t.Errorf("%d resets, and a request gave %v", resets, err)
	}
}

func TestFileCutAnywherePlaysUpToTheCut(t *testing.T) {
	g := newRace(1)
	file, _ := record(t, g, false)
	var longest time.Duration
	for end := 40; end < len(file); end += 97 {
		r, err := replay.Read(g.Game, file[:end])
		if err != nil && longest == 0 && strings.Contains(err.Error(), "cut short") {
			continue
		}
		ok(t, err)
		player, playing := r.Play()
		_, verifying := r.Verify()
		if ok(t, playing, verifying, player.Advance(time.Hour)); !r.Cut || r.Length < longest {
			t.Fatalf("%d bytes last %v, cut %t", end, r.Length, r.Cut)
		}
		longest = r.Length
	}
	if longest < 19*time.Second {
		t.Errorf("all but the end lasts %v", longest)
	}
}

func TestCorruptNewerOrForeignFileIsRefused(t *testing.T) {
	g := newRace(1)
	file, _ := record(t, g, false)
	for at := 20; at < len(file); at += 53 {
		flipped := bytes.Clone(file)
		flipped[at] ^= 0x10
		if _, err := replay.Read(g.Game, flipped); err == nil || !strings.Contains(err.Error(), "damaged in the block at byte") {
			t.Fatalf("a change at byte %d gave %v", at, err)
		}
	}
	for want, read := range map[string]struct {
		game *engine.Game
		file []byte
	}{
		fmt.Sprintf("has format %d, from a newer peerfray", replay.Newest+1): {g.Game, fmt.Appendf(nil, "peerfray-replay %d\n", replay.Newest+1)},

		"not a peerfray replay":  {g.Game, []byte("my notes")},
		"not a peerfray":         {g.Game, []byte("peerfray-replay 0\n")},
		`is of "race" version`:   {engine.NewGame("rally", "2"), file},
		"states or actions diff": {engine.NewGame("race", "1"), file},
	} {
		if _, err := replay.Read(read.game, read.file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("wanted %q, and got %v", want, err)
		}
	}
}

// FuzzRecords gets past the checksums: its input is one more block of a real file, of the first
// format or the newest.
func FuzzRecords(f *testing.F) {
	race := newRace(1)
	file, _ := record(f, race, false)
	starts := map[bool]struct {
		game   *engine.Game
		format int
		blocks [][]byte
	}{
		true:  {newFair().Game, 1, replay.Blocks(sample(f, "1-moderated.replay"))},
		false: {race.Game, replay.Newest, replay.Blocks(file)},
	}
	for first, start := range starts {
		for _, block := range start.blocks[1:8] {
			f.Add(first, block)
		}
	}
	f.Fuzz(func(t *testing.T, first bool, block []byte) {
		start := starts[first]
		r, err := replay.Read(start.game, replay.File(start.format, start.blocks[0], start.blocks[1], block))
		if err != nil {
			return
		}
		_, verifying := r.Verify()
		player, playing := r.Play()
		if playing == nil {
			playing = errors.Join(player.Advance(r.Length), player.Seek(r.Length))
			for range player.Match.Poll() {
			}
		}
		if verifying == nil && playing != nil {
			t.Fatalf("it verifies, and does not play: %v", playing)
		}
	})
}

func TestSeekToBeforeAnEntityExisted(t *testing.T) {
	game := engine.NewGame("herd", "1")
	sheep := engine.NewEntities[int](game, "sheep", engine.Despawn)
	sim := enginetest.New(game, enginetest.Options{})
	peers, err := sim.Start("shepherd")
	ok(t, err)
	var file bytes.Buffer
	recorder, err := replay.Record(peers[0].Match, &file)
	ok(t, err, sim.Run(time.Second))
	_, _, err = sheep.Spawn(peers[0].Match, 7)
	ok(t, err, sim.Run(2*time.Second), recorder.Close())
	recorded, err := replay.Read(game, file.Bytes())
	ok(t, err)
	player, err := recorded.Play()
	ok(t, err)
	for _, want := range []int{1, 0, 1} {
		ok(t, player.Seek(time.Duration(want)*recorded.Length))
		for range player.Match.Poll() {
			continue
		}
		if got := slices.Collect(sheep.All(player.Match)); len(got) != want {
			t.Errorf("at %v there are %v", player.Position(), got)
		}
	}
}
