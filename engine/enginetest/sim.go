// Package enginetest runs whole matches in memory and in virtual time, with the same
// code that real peers run, so that a test can kill a host in a microsecond and get
// the same result from the same seed.
//
// After every step it checks the engine's guarantees, which includes catching a game
// whose rules are not deterministic. Script the faults with a [Sim], or have [Storm]
// make them up. It does not exercise WebRTC, sockets or goroutines.
package enginetest

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/sim"
)

// Conditions describe one direction of a link: delay, jitter, loss and duplication.
type Conditions = sim.Conditions

// Player is a game's loop. The simulator polls each match for it.
type Player interface {
	// Handle is given each event.
	Handle(engine.Event)
	// Frame runs once a frame, after the events, while the player is in the match.
	Frame()
}

// Options configure a simulation. The zero value is a perfect network with idle players.
type Options struct {
	Seed    uint64
	Network Conditions
	// Play, if set, makes the loop for each run of each peer.
	Play func(*Peer) Player
	// Invariant, if set, is checked on every peer after every confirmed entry.
	Invariant func(*engine.Match) error
	// Trace, if set, is told of every fault, role and entry, one to a line.
	Trace io.Writer

	// MaxPlayers and Rate default to 16 and 30. Rate is also the frames a second.
	MaxPlayers, Rate int
	Password         string
	// These four are as in online.Settings.
	SilenceLimit, SeatHold time.Duration
	FillSeats, PassAdmin   bool
	// Drift is how far a clock's speed may be off. The default, a thousandth, is ten times a bad quartz.
	Drift float64
}

// Sim is one simulated match. It is not safe for concurrent use.
type Sim struct {
	game    *engine.Game
	options Options
	network *sim.Network
	random  *rand.Rand

	code    msgs.Code
	peers   []*Peer
	cuts    map[[2]*Peer]int // how many faults hold each direction cut
	tracker tracker
	checker checker
	quiet   bool // players get no frames
	retain  int  // see [host.Config]

	report Report
	err    error
}

// Report counts what happened in a simulation.
type Report struct {
	Entries          int // distinct confirmed entries
	Elections        int // hosts that took office, after the first
	LoneTakeovers    int // of those, with only two voters
	Forks            int
	Resets           int // peers that lost a fork and had entries undone
	Heals            int // peers that went over to the other side of a fork
	Relays           int // pairs that talked through a third peer
	Rejoins          int
	InterruptedJoins int // joins under way when a host was killed

	// Of the Resets, so many were decided by what a majority had confirmed, and so many by play.
	ResetsByMajority, ResetsByPlay int
	Compactions                    int // times that a peer dropped old entries
	Repairs                        int // peers whose state differed, and was replaced
	SeatsReleased                  int
	SessionRestarts                int // times that a peer found that another had forgotten it
	MeshSignals                    int // signals that the mesh carried when the tracker could not
	Rests                          int // times that all of a peer's beats slowed down
	FullUplinks                    int // times that a peer found a queue on its uplink

	// Fingerprint is equal for runs in which the same things happened.
	Fingerprint uint64
}

// New returns a simulation with no peers.
func New(game *engine.Game, options Options) *Sim {
	options.MaxPlayers, options.Rate = cmp.Or(options.MaxPlayers, engine.MaxPlayers), cmp.Or(options.Rate, 30)
	options.Drift = cmp.Or(options.Drift, 0.001)
	s := &Sim{
		game: game, options: options,
		network: sim.New(options.Seed, options.Network),
		random:  rand.New(rand.NewPCG(options.Seed, 1)),
		cuts:    map[[2]*Peer]int{},
	}
	s.network.Signalling, s.tracker.cuts = true, map[*Peer]int{}
	s.checker.init()
	return s
}

// Add starts a peer. The first founds the match; the others begin to join it.
func (s *Sim) Add(name string) *Peer {
	p := s.newPeer(name, s.game, s.options.Password)
	p.start()
	return p
}

// Start adds a peer for each name, and runs until the match has settled.
func (s *Sim) Start(names ...string) ([]*Peer, error) {
	var peers []*Peer
	for _, name := range names {
		peers = append(peers, s.Add(name))
	}
	return peers, s.Settle()
}

// Eavesdrop has a function shown every packet that a peer sends to another, as the other's link
// would deliver it.
func (s *Sim) Eavesdrop(see func(from, to *Peer, packet []byte)) {
	at := func(address transport.Address) *Peer {
		return s.peers[slices.IndexFunc(s.peers, func(p *Peer) bool { return slices.Contains(p.addresses, address) })]
	}
	s.network.Tap = func(from, to transport.Address, _ transport.Channel, packet []byte) { see(at(from), at(to), packet) }
}

// Now returns the virtual time.
func (s *Sim) Now() time.Duration { return s.network.Now() }

// Report returns the counts so far.
func (s *Sim) Report() Report { return s.report }

// Peers returns the peers that are running.
func (s *Sim) Peers() []*Peer {
	return slices.DeleteFunc(slices.Clone(s.peers), func(p *Peer) bool { return !p.Running() })
}

// Host returns the working host with the highest epoch, or nil.
func (s *Sim) Host() *Peer {
	var best *Peer
	for _, p := range s.peers {
		if p.Running() && p.replica().Hosts() && (best == nil || p.replica().Epoch().Counter > best.replica().Epoch().Counter) {
			best = p
		}
	}
	return best
}

// Run lets time pass. It returns the first violation of a guarantee, as every later
// call will.
func (s *Sim) Run(d time.Duration) error {
	for end := s.Now() + d; s.err == nil && s.network.Step(end); {
	}
	return s.err
}

// pollEvery is how often Until looks at its condition.
const pollEvery = 5 * time.Millisecond

// Until lets time pass until done returns true, and fails if limit passes first.
func (s *Sim) Until(limit time.Duration, done func() bool) error {
	for end := s.Now() + limit; s.err == nil && !done(); _ = s.Run(pollEvery) {
		if s.Now() >= end {
			return fmt.Errorf("seed %d: the condition did not hold within %v", s.options.Seed, limit)
		}
	}
	return s.err
}

// Fail records a violation that a game has found for itself.
func (s *Sim) Fail(err error) {
	if s.err == nil {
		s.err = fmt.Errorf("seed %d at %v: %w", s.options.Seed, s.Now().Truncate(time.Millisecond), err)
		s.tracef("VIOLATION %v", err)
	}
}

func (s *Sim) tracef(format string, args ...any) {
	if s.options.Trace != nil {
		_, _ = fmt.Fprintf(s.options.Trace, "%8.3f  %s\n", s.Now().Seconds(), fmt.Sprintf(format, args...))
	}
}

// fingerprint folds numbers into the report's fingerprint, as FNV-1a folds bytes.
func (s *Sim) fingerprint(numbers ...uint64) {
	for _, n := range numbers {
		s.report.Fingerprint = (s.report.Fingerprint ^ n) * 1099511628211
	}
}
