package world

import "github.com/peerfray/peerfray/msgs/ship"

// Item is what a pickup gives.
type Item uint8

// The items. Those before SpreadGun are used up at once; the rest are carried.
const (
	Shield Item = iota
	Repair
	Cloak
	Overdrive
	SpreadGun
	LanceGun
	Missiles
	TitanMissile
	Mines
	OrbitingGun
	PowerPod
	Flag
	Bounty
)

var itemNames = names[Item]{
	"shield", "repair", "cloak", "overdrive", "spread", "lance", "missile", "titan", "mine", "orbiter", "power", "flag", "bounty",
}

func (i Item) String() string { return itemNames.of(i) }

// ParseItem returns the item with a name. The flag and the bounty belong to their modes, and have none.
func ParseItem(text string) (Item, error) { return itemNames[:Flag].parse("item", text) }

// Carried reports whether the item stays with whoever takes it.
func (i Item) Carried() bool { return i >= SpreadGun }

// Weapon returns the weapon that the item is, or the pulse gun if it is none.
func (i Item) Weapon() ship.Weapon {
	if i >= SpreadGun && i <= Mines {
		return ship.Spread + ship.Weapon(i-SpreadGun)
	}
	return ship.Pulse
}

// Rounds returns how often a secondary weapon can be fired, and zero for any other item.
func (i Item) Rounds() uint8 {
	switch i {
	case Missiles, Mines:
		return 3
	case TitanMissile:
		return 1
	}
	return 0
}
