package sim

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	"github.com/peerfray/peerfray/transport"
)

const (
	// retransmitDelay is how long MAIN stalls for a loss. Some stalls take
	// longStall, as every one does on pion v3.
	retransmitDelay = 300 * time.Millisecond
	longStall       = time.Second
	longStallChance = 0.1
	// iceTimeout is how long a link survives with nothing getting through.
	iceTimeout = 30 * time.Second
)

// link is one end of a connection.
type link struct {
	node    *Node
	far     *link
	path    *Path // towards far
	binding []byte
	closed  bool

	queue          []queued // MAIN packets on their way, oldest first
	backlog        int
	deliveredAt    time.Duration
	unacknowledged int // datagrams that have arrived
}

type queued struct {
	packet  []byte
	sentAt  time.Duration // when it was through the queues
	dropped bool          // by one of them
}

func connect(a, b *Node) {
	n := a.network
	binding := binary.BigEndian.AppendUint64(nil, n.random.Uint64())
	near := &link{node: a, path: n.Path(a.address, b.address), binding: binding, deliveredAt: n.now}
	far := &link{node: b, path: n.Path(b.address, a.address), binding: binding, deliveredAt: n.now}
	near.far, far.far = far, near
	a.links, b.links = append(a.links, near), append(b.links, far)
	a.emit(transport.Event{Kind: transport.Opened, Link: near})
	b.emit(transport.Event{Kind: transport.Opened, Link: far})
}

func (l *link) Remote() transport.Address { return l.far.node.address }
func (l *link) Binding() []byte           { return l.binding }
func (l *link) ThroughTURN() bool         { return false }

func (l *link) Backlog(channel transport.Channel) int {
	if channel == transport.Main {
		return l.backlog
	}
	return 0
}

func (l *link) Send(channel transport.Channel, packet []byte) {
	n := l.node.network
	if l.closed {
		return
	}
	if n.Tap != nil {
		n.Tap(l.node.address, l.Remote(), channel, packet)
	}
	if l.path.Cut && n.now-l.deliveredAt > iceTimeout {
		l.sever(0)
		n.After(0, func() { l.node.emit(transport.Event{Kind: transport.Closed, Link: l}) })
		return
	}
	packet = bytes.Clone(packet)
	if channel == transport.Main {
		wait, passes := l.enqueue(packet)
		l.queue, l.backlog = append(l.queue, queued{packet, n.now + wait, !passes}), l.backlog+len(packet)
		if len(l.queue) == 1 {
			l.transmit()
		}
		return
	}
	l.cast(packet)
	if n.chance(n.conditions(l.path).Duplicate) {
		l.cast(packet)
	}
}

func (l *link) cast(packet []byte) {
	n := l.node.network
	wait, passes := l.enqueue(packet)
	if delay, arrives := n.cross(l.path); passes && arrives {
		n.After(wait+delay, func() { l.deliver(transport.Bikes, packet) })
	}
}

// transmit tries the oldest MAIN packet. Those behind it are already in flight,
// so they follow at once if their own delay has passed.
func (l *link) transmit() {
	n := l.node.network
	if l.closed || l.far.closed {
		return
	}
	if oldest := &l.queue[0]; oldest.dropped {
		n.At(oldest.sentAt+retransmitDelay, func() {
			wait, passes := l.enqueue(l.queue[0].packet)
			l.queue[0].sentAt, l.queue[0].dropped = n.now+wait, !passes
			l.transmit()
		})
		return
	}
	delay, arrives := n.cross(l.path)
	if !arrives {
		stall := retransmitDelay
		if n.chance(longStallChance) {
			stall = longStall
		}
		l.queue[0].sentAt += stall
		n.At(max(l.queue[0].sentAt, n.now+delay+time.Millisecond), l.transmit)
		return
	}
	n.At(l.queue[0].sentAt+delay, func() {
		packet := l.queue[0].packet
		l.queue, l.backlog = l.queue[1:], l.backlog-len(packet)
		if len(l.queue) > 0 {
			l.transmit()
		}
		if !l.closed {
			l.deliver(transport.Main, packet)
		}
	})
}

func (l *link) deliver(channel transport.Channel, packet []byte) {
	if !l.far.closed {
		l.deliveredAt = l.node.network.now
		l.far.acknowledge(packet)
		l.far.node.emit(transport.Event{Kind: transport.Received, Link: l.far, Channel: channel, Data: packet})
	}
}

func (l *link) Close() {
	delay, arrives := l.node.network.cross(l.path)
	if !arrives {
		delay = iceTimeout
	}
	l.sever(delay)
}

// sever ends this end now. The far end finds out after a delay.
func (l *link) sever(delay time.Duration) {
	if l.closed {
		return
	}
	l.release()
	l.node.network.After(delay, func() {
		if far := l.far; !far.closed {
			far.release()
			far.node.emit(transport.Event{Kind: transport.Closed, Link: far})
		}
	})
}

func (l *link) release() {
	l.closed = true
	l.node.links = slices.DeleteFunc(l.node.links, func(other *link) bool { return other == l })
}
