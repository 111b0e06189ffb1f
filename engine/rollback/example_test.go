package rollback_test

import (
	"fmt"
	"log"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/fixed"
	"github.com/peerfray/peerfray/engine/rollback"
)

// Rope is the state of a tug of war. Even seats pull left, and odd seats right.
type Rope struct{ At, Speed fixed.Num }

// Grip is one player's input for one frame.
type Grip struct{ Pull bool }

// Won is an effect.
type Won struct{ Side int }

func (r *Rope) step(f *rollback.Frame[Grip]) {
	for _, p := range f.Players {
		if p.Input.Pull {
			r.Speed += fixed.Ratio(p.Seat%2*2-1, 100)
		}
	}
	r.Speed = r.Speed.Mul(fixed.Ratio(9, 10))
	if r.At += r.Speed; r.At.Abs() > 10*fixed.One {
		f.Emit(Won{Side: max(0, min(1, r.At.Int()))})
		*r = Rope{}
	}
}

var (
	game = engine.NewGame("tug of war", "1")
	tug  = rollback.New(game, "rope", rollback.Rules[Rope, Grip]{Step: (*Rope).step})
	wins = engine.NewState(game, "wins", engine.Hooks[[2]int]{})
)

func init() {
	rollback.Feed(tug, engine.NewAction(wins, "win", engine.Rules[[2]int, Won]{
		Execute: func(w *[2]int, _ engine.Context, won Won) { w[won.Side]++ },
	}))
}

// puller is one peer's game loop. The simulator polls the match, and then calls Frame.
type puller struct {
	session *rollback.Session[Rope, Grip]
	grip    Grip
	cheers  int
}

func (*puller) Handle(engine.Event) {}

func (p *puller) Frame() {
	p.session.Advance(p.grip)
	for _, effect := range p.session.Effects() {
		if !effect.Cancelled {
			p.cheers++
		}
	}
}

func Example() {
	pullers := map[string]*puller{"Ada": {}, "Grace": {grip: Grip{Pull: true}}, "Alan": {}}
	network := enginetest.Conditions{Delay: 40 * time.Millisecond, Loss: 0.02}
	sim := enginetest.New(game, enginetest.Options{Rate: 60, Network: network, Play: func(p *enginetest.Peer) enginetest.Player {
		pullers[p.Name].session = tug.Start(p.Match)
		return pullers[p.Name]
	}})
	play := func(d time.Duration) {
		if err := sim.Run(d); err != nil {
			log.Fatal(err)
		}
	}
	host, grace := sim.Add("Ada"), sim.Add("Grace")
	play(2 * time.Second)
	sim.Add("Alan")
	play(3 * time.Second)
	host.Kill()
	play(5 * time.Second)

	fmt.Println("wins:", *wins.Get(grace.Match))
	fmt.Println("cheers:", pullers["Grace"].cheers)
	fmt.Println("stalls:", pullers["Grace"].session.Stats().Stalls)
	// Output:
	// wins: [0 4]
	// cheers: 4
	// stalls: 0
}

func ExampleGame_SyncTest() {
	err := tug.SyncTest(600, func(_ *Rope, frame int) (bySeat [][]Grip) {
		return [][]Grip{{{Pull: frame%3 == 0}}, {{Pull: true}}}
	})
	fmt.Println(err)
	// Output: <nil>
}
