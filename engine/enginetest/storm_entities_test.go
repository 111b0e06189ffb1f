package enginetest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/entity"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
)

// pasture is a game of entities whose values only ever count up, so that one that goes back shows.
// Wolves are born and die in the host's loop, players snatch the host's balls and throw them on,
// and each keeps a sheep that passes to the host.
type pasture struct {
	*engine.Game
	kinds  [3]*engine.Entities[int]
	world  *engine.Loop[census]
	floors map[msgs.ValueKey]int // what every peer has held
	// handovers counts the entities that a peer has moved after another.
	handovers int
	movers    map[msgs.ValueKey]*run
}

const (
	wolves = iota
	balls
	sheep
)

type census struct {
	Born, Died, Balls int
	Next              time.Duration
}

func newPasture() *pasture {
	g := &pasture{Game: engine.NewGame("pasture", "1"), floors: map[msgs.ValueKey]int{}, movers: map[msgs.ValueKey]*run{}}
	g.kinds[wolves] = engine.NewEntities[int](g.Game, "wolf", engine.FollowHost)
	g.kinds[balls] = engine.NewEntities[int](g.Game, "ball", engine.FollowHost).WithTake(nil)
	g.kinds[sheep] = engine.NewEntities[int](g.Game, "sheep", engine.PassToHost)
	g.world = engine.NewLoop[census](g.Game, "world", 10, nil)
	return g
}

type shepherd struct {
	*Peer
	game     *pasture
	hasSheep bool
	hosts    bool
}

func (s *shepherd) Handle(event engine.Event) {
	switch event.(type) {
	case engine.GainedHost, engine.LostHost:
		_, gained := event.(engine.GainedHost)
		if gained == s.hosts {
			s.Fail(fmt.Errorf("told %T twice", event))
		}
		s.hosts = gained
	}
}

func (s *shepherd) Frame() {
	g, m := s.game, s.Match
	s.checkFloors()
	s.checkCensus()
	err := cmp.Or(g.world.Run(m, s.step), s.count(balls), s.count(sheep), s.meddle())
	if err != nil && !errors.Is(err, engine.ErrNotPlaying) {
		s.Fail(err)
	}
}

func (s *shepherd) step(frame engine.Frame, c *census) (err error) {
	g, m := s.game, s.Match
	if !s.hosts {
		return errors.New("the loop ran on a peer that was not told that it hosts")
	}
	for ; c.Balls < 2 && err == nil; c.Balls++ {
		_, _, err = g.kinds[balls].Spawn(m, 0)
	}
	if frame.Time >= c.Next {
		c.Next, c.Born = frame.Time+700*time.Millisecond, c.Born+1
		_, _, err = g.kinds[wolves].Spawn(m, 0)
	}
	for wolf := range g.kinds[wolves].All(m) {
		if c.Born-c.Died > 5 && err == nil {
			c.Died++
			_, err = g.kinds[wolves].Despawn(m, wolf.ID)
		}
	}
	return cmp.Or(err, s.count(wolves))
}

// count leaves every other entity at rest most of the time, since its last value is then all that there is.
func (s *shepherd) count(kind int) error {
	return s.game.kinds[kind].Update(s.Match, func(e *engine.Entity[int]) {
		if e.ID/engine.MaxPlayers%2 == 0 && s.Rand.IntN(40) > 0 {
			return
		}
		key := msgs.ValueKey{Stream: uint8(kind), Entity: uint64(e.ID)}
		if last := s.game.movers[key]; last != nil && last != s.run {
			s.game.handovers++
		}
		s.game.movers[key] = s.run
		e.Value++
	})
}

func (s *shepherd) meddle() (err error) {
	g, m := s.game, s.Match
	if !s.hasSheep {
		s.hasSheep = true
		_, _, err = g.kinds[sheep].Spawn(m, 0)
	}
	for _, kind := range g.kinds[balls:] {
		for e := range kind.All(m) {
			switch players := m.Players(); {
			case s.Rand.IntN(100) > 0:
			case e.Owner == m.Self():
				_, err = kind.Give(m, e.ID, players[s.Rand.IntN(len(players))].ID)
			case kind == g.kinds[balls]:
				_, err = kind.Take(m, e.ID)
			}
		}
	}
	return err
}

// checkFloors holds each value that the game sees to one that every peer has had. No fault can
// excuse losing that, whoever survives and whichever side of a fork wins.
func (s *shepherd) checkFloors() {
	g := s.game
	for stream, kind := range g.kinds {
		for e := range kind.All(s.Match) {
			key := msgs.ValueKey{Stream: uint8(stream), Entity: uint64(e.ID)}
			if e.Value < g.floors[key] {
				s.Fail(fmt.Errorf("entity %d of kind %d is at %d, after everyone had it at %d", e.ID, stream, e.Value, g.floors[key]))
			}
			if e.Owner != s.ID() {
				continue
			}
			floor := e.Value
			for _, p := range s.sim.peers {
				// A host's values may still be on their way when it dies.
				if p.Running() || p.ID() == s.replica().Epoch().Host {
					floor = min(floor, g.standing(p.run.core.Entities().Find(key), e.Owner))
				}
			}
			g.floors[key] = max(g.floors[key], floor)
		}
	}
}

// standing is zero on a peer that has yet to hear the owner. Its count may be that of another fork,
// or a former owner's last, which a new owner that is cut off does not wait for.
func (g *pasture) standing(e *entity.Entity, owner engine.PlayerID) (value int) {
	if e != nil && e.Owner == owner && e.Moved() {
		_ = rules.Unpack(msgs.MustShape[int](), e.Newest().Body, &value)
	}
	return value
}

// checkCensus finds a wolf or a ball that was lost or doubled.
func (s *shepherd) checkCensus() {
	if replica := s.replica(); replica.OpenRequests() > 0 || uint64(s.run.watch.answered) != replica.Closed() {
		return // it may see spawns and despawns that are not confirmed
	}
	c := s.game.world.Private(s.Match)
	for kind, want := range map[int]int{wolves: c.Born - c.Died, balls: c.Balls} {
		for range s.game.kinds[kind].All(s.Match) {
			want--
		}
		if want != 0 {
			s.Fail(fmt.Errorf("kind %d is %d short of %+v", kind, want, *c))
		}
	}
}

func (g *pasture) storm(seed uint64) (Report, error) {
	options := Options{Seed: seed, Rate: 15, Play: func(p *Peer) Player { return &shepherd{Peer: p, game: g} }}
	if seed == *replay {
		options.Trace = os.Stdout
	}
	report, err := Storm(g.Game, options)
	if err != nil {
		err = fmt.Errorf("%w\n\treplay: go test ./engine/enginetest -run EntityStorms -seed %d", err, seed)
	}
	return report, err
}

// TestPasturesThatOnceFailed keeps the seeds that found a rare fault.
func TestPasturesThatOnceFailed(t *testing.T) {
	for seed, fault := range map[uint64]string{
		200:  "the check overlooked the values that a dead host had on their way",
		579:  "a peer that woke took its sleep for a stall of the game, and so claimed the role without listening",
		757:  "a game that was behind the log saw an entity that had since gone as it was spawned",
		2432: "a value that a player had streamed in a lost fork stood when the winners gave it the entity",
		2883: "a slow snapshot's value stood, although the owner's newer one had been heard",
		3642: "a value that a host had streamed in a lost fork stood when it became the host again",
	} {
		if _, err := newPasture().storm(seed); err != nil {
			t.Errorf("%v (once, %s)", err, fault)
		}
	}
}

// TestEntityStorms checks that each entity has one owner, and that none is lost, doubled or rewound.
// It runs a fifth as many seeds as TestStorms, or the one given with -seed.
func TestEntityStorms(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes several seconds")
	}
	first, count := *firstSeed, uint64(*seeds)/5
	if *replay != 0 {
		first, count = *replay, 1
	}
	var handovers atomic.Int64
	ran, reached := search(t, func(yield func(uint64) bool) {
		for seed := first; seed < first+count && yield(seed); seed++ {
		}
	}, func(_ *scramble, seed uint64) (Report, error) {
		g := newPasture()
		report, err := g.storm(seed)
		handovers.Add(int64(g.handovers))
		return report, err
	})
	if t.Logf("%d handovers", handovers.Load()); ran >= 10 && (handovers.Load() < int64(ran) || reached["Heals"] == 0) {
		t.Error("the storms no longer reach enough handovers and heals")
	}
}
