package rollback_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/rollback"
)

// race is a game in which each runner moves by its stride, and rings a bell whenever it asks to.
type race struct {
	Frame   int
	Runners map[runnerID]runner
	Chain   uint64 // of every input so far
	// Comings lists the joins and the leaves, as "+1.0" and "-1.0".
	Comings []string
}

type runnerID struct{ Seat, Local int }

type runner struct {
	At     int
	Silent bool
}

// pad takes four bytes.
type pad struct {
	Stride int8
	Bell   uint8
	Noise  uint16
}

// bell is an effect. It also feeds the action that lists the bells.
type bell struct{ Seat, Note int }

const (
	crackedBell = 13  // the action refuses it
	stumble     = -99 // a stride at which the step panics half way
)

func stepRace(r *race, f *rollback.Frame[pad]) {
	r.Frame = f.Number
	for _, p := range f.Left {
		delete(r.Runners, runnerID{p.Seat, p.Local})
		r.Comings = append(r.Comings, fmt.Sprintf("-%d.%d", p.Seat, p.Local))
	}
	for _, p := range f.Players {
		if p.Joined {
			r.Comings = append(r.Comings, fmt.Sprintf("+%d.%d", p.Seat, p.Local))
		}
		id := runnerID{p.Seat, p.Local}
		r.Runners[id] = runner{r.Runners[id].At + int(p.Input.Stride), p.Silent}
		r.Chain = r.Chain*1099511628211 + uint64(p.Input.Noise)
		if p.Input.Bell != 0 && p.Input.Bell != p.Previous.Bell {
			f.Emit(bell{p.Seat, int(p.Input.Bell)})
		}
		if p.Input.Stride == stumble {
			panic("stumbled")
		}
	}
}

type raceGame struct {
	*engine.Game
	race  *rollback.Game[race, pad]
	bells *engine.State[[]bell]
}

func newRaceGame(rules rollback.Rules[race, pad]) *raceGame {
	g := &raceGame{Game: engine.NewGame("race", "1")}
	if rules.New = func() race { return race{Runners: map[runnerID]runner{}} }; rules.Step == nil {
		rules.Step = stepRace
	}
	g.race = rollback.New(g.Game, "race", rules)
	g.bells = engine.NewState(g.Game, "bells", engine.Hooks[[]bell]{})
	rollback.Feed(g.race, engine.NewAction(g.bells, "ring", engine.Rules[[]bell, bell]{
		Query: engine.Free(func(_ *[]bell, _ engine.Context, b bell) error {
			if b.Note == crackedBell {
				return engine.ErrInvalid
			}
			return nil
		}),
		Execute: func(rung *[]bell, _ engine.Context, b bell) { *rung = append(*rung, b) },
	}))
	return g
}

// racer is one run of one peer's game loop.
type racer struct {
	*enginetest.Peer
	*rollback.Session[race, pad]
	room *room

	// pads are what it gives. If it is restless they are random, and new in every frame.
	pads     []pad
	restless bool

	settled map[int]uint64 // hashes, by frame
	effects []rollback.Effect
	depths  histogram
	events  []engine.Event // but for the entries
	onFrame func()
}

// histogram counts the rollbacks of each depth.
type histogram map[int]int

func (r *racer) Handle(event engine.Event) {
	if _, entry := event.(engine.Confirmed); !entry {
		r.events = append(r.events, event)
	}
	frame, state := r.Settled()
	r.settled[frame] = r.room.game.race.Hash(state)
}

func (r *racer) Frame() {
	if r.restless {
		r.pads[0] = pad{Stride: int8(r.Rand.IntN(128)), Noise: uint16(r.Rand.Uint32())}
	}
	r.Advance(r.pads...)
	r.effects = append(r.effects, r.Effects()...)
	if depth := r.Stats().Depth; depth > 0 {
		r.depths[depth]++
	}
	if r.onFrame != nil {
		r.onFrame()
	}
}

func (r *racer) seat() int {
	self, _ := r.Match.Player(r.ID())
	return self.Seat
}

// at returns where a state has this peer's first runner.
func (r *racer) at(state *race) int { return state.Runners[runnerID{r.seat(), 0}].At }

// runsIn reports whether a state has this peer's first runner.
func (r *racer) runsIn(state *race) bool {
	_, found := state.Runners[runnerID{r.seat(), 0}]
	return found && r.Joined()
}

func (r *racer) final() *race {
	_, state := r.Settled()
	return state
}

// room is a simulated match of a race.
type room struct {
	*enginetest.Sim
	t      testing.TB
	game   *raceGame
	racers []*racer // every run, in the order of their starts
}

// link is a path with a round trip, a share of packets lost, and 20 ms of jitter each way.
func link(rtt time.Duration, loss float64) enginetest.Conditions {
	return enginetest.Conditions{Delay: rtt / 2, Jitter: 20 * time.Millisecond, Loss: loss}
}

var usualLink = link(50*time.Millisecond, 0.01)

// startRace returns once everyone runs. The first racer hosts.
func startRace(t testing.TB, players int, network enginetest.Conditions) *room {
	g := newRaceGame(rollback.Rules[race, pad]{})
	return startRaceOf(t, g, g.Game, players, enginetest.Options{Seed: 1, Network: network})
}

func startRaceOf(t testing.TB, g *raceGame, game *engine.Game, players int, options enginetest.Options) *room {
	t.Helper()
	r := &room{t: t, game: g}
	if options.Rate == 0 {
		options.Rate = 60
	}
	options.Play = func(p *enginetest.Peer) enginetest.Player {
		added := &racer{Peer: p, Session: g.race.Start(p.Match), room: r, pads: []pad{{}}, settled: map[int]uint64{}, depths: histogram{}}
		r.racers = append(r.racers, added)
		return added
	}
	r.Sim = enginetest.New(game, options)
	for range players {
		r.join()
	}
	r.run(time.Second)
	return r
}

func (r *room) last() *racer { return r.racers[len(r.racers)-1] }

// join adds a peer, and returns once it runs.
func (r *room) join() *racer {
	r.t.Helper()
	r.Add(fmt.Sprint("p", len(r.racers)))
	r.until("the newcomer runs", func() bool { return r.last().runsIn(r.last().final()) })
	return r.last()
}

func (r *room) run(d time.Duration) {
	r.t.Helper()
	if err := r.Run(d); err != nil {
		r.t.Fatal(err)
	}
}

func (r *room) until(what string, holds func() bool) {
	r.t.Helper()
	if err := r.Until(30*time.Second, holds); err != nil {
		r.t.Fatalf("%s: %v", what, err)
	}
}

func (r *room) expect(holds bool, format string, args ...any) {
	r.t.Helper()
	if !holds {
		r.t.Errorf(format, args...)
	}
}

func (r *room) must(_ engine.Request, err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *room) makeRestless() {
	for _, racer := range r.racers {
		racer.restless = true
	}
}

// expectAgreement checks every frame that any run has seen settled, whether or not it still lives.
func (r *room) expectAgreement() {
	r.t.Helper()
	agreed := map[int]uint64{}
	for _, racer := range r.racers {
		r.expect(racer.Stats().Mismatches == 0, "%s ran settled frames differently", racer.Name)
		for frame, hash := range racer.settled {
			if first, seen := agreed[frame]; seen && first != hash {
				r.t.Fatalf("%s differs at frame %d", racer.Name, frame)
			}
			agreed[frame] = hash
		}
	}
}
