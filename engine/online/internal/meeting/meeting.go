package meeting

import (
	"context"
	"log/slog"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// Means is a way to meet. Package online reaches the code behind it only through Open, so a game
// that has none links none.
type Means struct {
	relays []string
	open   func(Config) Meeting
}

// NewMeans returns the means to meet on boards of one kind. A founder uses the given relays.
func NewMeans(relays []string, open func(Config) Board) *Means {
	return &Means{relays, func(config Config) Meeting { return newRoom(config, open(config)) }}
}

// Relays returns those on which a founder's match meets.
func (m *Means) Relays() []string { return m.relays }

// Open returns one peer's meeting, which does nothing until it is run.
func (m *Means) Open(config Config) Meeting { return m.open(config) }

// Config is what a meeting is made from.
type Config struct {
	Place *Place
	Code  msgs.Code
	Self  transport.Address
	Peer  Peer
	// Change runs a function under the peer's lock, and then has the peer take a step.
	Change func(func())
	Log    *slog.Logger
}

// Meeting is one peer's presence at a place. Every method but Run needs the peer's lock held.
type Meeting interface {
	// Run listens until the context ends.
	Run(context.Context)
	// Step sends what is due, and returns the time at which more may be.
	Step() time.Duration
	// Carry takes signalling, and drops it unless its receiver was met here a moment ago.
	Carry(to transport.Address, signal []byte)
	// Postpone holds a newcomer's knock back, since something else has named members to it.
	Postpone()
	Status() Status
}

// Status is how a board's relays are doing. It is zero while the first are being dialled.
type Status struct {
	// Usable says that at least one is connected and has refused nothing.
	Usable bool
	// Err says why none is, once all have been tried.
	Err error
}

// Peer is what a meeting needs of its peer. It is called with the peer's lock held.
type Peer interface {
	Now() time.Duration
	Company() Company
	// Hears reports whether the peer is in touch with an address, so that neither needs a relay.
	Hears(transport.Address) bool
	// Offer starts a link to one who has knocked, and returns what that one should be told.
	Offer(to transport.Address) Greeting
	// Greeted readies the peer for an offer from a member.
	Greeted(from transport.Address, greeting Greeting)
	Signal(from transport.Address, data []byte)
	// HasICEServers reports whether a link can expect to learn a public address.
	HasICEServers() bool
}

// Company is whom a peer is in touch with.
type Company struct {
	// Seated is false for a newcomer.
	Seated bool
	// Routed says that a newcomer has found a path to a member, at some time.
	Routed bool
	// Heard holds the members that can be heard and the peer itself, in an order that all of them share.
	Heard []transport.Address
	// Unheard counts the others who have a seat and have not quit.
	Unheard int
}

// Greeting is what a member tells a caller, so that an invite need not.
type Greeting struct {
	STUN      []string `json:"stun,omitempty"`
	RelayOnly bool     `json:"relay_only,omitempty"`
}

// Board passes messages, sealed, to all who are at one place.
type Board interface {
	// Run listens until the context ends. It reports each message once, perhaps the peer's own too.
	Run(ctx context.Context, heard func(message []byte), changed func(Status))
	// Post does not block, and the message may be lost.
	Post(message []byte)
}
