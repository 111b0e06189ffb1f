package engine_test

import (
	"crypto/ed25519"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// bench is peers on a network that takes no time and allocates nothing, so that whatever is
// measured is the engine's own.
type bench struct {
	now     time.Duration
	stands  []*stand
	ships   *engine.Stream[arena.Body]
	drones  *engine.Entities[plainDrone]
	carried int // bytes
}

type plainDrone struct {
	X, Y float32
	Step int
}

// stand is one peer's driver and network.
type stand struct {
	*bench
	peer    *core.Peer
	match   *engine.Match
	address transport.Address
	dialled []*stand
	inbox   []transport.Event
	spare   []transport.Event
	buffers [2][]byte // the inbox's packets, and the last one's
}

func (s *stand) Now() time.Duration               { return s.now }
func (s *stand) Wake()                            {}
func (s *stand) Wait()                            {}
func (s *stand) Invite() string                   { return "" }
func (s *stand) Signal(transport.Address, []byte) {}

func (s *stand) Dial(to transport.Address) {
	other := s.stands[slices.IndexFunc(s.stands, func(o *stand) bool { return o.address == to })]
	if !slices.Contains(s.dialled, other) {
		s.dialled, other.dialled = append(s.dialled, other), append(other.dialled, s)
		near, far := &wire{to: other}, &wire{to: s}
		near.back, far.back = far, near
		s.inbox, other.inbox = append(s.inbox, transport.Event{Link: near}), append(other.inbox, transport.Event{Link: far})
	}
}

type wire struct {
	to   *stand
	back *wire
}

func (w *wire) Remote() transport.Address     { return w.to.address }
func (w *wire) Binding() []byte               { return nil }
func (w *wire) ThroughTURN() bool             { return false }
func (w *wire) Backlog(transport.Channel) int { return 0 }
func (w *wire) Close()                        {}

func (w *wire) Send(channel transport.Channel, packet []byte) {
	s := w.to
	s.buffers[0], s.carried = append(s.buffers[0], packet...), s.carried+len(packet)
	s.inbox = append(s.inbox, transport.Event{Kind: transport.Received, Link: w.back, Channel: channel, Data: s.buffers[0][len(s.buffers[0])-len(packet):]})
}

func newBench(tb testing.TB, players, rate int) *bench {
	game := engine.NewGame("bench", "1")
	b := &bench{ships: engine.NewStream[arena.Body](game, "ship"), drones: engine.NewEntities[plainDrone](game, "drone", engine.Despawn)}
	for i := range players {
		s := &stand{bench: b, address: transport.Address(rune('a' + i))}
		config := core.Config{
			Game: (*rules.Opaque)(game).Unwrap(), Key: ed25519.NewKeyFromSeed(slices.Repeat([]byte{byte(i)}, 32)), Seed: [32]byte{byte(i)},
			Address: s.address, Network: s, Found: &msgs.Settings{MaxPlayers: msgs.MaxPlayers, Rate: rate},
		}
		if i > 0 {
			config.Found, config.Code = nil, b.stands[0].peer.Code()
		}
		var err error
		if s.peer, err = core.New(config, b.now); err != nil {
			tb.Fatal(err)
		}
		s.match, b.stands = core.NewMatch(&core.Handle{Peer: s.peer, Driver: s}).(*engine.Match), append(b.stands, s)
		s.peer.Introduce("a")
	}
	for range 2000 {
		b.step(2 * time.Millisecond)
	}
	if len(b.stands[players-1].match.Players()) != players {
		tb.Fatal("the match has not formed")
	}
	return b
}

func (b *bench) step(by time.Duration) {
	b.now += by
	for _, s := range b.stands {
		s.inbox, s.spare, s.buffers = s.spare[:0], s.inbox, [2][]byte{s.buffers[1][:0], s.buffers[0]}
		s.peer.Step(b.now, s.spare...)
		for range s.match.Poll() {
		}
	}
}

// frame has everyone move its ship and its drones, and draw all the others'. It returns how many it drew.
func (b *bench) frame(by time.Duration) (drawn int) {
	for _, s := range b.stands {
		var body arena.Body
		body.Position.X, body.Velocity.X = float64(b.now/time.Millisecond%4000), 1000
		_ = b.ships.Publish(s.match, body)
		for _, sample := range b.ships.Smoothed(s.match) {
			if sample.Age <= 2*by {
				drawn++
			}
		}
		for drone := range b.drones.All(s.match) {
			if drone.Owner == s.match.Self() {
				_ = b.drones.Publish(s.match, drone.ID, plainDrone{Step: drone.Value.Step%50 + 1})
			} else if drone.Age <= 2*by {
				drawn++
			}
		}
	}
	b.step(by)
	return drawn
}

func (b *bench) spawn(count int, by time.Duration) {
	for range count {
		_, _, _ = b.drones.Spawn(b.stands[1].match, plainDrone{})
	}
	for range 6 * time.Second / by {
		b.frame(by)
	}
}

// Once a second the host logs a check, and each follower probes its clock. Those allocate, and
// are no updates; so most frames, but not all, must allocate nothing.
func TestUpdatesAllocateNothingInSteadyState(t *testing.T) {
	const tick, frames = 10 * time.Millisecond, 500
	b := newBench(t, 3, 100)
	b.spawn(20, tick)
	clean := 0
	for range frames {
		drawn := 0
		if testing.AllocsPerRun(1, func() { drawn = b.frame(tick) }) == 0 {
			clean++
		}
		if drawn != 3*2+2*20 {
			t.Fatalf("only %d values are fresh", drawn)
		}
	}
	if t.Logf("%d of %d frames allocated nothing", clean, frames); clean < frames*85/100 {
		t.Error("updates allocate")
	}
}

// BenchmarkScaling reports the engine's own cost for one value to be published, sent, received
// and drawn, as a match grows. It leaves out WebRTC.
func BenchmarkScaling(b *testing.B) {
	const tick = time.Second/30 + 1
	for _, size := range [][2]int{{2, 0}, {4, 0}, {8, 0}, {16, 0}, {4, 100}, {4, 1000}} {
		b.Run(fmt.Sprintf("players=%d/entities=%d", size[0], size[1]), func(b *testing.B) {
			match := newBench(b, size[0], 30)
			match.spawn(size[1], tick)
			match.carried = 0
			delivered := 0
			for b.Loop() {
				delivered += match.frame(tick)
			}
			b.ReportMetric(float64(delivered)/float64(b.N), "values/frame")
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(delivered), "ns/value")
			b.ReportMetric(float64(match.carried)/float64(delivered), "B/value")
		})
	}
}
