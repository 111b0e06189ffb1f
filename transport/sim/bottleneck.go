package sim

import (
	"time"

	"github.com/peerfray/peerfray/transport"
)

// What WebRTC and the layers under it add to each datagram, which holds up to datagramPayload, and
// the size of SCTP's acknowledgement of every second one.
const (
	datagramOverhead = 103
	datagramPayload  = 1150
	ackSize          = 99
)

// Bottleneck is a modem: it carries so many bytes a second, queues the rest, and drops what would
// have to wait too long. The zero value has no limit.
type Bottleneck struct {
	Rate  int
	Queue time.Duration
	// Offered and Carried count bytes on the wire, before and after the drops.
	Offered, Carried int

	freeAt time.Duration
}

// Pass offers bytes at a time, and returns how long they take to get through. A test may call it
// to stand for other traffic.
func (b *Bottleneck) Pass(bytes int, now time.Duration) (wait time.Duration, passes bool) {
	if b.Offered += bytes; b.Rate > 0 {
		if b.freeAt-now > b.Queue {
			return 0, false
		}
		b.freeAt = max(b.freeAt, now) + time.Duration(bytes)*time.Second/time.Duration(b.Rate)
		wait = b.freeAt - now
	}
	b.Carried += bytes
	return wait, true
}

type modem struct{ up, down Bottleneck }

// Uplink returns what everything from an address goes through, for the caller to change.
func (n *Network) Uplink(address transport.Address) *Bottleneck { return &n.modem(address).up }

// Downlink returns what everything to an address goes through, for the caller to change.
func (n *Network) Downlink(address transport.Address) *Bottleneck { return &n.modem(address).down }

func (n *Network) modem(address transport.Address) *modem {
	if n.modems[address] == nil {
		n.modems[address] = &modem{}
	}
	return n.modems[address]
}

func datagrams(packet []byte) int { return max(1, (len(packet)+datagramPayload-1)/datagramPayload) }

// enqueue puts a packet through the sender's uplink and the receiver's downlink.
func (l *link) enqueue(packet []byte) (wait time.Duration, passes bool) {
	now, bytes := l.node.network.now, len(packet)+datagrams(packet)*datagramOverhead
	up, passes := l.node.modem.up.Pass(bytes, now)
	if !passes || l.path.Cut {
		return up, passes
	}
	down, passes := l.far.node.modem.down.Pass(bytes, now)
	return max(up, down), passes
}

// acknowledge loads the receiver's uplink as SCTP would.
func (l *link) acknowledge(packet []byte) {
	l.unacknowledged += datagrams(packet)
	if acks := l.unacknowledged / 2; acks > 0 {
		l.unacknowledged %= 2
		l.node.modem.up.Pass(acks*ackSize, l.node.network.now)
	}
}
