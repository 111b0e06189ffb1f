package mesh

import (
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// Route says how packets reach a peer.
type Route string

// The routes.
const (
	RouteNone   Route = "none"
	RouteDirect Route = "direct"
	RouteTURN   Route = "turn"
	RoutePeer   Route = "peer"
)

// route is a session's ways to its peer.
type route struct {
	direct          *conn
	linkedAt        time.Duration // when direct was trusted
	directAt        time.Duration // the last frame on it
	hearsUsDirectly bool

	via   *Session // the neighbour that relays, while direct does not work
	viaAt time.Duration

	lastCarrier *conn
	dial, seek  backoff
}

// backoff spaces out attempts at something that keeps failing.
type backoff struct{ at, gap time.Duration }

func (b *backoff) due(now, soonest, latest time.Duration) bool {
	if now < b.at {
		return false
	}
	b.gap = max(soonest, min(b.gap*3/2, latest))
	b.at = now + b.gap
	return true
}

func (s *Session) heardDirectly() bool {
	return s.direct != nil && s.mesh.now.Awake-s.directAt < s.patience()-rerouteMargin
}

func (s *Session) linked() bool { return s.hearsUsDirectly && s.heardDirectly() }

// carrier returns the link on which the next packet leaves, or nil.
func (s *Session) carrier() *conn {
	if s.via != nil && !s.linked() {
		return s.via.direct
	}
	return s.direct
}

// Route returns the route in use.
func (s *Session) Route() Route {
	switch {
	case !s.Up() || s.carrier() == nil:
		return RouteNone
	case s.carrier() != s.direct:
		return RoutePeer
	case s.direct.link.ThroughTURN():
		return RouteTURN
	}
	return RouteDirect
}

func (s *Session) transmit(channel transport.Channel, packet []byte) {
	carrier := s.carrier()
	if carrier != s.lastCarrier {
		s.lastCarrier = carrier
		s.budget.reroute()
	}
	s.meters.out.add(len(packet), s.mesh.now.Real)
	switch carrier {
	case nil:
	case s.direct:
		carrier.link.Send(channel, packet)
	default:
		carrier.link.Send(channel, s.seal(channel, packet))
	}
}

// findRoute keeps trying for a direct link, and for a relay in the meantime.
func (s *Session) findRoute() {
	if s.linked() {
		s.via, s.dial, s.seek = nil, backoff{}, backoff{}
		return
	}
	m, now := s.mesh, s.mesh.now.Awake
	if s.via != nil && !s.via.linked() {
		s.via = nil
	}
	if !s.wanted {
		return
	}
	address := transport.Address(s.contact.Address)
	broken := s.direct == nil || now-s.linkedAt > redialAfter && (now-s.directAt > redialAfter || s.via != nil && now-s.viaAt > redialAfter)
	if broken && s.dial.due(now, dialSoonest, dialLatest) &&
		!slices.ContainsFunc(m.conns, func(c *conn) bool { return c.handshake != nil && c.link.Remote() == address }) {
		m.config.Network.Dial(address)
	}
	if s.via != nil && s.Up() {
		s.seek = backoff{}
	} else if slices.ContainsFunc(m.sessions, (*Session).linked) && s.seek.due(now, seekSoonest, seekLatest) {
		packet := msgs.Encode(&msgs.Seek{Player: s.contact.Player})
		for _, neighbour := range m.sessions {
			if neighbour.linked() {
				neighbour.SendPacket(packet)
			}
		}
	}
}
