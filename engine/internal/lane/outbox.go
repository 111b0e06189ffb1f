package lane

import "github.com/peerfray/peerfray/msgs"

// Outbox is the lanes to a peer.
type Outbox struct {
	Lanes [Count]Sender

	ends  Ends
	turns uint64
	bulk  []byte // the bulk lane's stream, where it has yet to be compressed
}

// NewOutbox returns empty lanes.
func NewOutbox(ends Ends) Outbox { return Outbox{ends: ends} }

// route returns a packet's lane, and whether it takes a turn. Entries mean nothing before the
// snapshot that they follow, so those two keep their order although their lanes differ.
func route(packet []byte) (lane Lane, ordered bool) {
	switch msgs.Catalogue[packet[0]] {
	case snapshot:
		return Bulk, true
	case entries:
		return Log, true
	case state:
		return Bulk, false
	case post:
		return Posts, false
	}
	return Log, false
}

var (
	snapshot = msgs.SpecOf(&msgs.Snapshot{})
	entries  = msgs.SpecOf(&msgs.Append{})
	state    = msgs.SpecOf(&msgs.SetState{})
	post     = msgs.SpecOf(&msgs.Post{})
)

// Write queues a packet in the lane for its kind.
func (o *Outbox) Write(packet []byte) {
	var turn uint64
	lane, ordered := route(packet)
	if ordered {
		o.turns++
		turn = o.turns
	}
	switch s := &o.Lanes[lane]; lane {
	case Bulk:
		o.bulk = appendPacket(o.bulk, turn, packet)
		o.Refill()
	case Log:
		s.data = appendPacket(s.data, turn, o.ends.abbreviate(packet))
	case Posts:
		s.data = appendPacket(s.data, turn, packet)
	}
}

// Refill compresses enough of the bulk lane for its next segment.
func (o *Outbox) Refill() {
	// One chunk at a time, since a state of zeros would otherwise be compressed all at once.
	if s := &o.Lanes[Bulk]; len(o.bulk) > 0 && s.Waiting() < msgs.MaxSegment {
		chunk := o.bulk[:min(len(o.bulk), chunkSize)]
		s.data = appendPacket(s.data, 0, compress(chunk))
		if o.bulk = o.bulk[len(chunk):]; len(o.bulk) == 0 {
			o.bulk = nil
		}
	}
}

// Backlog is the number of a lane's bytes not yet acknowledged.
func (o *Outbox) Backlog(lane Lane) int {
	if lane == Bulk {
		return o.Lanes[lane].Backlog() + len(o.bulk)
	}
	return o.Lanes[lane].Backlog()
}
