package enginetest

import (
	"crypto/ed25519"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/sim"
)

const matchName = "simulated"

// Peer is a simulated player's program.
type Peer struct {
	Name string
	// Match belongs to the current run, so it changes at a restart.
	Match *engine.Match
	// Rand is for the player's own choices, which then follow from the seed.
	Rand *rand.Rand

	sim       *Sim
	game      *engine.Game
	password  string
	key       ed25519.PrivateKey
	runs      int
	addresses []transport.Address // of every run
	run       *run
	pauses    []span
}

// span is a stretch of virtual time.
type span struct{ from, to time.Duration }

// run is a peer from one start to the next kill. It is the peer's [core.Driver].
type run struct {
	*Peer
	core    *core.Peer
	match   *engine.Match
	node    *sim.Node
	address transport.Address
	player  Player
	watch   watch

	// The peer's clock reads origin + speed × virtual time.
	origin time.Duration
	speed  float64

	stepAt      time.Duration // the step that is scheduled; earlier ones are void
	pausedUntil time.Duration
	inbox       []transport.Event // what arrives during a pause
	hidden      bool
	stopped     bool
	frozen      bool // the game does not poll
}

func (s *Sim) newPeer(name string, game *engine.Game, password string) *Peer {
	seed := s.seed()
	p := &Peer{
		Name: name, Rand: rand.New(rand.NewChaCha8(s.seed())),
		sim: s, game: game, password: password, key: ed25519.NewKeyFromSeed(seed[:]),
	}
	s.peers = append(s.peers, p)
	return p
}

func (s *Sim) seed() (seed [32]byte) {
	for i := range seed {
		seed[i] = byte(s.random.Uint32())
	}
	return seed
}

func (p *Peer) start() {
	s := p.sim
	p.runs++
	r := &run{
		Peer: p, address: transport.Address(fmt.Sprintf("%.12s.%d.%d", p.Name, len(s.peers), p.runs)),
		origin: time.Duration(s.random.Int64N(int64(time.Hour))), speed: 1 + s.options.Drift*(2*s.random.Float64()-1),
	}
	p.addresses = append(p.addresses, r.address)
	r.node = s.network.Attach(r.address, r.receive)
	config := core.Config{
		Game: (*rules.Opaque)(p.game).Unwrap(), Key: p.key, Name: p.Name, Password: p.password, Code: s.code,
		Incarnation: uint64(s.Now()) + uint64(p.runs), Address: r.address,
		Network: signalCounter{r.node, r}, Seed: s.seed(), Watcher: r, Retain: s.retain,
	}
	if s.options.Trace != nil {
		config.Log = slog.New(slog.NewTextHandler(s.options.Trace, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: r.stamp}))
	}
	if s.code == "" {
		o := &s.options
		config.Found = &msgs.Settings{
			Name: matchName, MaxPlayers: o.MaxPlayers, Rate: o.Rate,
			SilenceLimit: o.SilenceLimit, SeatHold: o.SeatHold, FillSeats: o.FillSeats, PassAdmin: o.PassAdmin,
		}
	}
	s.tracef("%s starts as %08x", p.Name, p.ID().Tag())
	peer, err := core.New(config, r.Now())
	if err != nil {
		s.Fail(err)
		return
	}
	r.core, r.match = peer, core.NewMatch(&core.Handle{Peer: peer, Driver: r}).(*engine.Match)
	p.run, p.Match, s.code = r, r.match, peer.Code()
	if s.options.Play != nil {
		r.player = s.options.Play(p)
	}
	s.applyCuts(p)
	r.stepAt = -1
	r.Wake()
	r.frame()
	r.visitTracker()
}

// stamp puts the peer's name where a log line would have the wall clock.
func (r *run) stamp(_ []string, attr slog.Attr) slog.Attr {
	if attr.Key == slog.TimeKey {
		return slog.String("peer", r.Name)
	}
	return attr
}

// ID returns the player's id.
func (p *Peer) ID() engine.PlayerID { return engine.PlayerID(p.key.Public().(ed25519.PublicKey)) }

// Running reports whether the peer has been started, and has neither closed nor been killed.
func (p *Peer) Running() bool { return p.run != nil && !p.run.stopped }

// Joined reports whether the peer is running and has had a seat.
func (p *Peer) Joined() bool { return p.Running() && p.run.core.Ready() }

// Err returns why the peer's match closed, if it did so other than by leaving.
func (p *Peer) Err() error {
	_, err := p.run.core.Closed()
	return err
}

// Fail records a violation that this peer's player has found.
func (p *Peer) Fail(err error) { p.sim.Fail(fmt.Errorf("%s: %w", p.Name, err)) }

func (p *Peer) replica() *host.Replica { return p.run.core.Replica() }

func (r *run) Now() time.Duration { return r.origin + time.Duration(r.speed*float64(r.sim.Now())) }
func (r *run) Wake()              { r.schedule(r.sim.Now()) }
func (r *run) Invite() string     { return string(r.sim.code) }

// Wait returns at once: virtual time passes only in [Sim.Run].
func (r *run) Wait() {}

func (r *run) paused() bool { return r.sim.Now() < r.pausedUntil }

// throttled is when a timer set for a time really fires.
func (r *run) throttled(at time.Duration) time.Duration {
	if r.hidden {
		phase := r.origin % time.Second
		at = (at + phase).Truncate(time.Second) + time.Second - phase
	}
	return max(at, r.pausedUntil)
}

func (r *run) schedule(at time.Duration) {
	if r.stepAt >= 0 && r.stepAt <= at {
		return
	}
	r.stepAt = at
	r.sim.network.At(at, func() {
		if r.stepAt == at {
			r.stepAt = -1
			r.step()
		}
	})
}

func (r *run) receive(event transport.Event) {
	r.sim.fingerprint(uint64(r.sim.Now()), uint64(len(event.Data)))
	if event.Kind == transport.Signalling {
		r.signalThroughTracker(event)
	}
	r.inbox = append(r.inbox, event)
	r.step()
}

func (r *run) step() {
	if r.stopped {
		return
	}
	if r.paused() {
		r.schedule(r.pausedUntil)
		return
	}
	now := r.Now()
	next := r.core.Step(now, r.inbox...)
	r.inbox = r.inbox[:0]
	r.checkStep()
	if closed, err := r.core.Closed(); closed {
		r.sim.tracef("%s closes: %v", r.Name, err)
		r.frozen = false
		r.poll()
		r.poll() // the first may have been finishing older news
		r.stopped = true
		r.node.Close()
		return
	}
	r.schedule(r.throttled(r.sim.Now() + time.Duration(float64(next-now)/r.speed) + time.Microsecond))
}

func (r *run) frame() {
	if r.stopped {
		return
	}
	if !r.paused() && !r.frozen {
		r.poll()
		if r.player != nil && r.watch.ready && !r.sim.quiet && r.core.Playing() == nil {
			r.player.Frame()
		}
	}
	r.sim.network.At(r.throttled(r.sim.Now()+time.Second/time.Duration(r.sim.options.Rate)), r.frame)
}

func (r *run) poll() {
	for event := range r.match.Poll() {
		r.checkEvent(event)
		if r.player != nil {
			r.player.Handle(event)
		}
	}
}

func (p *Peer) routeTo(other *Peer) string { return p.Match.Stats().Links[other.ID()].Route }
