package mesh

import (
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"github.com/peerfray/peerfray/msgs"
)

// Credentials are a peer's keys, and what it has to agree on with the others.
type Credentials struct {
	Game, Version string
	Schema        msgs.Hash
	Code          msgs.Code
	Player        ed25519.PrivateKey
	// Match is nil until a member has let this peer in.
	Match    ed25519.PrivateKey
	Password string

	passwordKey [32]byte
	box         *ecdh.PrivateKey
	card        msgs.Card
}

// Issue signs this peer's card. It must be called once, before any other use.
func (c *Credentials) Issue(contact msgs.Contact, random *rand.ChaCha8) error {
	var seed [32]byte
	fill(seed[:], random)
	box, err := ecdh.X25519().NewPrivateKey(seed[:])
	if err != nil {
		return err
	}
	c.box, c.card = box, msgs.Card{Contact: contact, BoxKey: [32]byte(box.PublicKey().Bytes())}
	c.card.Signature = sign(c.Player, c.cardText(&c.card))
	if c.Match != nil {
		c.passwordKey = mac(c.Match.Public().(ed25519.PublicKey), []byte(c.Password))
	}
	return nil
}

func fill(b []byte, random *rand.ChaCha8) {
	_, _ = random.Read(b) // ChaCha8 never fails
}

func (c *Credentials) cardText(card *msgs.Card) []byte {
	return slices.Concat([]byte("peerfray card "+c.Code), card.Contact.Player[:], card.BoxKey[:],
		binary.BigEndian.AppendUint64(nil, card.Contact.Incarnation), []byte(card.Contact.Address))
}

// genuine refuses the zero key, for which anyone can sign and which elsewhere means nobody.
func (c *Credentials) genuine(card *msgs.Card) bool {
	return card.Contact.Player != msgs.PlayerID{} && len(card.Contact.Address) <= msgs.MaxAddress &&
		verify(card.Contact.Player, c.cardText(card), card.Signature)
}

// transcript is what one end of a link signs. The order of the nonces makes it
// useless at the other end, and the binding makes it useless on another link.
func (c *Credentials) transcript(signer, other *msgs.Hello, binding []byte) []byte {
	return slices.Concat([]byte("peerfray link "+c.Code), signer.Nonce[:], other.Nonce[:], c.cardText(&signer.Card), binding)
}

func sign(key ed25519.PrivateKey, text []byte) [64]byte { return [64]byte(ed25519.Sign(key, text)) }

func verify(key [32]byte, text []byte, signature [64]byte) bool {
	return ed25519.Verify(key[:], text, signature[:])
}

func mac(key, text []byte) [32]byte {
	h := hmac.New(sha256.New, key)
	h.Write(text)
	return [32]byte(h.Sum(nil))
}
