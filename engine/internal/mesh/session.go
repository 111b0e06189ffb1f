package mesh

import (
	"time"

	"github.com/peerfray/peerfray/engine/internal/budget"
	"github.com/peerfray/peerfray/engine/internal/delta"
	"github.com/peerfray/peerfray/engine/internal/lane"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// Session is the conversation with one run of another player's program.
//
// Its parts keep the state and make the decisions, and know nothing of each other. The session
// only wires them together: outwards in send_frames.go and send_lanes.go, and inwards in receive.go.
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

	eras msgs.Eras // as this end sends them
	conversation
	arrivals sequenceWindow

	live   liveness
	route  route
	box    sealedBox
	pings  pings
	meters meters
	gauge  budget.Gauge
	budget budget.Budget
	quotas quotas

	laneTurn  int           // whose turn it is among the lanes of a class
	stirredAt time.Duration // when the game last had anything for the peer, or from it
}

// conversation is the parts that start again from nothing with an era.
type conversation struct {
	sequence uint16 // of the last frame sent
	pacer    pacer
	schedule schedule
	values   delta.Receiver
	outbox   lane.Outbox
	inbox    lane.Inbox
	notes    noteQueue
	repeats  repeatQueue
	repeated repeatFilter
}

func newConversation(self, peer msgs.PlayerID) conversation {
	return conversation{outbox: lane.NewOutbox(lane.Ends{self, peer}), inbox: lane.NewInbox(lane.Ends{peer, self})}
}

func (m *Mesh) open(contact msgs.Contact) *Session {
	s := &Session{
		Seat: -1, mesh: m, contact: contact, wantedAt: m.now.Awake, begunAt: m.now.Awake,
		live: newLiveness(), route: newRoute(), meters: newMeters(), budget: budget.New(), quotas: newQuotas(),
		conversation: newConversation(m.self.card.Contact.Player, contact.Player), stirredAt: m.now.Awake,
		box: sealedBox{self: m.self.card.Contact.Player, peer: contact.Player},
	}
	if old := m.Session(contact.Player); old != nil {
		s.wanted = old.wanted
		old.Dismiss(msgs.ErrReplaced)
	}
	m.lastEra++
	// A later session's frames are ordered after all of an earlier one's.
	s.eras.Sender, s.arrivals = m.lastEra, sequenceWindow{order: m.lastEra << 40}
	m.sessions = append(m.sessions, s)
	m.uplink.MakeRoom(m.now.Awake)
	m.config.Owner.Met(s)
	return s
}

// Contact says who is at the other end.
func (s *Session) Contact() msgs.Contact { return s.contact }

// Up reports whether each end has heard the other lately.
func (s *Session) Up() bool { return !s.ended && s.live.up(s.mesh.now.Awake, s.patience()) }

// Silence returns how long ago the last frame came, by any route and on the awake clock, and the
// silence after which a host at the other end should be suspected. The limit adapts to the link,
// and is never longer than the silence after which the session is down.
func (s *Session) Silence() (silent, limit time.Duration) {
	return s.mesh.now.Awake - s.live.heardAt, s.live.limit(s.pings.jitter, s.patience())
}

// Away reports whether the peer said that its player is looking elsewhere.
func (s *Session) Away() bool { return s.live.away }

// RTT is the smoothed round-trip time, or zero before the first sample.
func (s *Session) RTT() time.Duration { return s.pings.rtt }

// Route returns the route in use.
func (s *Session) Route() Route {
	if !s.Up() {
		return RouteNone
	}
	return s.route.kind(s.carrier())
}

// Measure returns the session's measures.
func (s *Session) Measure() Measures {
	measures := s.meters.measure(s.mesh.now.Real)
	measures.RTT, measures.Jitter, measures.Budget = s.pings.rtt, s.pings.jitter, int(s.rate())
	return measures
}

// Backlog is the number of reliable bytes not yet acknowledged, apart from the game's messages.
func (s *Session) Backlog() int { return s.outbox.Backlog(lane.Log) + s.outbox.Backlog(lane.Bulk) }

// Posts is the number of bytes of the game's reliable messages not yet acknowledged.
func (s *Session) Posts() int { return s.outbox.Backlog(lane.Posts) }

// Download returns how much has arrived of a state that the peer is sending, and its size.
func (s *Session) Download() (arrived, size int) { return s.inbox.Download() }

// BeatNow sends a beat without waiting for the next.
func (s *Session) BeatNow() {
	s.pacer.needBeat()
	s.pacer.hurry()
}

// Send carries a message as the catalogue says.
func (s *Session) Send(message msgs.Message) {
	s.SendPacket(msgs.Encode(message))
}

// SendPacket is Send for a message that is encoded once for many peers.
func (s *Session) SendPacket(packet []byte) {
	s.mesh.tracePacket("to", s.contact.Player, packet)
	spec := msgs.Catalogue[packet[0]]
	if spec.Audience == msgs.ToChosen {
		s.stir()
	}
	switch {
	case spec.Carriage == msgs.Reliable && s.Backlog() > MaxBacklog:
		s.Dismiss(msgs.ErrExpelled.Because("it stopped acknowledging"))
	case spec.Carriage == msgs.Reliable:
		s.outbox.Write(packet)
	case !s.Up():
	case spec.Carriage == msgs.Once && s.notes.push(packet):
		s.pacer.hurry()
	case spec.Carriage == msgs.Repeated && s.repeats.push(packet):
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
	s.route.close()
	s.ended = true
}

func (s *Session) patience() time.Duration {
	return s.live.rest + patience(s.pings.jitter, s.live.away, s.mesh.beat.Away)
}

// lively reports whether the peer was heard, or heard of, in the last few seconds.
func (s *Session) lively() bool {
	return s.mesh.now.Awake-max(s.live.heardAt, s.begunAt) < strangerSilence
}

func (s *Session) linked() bool { return s.route.linked(s.mesh.now.Awake, s.patience()) }

func (s *Session) carrier() *conn { return s.route.carrier(s.mesh.now.Awake, s.patience()) }

// transmit puts a packet on the route, sealed if a neighbour carries it.
func (s *Session) transmit(channel transport.Channel, packet []byte) {
	m, carrier := s.mesh, s.carrier()
	if s.route.use(carrier) {
		s.gauge = budget.Gauge{} // its round trips were another path's
	}
	s.meters.out.add(len(packet), m.now.Real)
	switch carrier {
	case nil:
	case s.route.direct:
		carrier.link.Send(channel, packet)
	default:
		m.sealed++
		carrier.link.Send(channel, msgs.Encode(s.box.seal(channel, m.sealed, packet)))
	}
}
