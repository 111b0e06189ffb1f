// Package msgs is peerfray's wire: the types that peers exchange, the
// [Catalogue] that says how each travels and who may send it, and their codecs.
//
// A packet is one [Kind] byte and a body. A [Frame] is bit-packed. Every other
// body is msgpack with structs as arrays, and is checked against the [Shape] of
// its type as it is decoded. Decoding returns an error for any bad input,
// and allocates in proportion to the bytes that really arrived.
//
// The package says what is well formed. Whether a message makes sense now is
// for its receiver to judge.
package msgs

// Protocol changes whenever peers of two builds could misread each other.
const Protocol = 2

// Sizes that both ends of a link must agree on.
const (
	// MaxPlayers is the number of seats in a match.
	MaxPlayers = 16
	// MaxFrame keeps a frame in one datagram, even inside a relay's envelope.
	MaxFrame = 1024
	// MaxSegment is the largest MAIN chunk that every browser accepts.
	MaxSegment = 16<<10 - 128
	// MaxPacket is a segment with its header and a relay's envelope.
	MaxPacket = 16 << 10
	// MaxSnapshot bounds a match's whole encoded state.
	MaxSnapshot = 16 << 20
	// MaxMessage bounds one message on MAIN; the largest holds a snapshot.
	MaxMessage = MaxSnapshot + 1<<10
	// MaxAction bounds an action's encoded parameters.
	MaxAction = 16 << 10
	// MaxDepth bounds the nesting of any encoded value.
	MaxDepth = 16
)
