package tracker

import (
	"cmp"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// Limits are those that an operator may need to change. A zero takes the default. An address
// is an IPv4 address or an IPv6 /64.
type Limits struct {
	Matches               int
	ConnectionsPerAddress int
	MatchesPerAddress     int
	// RequestsPerAddress counts new connections and pages of the list, a second.
	RequestsPerAddress int
}

// DefaultLimits leave room for a school or a LAN party behind one address.
var DefaultLimits = Limits{Matches: 50_000, ConnectionsPerAddress: 256, MatchesPerAddress: 64, RequestsPerAddress: 50}

func (l Limits) orDefault() Limits {
	return Limits{
		Matches:               cmp.Or(l.Matches, DefaultLimits.Matches),
		ConnectionsPerAddress: cmp.Or(l.ConnectionsPerAddress, DefaultLimits.ConnectionsPerAddress),
		MatchesPerAddress:     cmp.Or(l.MatchesPerAddress, DefaultLimits.MatchesPerAddress),
		RequestsPerAddress:    cmp.Or(l.RequestsPerAddress, DefaultLimits.RequestsPerAddress),
	}
}

// Sizes.
const (
	// maxPeers bounds the members of one match, and separately its newcomers, so that a
	// crowd that knows the code cannot keep members out.
	maxPeers = 4 * msgs.MaxPlayers
	// maxPerPeer bounds one peer's connections. It may know the tracker by two names, and after
	// a change of network it is back before its old connections are known to be dead.
	maxPerPeer = 3
	// maxPerPlayer bounds the connections of one player's key, in all matches.
	maxPerPlayer = 16
	// maxSources bounds the addresses that are remembered. An idle one is forgotten in seconds.
	maxSources = 200_000
	// maxQueued bounds the bytes that await a slow client. Signalling is retried, so more
	// are dropped.
	maxQueued = 256 << 10
)

// Rates, a second, with their bursts.
const (
	// Joining a full match takes some 150 packets at once, and a peer then sends about one a second.
	packetRate  = 200
	packetBurst = 1000
	// claimRate bounds a client's heartbeats and pledges, each of which costs the store a write.
	claimRate  = 10
	claimBurst = 100
	// newcomerRate bounds the signals from all of a match's newcomers together.
	newcomerRate  = 500
	newcomerBurst = 4000
	// requestBurst is how many seconds' worth of requests an address may make at once.
	requestBurst = 10
)

const (
	// writeTime is how long a client may take to accept a packet.
	writeTime = 10 * time.Second
	// storeTime bounds an update, which holds up the client that caused it.
	storeTime = 2 * time.Second
	// A newcomer's question is put to other trackers rollCalls times, rollCallTime apart,
	// before its match is taken to be over.
	rollCalls    = 4
	rollCallTime = 250 * time.Millisecond
	// A tracker tells its siblings of itself every announceEvery, and is forgotten after siblingSilence.
	announceEvery  = 5 * time.Second
	siblingSilence = 3 * announceEvery
)

// timing holds the deadlines of connections, which tests shorten.
type timing struct {
	sweep    time.Duration // between checks of the rest
	enter    time.Duration // to the first packet
	newcomer time.Duration // to membership; a join gives up after a minute
	// A client that is silent for nudge is sent an echo. That wakes a hidden tab, whose own
	// timers may fire only once a minute. One that is silent for idle is gone.
	nudge, idle time.Duration
	linger      time.Duration // for a refusal to arrive before the connection is cut
	// body is for a request's to arrive, and response lets a game's WebAssembly reach a slow phone.
	body, response time.Duration
}

var usualTiming = timing{
	sweep: 500 * time.Millisecond, enter: 10 * time.Second, newcomer: 75 * time.Second,
	nudge: 4 * time.Second, idle: 30 * time.Second, linger: 500 * time.Millisecond,
	body: time.Minute, response: 5 * time.Minute,
}
