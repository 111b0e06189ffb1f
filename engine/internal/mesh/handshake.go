package mesh

import (
	"cmp"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/hmac"
	"errors"
	"fmt"

	"github.com/peerfray/peerfray/msgs"
)

// handshake is a link's way to being trusted. Both ends say Hello. An end that
// holds the match key answers with a Proof, and two Proofs finish it. A newcomer
// answers a Proof with HereIAm, and is given the key in an Init.
type handshake struct {
	mine   msgs.Hello
	theirs *msgs.Hello
	box    cipher.AEAD // from their card

	proved bool              // this end sent a Proof
	match  ed25519.PublicKey // set once this end, a newcomer, has sent HereIAm
}

var (
	errOutOfTurn = errors.New("handshake message out of turn")
	errForged    = errors.New("a handshake signature is wrong")
)

func (c *conn) greet() {
	self := c.mesh.self
	c.handshake = &handshake{mine: msgs.Hello{
		Protocol: msgs.Protocol, Game: self.Game, Version: self.Version, Schema: self.Schema, Card: self.card,
	}}
	fill(c.handshake.mine.Nonce[:], c.mesh.config.Random)
	c.send(&c.handshake.mine)
}

func (c *conn) continueHandshake(packet []byte) error {
	message, err := msgs.Decode(packet)
	if err != nil {
		return err
	}
	c.mesh.tracePacket("from", msgs.PlayerID{}, packet)
	h := c.handshake
	if _, hello := message.(*msgs.Hello); hello != (h.theirs == nil) {
		return errOutOfTurn
	}
	switch m := message.(type) {
	case *msgs.Hello:
		return c.onHello(m)
	case *msgs.Proof:
		return c.onProof(m)
	case *msgs.HereIAm:
		return c.onHereIAm(m)
	case *msgs.Init:
		return c.onInit(m)
	case *msgs.YouQuit:
		c.giveUp(&m.Reason)
		return nil
	default:
		return errOutOfTurn
	}
}

// signed and toSign are the transcripts of the other end and of this one.
func (c *conn) signed() []byte {
	return c.mesh.self.transcript(c.handshake.theirs, &c.handshake.mine, c.link.Binding())
}

func (c *conn) toSign() []byte {
	return c.mesh.self.transcript(&c.handshake.mine, c.handshake.theirs, c.link.Binding())
}

// misfit returns why a peer that said theirs cannot play with one that said mine,
// in words for the one that said mine.
func misfit(mine, theirs *msgs.Hello) *msgs.Refusal {
	switch {
	case theirs.Protocol != mine.Protocol:
		return msgs.ErrWrongVersion.Because(fmt.Sprintf("it speaks peerfray protocol %d, and this program %d", theirs.Protocol, mine.Protocol))
	case theirs.Game != mine.Game || theirs.Version != mine.Version:
		return msgs.ErrWrongVersion.Because(fmt.Sprintf("it is %s %s, and this program is %s %s", theirs.Game, theirs.Version, mine.Game, mine.Version))
	case theirs.Schema != mine.Schema:
		return msgs.ErrWrongVersion.Because("its schema (the game's streams, messages, states and actions) differs from this program's")
	}
	return nil
}

func (c *conn) onHello(m *msgs.Hello) error {
	h, self := c.handshake, c.mesh.self
	h.theirs = m
	if refusal := misfit(&h.mine, m); refusal != nil {
		c.giveUp(refusal) // the other end sees the same in our Hello
		return nil
	}
	if m.Card.Contact.Player == self.card.Contact.Player {
		c.mesh.metSelf = true
		c.retire() // another run of this player; the others will keep the newer
		return nil
	}
	if m.Card.Contact.Address != string(c.link.Remote()) {
		return errors.New("the card names another address")
	}
	// This peer may pass the card on as a relay, and would be blamed for a bad one.
	var err error
	if h.box, err = self.boxWith(&m.Card); err != nil {
		return err
	}
	if self.Match != nil {
		h.proved = true
		text := c.toSign()
		c.send(&msgs.Proof{
			Signature:      sign(self.Player, text),
			Match:          [32]byte(self.Match.Public().(ed25519.PublicKey)),
			MatchSignature: sign(self.Match, text),
		})
	}
	return nil
}

// giveUp drops the link. For a newcomer that is the end of its attempt to join.
func (c *conn) giveUp(reason *msgs.Refusal) {
	c.retire()
	if c.mesh.self.Match == nil {
		c.mesh.config.Owner.Dismissed(nil, msgs.AsRefusal(reason))
	}
}

func (c *conn) onProof(m *msgs.Proof) error {
	h, self, text := c.handshake, c.mesh.self, c.signed()
	switch {
	case h.match != nil:
		return errOutOfTurn
	case msgs.CodeOf(m.Match[:]) != self.Code,
		self.Match != nil && !self.Match.Public().(ed25519.PublicKey).Equal(ed25519.PublicKey(m.Match[:])):
		c.giveUp(msgs.ErrWrongMatch)
	case !verify(h.theirs.Card.Contact.Player, text, m.Signature) || !verify(m.Match, text, m.MatchSignature):
		return errForged
	case h.proved:
		c.trust()
	default:
		h.match = m.Match[:]
		key, own := mac(h.match, []byte(self.Password)), c.toSign()
		c.send(&msgs.HereIAm{Signature: sign(self.Player, own), Password: mac(key[:], own)})
	}
	return nil
}

func (c *conn) onHereIAm(m *msgs.HereIAm) error {
	h, self, text := c.handshake, c.mesh.self, c.signed()
	if !h.proved {
		return errOutOfTurn
	}
	contact := h.theirs.Card.Contact
	if !verify(contact.Player, text, m.Signature) {
		return errForged
	}
	if want := mac(self.passwordKey[:], text); !hmac.Equal(want[:], m.Password[:]) {
		c.refuse(msgs.ErrWrongPassword)
		return nil
	}
	if refusal := cmp.Or(c.mesh.refuses(contact), c.mesh.config.Owner.Refuses(contact.Player, true)); refusal != nil {
		c.refuse(refusal)
		return nil
	}
	c.send(&msgs.Init{MatchSeed: [32]byte(self.Match.Seed()), PasswordKey: self.passwordKey, Roster: c.mesh.config.Owner.Roster()})
	c.trust()
	return nil
}

func (c *conn) onInit(m *msgs.Init) error {
	h, self := c.handshake, c.mesh.self
	key := ed25519.NewKeyFromSeed(m.MatchSeed[:])
	if h.match == nil || !h.match.Equal(key.Public()) || len(m.Roster) > msgs.MaxPlayers {
		return errors.New("unexpected or inconsistent Init")
	}
	first := self.Match == nil
	self.Match, self.passwordKey = key, m.PasswordKey
	c.trust()
	if first {
		c.mesh.config.Owner.Admitted(m.Roster)
	}
	return nil
}

func (c *conn) refuse(reason *msgs.Refusal) {
	c.send(&msgs.YouQuit{Reason: *reason})
	c.retire()
}

// trust makes the link the direct route to the peer that has proved itself on it.
func (c *conn) trust() {
	card := c.handshake.theirs.Card
	if refusal := c.mesh.refuses(card.Contact); refusal != nil {
		c.refuse(refusal)
		return
	}
	s := c.mesh.sessionFor(card)
	s.route.link(c, c.mesh.now.Awake)
	s.box.cipher = c.handshake.box
	c.handshake, c.session = nil, s
	s.pacer.hurry()
}

// refuses returns why a peer that has proved who it is cannot have a session.
func (m *Mesh) refuses(contact msgs.Contact) *msgs.Refusal {
	for _, e := range m.expelled {
		if e.player == contact.Player && m.now.Awake < e.until {
			return msgs.ErrExpelled
		}
	}
	switch s := m.Session(contact.Player); {
	case s == nil && len(m.sessions) >= MaxSessions:
		return msgs.ErrFull.Because("too many peers are trying to join")
	case s != nil && contact.Incarnation < s.contact.Incarnation && s.lively():
		return msgs.ErrReplaced
	}
	return m.config.Owner.Refuses(contact.Player, false)
}

// sessionFor returns the session with the card's owner. A player has one: a newer
// run of its program displaces an older.
func (m *Mesh) sessionFor(card msgs.Card) *Session {
	s := m.Session(card.Contact.Player)
	if s == nil || s.contact != card.Contact {
		s = m.open(card.Contact)
	}
	s.card = &card
	return s
}
