package replay_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/motion"
	"github.com/peerfray/peerfray/engine/replay"
)

var seeds = flag.Uint64("seeds", 4, "how many matches the test of seeks plays")

// dog always has a velocity, so that its pose follows from the two updates around it.
type dog struct{ X float64 }

func (d *dog) Pose() (p motion.Pose) { p.Position.X, p.Velocity.X = d.X, 1; return p }
func (d *dog) SetPose(p motion.Pose) { d.X = p.Position.X }

// farm has values that change at every frame, seldom and never, and entities of both fates.
type farm struct {
	*engine.Game
	dog         *engine.Stream[dog]
	mood        *engine.Stream[int]
	hay         *engine.Message[[]byte] // it makes the file long enough for checkpoints
	sheep, hens *engine.Entities[int]
}

func newFarm() *farm {
	g := &farm{Game: engine.NewGame("farm", "1")}
	g.dog, g.mood = engine.NewStream[dog](g.Game, "dog"), engine.NewStream[int](g.Game, "mood")
	g.hay = engine.NewMessage[[]byte](g.Game, "hay", engine.Reliable).Replayed()
	g.sheep, g.hens = engine.NewEntities[int](g.Game, "sheep", engine.PassToHost), engine.NewEntities[int](g.Game, "hen", engine.Despawn)
	return g
}

type farmer struct {
	*farm
	*enginetest.Peer
}

func (farmer) Handle(engine.Event) {}

// Frame ignores errors, which say only that a fault has come first.
func (f farmer) Frame() {
	m, random := f.Match, f.Rand
	if _, has := f.mood.Get(m, m.Self()); !has || random.IntN(200) == 0 {
		_ = f.mood.Publish(m, random.Int())
	}
	_ = f.dog.Publish(m, dog{m.Clock().Seconds()})
	for _, kind := range []*engine.Entities[int]{f.sheep, f.hens} {
		if random.IntN(30) == 0 {
			_, _, _ = kind.Spawn(m, random.Int())
		}
		for e := range kind.All(m) {
			switch players, luck := m.Players(), random.IntN(200); {
			case e.Owner != m.Self():
			case luck < 2:
				_, _ = kind.Despawn(m, e.ID)
			case luck < 6:
				_, _ = kind.Give(m, e.ID, players[random.IntN(len(players))].ID)
			case luck < 8, e.ID%64 < 16:
				_ = kind.Publish(m, e.ID, random.Int())
			}
		}
	}
}

// recordFarm has the second peer record 80 seconds of faults that the seed picks.
func recordFarm(t testing.TB, g *farm, seed uint64) []byte {
	sim := enginetest.New(g.Game, enginetest.Options{
		Seed: seed, Rate: 10, SeatHold: 15 * time.Second,
		Network: enginetest.Conditions{Delay: 60 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.05},
		Play:    func(p *enginetest.Peer) enginetest.Player { return farmer{g, p} },
	})
	peers, err := sim.Start("a", "recorder", "c", "d")
	ok(t, err)
	var file bytes.Buffer
	recorder, err := replay.Record(peers[1].Match, &file)
	ok(t, err)
	random := rand.New(rand.NewPCG(seed, 0))
	for range 10 {
		switch other := peers[[]int{0, 2, 3}[random.IntN(3)]]; random.IntN(5) {
		case 0:
			other.Kill()
		case 1:
			other.Restart()
		case 2:
			other.Match.Leave()
		case 3:
			sim.Partition(peers[1])
		default:
			sim.Partition(other)
		}
		for step := range 40 {
			if step == 30 {
				sim.Heal()
			}
			_ = g.hay.Send(peers[1].Match, make([]byte, 3000)) // to nobody, and so only to the file
			ok(t, sim.Run(200*time.Millisecond), recorder.Flush())
		}
	}
	ok(t, recorder.Close())
	return file.Bytes()
}

// farmFile is one recording for all the tests that only read it.
var farmFile = func() func(testing.TB) []byte {
	var once sync.Once
	var file []byte
	return func(t testing.TB) []byte {
		once.Do(func() { file = recordFarm(t, newFarm(), 1) })
		return file
	}
}()

func (g *farm) describeMatch(m *engine.Match) (lines []string) {
	for _, p := range m.Players() {
		now, _ := g.dog.Get(m, p.ID)
		before, _ := g.dog.Rewound(m, p.ID, m.Clock()-time.Second)
		mood, _ := g.mood.Get(m, p.ID)
		lines = append(lines, fmt.Sprint(p, now, before, mood))
	}
	for _, kind := range []*engine.Entities[int]{g.sheep, g.hens} {
		for e := range kind.All(m) {
			lines = append(lines, fmt.Sprintf("%x of %.4s is %d", e.ID, e.Owner, e.Value))
		}
	}
	return lines
}

// checkSeeks plays a replay in uneven steps, and seeks to the same places in any order.
func checkSeeks(t *testing.T, r *replay.Replay, seed uint64, describe func(*engine.Match) []string) {
	t.Helper()
	type frame struct {
		at    time.Duration
		lines []string
	}
	look := func(p *replay.Player) frame {
		for range p.Match.Poll() {
			continue
		}
		return frame{p.Position(), append(describe(p.Match), fmt.Sprint(p.Match.Index(), p.Match.StateHash(), p.Match.Time()))}
	}
	random := rand.New(rand.NewPCG(seed, 1))
	player, err := r.Play()
	ok(t, err)
	frames := []frame{look(player)}
	for player.Position() < r.Length {
		ok(t, player.Advance(time.Duration(random.Int64N(int64(200*time.Millisecond)))))
		if f := look(player); random.IntN(8) == 0 || f.at == r.Length {
			frames = append(frames, f)
		}
	}
	for _, i := range random.Perm(len(frames)) {
		ok(t, player.Seek(frames[i].at))
		if played, sought := frames[i].lines, look(player).lines; !slices.Equal(played, sought) {
			only := func(these, others []string) string {
				return strings.Join(slices.DeleteFunc(slices.Clone(these), func(line string) bool { return slices.Contains(others, line) }), "\n")
			}
			t.Fatalf("at %v, playing gives\n%s\nand a seek\n%s", frames[i].at, only(played, sought), only(sought, played))
		}
	}
	if r.Checkpoints() < 3 {
		t.Errorf("the seeks had only %d checkpoints", r.Checkpoints())
	}
}

func TestSeekGivesWhatPlayingDoes(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := newFarm()
			file := recordFarm(t, g, seed)
			if seed%2 == 1 {
				file = file[:len(file)-1000]
			}
			r, err := open(g.Game, file)
			ok(t, err)
			_, err = r.Verify()
			ok(t, err)
			checkSeeks(t, r, seed, g.describeMatch)
		})
	}
}

// stretched returns a file of format 1 with blocks that hold no record among its own, so that
// checkpoints fall due.
func stretched(file []byte) []byte {
	blocks := replay.Blocks(file)
	padding := slices.Repeat([][]byte{{0}}, 8*replay.MinSpacing/(replay.BlockPrefix+1)/len(blocks))
	longer := blocks[:2:2]
	for _, block := range blocks[2:] {
		longer = append(append(longer, padding...), block)
	}
	return replay.File(1, append(longer, nil)...)
}

func TestSeekInFormat1GivesWhatPlayingDoes(t *testing.T) {
	for i, name := range []string{"1-moderated.replay", "1-forked.replay", "1-refilled.replay"} {
		t.Run(name, func(t *testing.T) {
			g := newFair()
			r, err := open(g.Game, stretched(sample(t, name)))
			ok(t, err)
			if i > 0 { // verifying leaves checkpoints too, even while a player uses them
				var verifying sync.WaitGroup
				defer verifying.Wait()
				verifying.Go(func() {
					if _, err := r.Verify(); err != nil {
						t.Error(err)
					}
				})
			}
			checkSeeks(t, r, 1, g.describeMatch)
		})
	}
}

func TestEntityShowsItsValueOfTheMomentAfterASeek(t *testing.T) {
	g := newFarm()
	sim := enginetest.New(g.Game, enginetest.Options{})
	peers, err := sim.Start("shepherd")
	ok(t, err)
	var file bytes.Buffer
	m := peers[0].Match
	recorder, err := replay.Record(m, &file)
	ok(t, err)
	id, _, err := g.sheep.Spawn(m, 0)
	ok(t, err)
	for tenth := range 30 {
		ok(t, g.sheep.Publish(m, id, tenth), sim.Run(100*time.Millisecond))
	}
	ok(t, recorder.Close())
	r, err := open(g.Game, file.Bytes())
	ok(t, err)
	player, err := r.Play()
	ok(t, err, player.Seek(1550*time.Millisecond))
	for range player.Match.Poll() {
		continue
	}
	now, _ := g.sheep.Get(player.Match, id)
	if before, _ := g.sheep.Rewound(player.Match, id, player.Match.Clock()-time.Second); now.Value != 15 || before.Value != 5 {
		t.Errorf("it is %d, and was %d a second before", now.Value, before.Value)
	}
}
