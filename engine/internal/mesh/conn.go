package mesh

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// conn is a link, and how far it is trusted.
type conn struct {
	mesh    *Mesh
	link    transport.Link
	packets *rate.Limiter

	handshake *handshake // nil once it has ended, well or badly
	session   *Session   // nil before the handshake ends, and once the link is retired
	closeAt   time.Duration
	closed    bool
}

func (m *Mesh) accept(link transport.Link) {
	// A newcomer has nothing to check a caller against, so it talks only to those it called.
	expected := m.self.Match != nil ||
		slices.ContainsFunc(m.introductions, func(i introduction) bool { return i.address == link.Remote() })
	if !expected || len(m.conns) >= MaxLinks {
		link.Close()
		return
	}
	c := &conn{mesh: m, link: link, packets: rate.NewLimiter(packetRate, packetBurst), closeAt: m.now.Awake + handshakeTime}
	m.conns = append(m.conns, c)
	c.greet()
}

func (m *Mesh) conn(link transport.Link) *conn {
	for _, c := range m.conns {
		if c.link == link && !c.closed {
			return c
		}
	}
	return nil
}

var errOversized = errors.New("oversized packet")

func (c *conn) receive(channel transport.Channel, packet []byte) {
	c.mesh.uplink.Received(len(packet), c.mesh.now.Awake)
	switch s := c.session; {
	case s == nil && c.handshake != nil && channel == transport.Main:
		if err := c.continueHandshake(packet); err != nil {
			c.mesh.count(DropMalformed, string(c.link.Remote()), err)
			c.close()
		}
	case s == nil: // frames can overtake the handshake, or trail a retired link
	case !c.mesh.allow(c.packets, 1):
		s.Drop(DropFlood, nil)
	case len(packet) > msgs.MaxPacket:
		s.Drop(DropMalformed, errOversized)
	default:
		s.receive(channel, packet, true)
	}
}

func (c *conn) send(message msgs.Message) {
	c.mesh.sendUnasked(c.link, transport.Main, msgs.Encode(message))
}

// retire stops using the link, and closes it once what was sent has had time to leave.
func (c *conn) retire() {
	if c.session != nil {
		c.session.route.direct = nil
	}
	c.session, c.handshake, c.closeAt = nil, nil, c.mesh.now.Awake+closeDelay
}

func (c *conn) close() {
	c.retire()
	c.closed = true
	c.link.Close()
}
