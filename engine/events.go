package engine

import "github.com/peerfray/peerfray/msgs"

// Event is something that [Match.Poll] reports: [Ready], [Joined], [Renamed], [Left],
// [HostChanged], [GainedHost], [LostHost], [Confirmed], [Refused], [Received], [Missed], [CaughtUp],
// [Reset], [Panicked] or [Closed]. A game may ignore any of them.
type Event interface{ event() }

// Ready is the first event of a peer that has joined. A [Joined] follows for each
// player in the match, this one included.
type Ready struct{}

// Joined reports a player who has taken a seat, or come back to one.
type Joined struct{ Player Player }

// Renamed reports a player's new name.
type Renamed struct {
	Player Player
	Was    string
}

// Left reports a player who has quit, been kicked, restarted, or been silent for longer than the
// match's silence limit. A takeover or a fork does not cause one. It can be this player, if the
// others did not hear it for that long; the engine then seats it again by itself.
type Left struct {
	Player Player
	// Reason is "quit", "timeout", "kicked" or "rejoining".
	Reason string
}

// HostChanged comes before the first entry of a new epoch.
type HostChanged struct {
	Host  PlayerID
	Epoch uint64
	// Forked says that this side plays on without a majority. If the others are
	// alive, one side will get a [Reset] when they meet.
	Forked bool
}

// Confirmed reports an entry of the log, which has just been applied. Every peer
// sees the same ones in the same order.
type Confirmed struct {
	Index uint64
	Hash  Hash // of this entry and all before it
	// Kind is the name of an action, or one of the engine's own: "view", "join",
	// "leave", "check", "tick", "kick", "ban", "unban", "promote", "demote", "rename", "rate",
	// "handover", "close_match", "open_match", "prefer_host", "pause", "resume", "set_group",
	// "permit", and "refused" for a request that had no effect. A "promote" may also be the host's
	// own doing, in a match that passes the role on when no admin is left.
	Kind string
	// Player sent the request, or joined or left. For other entries it is the host.
	Player PlayerID
	// Subject is the player whom a kick, a ban, a promotion or the like is about.
	Subject PlayerID
	// Action holds an action's parameters, as the type that it was defined with. It is nil for
	// "close_match", "open_match" and "prefer_host", unless they are a game's actions of those names.
	Action any
	// Result is that of a request, whoever sent it.
	Result Result
	// Request is not zero if the entry grants a request of this peer's.
	Request Request
}

// Refused ends a request of this peer's that had no effect, or, with
// [ErrOutcomeLost], one whose effect is not known.
type Refused struct {
	Request Request
	Kind    string
	Action  any
	Result  Result
	// Err is the result's status and message, as an error.
	Err *Refusal
}

// Received delivers a message from another player.
type Received struct {
	From PlayerID
	Kind string // the message's name
	// Value has the type that the message was defined with.
	Value any
}

// Missed says that messages from a player were dropped, reliable ones included, because the
// game had left too many of them unpolled.
type Missed struct {
	From     PlayerID
	Messages int
}

// CaughtUp says that the states jumped ahead to Index, because this peer or its game
// fell too far behind to be told of every entry. Nothing was undone.
type CaughtUp struct{ Index uint64 }

// Reset says that the states were replaced, and that entries seen here may have been
// undone. Rebuild whatever was derived from them. [Reset.Undone] lists this player's own.
type Reset struct {
	Index uint64
	// Desync is true if this peer's state had come to differ from the others', and
	// false if its side lost a fork.
	Desync bool
	// Incomplete says that requests older than those in [Reset.Undone] may have been undone too.
	// A peer remembers its latest 4,096, or 4 MiB of them.
	Incomplete bool

	undone *[]Undone // a pointer, so that events can be compared
}

// Panicked reports a bug in the game: one of its rules or hooks panicked. What it had written was
// taken back, its action or join was refused with [ErrInvalid], and the match goes on. Every peer
// reports a panic in an entry, just before that entry's [Confirmed]. Only the host reports one in
// Admit or Approve, and one in a preview is only logged.
type Panicked struct {
	// Rule is the name of an action or a state, and which of its functions ran: "sow.Execute",
	// "farm.Tick", or "farm.Funds" for that hook and the methods of what it returns.
	Rule    string
	Message string
	Stack   string
}

// Closed is the last event.
type Closed struct {
	// Err is nil if this peer left by choice.
	Err error
}

// Request identifies one submission by this peer. Each ends in exactly one
// [Confirmed] or [Refused], and those that apply do so in the order of submission.
type Request uint64

// Hash is a digest of a log or a state.
type Hash = msgs.Hash

func (Ready) event()       {}
func (Joined) event()      {}
func (Left) event()        {}
func (Renamed) event()     {}
func (Missed) event()      {}
func (HostChanged) event() {}
func (Confirmed) event()   {}
func (Refused) event()     {}
func (Received) event()    {}
func (CaughtUp) event()    {}
func (Reset) event()       {}
func (Panicked) event()    {}
func (Closed) event()      {}
