package mesh

import (
	"crypto/cipher"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// never is a time before every timeout, and forever one after them all.
const (
	never   = -time.Hour
	forever = time.Duration(1 << 62)
)

// Session is the conversation with one run of another player's program.
type Session struct {
	// Seat is the player's, or negative. The owner keeps it true, for [Shares].
	Seat int

	mesh    *Mesh
	contact msgs.Contact
	card    *msgs.Card // nil until the peer has shown one
	ended   bool

	wanted   bool
	wantedAt time.Duration // or when the session began, if it never was
	begunAt  time.Duration

	eras         msgs.Eras // as this end sends them
	conversation           // everything that starts again with an era
	route

	heardAt   time.Duration // the last frame, by any route
	hearsUs   bool          // what that frame said
	clean     bool          // the peer has missed none of ours lately
	away      bool
	hosting   bool
	order     uint64 // counts the peer's frames, and never wraps or starts again
	pings     pings
	suspicion suspicion
	probedAt  time.Duration
	meters    meters
	budget    budget
	strikes   *rate.Limiter
	offers    *rate.Limiter
	seeks     *rate.Limiter
	relaying  *rate.Limiter // bytes forwarded for this peer
	box       cipher.AEAD
	opened    [2]uint64 // the last envelope opened, by channel
}

type conversation struct {
	outgoing outgoing
	incoming incoming
	frames
}

func (m *Mesh) open(contact msgs.Contact) *Session {
	s := &Session{
		Seat: -1, mesh: m, contact: contact, budget: newBudget(), meters: meters{drops: map[Drop]uint64{}},
		wantedAt: m.now.Awake, begunAt: m.now.Awake, heardAt: never,
		route:    route{directAt: never},
		strikes:  rate.NewLimiter(strikeRate, strikeBurst),
		offers:   rate.NewLimiter(offerRate, offerBurst),
		seeks:    rate.NewLimiter(offerRate/2, offerBurst/2),
		relaying: rate.NewLimiter(relayRate, relayBurst),
	}
	if old := m.Session(contact.Player); old != nil {
		s.wanted = old.wanted
		old.Dismiss(msgs.ErrReplaced)
	}
	m.lastEra++
	s.eras.Sender, s.order = m.lastEra, m.lastEra<<40
	m.sessions = append(m.sessions, s)
	m.config.Owner.Met(s)
	return s
}

// Contact says who is at the other end.
func (s *Session) Contact() msgs.Contact { return s.contact }

// Up reports whether each end has heard the other lately.
func (s *Session) Up() bool { return s.hearsUs && s.heard() }

func (s *Session) heard() bool { return !s.ended && s.mesh.now.Awake-s.heardAt < s.patience() }

// lively reports whether the peer was heard, or heard of, in the last few seconds.
func (s *Session) lively() bool { return s.mesh.now.Awake-max(s.heardAt, s.begunAt) < strangerSilence }

func (s *Session) patience() time.Duration {
	patience := suspectAfter + jitterAllowance(s.pings.jitter)
	switch {
	case s.away && s.mesh.beat.Away:
		return bothAwayPatience * patience
	case s.away:
		return awayPatience * patience
	}
	return patience
}

// Silence returns how long ago the last frame came, by any route and on the awake clock, and the
// silence after which a host at the other end should be suspected. The limit adapts to the link,
// and is never longer than the silence after which the session is down.
func (s *Session) Silence() (silent, limit time.Duration) {
	silent, limit = s.mesh.now.Awake-s.heardAt, s.patience()
	if !s.away {
		limit = s.suspicion.limit(s.pings.jitter, limit)
	}
	return silent, limit
}

// suspectDue returns when a host's silence will reach its limit.
func (s *Session) suspectDue() time.Duration {
	if s.hosting {
		if silent, limit := s.Silence(); silent < limit {
			return s.heardAt + limit
		}
	}
	return forever
}

// probeDue returns when a host should next be told that its frames are overdue.
func (s *Session) probeDue() time.Duration {
	if !s.hosting || !s.Up() {
		return forever
	}
	return max(s.heardAt+probeAfter, s.probedAt+hostKeepalive)
}

// Away reports whether the peer said that its player is looking elsewhere.
func (s *Session) Away() bool { return s.away }

// RTT is the smoothed round-trip time, or zero before the first sample.
func (s *Session) RTT() time.Duration { return s.pings.rtt }

// Backlog is the number of reliable bytes not yet acknowledged.
func (s *Session) Backlog() int { return len(s.outgoing.data) }

// Delivered reports whether every game message sent reliably has been acknowledged.
func (s *Session) Delivered() bool { return s.outgoing.acked >= s.outgoing.postsEnd }

// BeatNow sends a beat without waiting for the next.
func (s *Session) BeatNow() { s.urgent, s.beatAt = true, never }

// Send carries a message as the catalogue says.
func (s *Session) Send(message msgs.Message) {
	s.SendPacket(msgs.Encode(message))
}

// SendPacket is Send for a message that is encoded once for many peers.
func (s *Session) SendPacket(packet []byte) {
	s.mesh.tracePacket("to", s.contact.Player, packet)
	switch spec := msgs.Catalogue[packet[0]]; {
	case spec.Carriage == msgs.Reliable && s.Backlog() > MaxBacklog:
		s.Dismiss(msgs.ErrExpelled.Because("it stopped acknowledging"))
	case spec.Carriage == msgs.Reliable:
		s.outgoing.write(packet)
		if spec.Audience == msgs.ToChosen {
			s.outgoing.postsEnd = s.outgoing.end()
		}
	case !s.Up():
	case spec.Carriage == msgs.Once && len(s.notes) < maxWaiting:
		s.notes, s.urgent = append(s.notes, packet), true
	case spec.Carriage == msgs.Repeated && len(s.repeats) < maxWaiting:
		s.repeats = append(s.repeats, repeat{packet, flashRepeats})
	default:
		s.Drop(DropOverflow, nil)
	}
}

// Dismiss tells the peer why it is not wanted, and ends the session.
func (s *Session) Dismiss(reason *msgs.Refusal) {
	s.transmit(transport.Main, msgs.Encode(&msgs.YouQuit{Reason: *reason}))
	s.end()
}

func (s *Session) end() {
	if s.direct != nil {
		s.direct.retire()
	}
	s.ended, s.via = true, nil
}

// receive takes a packet from the peer's own link, or out of an envelope.
func (s *Session) receive(channel transport.Channel, packet []byte, direct bool) {
	s.meters.in.add(len(packet), s.mesh.now.Real)
	if len(packet) > 0 && msgs.Kind(packet[0]) == msgs.KindFrame {
		s.receiveFrame(channel, packet, direct)
		return
	}
	message, err := msgs.Decode(packet)
	if err == nil {
		s.mesh.tracePacket("from", s.contact.Player, packet)
	}
	switch m := message.(type) {
	case *msgs.Segment:
		if s.inEra(m.Eras) {
			s.receiveBytes(m.Offset, m.Data)
		}
	case *msgs.YouQuit:
		s.mesh.config.Owner.Dismissed(s, msgs.AsRefusal(&m.Reason))
	case *msgs.Envelope:
		if direct {
			s.onEnvelope(channel, m)
		} else {
			s.Drop(DropMalformed, errNestedEnvelope)
		}
	case nil:
		s.Drop(DropMalformed, err)
	default:
		s.Drop(DropMalformed, fmt.Errorf("a bare %T on a trusted link", m))
	}
}

// inEra reports whether a packet belongs to the present conversation, after
// starting a new one if the peer has.
func (s *Session) inEra(eras msgs.Eras) bool {
	if eras.Sender > s.eras.Receiver {
		if s.eras.Receiver != 0 {
			s.conversation = conversation{}
			s.mesh.config.Owner.Met(s)
		}
		s.eras.Receiver = eras.Sender
		s.BeatNow()
	}
	return eras == msgs.Eras{Sender: s.eras.Receiver, Receiver: s.eras.Sender}
}

// deliver takes a packet that came out of the MAIN stream or a frame.
func (s *Session) deliver(packet []byte, carriage msgs.Carriage) {
	if s.ended {
		return
	}
	message, err := msgs.Decode(packet)
	if err == nil && msgs.Catalogue[packet[0]].Carriage != carriage {
		err = fmt.Errorf("%T does not travel as %q", message, carriage)
	}
	if err != nil {
		s.Drop(DropMalformed, err)
		return
	}
	s.mesh.tracePacket("from", s.contact.Player, packet)
	switch m := message.(type) {
	case *msgs.Seek:
		s.onSeek(m)
	case *msgs.Offer:
		s.onOffer(m)
	case *msgs.Signal:
		if len(m.Data) > maxSignal {
			s.Drop(DropMalformed, errOversized)
			return
		}
		s.mesh.config.Network.Signal(transport.Address(s.contact.Address), m.Data)
	default:
		s.mesh.config.Owner.Received(s, message)
	}
}
