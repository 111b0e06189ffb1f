package replay_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/replay"
)

// fair is the game of the samples in testdata, so its definitions and rules can never change.
type fair struct {
	*engine.Game
	walker          *engine.Stream[int]
	shout           *engine.Message[string]
	sheep, balloons *engine.Entities[int]
	stall           *engine.State[stall]
	roll, buy, trip *engine.Action[int]
}

type stall struct {
	Funds engine.SharedFunds
	Luck  map[string]int // by name and seat
	// Mixed folds in every hook's and action's time, player, company and randomness, in order.
	Mixed                                uint32
	Joins, Leaves, Releases, Ticks, Torn int
	NextTick                             time.Duration
}

func (s *stall) mix(at engine.Context) {
	for _, n := range []int{at.Rand().IntN(1 << 20), int(at.Time.Milliseconds()), at.Player.Seat, len(at.Players())} {
		s.Mixed = s.Mixed*31 + uint32(n)
	}
}

func newFair() *fair { return fairIn(engine.NewGame("fair", "1")) }

func fairIn(game *engine.Game) *fair {
	g := &fair{Game: game}
	g.walker, g.shout = engine.NewStream[int](g.Game, "walker"), engine.NewMessage[string](g.Game, "shout", engine.Reliable).Replayed()
	g.sheep, g.balloons = engine.NewEntities[int](g.Game, "sheep", engine.PassToHost), engine.NewEntities[int](g.Game, "balloon", engine.Despawn)
	key := func(p engine.Player) string { return fmt.Sprint(p.Name, "@", p.Seat) }
	g.stall = engine.NewState(g.Game, "stall", engine.Hooks[stall]{
		New:    func() stall { return stall{Funds: engine.SharedFunds{Cash: 100}, Luck: map[string]int{}} },
		Joined: func(s *stall, at engine.Context) { s.Joins++; s.mix(at) },
		Left: func(s *stall, at engine.Context) {
			s.Leaves++
			if s.mix(at); at.Player.Name == "clumsy" {
				panic("tripped on the way out")
			}
		},
		Released: func(s *stall, at engine.Context) { s.Releases++; s.mix(at); delete(s.Luck, key(at.Player)) },
		Deadline: func(s *stall) (time.Duration, bool) { return s.NextTick, true },
		Tick:     func(s *stall, at engine.Context) { s.Ticks++; s.mix(at); s.NextTick = at.Time + 7300*time.Millisecond },
		Funds:    func(s *stall) engine.Funds { return &s.Funds },
	})
	g.roll = engine.NewAction(g.stall, "roll", engine.Rules[stall, int]{
		For: engine.Players,
		Admit: func(_ *stall, _ engine.Admission, sides int) error {
			if sides < 2 {
				return errors.New("no such die")
			}
			return nil
		},
		Execute: func(s *stall, at engine.Context, sides int) {
			s.Luck[key(at.Player)] += 1 + at.Rand().IntN(sides)
			s.mix(at)
		},
	})
	g.buy = engine.NewAction(g.stall, "buy", engine.Rules[stall, int]{
		For: "traders", Cooldown: 2 * time.Second,
		Query: func(_ *stall, _ engine.Context, price int) (engine.Quote, error) {
			return engine.Quote{
				Cost: int64(price), Category: "dice", Position: &engine.Position{X: 1, Y: -2, Z: int32(price)},
				Steps: []engine.Step{g.roll.With(6), g.roll.With(20)},
			}, nil
		},
	})
	g.trip = engine.NewAction(g.stall, "trip", engine.Rules[stall, int]{
		For: engine.Players, Execute: func(s *stall, _ engine.Context, n int) { s.Torn += n; panic("tripped") },
	})
	return g
}

// shoot is a match of the fair that one peer records.
type shoot struct {
	*enginetest.Sim
	*fair
	t        *testing.T
	recorder *replay.Recorder
	file     bytes.Buffer
	save     []byte
}

// wait lets time pass, and flushes as a game would.
func (s *shoot) wait(d time.Duration) {
	s.t.Helper()
	for ; d > 0; d -= time.Second {
		ok(s.t, s.Run(min(d, time.Second)), s.recorder.Flush())
	}
}

// do gives a request the time to be confirmed.
func (s *shoot) do(_ engine.Request, err error) {
	s.t.Helper()
	ok(s.t, err)
	s.wait(300 * time.Millisecond)
}

func (s *shoot) settle() {
	s.t.Helper()
	ok(s.t, s.Settle(), s.recorder.Flush())
}

func (s *shoot) add(name string) *enginetest.Peer {
	s.t.Helper()
	p := s.Add(name)
	s.wait(2 * time.Second)
	return p
}

func (s *shoot) spawn(kind *engine.Entities[int], p *enginetest.Peer, value int) engine.EntityID {
	s.t.Helper()
	id, request, err := kind.Spawn(p.Match, value)
	s.do(request, err)
	return id
}

func (s *shoot) saveAt(p *enginetest.Peer) {
	s.t.Helper()
	var err error
	s.save, err = p.Match.Save()
	ok(s.t, err)
}

// stories are what the samples show. The second peer records.
var stories = []struct {
	name           string
	peers, players int
	passAdmin      bool
	play           func(*shoot, []*enginetest.Peer)
}{
	{"moderated", 4, 5, false, moderated},
	{"forked", 2, 16, false, forked},
	{"crowded", 16, 16, false, crowded},
	{"refilled", 16, 16, false, refilled},
	{"governed", 4, 16, true, governed},
}

// moderated has every kind of request and every way to leave.
func moderated(s *shoot, peers []*enginetest.Peer) {
	a, b, c, d := peers[0], peers[1], peers[2], peers[3]
	ok(s.t, s.walker.Publish(c.Match, 1), s.walker.Publish(b.Match, 2), s.shout.Broadcast(c.Match, "roll up"))
	s.do(s.roll.Submit(c.Match, 6))
	s.do(s.roll.Submit(c.Match, 0))
	s.do(s.trip.Submit(d.Match, 3))
	ewe, ram := s.spawn(s.sheep, c, 10), s.spawn(s.sheep, d, 20)
	s.spawn(s.balloons, c, 30)
	s.do(s.balloons.Despawn(d.Match, s.spawn(s.balloons, d, 40)))
	ok(s.t, s.sheep.Publish(c.Match, ewe, 11), s.shout.Broadcast(b.Match, "baa"))
	s.do(s.sheep.Give(d.Match, ram, b.ID()))

	s.do(s.buy.Submit(b.Match, 5)) // not yet a trader
	s.do(a.Match.SetGroup(b.ID(), "traders"))
	s.do(a.Match.SetGroup(d.ID(), engine.Spectators))
	s.do(a.Match.Permit("traders", "pause", true))
	s.do(s.buy.Submit(b.Match, 5))
	s.do(s.buy.Submit(b.Match, 5)) // too soon
	s.do(b.Match.Pause())
	s.do(s.roll.Submit(c.Match, 6))
	s.wait(2 * time.Second)
	s.do(a.Match.Resume())
	s.do(s.buy.Submit(b.Match, 500))

	s.do(c.Match.Kick(d.ID())) // not an admin
	s.do(a.Match.SetAdmin(c.ID(), true))
	s.do(c.Match.SetRate(10))
	s.do(b.Match.Rename("Zoë"))
	s.do(c.Match.Rename("ZOË"))
	s.do(a.Match.HandOver(c.ID()))
	s.settle()
	s.do(c.Match.Kick(d.ID()))
	s.do(a.Match.SetAdmin(c.ID(), false))

	// More seats are taken or waiting than the match takes players.
	e, clumsy := s.add("Zoë"), s.add("clumsy")
	s.do(a.Match.Ban(e.ID()))
	s.wait(time.Second)
	s.do(a.Match.Unban(e.ID()))
	e.Restart()
	s.settle()
	clumsy.Match.Leave()
	s.wait(2 * time.Second)
	a.Restart()
	s.settle()
	s.do(s.roll.Submit(a.Match, 6))
	c.Kill()
	s.wait(30 * time.Second) // the kick runs out
	s.do(a.Match.Ban(clumsy.ID()))
	s.do(a.Match.Pause())
	s.saveAt(b)
}

// forked has a takeover in a roster of two, a fork that the recorder wins and one that it loses.
func forked(s *shoot, peers []*enginetest.Peer) {
	a, b := peers[0], peers[1]
	s.spawn(s.sheep, a, 1)
	a.Kill()
	s.wait(3 * time.Second)
	s.do(s.roll.Submit(b.Match, 6))
	a.Restart()
	c, d := s.add("c"), s.add("d")
	s.add("e")
	s.settle()
	for _, side := range [][]*enginetest.Peer{{c, d}, {b}} {
		s.Partition(side...)
		s.wait(6 * time.Second)
		for _, p := range []*enginetest.Peer{a, b, c} {
			s.do(s.roll.Submit(p.Match, 20))
		}
		s.wait(6 * time.Second)
		s.Heal()
		s.settle()
	}
	s.do(s.roll.Submit(b.Match, 6))
	s.saveAt(b)
	if report := s.Report(); report.LoneTakeovers == 0 || report.Forks < 2 || report.Resets < 3 {
		s.t.Fatalf("the story has only %+v", report)
	}
}

// crowded has a newcomer arrive when every seat is taken or waiting, and a seat that waits in vain.
func crowded(s *shoot, peers []*enginetest.Peer) {
	for _, p := range []*enginetest.Peer{peers[9], peers[4]} {
		s.do(s.roll.Submit(p.Match, 6))
		p.Match.Leave()
		s.wait(2 * time.Second)
	}
	s.do(s.roll.Submit(s.add("newcomer").Match, 6))
	s.saveAt(peers[1])
	s.wait(2 * time.Minute)
}

// refilled has a newcomer arrive when one seat waits for a player who dropped out, and another, for
// less long, for one who quit.
func refilled(s *shoot, peers []*enginetest.Peer) {
	peers[9].Kill()
	s.wait(12 * time.Second)
	peers[4].Match.Leave()
	s.wait(2 * time.Second)
	s.do(s.roll.Submit(s.add("newcomer").Match, 6))
	s.saveAt(peers[1])
}

// governed closes and reopens the match, prefers a host, and has the admin's role pass on. It is
// also large enough for a checkpoint, which is made while the match is closed.
func governed(s *shoot, peers []*enginetest.Peer) {
	a, b, c := peers[0], peers[1], peers[2]
	ewe := s.spawn(s.sheep, c, 10)
	s.do(a.Match.SetOpen(false))
	s.do(a.Match.PreferHost(c.ID()))
	ok(s.t, s.sheep.Publish(c.Match, ewe, 11), s.walker.Publish(c.Match, 1))
	for step := 0; s.file.Len() < replay.MinSpacing+4<<10; step++ {
		for i := range 256 {
			ok(s.t, s.walker.Publish(b.Match, 1<<40+step<<8+i))
		}
		s.wait(10 * time.Millisecond)
	}
	stranger := s.add("stranger")
	s.wait(10 * time.Second)
	if !errors.Is(stranger.Err(), engine.ErrNotOpen) || s.Host() != c {
		s.t.Fatalf("the stranger got %v, and %s is the host", stranger.Err(), s.Host().Name)
	}

	a.Match.Leave()
	s.wait(3 * time.Second)
	s.do(b.Match.SetOpen(true)) // as the new admin
	stranger.Restart()
	s.settle()
	s.do(s.roll.Submit(stranger.Match, 6))
	s.do(b.Match.PreferHost(engine.PlayerID{}))
	s.do(b.Match.SetOpen(false))
	s.saveAt(b)
}
