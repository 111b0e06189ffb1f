package mesh

import (
	"slices"

	"github.com/peerfray/peerfray/engine/internal/budget"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// findRoute keeps trying for a direct link, and for a relay in the meantime.
func (m *Mesh) findRoute(s *Session) {
	r, now := &s.route, m.now.Awake
	if s.linked() {
		r.settle()
		return
	}
	if r.via != nil && !r.via.linked() {
		r.via = nil
	}
	if !s.wanted {
		return
	}
	address := transport.Address(s.contact.Address)
	if r.dialDue(now) && !slices.ContainsFunc(m.conns, func(c *conn) bool { return c.handshake != nil && c.link.Remote() == address }) {
		m.config.Network.Dial(address)
	}
	if r.via != nil && s.Up() {
		r.seek = backoff{}
	} else if slices.ContainsFunc(m.sessions, (*Session).linked) && r.seek.due(now, seekSoonest, seekLatest) {
		m.seek(s.contact.Player)
	}
}

// seek asks every neighbour to relay to a player.
func (m *Mesh) seek(player msgs.PlayerID) {
	packet := msgs.Encode(&msgs.Seek{Player: player})
	for _, neighbour := range m.sessions {
		if neighbour.linked() {
			neighbour.SendPacket(packet)
		}
	}
}

// onSeek offers to relay between two neighbours. Both are told, since each needs
// the other's card to derive their key.
func (m *Mesh) onSeek(from *Session, seek *msgs.Seek) {
	other := m.Session(seek.Player)
	if other == nil || other == from || !other.linked() || !from.linked() {
		return
	}
	if m.Tight() && m.now.Awake-max(from.begunAt, other.begunAt) < linkingTime {
		return
	}
	if m.allow(from.quotas.seeks, 1) {
		from.Send(&msgs.Offer{Card: *other.card})
		other.Send(&msgs.Offer{Card: *from.card})
	}
}

// onOffer takes the first offer, and another only if that relay does not work.
func (m *Mesh) onOffer(from *Session, offer *msgs.Offer) {
	contact := offer.Card.Contact
	if contact.Player == m.self.card.Contact.Player || contact.Player == from.contact.Player || m.refuses(contact) != nil {
		return
	}
	far := m.Session(contact.Player)
	if far != nil && far.contact == contact &&
		(far.linked() || far.route.via != nil && (far.Up() || m.now.Awake-far.route.viaAt < far.patience())) {
		return
	}
	if far == nil && m.strangersVia(from) >= msgs.MaxPlayers {
		from.Drop(DropRelay, nil)
		return
	}
	if far == nil || far.box.cipher == nil || *far.card != offer.Card {
		if !m.allow(from.quotas.offers, 1) {
			from.Drop(DropFlood, nil)
			return
		}
		box, err := m.self.boxWith(&offer.Card)
		if err != nil {
			from.Drop(DropMalformed, err)
			return
		}
		far = m.sessionFor(offer.Card)
		far.box.cipher = box
	}
	far.route.relayThrough(from, m.now.Awake)
	far.BeatNow()
}

// strangersVia counts the sessions that exist only on a neighbour's word, so that it
// cannot fill the table with them.
func (m *Mesh) strangersVia(neighbour *Session) (count int) {
	for _, far := range m.sessions {
		if far.route.via == neighbour && !far.wanted {
			count++
		}
	}
	return count
}

// onEnvelope forwards an envelope from a neighbour, or opens one that it forwarded.
func (m *Mesh) onEnvelope(from *Session, channel transport.Channel, e *msgs.Envelope) {
	switch far := m.Session(e.Peer); {
	case far == nil || far == from:
	case e.Delivered:
		if packet, ok := far.box.open(channel, e); ok {
			far.receive(channel, packet, false)
			return
		}
	case m.mayForward(far, channel) && m.allow(from.quotas.relaying, len(e.Sealed)):
		e.Delivered, e.Peer = true, from.contact.Player
		packet := msgs.Encode(e)
		far.route.direct.link.Send(channel, packet)
		if m.Tight() {
			m.uplink.Spend(budget.Messages, budget.OnWire(len(packet)), m.now.Awake)
		} else {
			m.uplink.Incur(budget.OnWire(len(packet)), m.now.Awake)
		}
		return
	}
	from.Drop(DropRelay, nil)
}

// mayForward has a relay whose own uplink is full shed what it cannot carry. Its two ends then see
// loss, and slow down.
func (m *Mesh) mayForward(to *Session, channel transport.Channel) bool {
	direct, now := to.route.direct, m.now.Awake
	return direct != nil && direct.link.Backlog(channel) < maxLinkBacklog &&
		(!m.Tight() || m.uplink.OpenAt(budget.Messages) <= now)
}
