package arena

import (
	"fmt"
	"slices"
	"strings"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

// Pet is an orbiting gun in a player's service.
type Pet struct {
	Name  string
	Order world.Order
	Post  space.Point // where it stays, if told to
}

// maxPetName is in characters.
const maxPetName = 12

// petNames has one more than a player can have.
var petNames = [...]string{"Pip", "Dot", "Zip", "Bolt", "Fizz", "Jot", "Kit", "Nib", "Tig"}

// pets returns the player's pet with a name, or with none all of them.
func (w *World) pets(seat world.Seat, name string) (pets []*Pet) {
	for slot := range w.Carried(seat) {
		if slot.Pet != nil && (name == "" || strings.EqualFold(slot.Pet.Name, name)) {
			pets = append(pets, slot.Pet)
		}
	}
	return pets
}

func (w *World) freePetName(seat world.Seat) string {
	return petNames[slices.IndexFunc(petNames[:], func(name string) bool { return len(w.pets(seat, name)) == 0 })]
}

func (w *World) canCommandPet(at engine.Context, c world.CommandPet) error {
	seat := SeatOf(at.Player)
	switch pets := w.pets(seat, c.Pet); {
	case len(pets) == 0:
		return ErrNoPet
	case c.Order > world.Attack:
		return invalid("there is no such order")
	case c.NewName == "":
	case c.NewName != msgs.CleanText(c.NewName, maxPetName):
		return invalid(fmt.Sprintf("a pet's name has at most %d characters", maxPetName))
	case len(pets) > 1 || len(w.pets(seat, c.NewName)) > 0:
		return invalid("no two of a player's pets have the same name")
	}
	return nil
}

func (w *World) commandPet(at engine.Context, c world.CommandPet) {
	for _, pet := range w.pets(SeatOf(at.Player), c.Pet) {
		if c.NewName != "" {
			pet.Name = c.NewName
		} else {
			pet.Order, pet.Post = c.Order, c.At
		}
	}
}
