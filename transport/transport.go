// Package transport is what a peer needs from a network: links that move bytes.
//
// It promises nothing about who is at the other end. Peers prove that themselves,
// and tie the proof to the link with [Link.Binding].
package transport

// Address names one peer on a network for as long as its program runs.
type Address string

// Channel is one of a link's two lanes. They are not ordered against each other.
type Channel uint8

const (
	// Main delivers packets once and in order. It may stall for seconds, and what
	// is still on its way when the link closes is lost.
	Main Channel = iota
	// Bikes may lose, repeat and reorder packets.
	Bikes
)

func (c Channel) String() string {
	if c == Main {
		return "MAIN"
	}
	return "BIKES"
}

// Link is a connection to one peer. No method blocks.
type Link interface {
	Remote() Address
	// Binding is the same at both ends, and differs if anyone sits between them.
	Binding() []byte
	// ThroughTURN reports whether a TURN server carries the link.
	ThroughTURN() bool
	// Send does not keep packet after it returns.
	Send(channel Channel, packet []byte)
	// Backlog is the number of bytes sent and not yet known to have left or arrived.
	Backlog(channel Channel) int
	// Close ends the link. It may be called more than once.
	Close()
}

// Network opens links. No method blocks; results arrive as an [Event].
type Network interface {
	// Dial tries for a new link, even if an old one stands. It does nothing while
	// an attempt is under way, and a failure is silent: the caller dials again.
	Dial(to Address)
	// Signal takes data from an [Event] of kind [Signalling] at the other end.
	Signal(from Address, data []byte)
}

// Event is something that happened on a network. A link's first event is
// [Opened]; anything after its [Closed] is to be ignored.
type Event struct {
	Kind    EventKind
	Link    Link    // for all but Signalling
	Channel Channel // for Received
	Data    []byte  // for Received and Signalling; the receiver may keep it
	To      Address // for Signalling
}

// EventKind tells the kinds of [Event] apart.
type EventKind uint8

// The kinds of event.
const (
	Opened EventKind = iota
	Received
	Closed
	// Signalling asks for Data to be carried to another peer's [Network.Signal], by
	// any means. It may be lost or arrive twice.
	Signalling
)
