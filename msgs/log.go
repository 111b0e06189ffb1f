package msgs

import (
	"crypto/sha256"
	"time"
)

// Entry is one step of a match's history. It sets one of View, Join, Leave, Check,
// Request, Vote and Promote; with none set it is a tick, which only lets deadlines fire.
type Entry struct {
	Epoch Epoch
	Index uint64
	Time  time.Duration // match time
	Hash  Hash          // covers this entry and, through its parent's, all before it

	View    *View
	Join    *Applicant
	Leave   *Leave
	Check   *Check
	Request *Request
	Vote    *Vote
	// Promote makes a player an admin, in a match that has none left and passes the role on.
	Promote *PlayerID
}

// HashAfter returns the hash that the entry must have if it follows parent.
func (e Entry) HashAfter(parent Hash) Hash {
	e.Hash = parent
	return HashOf(entryShape.mustEncode(&e))
}

// HashOf returns the hash of data.
func HashOf(data []byte) Hash {
	sum := sha256.Sum256(data)
	return Hash(sum[:len(Hash{})])
}

// View is the first entry of an epoch.
type View struct {
	// Roster, if not empty, replaces the roster and starts a new lineage. Only the first
	// protocol logged one; replays still hold them.
	Roster []Applicant
	// Forked says that the peers left out may have confirmed other entries.
	Forked bool
	// Quit lists those of the peers left out that said goodbye. Like Roster, only the first
	// protocol logged it.
	Quit []PlayerID

	// Voters, if not empty, replaces the voters and starts a new lineage. Everyone else stays
	// present, without a vote.
	Voters []Applicant
	// Parent says how far the lineage that Voters leaves had got.
	Parent Branch
}

// Vote gives a player who is present a vote, or takes it away. Games never see it.
type Vote struct {
	Player PlayerID
	Stint  uint64
	Votes  bool
}

// Applicant is a peer that wants a seat.
type Applicant struct {
	Contact Contact
	// Stint rises whenever the peer gives up entries that it held. Like a restart,
	// that voids its vote until it has been seated again.
	Stint uint64
	Name  string
	Door  string // where the peer serves the page and signalling, if it does
}

// Leave takes a player off the roster.
type Leave struct {
	Player PlayerID
	Reason LeaveReason
}

// LeaveReason says why a player left the roster.
type LeaveReason uint8

// The reasons for leaving.
const (
	LeftQuit      LeaveReason = iota // said goodbye
	LeftTimeout                      // fell silent
	LeftKicked                       // was kicked or banned
	LeftRejoining                    // is back after a restart or a fork, and is seated anew
)

func (r LeaveReason) String() string {
	return nameOf(r, "quit", "timeout", "kicked", "rejoining")
}

// Check has every peer hash its state, and logs who should take over next.
type Check struct {
	Succession []uint8 // seats, best first
	// Play is the time since the last check, summed over the players who were present and awake.
	Play time.Duration
}

// Request is a player's wish, as the host ordered it.
type Request struct {
	Player      PlayerID
	Incarnation uint64
	Number      uint64
	Wish        Wish
	// Refusal is the host's own verdict. It is logged, not merely sent, so that a
	// later host cannot apply a request that its sender saw refused.
	Refusal *Refusal
}

// Wish is one of the game's actions or, if Amendment is set, one of the engine's.
type Wish struct {
	Action    uint16 // its place among the game's actions
	Body      []byte
	Amendment *Amendment
	// MaxCost, if set, is the most that the sender will pay.
	MaxCost *int64
}

// Amendment is a change to the roster. All but a change of one's own name need an admin.
type Amendment struct {
	Verb   Verb
	Player PlayerID
	Name   string // for Rename
	Rate   int    // for SetRate
}

// Verb is a kind of [Amendment].
type Verb uint8

// The kinds of amendment.
const (
	Kick Verb = iota
	Ban
	Unban
	Promote
	Demote
	Rename
	SetRate
	PassHost
	CloseMatch
	OpenMatch
	PreferHost
)

func (v Verb) String() string {
	return nameOf(v, "kick", "ban", "unban", "promote", "demote", "rename", "rate", "handover", "close_match", "open_match", "prefer_host")
}

func nameOf[T ~uint8](value T, names ...string) string {
	if int(value) < len(names) {
		return names[value]
	}
	return "unknown"
}

// Mark is a place in a log.
type Mark struct {
	Index uint64
	Hash  Hash
}

// Follow asks the host for every entry after the last one confirmed here.
type Follow struct {
	Epoch     Epoch
	Confirmed Mark
	Lineage   Lineage // of the confirmed entries
	Counter   uint64  // of the epoch that logged the last of them
	Name      string  // so that the host can turn a newcomer away before it sends the state
	// Stint is the sender's. The host's answers repeat it, so that a peer which has been to another
	// fork and back can tell them from answers to what it asked before.
	Stint uint64
}

// Append carries consecutive entries to a follower.
type Append struct {
	Epoch     Epoch
	Lineage   Lineage
	Confirmed uint64
	Entries   []Entry
	Stint     uint64 // of the [Follow] that it answers
}

// Snapshot starts a follower from a state instead of from entries.
type Snapshot struct {
	Epoch   Epoch
	Lineage Lineage
	// Diverged says that what the follower confirmed is not known to lead here.
	Diverged bool
	State    []byte
	Stint    uint64 // of the [Follow] that it answers
	// Values is for the layer above the log: the sender's newest value of each entity.
	Values []byte
}

// Enrol asks the host for a seat, once the sender has caught up.
type Enrol struct {
	Stint uint64
	Name  string
	Door  string
}

// Submit hands a request to the host.
type Submit struct {
	Epoch  Epoch
	After  uint64 // the sender's previous open request, or zero for its oldest
	Number uint64
	Wish   Wish
	// Confirmed is the sender's last confirmed index. A follower may confirm an entry before the
	// host does, and the host must not judge a request against less than its sender saw.
	Confirmed uint64
}

// ReqState asks a peer for its state, because the sender's differs from most.
type ReqState struct{}

// SetState answers a [ReqState].
type SetState struct {
	State []byte
}

// ReqTime probes the host's clock.
type ReqTime struct {
	Sent time.Duration // by the sender's own clock
}

// SetTime answers a [ReqTime].
type SetTime struct {
	Sent time.Duration
	Time time.Duration
}
