package game

import (
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
)

// leeway is how far the host lets a player's view differ from its own.
const leeway = 70

var (
	errMissed = &engine.Refusal{Code: "missed", Message: "the enemy was not there"}
	errTooFar = &engine.Refusal{Code: "too_far", Message: "the hero is too far away"}
)

// hit says which enemy a player shot, and when and where the player saw it.
type hit struct {
	Enemy engine.EntityID
	Breed Breed
	When  time.Duration
	Where spot
}

func hitOn(e engine.Entity[Enemy]) hit { return hit{e.ID, e.Value.Breed, e.At, e.Value.Pos.spot()} }

// claims are a player's requests that have had no answer yet.
type claims []claim

type claim struct {
	kind    string
	id      engine.EntityID
	request engine.Request
}

func (c claims) has(kind string, id engine.EntityID) bool {
	return slices.ContainsFunc(c, func(open claim) bool { return open.kind == kind && open.id == id })
}

// make submits a claim unless it is open already. One that cannot be sent is as good as refused.
func (c *claims) make(kind string, id engine.EntityID, submit func() (engine.Request, error)) {
	if c.has(kind, id) {
		return
	}
	if request, err := submit(); err == nil {
		*c = append(*c, claim{kind, id, request})
	}
}

func (c *claims) settle(request engine.Request) {
	*c = slices.DeleteFunc(*c, func(open claim) bool { return open.request == request })
}

func unclaimed[T any](c claims, kind string, all iter.Seq[engine.Entity[T]]) []engine.Entity[T] {
	return slices.DeleteFunc(slices.Collect(all), func(e engine.Entity[T]) bool { return c.has(kind, e.ID) })
}

// Passing reports whether an error from [Peer.Frame] is one to play on through: the player is
// between seats, or has too many requests open.
func Passing(err error) bool {
	return errors.Is(err, engine.ErrNotPlaying) || errors.Is(err, engine.ErrBusy)
}
