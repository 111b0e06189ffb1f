// Package world holds an arena's actions: the things that players must agree on. Every field is
// a whole number, since they end up in the shared state.
package world

import (
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/space"
)

// Seat names a player in one byte: its seat plus one. Zero is nobody.
type Seat uint8

// Team is 1 to MaxTeams, or zero for none.
type Team uint8

// MaxTeams is the most teams in a match.
const MaxTeams = 4

// PickupID names one appearance of a pickup or a mine. It is never used again in a match, so a
// late claim cannot win the next one in the same place.
type PickupID uint32

// Take claims a pickup.
type Take struct {
	Pickup PickupID
}

// Drop puts down something that the sender carries, where anyone can take it.
type Drop struct {
	Item Item
	At   space.Point
}

// Spend uses up one round of a secondary weapon that has been fired.
type Spend struct {
	Item Item
}

// LayMine uses up a mine, and leaves it in the level.
type LayMine struct {
	At space.Point
}

// Detonate sets off a mine that the sender has come too near.
type Detonate struct {
	Mine PickupID
}

// ShipDied is a victim's report of its own death.
type ShipDied struct {
	Killer Seat
	Weapon ship.Weapon
	At     space.Point
}

// OpenDoor opens a door that the sender is at, or keeps it from closing on the sender.
type OpenDoor struct {
	Door uint8
}

// Trip sets off a trigger that the sender has flown into.
type Trip struct {
	Trigger uint8
}

// Score brings the flags that the sender carries home to its team's goal.
type Score struct{}

// Status is a player's part in the match.
type Status struct {
	Fighting bool // or else it watches
	Ready    bool
	Team     Team // zero keeps the present one, or joins the smallest
}

// BikeNum chooses the model of a player's ship.
type BikeNum struct {
	Bike uint8
}

// Bikes is the number of models.
const Bikes = 4

// NetSettings are how a match's combat uses the network.
type NetSettings struct {
	// TargetDecides has each ship judge the bolts that it sees, so that nobody is hit round a
	// corner. Otherwise the shooter judges and claims the hit, so that good aim always counts.
	TargetDecides bool
	// FullUpdates sends poses and hits as floats.
	FullUpdates bool
}

// NewRound ends the round that is being played, and starts one with these rules.
type NewRound struct {
	Rules Rules
	Level uint8 // its place in the rotation
}
