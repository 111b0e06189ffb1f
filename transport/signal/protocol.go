// Package signal is the tracker's protocol, and a client for it.
//
// A tracker lists matches and passes WebRTC signalling between the peers of each. It
// is not trusted: it cannot read a match, join it without the password, or pose as a
// member. Play never depends on it. docs/tracker.md describes the protocol.
package signal

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// A tracker's routes.
const (
	MatchesPath = "/v1/matches" // GET: the listings, as a JSON array
	SignalPath  = "/v1/signal"  // WebSocket: one JSON [Packet] a message
)

// MaxPacket bounds one WebSocket message.
const MaxPacket = 32 << 10

// Packet is one message to or from a tracker. It sets one field.
type Packet struct {
	Enter     *Enter     `json:"enter,omitempty"`
	Heartbeat *Heartbeat `json:"heartbeat,omitempty"`
	Signal    *Signal    `json:"signal,omitempty"`
	// Echo is sent straight back. Browsers have no WebSocket ping, and a peer that has
	// changed network must find out that its connection is dead.
	Echo bool `json:"echo,omitempty"`

	Entered *Entered `json:"entered,omitempty"`
	Lease   *Lease   `json:"lease,omitempty"`
	Error   *Error   `json:"error,omitempty"`
}

// Enter is a client's first packet, and is sent again once it has the match key.
type Enter struct {
	Code msgs.Code `json:"code"`
	// Token is a secret from which the client's address derives, so that nobody who
	// merely knows the address can take it.
	Token string `json:"token"`
	// Match and Signature prove membership. Without them the client is a newcomer.
	Match     []byte `json:"match,omitempty"`
	Signature []byte `json:"signature,omitempty"`
}

// AddressOf returns the address that belongs to a token.
func AddressOf(token string) transport.Address {
	sum := sha256.Sum256([]byte(token))
	return transport.Address(hex.EncodeToString(sum[:12]))
}

func (e *Enter) signedText() []byte {
	return []byte("peerfray member " + string(e.Code) + " " + string(AddressOf(e.Token)))
}

// Sign adds the proof of membership.
func (e *Enter) Sign(match ed25519.PrivateKey) {
	e.Match, e.Signature = match.Public().(ed25519.PublicKey), ed25519.Sign(match, e.signedText())
}

// Proven reports whether the proof is valid. It needs nothing but the packet, so even
// a tracker that has just restarted can tell members from strangers.
func (e *Enter) Proven() bool {
	return len(e.Match) == ed25519.PublicKeySize && msgs.CodeOf(e.Match) == e.Code &&
		ed25519.Verify(e.Match, e.signedText(), e.Signature)
}

// Entered answers a newcomer's [Enter] with the members whom it can signal.
type Entered struct {
	Members []transport.Address `json:"members"`
}

// Heartbeat lists the match, and claims or renews the lease on the listing for a host.
type Heartbeat struct {
	Listing Listing           `json:"listing"`
	Epoch   uint64            `json:"epoch"`
	HostKey []byte            `json:"host_key"`
	Address transport.Address `json:"address"` // the host's
}

// Listing is what anyone may learn of a match. It holds no address.
type Listing struct {
	Code       msgs.Code `json:"code"`
	Name       string    `json:"name"`
	Game       string    `json:"game"`
	Version    string    `json:"version"`
	Level      string    `json:"level"`
	Host       string    `json:"host"` // the host's name
	Players    int       `json:"players"`
	MaxPlayers int       `json:"max_players"`
}

// Clean makes every text in the listing safe to show.
func (l *Listing) Clean() {
	for _, text := range []*string{(*string)(&l.Code), &l.Name, &l.Game, &l.Version, &l.Level, &l.Host} {
		*text = msgs.CleanText(*text, msgs.MaxName)
	}
}

// Lease answers a [Heartbeat], and says which host speaks for the match.
type Lease struct {
	Granted bool              `json:"granted"`
	Holder  transport.Address `json:"holder"`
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
