package mesh

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"encoding/binary"
	"errors"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// sealedBox keeps a relay from reading, changing or replaying what passes between two peers.
type sealedBox struct {
	self, peer msgs.PlayerID
	cipher     cipher.AEAD // nil until the peer has shown a card
	opened     [2]uint64   // the counter of the last envelope opened, by channel
}

// seal needs a counter higher than any before it under this key.
func (b *sealedBox) seal(channel transport.Channel, counter uint64, packet []byte) *msgs.Envelope {
	sealed := b.cipher.Seal(nil, nonce(b.self, b.peer, channel, counter), packet, nil)
	return &msgs.Envelope{Peer: b.peer, Counter: counter, Sealed: sealed}
}

// open refuses an old counter, so that a relay cannot replay.
func (b *sealedBox) open(channel transport.Channel, e *msgs.Envelope) (packet []byte, ok bool) {
	if b.cipher == nil || e.Counter <= b.opened[channel] {
		return nil, false
	}
	packet, err := b.cipher.Open(nil, nonce(b.peer, b.self, channel, e.Counter), e.Sealed, nil)
	if err != nil {
		return nil, false
	}
	b.opened[channel] = e.Counter
	return packet, true
}

// nonce is unique under a key: the direction tells the two senders apart, and a
// sender's counter lasts as long as its key.
func nonce(from, to msgs.PlayerID, channel transport.Channel, counter uint64) []byte {
	direction := byte(bytes.Compare(from[:], to[:]))
	return binary.BigEndian.AppendUint64([]byte{direction, byte(channel), 0, 0}, counter)
}

// boxWith returns the cipher shared with the owner of a card, and with nobody else.
func (c *Credentials) boxWith(card *msgs.Card) (cipher.AEAD, error) {
	if !c.genuine(card) {
		return nil, errors.New("a forged card")
	}
	public, err := ecdh.X25519().NewPublicKey(card.BoxKey[:])
	if err != nil {
		return nil, err
	}
	secret, err := c.box.ECDH(public)
	if err != nil {
		return nil, err
	}
	key := mac(secret, []byte("peerfray relay "+c.Code))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCM(block)
}
