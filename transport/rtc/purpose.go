package rtc

import (
	"encoding/json"
	"strings"

	"github.com/peerfray/peerfray/transport"
)

// Purpose is what a piece of signalling is for. A carrier that must send few messages can tell by it
// which pieces to hold back, and send together.
type Purpose uint8

const (
	// Knock asks the other end for an offer.
	Knock Purpose = iota
	// Description is an offer or an answer. Its candidates follow it.
	Description
	// LocalCandidate is an address of this machine's own.
	LocalCandidate
	// PublicCandidate is an address that STUN found, or a TURN server's.
	PublicCandidate
)

// PurposeOf reads the data of one of a [Network]'s own events.
func PurposeOf(data []byte) Purpose {
	var s signal
	_ = json.Unmarshal(data, &s) // send wrote it
	switch {
	case s.Kind == offerSignal || s.Kind == answerSignal:
		return Description
	case s.Kind != candidateSignal:
		return Knock
	case strings.Contains(s.Body, " typ host"):
		return LocalCandidate
	}
	return PublicCandidate
}

// Offer does what a knock from an address would, for a carrier that has knocks of its own.
func (n *Network) Offer(to transport.Address) {
	n.post(func() {
		if err := n.onKnock(to); err != nil {
			n.log.Debug("signalling failed", "peer", to, "error", err)
		}
	})
}
