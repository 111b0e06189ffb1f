// Package signal is the tracker's protocol, and a client for it.
//
// A tracker lists matches and passes WebRTC signalling between the peers of each. It
// is not trusted: it cannot read a match, join it without the password, or pose as a
// member. Play never depends on it. docs/tracker.md describes the protocol.
package signal

import (
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// A tracker's routes.
const (
	MatchesPath = "/v1/matches" // GET: a page of listings, as a JSON array
	SignalPath  = "/v1/signal"  // WebSocket: one JSON [Packet] a message
)

const (
	// MaxPacket bounds one WebSocket message.
	MaxPacket = 32 << 10
	// MaxSignal bounds the data that a tracker passes on, so that encoded again it stays under
	// MaxPacket. An SDP offer is about 1 KiB.
	MaxSignal = 16 << 10
	// MaxAddress does the same for an address, which JSON's escapes can make six times as long.
	MaxAddress = 64
	// MaxServers bounds each list in a [Welcome].
	MaxServers = 8
)

// Packet is one message to or from a tracker. It sets one field.
type Packet struct {
	Enter     *Enter     `json:"enter,omitempty"`
	Heartbeat *Heartbeat `json:"heartbeat,omitempty"`
	// Pledge names the host that the sender has promised to follow.
	Pledge *Epoch  `json:"pledge,omitempty"`
	Signal *Signal `json:"signal,omitempty"`
	// Echo is sent straight back. Browsers have no WebSocket ping, and a peer that has
	// changed network must find out that its connection is dead.
	Echo bool `json:"echo,omitempty"`

	// Challenge is the tracker's first packet: a random text for [Enter] to sign.
	Challenge string   `json:"challenge,omitempty"`
	Welcome   *Welcome `json:"welcome,omitempty"`
	Entered   *Entered `json:"entered,omitempty"`
	Lease     *Lease   `json:"lease,omitempty"`
	Error     *Error   `json:"error,omitempty"`
}

// Welcome says what a tracker offers. It comes again when that changes, and before its TURN
// credentials expire.
type Welcome struct {
	// ICEServers are URLs for [transport.ParseICEServer], with credentials.
	ICEServers []string `json:"ice_servers,omitempty"`
	// Siblings are other trackers that know the same matches.
	Siblings []string `json:"siblings,omitempty"`
	// Page says that the tracker serves a game's page at /CODE.
	Page bool `json:"page,omitempty"`
	// Door says that it is a player's own, for one match.
	Door bool `json:"door,omitempty"`
}

// Entered answers a newcomer's [Enter] with members whom it can signal. In a cluster, one
// comes from each tracker that has any.
type Entered struct {
	Members   []transport.Address `json:"members"`
	RelayOnly bool                `json:"relay_only,omitempty"`
}

// Epoch is a [msgs.Epoch] in JSON.
type Epoch struct {
	Counter uint64 `json:"counter"`
	Host    []byte `json:"host"`
}

// EpochOf returns an epoch as packets hold it.
func EpochOf(e msgs.Epoch) Epoch { return Epoch{e.Counter, e.Host[:]} }

// Heartbeat lists the match, and claims or renews the lease on the listing for its sender.
type Heartbeat struct {
	Listing  Listing  `json:"listing"`
	Unlisted bool     `json:"unlisted,omitempty"`
	Epoch    Epoch    `json:"epoch"`
	Roster   [][]byte `json:"roster"` // the players' keys
	// Address is the host's. Only a door heeds it, since its owner speaks for the host there.
	Address transport.Address `json:"address,omitempty"`
}

// Lease answers a [Heartbeat], and says which host speaks for the match.
type Lease struct {
	Granted bool              `json:"granted"`
	Holder  transport.Address `json:"holder"`
	Epoch   uint64            `json:"epoch"` // the holder's
}

// Signal is signalling for another peer of the same match.
type Signal struct {
	// Peer is the receiver on the way to the tracker, and the sender on the way from it.
	Peer transport.Address `json:"peer"`
	Data []byte            `json:"data"`
}

// Error is a tracker's last packet on a connection.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}
