package msgs

// Ask finds out whether a takeover could succeed. It binds nobody and raises no
// epoch, so a peer with a bad link cannot disturb a working match.
type Ask struct {
	Round     uint64
	Lineage   Lineage
	Confirmed uint64
}

// Grant answers an [Ask] for a peer that has no working host either.
type Grant struct {
	Round   uint64
	Counter uint64 // of the highest epoch that the sender knows
}

// Claim asks for promises to follow the sender in a new epoch.
type Claim struct {
	Counter uint64
	Lineage Lineage
	// Fork says that the sender will go on with or without a majority.
	Fork      bool
	Confirmed uint64
	Last      Position
}

// Position is where a log ends. Of two logs, the one that ends later holds
// everything confirmed that the other holds.
type Position struct {
	Counter uint64
	Index   uint64
}

// After reports whether p is later than other.
func (p Position) After(other Position) bool {
	return p.Counter > other.Counter || p.Counter == other.Counter && p.Index > other.Index
}

// Promise binds the sender to accept nothing from an older epoch. It doubles as
// a [Follow] and an [Enrol], which saves the new host a round trip.
type Promise struct {
	Follow Follow
	Enrol  Enrol
	// Tail holds the entries after the claim's confirmed one, if the sender's log
	// ends later than the claimant's.
	Tail []Entry
}

// Handover tells the receiver to claim the next epoch now, without asking.
type Handover struct {
	Epoch Epoch
}
