package signal

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// Enter is a client's first packet, and is sent again once it has the match key. Its proofs
// hold for one connection to one tracker, so no tracker or door can use them at another.
type Enter struct {
	Code    msgs.Code `json:"code"`
	Tracker string    `json:"tracker"` // as the client dialled it
	// Peer is by the key from which the client's address derives.
	Peer Proof `json:"peer"`
	// Match and Player make the client a member. Without them it is a newcomer.
	Match  *Proof `json:"match,omitempty"`
	Player *Proof `json:"player,omitempty"`
	// RelayOnly is a member's word that newcomers should hide their addresses.
	RelayOnly bool `json:"relay_only,omitempty"`
}

// Proof is a public key and its signature.
type Proof struct {
	Key       []byte `json:"key"`
	Signature []byte `json:"signature"`
}

// Keys are what a client proves. Peer is made for one run of a program, and Match is nil
// for a newcomer.
type Keys struct{ Peer, Match, Player ed25519.PrivateKey }

// Challenge identifies one connection.
type Challenge struct{ Tracker, Nonce string }

// AddressOf returns the address that belongs to a peer's public key.
func AddressOf(key ed25519.PublicKey) transport.Address {
	sum := sha256.Sum256(key)
	return transport.Address(hex.EncodeToString(sum[:12]))
}

// Answer returns the packet that enters a match on the challenge's connection.
func (c Challenge) Answer(code msgs.Code, keys Keys) *Enter {
	e := &Enter{Code: code, Tracker: c.Tracker, Peer: Proof{Key: keys.Peer.Public().(ed25519.PublicKey)}}
	text := e.signedText(c.Nonce)
	prove := func(key ed25519.PrivateKey) *Proof {
		return &Proof{key.Public().(ed25519.PublicKey), ed25519.Sign(key, text)}
	}
	if e.Peer = *prove(keys.Peer); keys.Match != nil {
		e.Match, e.Player = prove(keys.Match), prove(keys.Player)
	}
	return e
}

func (e *Enter) signedText(nonce string) []byte {
	return fmt.Appendf(nil, "peerfray enter\n%s\n%s\n%s\n%s", e.Code, AddressOf(e.Peer.Key), e.Tracker, nonce)
}

// Verify checks the proofs against the connection's nonce. It needs no memory, so even a
// tracker that has just restarted can tell members from strangers. The caller must check that
// e.Tracker names it.
func (e *Enter) Verify(nonce string) error {
	text := e.signedText(nonce)
	holds := func(p *Proof) bool {
		return p != nil && len(p.Key) == ed25519.PublicKeySize && ed25519.Verify(p.Key, text, p.Signature)
	}
	switch code, err := msgs.ParseCode(string(e.Code)); {
	case err != nil || code != e.Code:
		return msgs.ErrUnknownCode.Because("it is not in its standard form")
	case !holds(&e.Peer):
		return errors.New("the proof of the address is wrong")
	case e.Match != nil && (!holds(e.Match) || msgs.CodeOf(e.Match.Key) != e.Code || !holds(e.Player)):
		return errors.New("the proof of membership is wrong")
	}
	return nil
}

// IsLoopback reports whether a URL's host can only mean the machine that dials it.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}
