// Package core is one peer: a mesh, a replica and a game's rules, wired together.
//
// Network events and the time go in; sends, news for the game and the next deadline
// come out. It starts no goroutine, reads no clock and has no randomness but its
// seed, so native programs, browsers and the simulator all run this same code.
package core

import (
	"cmp"
	"crypto/ed25519"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine/internal/mesh"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
	"github.com/peerfray/peerfray/transport"
)

const (
	// stepEvery is the resolution of the replica's timers, and restStep that while nothing happens.
	// The replica takes a gap of 100 ms for a stall.
	stepEvery = 25 * time.Millisecond
	restStep  = 85 * time.Millisecond
	// longestStep is the most that one step adds to the awake clock. A longer gap
	// means that this program was paused, not that the others were silent.
	longestStep = 250 * time.Millisecond
	// farewellWait is how long a goodbye waits for this peer's last messages to
	// arrive, so that the others get them before they see it leave.
	farewellWait = 250 * time.Millisecond
)

// Config is what a peer is made from.
type Config struct {
	Game        *rules.Game
	Key         ed25519.PrivateKey
	Incarnation uint64
	Address     transport.Address
	Name, Door  string
	Password    string

	// Found, if set, starts a new match. Otherwise the peer joins the one with Code,
	// through whoever it is introduced to.
	Found *msgs.Settings
	Code  msgs.Code

	Network transport.Network
	Seed    [32]byte // every key and nonce that the peer makes derives from it
	Log     *slog.Logger
	Watcher Watcher // may be nil
	Retain  int     // see [host.Config]
}

// Watcher sees a peer's every change as it happens, whether or not the game polls.
type Watcher interface {
	Applied(*host.Ledger, *msgs.Entry)
	Restored(*host.Ledger, host.Cause)
	// Streamed reports a stream value that arrived, or that this peer published.
	Streamed(from msgs.Contact, key msgs.ValueKey, body []byte)
	// StartedAgain reports a session that lost what was queued, because the other end had forgotten it.
	StartedAgain(with msgs.Contact)
}

// Peer is one player's whole part in a match. It is not safe for concurrent use.
type Peer struct {
	game        *rules.Game
	contact     msgs.Contact
	credentials *mesh.Credentials
	log         *slog.Logger
	watcher     Watcher
	mesh        *mesh.Mesh
	replica     *host.Replica
	machine     *rules.Machine

	now      host.Now
	revision uint64 // the replica's, when the mesh was last told whom to reach
	joining  joining

	entities entities
	polling  polling

	players map[msgs.PlayerID]*player
	news    news
	label   Label
	scratch []any // a value of each stream's type, to decode into
	reader  bits.Reader

	latestTime time.Duration // the latest match time given out
	resetTime  bool

	journal  *Journal  // nil unless the match is being recorded
	playback *Playback // nil unless this peer is one
	rewinds  int

	ready      bool
	farewellAt time.Duration // when to say goodbye at the latest; zero unless leaving
	closed     bool
	err        error
}

// New returns a peer whose clocks start at now.
func New(config Config, now time.Duration) (*Peer, error) {
	if err := config.Game.Err(); err != nil {
		return nil, err
	}
	random := rand.NewChaCha8(config.Seed)
	p := &Peer{
		game:    config.Game,
		watcher: config.Watcher,
		log:     cmp.Or(config.Log, slog.New(slog.DiscardHandler)),
		contact: msgs.Contact{
			Player:      msgs.PlayerID(config.Key.Public().(ed25519.PublicKey)),
			Incarnation: config.Incarnation,
			Address:     string(config.Address),
		},
		credentials: &mesh.Credentials{
			Game: config.Game.Name, Version: config.Game.Version, Schema: config.Game.Schema(),
			Code: config.Code, Player: config.Key, Password: config.Password,
		},
		now:     host.Now{Real: now},
		players: map[msgs.PlayerID]*player{},
	}
	if config.Found != nil {
		if err := host.ValidateSettings(*config.Found); err != nil {
			return nil, err
		}
		seed := make([]byte, ed25519.SeedSize)
		_, _ = random.Read(seed) // ChaCha8 never fails
		p.credentials.Match = ed25519.NewKeyFromSeed(seed)
		p.credentials.Code = msgs.CodeOf(p.credentials.Match.Public().(ed25519.PublicKey))
	}
	if err := p.credentials.Issue(p.contact, random); err != nil {
		return nil, err
	}
	p.meet(p.contact)
	p.entities.registers = registersOf(p.game)
	for _, stream := range p.game.Streams {
		p.scratch = append(p.scratch, stream.New())
	}
	p.machine = rules.NewMachine(p.game, p.log)
	if config.Found != nil && p.game.Opening != nil {
		if err := p.machine.Load(p.game.Opening); err != nil {
			return nil, err
		}
	}
	p.mesh = mesh.New(mesh.Config{
		Credentials: p.credentials, Network: config.Network, Owner: (*meshOwner)(p), Random: random, Log: p.log,
	})
	for i, stream := range p.game.Streams {
		p.mesh.SetLayout(i, stream.Shape.PackedFields(8*mesh.MaxValue))
	}
	p.replica = host.NewReplica(host.Config{
		Self:     msgs.Applicant{Contact: p.contact, Name: config.Name, Door: config.Door},
		Machine:  p.machine,
		Listener: (*replicaListener)(p),
		Random:   rand.New(random),
		Retain:   config.Retain,
	})
	p.advance(now)
	if config.Found != nil {
		p.replica.Found(*config.Found)
	}
	return p, nil
}

// Step takes what the network has delivered, does whatever is due, and returns the
// time by which it should be called again.
func (p *Peer) Step(now time.Duration, events ...transport.Event) time.Duration {
	if p.closed {
		return now + time.Hour
	}
	p.advance(now)
	for _, event := range events {
		p.mesh.Handle(event)
	}
	p.sayGoodbye()
	p.reachRoster()
	p.replica.SetStrained(p.mesh.Strained())
	p.watchPolling()
	p.replica.Step()
	p.reachRoster()
	p.stepEntities()
	due := p.mesh.Flush()
	p.checkEnd()
	return now + max(0, min(p.timerStep(), due-p.now.Awake))
}

// timerStep returns how long the replica's timers can wait. A resting host still logs checks and
// the game's deadlines on time.
func (p *Peer) timerStep() time.Duration {
	if !p.mesh.Resting() || p.farewellAt != 0 {
		return stepEvery
	}
	if !p.replica.Hosts() {
		return restStep
	}
	now := p.Clock(p.now.Real)
	due := now.Truncate(host.CheckEvery) + host.CheckEvery
	if at, set := p.machine.Deadline(); set {
		due = min(due, at)
	}
	if due <= now {
		return stepEvery
	}
	return min(restStep, due-now+time.Millisecond)
}

func (p *Peer) advance(now time.Duration) {
	elapsed := max(0, now-p.now.Real)
	p.now = host.Now{Real: p.now.Real + elapsed, Awake: p.now.Awake + min(elapsed, longestStep)}
	if elapsed > longestStep {
		p.polling.excuse(longestStep)
	}
	p.replica.Advance(p.now)
	p.mesh.Advance(p.now, p.Clock(p.now.Real))
}

// reachRoster keeps the mesh in step with the roster.
func (p *Peer) reachRoster() {
	roster := &p.replica.Ledger().Roster
	if p.revision == p.replica.Revision() || roster.Settings.Rate == 0 {
		return
	}
	p.revision = p.replica.Revision()
	p.mesh.SetRate(roster.Settings.Rate)
	for _, s := range p.mesh.Sessions() {
		// One that is still present may be needed to confirm its own leave.
		contact := s.Contact()
		if reason := roster.Barred(contact.Player); reason != nil && roster.Seated(contact.Player, contact.Incarnation) == nil {
			s.Dismiss(reason)
		}
	}
	p.mesh.Want(p.replica.Contacts())
	for m := range roster.Present {
		if s := p.mesh.Session(m.Contact.Player); s != nil {
			s.Seat = int(m.Seat)
		}
	}
}

func (p *Peer) sayGoodbye() {
	if p.farewellAt == 0 {
		return
	}
	for _, s := range p.mesh.Sessions() {
		if s.Up() && s.Posts() > 0 && p.now.Awake < p.farewellAt {
			return
		}
	}
	p.replica.Leave()
}

func (p *Peer) checkEnd() {
	if reason := p.replica.Err(); reason != nil && p.replica.Gone() {
		p.Fail(reason)
	}
	if !p.ready {
		p.checkJoin()
	}
	if p.err != nil || p.replica.Gone() {
		p.closed = true
		p.closeInquiries()
		p.mesh.Close()
		p.news.push(News{Ended: true, Err: p.err})
	}
}

// forkedFrom reports whether a member could have been left on the other side of a fork.
func (p *Peer) forkedFrom(player msgs.PlayerID) bool {
	roster := &p.replica.Ledger().Roster
	member := roster.Find(player)
	return len(roster.Branches) > 0 && member != nil && !member.Votes
}

func (p *Peer) hearsAnyone(except *mesh.Session) bool {
	for _, s := range p.mesh.Sessions() {
		if s != except && s.Up() {
			return true
		}
	}
	return false
}

// Introduce gives the peer an address that should lead to its match.
func (p *Peer) Introduce(address transport.Address) { p.mesh.Introduce(address) }

// Leave starts to leave the match politely. The last news is then Ended.
func (p *Peer) Leave() {
	if p.farewellAt == 0 {
		p.bequeath()
		p.farewellAt = p.now.Awake + farewellWait
	}
}

// WillBlock tells the others, before it returns, that this program may be silent for a while.
func (p *Peer) WillBlock(now, atMost time.Duration) {
	if p.Playing() != nil {
		return
	}
	p.advance(now)
	p.replica.WillBlock(atMost)
	p.replica.Step()
	p.stepEntities()
	p.mesh.Announce()
}

// Flush sends, before it returns, the unreliable messages that would wait for a tick.
func (p *Peer) Flush(now time.Duration) {
	if p.Playing() == nil {
		p.mesh.Hurry()
		p.advance(now)
		p.mesh.Flush()
	}
}

// Fail ends the peer at its next step, without a goodbye.
func (p *Peer) Fail(err error) {
	if p.err == nil && !p.closed {
		p.err = err
	}
}

// Ready reports whether the peer has joined.
func (p *Peer) Ready() bool { return p.ready }

// Closed reports whether the peer has ended, and why if it did not simply leave.
func (p *Peer) Closed() (bool, error) { return p.closed, p.err }

// Contact says who this peer is.
func (p *Peer) Contact() msgs.Contact { return p.contact }

// Code is the match's code.
func (p *Peer) Code() msgs.Code { return p.credentials.Code }

// MatchKey is nil until a member has let this peer in.
func (p *Peer) MatchKey() ed25519.PrivateKey { return p.credentials.Match }

// Label is what a game says of its match in lists.
type Label struct{ Level, Mode string }

// Label returns the last label set.
func (p *Peer) Label() Label { return p.label }

// SetLabel replaces the label.
func (p *Peer) SetLabel(label Label) { p.label = label }

// Game returns the definitions that the peer runs.
func (p *Peer) Game() *rules.Game { return p.game }

// Log returns the peer's logger.
func (p *Peer) Log() *slog.Logger { return p.log }

// Replica returns the peer's part in the log.
func (p *Peer) Replica() *host.Replica { return p.replica }

// Mesh returns the peer's links and sessions.
func (p *Peer) Mesh() *mesh.Mesh { return p.mesh }

// AwaitsRivals reports whether anyone who has a seat and no vote could be playing on in
// another fork. Once nobody could, the two sides are separate matches.
func (p *Peer) AwaitsRivals() bool {
	return slices.ContainsFunc(p.replica.Contacts(), func(c msgs.Contact) bool {
		m := p.replica.Ledger().Roster.Find(c.Player)
		return m == nil || !m.Votes
	})
}
