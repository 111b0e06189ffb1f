package engine

import "github.com/peerfray/peerfray/msgs"

// Refusal is an error with a code, which keeps its meaning on other peers. Return
// one from an action's rules to let the sender tell refusals apart: two match under
// [errors.Is] when their codes do.
type Refusal = msgs.Refusal

// Reasons for which a join fails or a match closes.
var (
	ErrFull          error = msgs.ErrFull
	ErrNotOpen       error = msgs.ErrNotOpen // see [Match.SetOpen]
	ErrWrongPassword error = msgs.ErrWrongPassword
	ErrWrongVersion  error = msgs.ErrWrongVersion // another game, version or set of definitions
	ErrWrongMatch    error = msgs.ErrWrongMatch   // whoever answered does not hold the code's key
	ErrUnknownCode   error = msgs.ErrUnknownCode
	ErrUnreachable   error = msgs.ErrUnreachable // the tracker does not answer
	ErrNoRoute       error = msgs.ErrNoRoute     // the tracker answers, and the players do not
	ErrKicked        error = msgs.ErrKicked
	ErrBanned        error = msgs.ErrBanned
	ErrReplaced      error = msgs.ErrReplaced // the same identity is playing elsewhere
	ErrExpelled      error = msgs.ErrExpelled // this peer kept sending bad input
)

// Reasons for which a call or a request is refused.
var (
	ErrTooLarge     error = msgs.ErrTooLarge
	ErrBusy         error = msgs.ErrBusy // too much is queued; try again later
	ErrNoSuchPlayer error = msgs.ErrNoSuchPlayer
	ErrNotPlaying   error = msgs.ErrNotPlaying // not yet joined, leaving, or closed
	ErrForbidden    error = msgs.ErrForbidden
	ErrInvalid      error = msgs.ErrInvalid
	ErrPaused       error = msgs.ErrPaused
	ErrCoolingDown  error = msgs.ErrCoolingDown
	ErrCannotAfford error = msgs.ErrCannotAfford
	ErrTooExpensive error = msgs.ErrTooExpensive // see [Step.AtMost]
	ErrNameTaken    error = msgs.ErrNameTaken
	// ErrOutcomeLost ends a request whose answer this peer will never see, because
	// it left or jumped to a snapshot. The request applies once or not at all.
	ErrOutcomeLost error = msgs.ErrOutcomeLost
)
