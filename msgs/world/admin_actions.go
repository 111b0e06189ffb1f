package world

import "github.com/peerfray/peerfray/msgs/space"

// Warp moves a ship to a room.
type Warp struct {
	Who  Seat
	Room uint8
}

// Give makes an item out of nothing, as if a player had picked it up.
type Give struct {
	Who  Seat
	Item Item
}

// Swap exchanges all that two players carry, except flags and the bounty.
type Swap struct {
	A, B Seat
}

// Adjust sets one of a player's numbers, or adds to its experience or gold.
type Adjust struct {
	Who   Seat
	Stat  Stat
	Value int32
}

// Stat is one of a player's numbers.
type Stat uint8

// The stats. Speed is a percentage. The last three are abilities, with a level.
const (
	Experience Stat = iota
	Gold
	Hull
	ShieldCharge
	Speed
	MaxHull
	MaxShield
	MaxSpeed
	TurboLevel
	RegenLevel
	ArmourLevel

	Stats // their number
)

var statNames = names[Stat]{"xp", "gold", "hull", "shield", "speed", "max hull", "max shield", "max speed", "turbo", "regen", "armour"}

func (s Stat) String() string { return statNames.of(s) }

// ParseAttribute returns the hull, shield or speed by name, and the stat that is its maximum.
func ParseAttribute(text string) (attribute, maximum Stat, err error) {
	i, err := statNames[Hull:MaxHull].parse("attribute", text)
	return Hull + i, MaxHull + i, err
}

// ParseAbility returns the ability with a name.
func ParseAbility(text string) (Stat, error) {
	i, err := statNames[TurboLevel:].parse("ability", text)
	return TurboLevel + i, err
}

// SetWeather changes the weather in a room, or in all.
type SetWeather struct {
	Weather    Weather
	Room       uint8
	Everywhere bool
}

// Weather is what falls or blows in a room.
type Weather uint8

// The kinds of weather. Wind and storms push ships along.
const (
	Sun Weather = iota
	Rain
	Snow
	Fog
	Wind
	Storm
)

var weatherNames = names[Weather]{"sun", "rain", "snow", "fog", "wind", "storm"}

func (w Weather) String() string { return weatherNames.of(w) }

// ParseWeather returns the weather with a name.
func ParseWeather(text string) (Weather, error) { return weatherNames.parse("weather", text) }

// CommandPet gives an order or a name to one of the sender's orbiting guns, or to all.
type CommandPet struct {
	Pet     string // empty for all
	Order   Order
	At      space.Point // where to stay
	NewName string      // if set, the order is ignored
}

// Order is what an orbiting gun does.
type Order uint8

// The orders.
const (
	Follow Order = iota // circle the ship, and fire when it does
	Stay                // guard a place
	Attack              // circle the ship, and fire at whoever is near
)
