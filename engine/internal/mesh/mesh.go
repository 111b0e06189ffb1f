// Package mesh turns untrusted links into conversations with known players.
//
// A [Session] with a player outlives any one link. It carries the catalogue's
// packets as promised there, directly or through a common neighbour, and says
// whether the player can be heard, and how long a silence to allow a host.
//
// The package does no I/O of its own, and knows nothing of hosts or logs beyond the
// beat that it carries. The packages budget and lane do its congestion control and its reliable
// streams.
package mesh

import (
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/peerfray/peerfray/engine/internal/budget"
	"github.com/peerfray/peerfray/engine/internal/delta"
	"github.com/peerfray/peerfray/engine/internal/lane"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
	"github.com/peerfray/peerfray/transport"
)

// Owner is the layer above a mesh.
type Owner interface {
	// Refuses returns why a player may not link with this peer, or nil. A newcomer
	// is one that does not hold the match key yet.
	Refuses(player msgs.PlayerID, newcomer bool) *msgs.Refusal
	// Roster returns the members whom a newcomer should link with.
	Roster() []msgs.Contact
	// Beat returns this peer's current beat.
	Beat() msgs.Beat

	// Admitted reports that this peer, a newcomer, has been given the match key.
	Admitted(roster []msgs.Contact)
	// Dismissed reports that a peer does not want this one. From is nil if the
	// handshake had not finished.
	Dismissed(from *Session, reason *msgs.Refusal)
	// Met reports a new session, or one that started again and lost what was queued.
	Met(*Session)
	Forgot(*Session)
	ReceivedBeat(*Session, msgs.Beat)
	ReceivedValue(*Session, Update)
	Received(*Session, msgs.Message)
}

// Config is what a mesh is made from.
type Config struct {
	Credentials *Credentials
	Network     transport.Network
	Owner       Owner
	Random      *rand.ChaCha8
	Log         *slog.Logger
}

// Mesh is one peer's links and sessions. Its owner calls Advance, then Handle for
// each event, then Flush.
type Mesh struct {
	// Drops counts the input thrown away, by reason.
	Drops map[Drop]uint64

	config Config
	self   *Credentials
	now    host.Now
	clock  time.Duration // the one that the peers share

	conns         []*conn
	sessions      []*Session
	introductions []introduction
	expelled      []expulsion
	metSelf       bool

	lastEra uint64
	grid    grid
	values  valueTable
	beat    msgs.Beat // the owner's, as of the last Flush or Announce

	uplink     budget.Uplink
	pace       time.Duration // the uplink's, as of the last Flush
	gauges     []*budget.Gauge
	sampled    bool // a gauge has been read since surveyedAt
	surveyedAt time.Duration
	stirredAt  time.Duration

	logTurns, valueTurns, bulkTurns turns

	sealed    uint64        // envelopes sealed so far, which makes each nonce unique
	relayPace *rate.Limiter // for this peer's own MAIN traffic through relays

	// Every session unpacks and builds its frames in these, so that none allocates.
	in, out msgs.Frame
	writer  bits.Writer
	trace   *strings.Builder // nil unless packets are being described
}

// introduction is an address that should lead to the match, whoever is there.
type introduction struct {
	address transport.Address
	until   time.Duration
	dialAt  time.Duration
}

// New returns a mesh with no links.
func New(config Config) *Mesh {
	return &Mesh{
		Drops:     map[Drop]uint64{},
		config:    config,
		self:      config.Credentials,
		grid:      grid{tick: slowestTick},
		values:    newValueTable(),
		uplink:    budget.NewUplink(),
		relayPace: rate.NewLimiter(relayRate/2, relayBurst/2),
	}
}

// Advance tells the mesh the time, by this peer's clocks and by the one that all share.
func (m *Mesh) Advance(now host.Now, clock time.Duration) { m.now, m.clock = now, clock }

// SetRate sets how many times a second streams are sent.
func (m *Mesh) SetRate(hertz int) { m.grid.tick = time.Second / time.Duration(hertz) }

// Publish replaces one of this peer's values with the one that it had at a time on the clock.
func (m *Mesh) Publish(key msgs.ValueKey, at time.Duration, body []byte, shares Shares) {
	m.values.publish(key, at, body, shares)
}

// FollowFrame takes the time on the clock at which the game has published, so that ticks come just after.
func (m *Mesh) FollowFrame(at time.Duration) { m.grid.follow(m.now.Awake + at - m.clock) }

// SetLayout says how a stream's values are packed, which makes their deltas short. Every peer must say the same.
func (m *Mesh) SetLayout(stream int, layout delta.Layout) { m.values.layouts[stream] = layout }

// Withdraw stops sending a value.
func (m *Mesh) Withdraw(key msgs.ValueKey) { m.values.withdraw(key) }

// Introduce has the mesh dial an address for a while.
func (m *Mesh) Introduce(address transport.Address) {
	if string(address) == m.self.card.Contact.Address {
		return
	}
	if at := slices.IndexFunc(m.introductions, func(i introduction) bool { return i.address == address }); at >= 0 {
		m.introductions[at].until = m.now.Awake + introductionTime
	} else if len(m.introductions) < MaxSessions {
		m.introductions = append(m.introductions, introduction{address: address, until: m.now.Awake + introductionTime})
	}
}

// Want names the peers that the mesh keeps trying to reach. Each has a session
// from now on, so messages to it queue until there is a route.
func (m *Mesh) Want(contacts []msgs.Contact) {
	for _, s := range m.sessions {
		s.wanted = false
	}
	for _, contact := range contacts {
		s := m.Session(contact.Player)
		if s == nil || contact.Incarnation > s.contact.Incarnation && !s.lively() {
			s = m.open(contact)
		}
		s.wanted = true
	}
}

// Session returns the session with a player, or nil.
func (m *Mesh) Session(player msgs.PlayerID) *Session {
	for _, s := range m.sessions {
		if s.contact.Player == player && !s.ended {
			return s
		}
	}
	return nil
}

// Sessions returns every session, in the order in which they began.
func (m *Mesh) Sessions() []*Session { return m.sessions }

// MetSelf reports whether a link has led to a peer that claimed to be this same player.
func (m *Mesh) MetSelf() bool { return m.metSelf }

// Links is the number of links that are open.
func (m *Mesh) Links() int { return len(m.conns) }

// Handle takes one event from the network.
func (m *Mesh) Handle(event transport.Event) {
	switch event.Kind {
	case transport.Opened:
		m.uplink.Linking(budget.Opening, m.now.Awake)
		m.accept(event.Link)
	case transport.Signalling:
		m.carrySignal(event.To, event.Data)
	case transport.Received:
		if c := m.conn(event.Link); c != nil {
			c.receive(event.Channel, event.Data)
		}
	case transport.Closed:
		if c := m.conn(event.Link); c != nil {
			c.close()
		}
	}
}

// carrySignal sends signalling only to a peer that may answer soon, since an old
// offer would start a pointless attempt.
func (m *Mesh) carrySignal(to transport.Address, data []byte) {
	for _, s := range m.sessions {
		if s.contact.Address == string(to) && (s.Up() || s.Backlog() == 0 && s.lively()) {
			s.Send(&msgs.Signal{Data: data})
		}
	}
}

// Flush sends what is due. It returns the awake time at which more will be, or at which a
// host's silence will reach its limit if that is sooner.
func (m *Mesh) Flush() time.Duration {
	m.sweep()
	m.dialIntroductions()
	for _, s := range m.sessions {
		m.findRoute(s)
	}
	m.takeBeat()
	m.survey()
	m.pace = m.uplink.Pace(m.now.Awake)

	next := m.sendSegments(budget.Log, &m.logTurns, lane.Log)
	for _, s := range m.sessions {
		if s.Posts() > 0 {
			s.resume(lane.Posts)
		}
	}
	m.valueTurns.each(m.sessions, func(s *Session) bool {
		due, served := s.sendFrames()
		next = min(next, due, s.live.suspectDue(m.now.Awake, s.pings.jitter, s.patience()))
		return served
	})
	return min(next, m.sendSegments(budget.Bulk, &m.bulkTurns, lane.Posts, lane.Bulk))
}

// Hurry has the next Flush send the unreliable messages that would wait for a tick.
func (m *Mesh) Hurry() {
	for _, s := range m.sessions {
		if s.repeats.fresh() {
			s.pacer.hurry()
			s.pacer.needExtras()
		}
	}
}

// Announce is for a program that is about to block its only thread. It sends what MAIN bytes may
// go, and the owner's beat to every peer that has a route, without waiting for any tick. The beat
// goes on MAIN as well, where the transport retransmits it while the program cannot.
func (m *Mesh) Announce() {
	m.takeBeat()
	for _, s := range m.sessions {
		s.entrust()
		s.announce()
	}
}

// sweep is the one place where sessions and links are removed, so that the owner
// may end either while it is looping over them.
func (m *Mesh) sweep() {
	now, crowded := m.now.Awake, len(m.sessions) > MaxSessions/2
	for _, s := range m.sessions {
		if s.wanted {
			s.wantedAt = now
		} else if crowded && now-s.wantedAt > strangerStay || now-max(s.wantedAt, s.live.heardAt) > strangerSilence {
			s.end()
		}
		if s.ended && m.Session(s.contact.Player) == nil {
			m.config.Owner.Forgot(s)
		}
	}
	m.sessions = slices.DeleteFunc(m.sessions, func(s *Session) bool { return s.ended })
	m.conns = slices.DeleteFunc(m.conns, func(c *conn) bool {
		if c.session == nil && now >= c.closeAt {
			c.close()
		}
		return c.closed
	})
}

func (m *Mesh) dialIntroductions() {
	now := m.now.Awake
	m.introductions = slices.DeleteFunc(m.introductions, func(i introduction) bool { return now > i.until })
	for i := range m.introductions {
		if intro := &m.introductions[i]; now >= intro.dialAt {
			intro.dialAt = now + dialSoonest
			if !slices.ContainsFunc(m.conns, func(c *conn) bool { return c.link.Remote() == intro.address }) {
				m.config.Network.Dial(intro.address)
			}
		}
	}
}

// Close closes every link.
func (m *Mesh) Close() {
	for _, c := range m.conns {
		c.close()
	}
	m.conns, m.sessions, m.introductions = nil, nil, nil
}
