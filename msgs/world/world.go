// Package world holds an arena's actions: the things that players must agree on.
package world

import (
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/ship"
)

// PickupID names one appearance of a pickup. It is never used again in a match, so a
// late claim cannot win the next pickup in the same place.
type PickupID uint64

// Item is what a pickup gives.
type Item uint8

// The items.
const (
	Shield Item = iota
	Repair
	SpreadGun
	LanceGun
)

func (i Item) String() string {
	switch i {
	case Shield:
		return "shield"
	case Repair:
		return "repair"
	}
	weapon, _ := i.Weapon()
	return weapon.String()
}

// Weapon returns the gun that the item is, if it is one. A gun is carried until its
// holder loses it; other items are used up at once.
func (i Item) Weapon() (ship.Weapon, bool) {
	switch i {
	case SpreadGun:
		return ship.Spread, true
	case LanceGun:
		return ship.Lance, true
	}
	return ship.Pulse, false
}

// Take claims a pickup.
type Take struct {
	Pickup PickupID
}

// ShipDied is a victim's report of its own death.
type ShipDied struct {
	Killer msgs.PlayerID
	Weapon ship.Weapon
}
