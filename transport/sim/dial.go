package sim

import (
	"time"

	"github.com/peerfray/peerfray/transport"
)

// The signals of one attempt, in order. The dialler sends the first and the last.
const (
	knock = iota
	offer
	answer
	signals
)

const (
	// linkTrips is the number of one-way trips that ICE, DTLS and SCTP take.
	linkTrips = 9
	// signalPatience is how long an attempt waits for its next signal before a dial replaces it.
	signalPatience = 2 * time.Second
)

// attempt is a dial whose signals are on their way.
type attempt struct {
	id      byte
	awaits  byte
	movedAt time.Duration
}

// Dial opens a link if, after some round trips, both directions are open.
func (node *Node) Dial(to transport.Address) {
	n := node.network
	other := n.nodes[to]
	if other == nil || other == node || node.dialling[other] || other.dialling[node] {
		return
	}
	if !n.Signalling {
		node.open(other, signals+linkTrips)
		return
	}
	for _, a := range []*attempt{node.attempts[other], other.attempts[node]} {
		if a != nil && a.awaits != knock && a.awaits != signals && n.now-a.movedAt < signalPatience {
			return
		}
	}
	a := node.attempts[other]
	if a == nil {
		a = &attempt{}
		node.attempts[other] = a
	}
	if a.awaits != knock {
		*a = attempt{id: a.id + 1}
	}
	node.signal(to, a)
}

func (node *Node) signal(to transport.Address, a *attempt) {
	event := transport.Event{Kind: transport.Signalling, To: to, Data: []byte{a.id, a.awaits}}
	node.network.After(0, func() { node.emit(event) })
}

// Signal takes the next signal of an attempt, and ignores any other. Without
// [Network.Signalling] there are none.
func (node *Node) Signal(from transport.Address, data []byte) {
	other := node.network.nodes[from]
	if other == nil || node.dead || len(data) != 2 {
		return
	}
	a := other.attempts[node]
	if data[1] == offer {
		a = node.attempts[other]
	}
	if a == nil || a.id != data[0] || a.awaits != data[1] {
		return
	}
	if a.awaits, a.movedAt = a.awaits+1, node.network.now; a.awaits < signals {
		node.signal(from, a)
	} else if !node.dialling[other] && !other.dialling[node] {
		other.open(node, linkTrips)
	}
}

func (node *Node) open(other *Node, trips int) {
	n := node.network
	out, back := n.Path(node.address, other.address), n.Path(other.address, node.address)
	if out.Cut || back.Cut {
		return
	}
	var setup time.Duration
	for range trips {
		delay, arrives := n.cross(out)
		if setup += delay; !arrives {
			setup += retransmitDelay / 2
		}
	}
	node.dialling[other] = true
	n.After(setup, func() {
		delete(node.dialling, other)
		if !node.dead && !other.dead && !out.Cut && !back.Cut {
			connect(node, other)
		}
	})
}
