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

var errNestedEnvelope = errors.New("an envelope inside an envelope")

// onSeek offers to relay between two neighbours. Both are told, since each needs
// the other's card to derive their key.
func (s *Session) onSeek(m *msgs.Seek) {
	if other := s.mesh.Session(m.Player); other != nil && other != s && other.linked() && s.linked() && s.mesh.allow(s.seeks, 1) {
		s.Send(&msgs.Offer{Card: *other.card})
		other.Send(&msgs.Offer{Card: *s.card})
	}
}

// onOffer takes the first offer, and another only if that relay does not work.
func (s *Session) onOffer(offer *msgs.Offer) {
	m, contact := s.mesh, offer.Card.Contact
	if contact.Player == m.self.card.Contact.Player || contact.Player == s.contact.Player || m.refuses(contact) != nil {
		return
	}
	far := m.Session(contact.Player)
	if far != nil && far.contact == contact &&
		(far.linked() || far.via != nil && (far.Up() || m.now.Awake-far.viaAt < far.patience())) {
		return
	}
	if far == nil && s.strangersRelayed() >= msgs.MaxPlayers {
		s.Drop(DropRelay, nil)
		return
	}
	if far == nil || far.box == nil || *far.card != offer.Card {
		if !m.allow(s.offers, 1) {
			s.Drop(DropFlood, nil)
			return
		}
		box, err := m.self.boxWith(&offer.Card)
		if err != nil {
			s.Drop(DropMalformed, err)
			return
		}
		far = m.sessionFor(offer.Card)
		far.box = box
	}
	far.via, far.viaAt = s, m.now.Awake
	far.BeatNow()
}

// strangersRelayed counts the sessions that exist only on this neighbour's word, so that it
// cannot fill the table with them.
func (s *Session) strangersRelayed() (count int) {
	for _, far := range s.mesh.sessions {
		if far.via == s && !far.wanted {
			count++
		}
	}
	return count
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

// nonce is unique under a key: the direction tells the two senders apart, and a
// sender's counter lasts as long as its key.
func nonce(from, to msgs.PlayerID, channel transport.Channel, counter uint64) []byte {
	direction := byte(bytes.Compare(from[:], to[:]))
	return binary.BigEndian.AppendUint64([]byte{direction, byte(channel), 0, 0}, counter)
}

func (s *Session) seal(channel transport.Channel, packet []byte) []byte {
	m := s.mesh
	m.sealed++
	return msgs.Encode(&msgs.Envelope{
		Peer:    s.contact.Player,
		Counter: m.sealed,
		Sealed:  s.box.Seal(nil, nonce(m.self.card.Contact.Player, s.contact.Player, channel, m.sealed), packet, nil),
	})
}

// onEnvelope forwards an envelope from the session's peer, or opens one that it forwarded.
func (s *Session) onEnvelope(channel transport.Channel, e *msgs.Envelope) {
	m, far := s.mesh, s.mesh.Session(e.Peer)
	switch {
	case far == nil || far == s:
	case e.Delivered:
		if far.openEnvelope(channel, e) {
			return
		}
	case far.direct != nil && far.direct.link.Backlog(channel) < maxLinkBacklog && m.allow(s.relaying, len(e.Sealed)):
		e.Delivered, e.Peer = true, s.contact.Player
		far.direct.link.Send(channel, msgs.Encode(e))
		return
	}
	s.Drop(DropRelay, nil)
}

// openEnvelope refuses an old counter, so that a relay cannot replay.
func (s *Session) openEnvelope(channel transport.Channel, e *msgs.Envelope) bool {
	if s.box == nil || e.Counter <= s.opened[channel] {
		return false
	}
	packet, err := s.box.Open(nil, nonce(s.contact.Player, s.mesh.self.card.Contact.Player, channel, e.Counter), e.Sealed, nil)
	if err != nil {
		return false
	}
	s.opened[channel] = e.Counter
	s.receive(channel, packet, false)
	return true
}
