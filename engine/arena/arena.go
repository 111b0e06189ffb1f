// Package arena is a shooter's rules and netcode: ships, shots, deaths, scores, and
// pickups that have exactly one winner. It is built on package engine's public API.
//
// Each player flies its own ship and streams it. A shooter decides what it hit, and a
// victim declares its own death; the host orders deaths and claims to pickups. So play
// feels local, and members are trusted not to cheat. The design follows Forsaken's.
//
// Poses are three-dimensional on the wire, and a [Pilot] flies in the plane Z = 0.
package arena

import (
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/world"
)

// Arena is the definitions that a shooter adds to its game.
type Arena struct {
	World *engine.State[World]
	Ships *engine.Stream[ship.Update]
	Take  *engine.Action[world.Take]

	died  *engine.Action[world.ShipDied]
	shots *engine.Message[ship.Shot]
	hits  *engine.Message[ship.Hit]
}

// Refusals of a claim to a pickup.
var (
	ErrGone   = &engine.Refusal{Code: "gone", Message: "the pickup is gone"}
	ErrTooFar = &engine.Refusal{Code: "too_far", Message: "the ship is not near the pickup"}
)

// claimReach is how far from a pickup the host lets a claimant be. It covers the second
// for which a claim can wait out a change of host, at top speed.
const claimReach = 450

// New adds an arena to a game. A match is played on its founder's level.
func New(game *engine.Game, level Level) *Arena {
	a := &Arena{
		Ships: engine.NewStream[ship.Update](game, "ship"),
		shots: engine.NewMessage[ship.Shot](game, "shot", engine.Unreliable),
		hits:  engine.NewMessage[ship.Hit](game, "hit", engine.Reliable),
	}
	a.World = engine.NewState(game, "arena", engine.Hooks[World]{
		New:      func() World { return newWorld(level) },
		Left:     (*World).left,
		Released: (*World).released,
		Deadline: (*World).nextRespawn,
		Tick:     (*World).respawn,
	})
	a.Take = engine.NewAction(a.World, "take", engine.Rules[World, world.Take]{
		Admit: a.admitTake, Query: (*World).canTake, Execute: (*World).take,
	})
	a.died = engine.NewAction(a.World, "died", engine.Rules[World, world.ShipDied]{Execute: (*World).died})
	return a
}

func (a *Arena) admitTake(w *World, at engine.Admission, take world.Take) error {
	slot := w.slotOf(take.Pickup)
	if slot == nil {
		return ErrGone
	}
	// A host that has yet to see the ship gives it the benefit of the doubt.
	if claimant, seen := a.Ships.Seen(at, at.Player.ID); seen && claimant.Position.Sub(slot.At.Vector()).Length() > claimReach {
		return ErrTooFar
	}
	return nil
}
