package msgs

// Segment is a piece of the numbered MAIN byte stream between two peers. The
// stream holds length-prefixed packets. Numbering it ourselves lets it move to
// another link or relay without loss, and lets a [Frame] carry copies.
type Segment struct {
	Eras   Eras
	Offset uint64
	Data   []byte
	// Lane says which of three such streams it is: 0 for the log and all else, 1 for [Post], and
	// 2 for [Snapshot] and [SetState].
	Lane uint8
}

// Eras ties a packet to one conversation. A peer that has forgotten the other
// starts a higher era, and both then number everything from zero.
type Eras struct {
	Sender   uint64
	Receiver uint64 // zero until the sender has heard from the receiver
}

// Seek asks a neighbour to relay to a player whom the sender cannot reach.
type Seek struct {
	Player PlayerID
}

// Offer says that the sender will relay to the peer on the card.
type Offer struct {
	Card Card
}

// Envelope is a [Frame] or a [Segment] on its way through a relay, sealed with a
// key that only its two ends have.
type Envelope struct {
	Delivered bool     // false on the way to the relay, true on the way from it
	Peer      PlayerID // the far end: first the receiver, then the sender
	Counter   uint64
	Sealed    []byte
}

// Signal carries WebRTC signalling through the mesh, so that links can be opened
// and repaired with no tracker.
type Signal struct {
	Data []byte
}

// Post is one of a game's reliable messages.
type Post struct {
	Message uint16 // its place among the game's messages
	Body    []byte
}

// Flash is one of a game's unreliable messages.
type Flash Post
