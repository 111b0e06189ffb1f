package main

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/space"
)

type message struct {
	SentAt int64
	// Padding makes it messageSize on the wire, before the engine's own framing.
	Padding [messageSize - 12]byte
}

// game has the arena's ships, but none of its fighting, so that all three carry the same.
type game struct {
	*engine.Game
	workload
	level    arena.Level
	ships    *engine.Stream[arena.Body]
	messages *engine.Message[message]
	reporter *reporter
	// isNear is true of the player who exchanges every update with all the others.
	isNear func(engine.Player) bool
}

func newGame(w workload, r *reporter) *game {
	g := &game{Game: engine.NewGame("bench", "1"), workload: w, level: arena.Levels()[0], reporter: r}
	g.isNear = func(p engine.Player) bool { return p.Seat == 0 } // the founder
	g.ships = engine.NewStream[arena.Body](g.Game, "ship").WithInterest(g.interest)
	g.messages = engine.NewMessage[message](g.Game, "message", engine.Reliable)
	return g
}

// interest keeps the far players from sending to each other, which would fill the machine and
// change nothing for the near one.
func (g *game) interest(m *engine.Match, own arena.Body, viewer engine.PlayerID) float64 {
	self, _ := m.Player(m.Self())
	if other, _ := m.Player(viewer); !g.isNear(self) && !g.isNear(other) {
		return 0
	}
	if other, _ := g.ships.Get(m, viewer); g.Interest {
		return own.InterestOf(&other.Value)
	}
	return 1
}

// player flies a ship from one random place of the arena's first level to the next.
type player struct {
	*game
	match     *engine.Match
	firstLink int64
	near      bool

	across           []engine.PlayerID                // those at the other end
	newest           [engine.MaxPlayers]time.Duration // by place in across
	updates, letters pulse
	at, goal         space.Vector
}

// play runs the players' loops for ever, each on a goroutine, and reports when all are linked.
func (g *game) play(matches []*engine.Match, near bool) {
	ready := make(chan struct{})
	for i, match := range matches {
		p := &player{game: g, match: match, firstLink: int64(i * engine.MaxPlayers), near: near, letters: messagePulse(i)}
		go func() {
			p.gather()
			ready <- struct{}{}
			p.loop()
		}()
	}
	for range matches {
		<-ready
	}
	g.reporter.report(linked, 0)
	select {}
}

// gather waits until the match is full, meshed, and hosted as the workload asks.
func (p *player) gather() {
	for m := p.match; ; time.Sleep(250 * time.Millisecond) {
		for range m.Poll() {
			continue
		}
		direct := 0
		for _, link := range m.Stats().Links {
			if link.Route == "direct" {
				direct++
			}
		}
		if direct < p.Players-1 {
			continue
		}
		p.across = nil
		for _, other := range m.Players() {
			if (other.Seat == 0) != p.near {
				p.across = append(p.across, other.ID)
			}
		}
		if host, _ := m.Host(); !p.near || !p.Follower || host != m.Self() {
			return
		}
		_, _ = m.HandOver(p.across[0]) // it asks again
	}
}

func (p *player) loop() {
	every := p.period()
	if p.Prompt {
		every = time.Millisecond
	}
	time.Sleep(rand.N(p.period()))
	p.updates, p.at, p.goal = pulse{time.Now(), p.period()}, p.somewhere(), p.somewhere()
	for now := range time.Tick(every) {
		p.receive()
		if (!p.Prompt || p.updates.due(now)) && p.ships.Publish(p.match, p.fly()) == nil {
			p.reporter.report(updateSent, int64(len(p.across)))
		}
		if p.letters.due(now) && p.messages.Send(p.match, message{SentAt: time.Now().UnixMicro()}, p.across...) == nil {
			p.reporter.report(messageSent, int64(len(p.across)))
		}
	}
}

func (p *player) receive() {
	for event := range p.match.Poll() {
		switch e := event.(type) {
		case engine.Received:
			p.reporter.report(messageArrived, e.Value.(message).SentAt)
		case engine.HostChanged, engine.Left, engine.Closed:
			p.reporter.report(matchDisturbed, 0)
		}
	}
	for i, other := range p.across {
		if sample, ok := p.ships.Get(p.match, other); ok && sample.At > p.newest[i] {
			p.newest[i] = sample.At
			p.reporter.report(updateArrived, p.firstLink+int64(i))
		}
	}
}

func (p *player) somewhere() space.Vector {
	bounds := p.level.Bounds
	between := func(low, high int16) float64 { return float64(low) + rand.Float64()*float64(high-low) }
	return space.Vector{X: between(bounds.Left, bounds.Right), Y: between(bounds.Top, bounds.Bottom)}
}

func (p *player) fly() arena.Body {
	const speed = 300
	for p.at.Distance(p.goal) < speed/10 {
		p.goal = p.somewhere()
	}
	velocity := p.goal.Sub(p.at).Scale(speed / p.at.Distance(p.goal))
	p.at = p.at.Add(velocity.Scale(p.period().Seconds()))
	return arena.Body{
		Position: p.at, Velocity: velocity, Spin: space.Vector{Z: math.Sin(p.at.X)}, Mode: ship.Flying, Hull: 255,
		Room: p.level.RoomAt(p.at),
	}
}
