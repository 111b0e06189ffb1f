package msgs

import "errors"

// Refusal is a "no" that can cross the wire. Two refusals match under
// [errors.Is] when their codes do.
type Refusal struct {
	Code    string // short and stable, for programs
	Message string // the cause, for people
}

const (
	maxRefusalCode    = 32
	maxRefusalMessage = 300
)

// The engine's own refusals.
var (
	ErrFull          = &Refusal{"full", "the match is full"}
	ErrNotOpen       = &Refusal{"not_open", "the match is closed to newcomers"}
	ErrWrongPassword = &Refusal{"wrong_password", "wrong password"}
	ErrWrongVersion  = &Refusal{"wrong_version", "the match runs a different version"}
	ErrWrongMatch    = &Refusal{"wrong_match", "the peer that answered is not in the match with this code"}
	ErrUnknownCode   = &Refusal{"unknown_code", "no match has this code"}
	ErrUnreachable   = &Refusal{"unreachable", "cannot reach the tracker"}
	ErrNoRoute       = &Refusal{"no_route", "no route to the match"}
	ErrKicked        = &Refusal{"kicked", "kicked from the match"}
	ErrBanned        = &Refusal{"banned", "banned from the match"}
	ErrReplaced      = &Refusal{"replaced", "this player is in the match from another program or tab"}
	ErrExpelled      = &Refusal{"expelled", "dropped for sending bad input"}
	ErrForbidden     = &Refusal{"forbidden", "not permitted"}
	ErrPaused        = &Refusal{"paused", "the match is paused"}
	ErrCoolingDown   = &Refusal{"cooling_down", "too soon after the last time"}
	ErrCannotAfford  = &Refusal{"cannot_afford", "not enough funds"}
	ErrTooExpensive  = &Refusal{"too_expensive", "the price has gone up"}
	ErrNameTaken     = &Refusal{"name_taken", "another player has that name"}
	ErrInvalid       = &Refusal{"invalid", "malformed input"}
	ErrTooLarge      = &Refusal{"too_large", "too large"}
	ErrBusy          = &Refusal{"busy", "too much is waiting to be sent"}
	ErrNoSuchPlayer  = &Refusal{"no_such_player", "no such player in the match"}
	ErrNotPlaying    = &Refusal{"not_playing", "this peer is not in the match"}
	ErrOutcomeLost   = &Refusal{"unknown", "the request may or may not have been applied"}
)

func (r *Refusal) Error() string { return r.Message }

// Is reports whether target is a refusal with the same code.
func (r *Refusal) Is(target error) bool {
	other, ok := target.(*Refusal)
	return ok && other.Code == r.Code
}

// Because returns the same refusal with a detail added to its message.
func (r *Refusal) Because(detail string) *Refusal {
	return &Refusal{r.Code, r.Message + ": " + detail}
}

// AsRefusal turns any error into a refusal that is safe to send and to show.
func AsRefusal(err error) *Refusal {
	code := "refused"
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		code = CleanText(refusal.Code, maxRefusalCode)
	}
	return &Refusal{code, CleanText(err.Error(), maxRefusalMessage)}
}
