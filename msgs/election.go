package msgs

import "time"

// Ask finds out whether a takeover could succeed. It binds nobody and raises no
// epoch, so a peer with a bad link cannot disturb a working match.
//
// Within a lineage, [Beat.Doubts] answers that unasked. So a peer asks only the other side of a
// fork, by stating its own.
type Ask struct {
	Round     uint64
	Lineage   Lineage
	Confirmed uint64
	Side      *Side
}

// Side is what one side of a fork states of itself, for the heal.
type Side struct {
	// Branches holds the latest lineages of its history, oldest first, and ends with its present one.
	Branches []Branch
	// Play totals [Check.Play] over its whole history.
	Play time.Duration
	Host PlayerID
}

// MaxBranches is how many earlier lineages a history remembers. A side of that many fits a frame.
const MaxBranches = 24

// Branch says how far a history followed one lineage.
type Branch struct {
	Lineage Lineage
	// Held is the last entry of the lineage that is in the history.
	Held Position
	// Agreed is the last that a majority of two or more voters is known to have confirmed.
	Agreed Position
}

// Grant answers an [Ask] for a peer that has no working host either. This protocol sends none.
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
	// Last is where the sender's log ends. The promise counts once the claimant's ends no earlier.
	Last Position
	// Agreed is the sender's [Branch.Agreed] for the claim's lineage.
	Agreed Position
}

// Handover tells the receiver to claim the next epoch now, without asking.
type Handover struct {
	Epoch Epoch
	// Heir, if set, is the one that claims. Any other receiver promises to it at once, as if
	// Claim had come from there, which saves a trip.
	Heir  PlayerID
	Claim Claim
}
