package game

import (
	"fmt"
	"strings"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/chat"
	"github.com/peerfray/peerfray/msgs/world"
)

// realm is the arena as chat's commands see it.
type realm struct{ *arena.Arena }

// Area makes one area of all the rooms that sound carries between.
func (r realm) Area(m *engine.Match, player engine.PlayerID) (string, bool) {
	_, index, flies := r.Locate(m, player)
	level := r.World.Get(m).Level()
	if room := level.Room(index); room.Soundproof {
		return room.Name, flies
	}
	return level.Name, flies
}

func (r realm) Guild(m *engine.Match, player engine.PlayerID) int {
	w := r.World.Get(m)
	if f := w.Fighter(w.Find(player)); f != nil {
		return int(f.Team)
	}
	return 0
}

func (r realm) Swap(a, b engine.Player) engine.Step {
	return r.Arena.Swap.With(world.Swap{A: arena.SeatOf(a), B: arena.SeatOf(b)})
}

func (r realm) CommandPet(m *engine.Match, pet string, order chat.PetOrder, name string) (engine.Step, error) {
	at, _, _ := r.Locate(m, m.Self())
	orders := map[chat.PetOrder]world.Order{chat.PetStay: world.Stay, chat.PetFollow: world.Follow, chat.PetAttack: world.Attack}
	return r.Arena.CommandPet.With(world.CommandPet{Pet: pet, Order: orders[order], At: at.Round(), NewName: name}), nil
}

func (r realm) Destinations(m *engine.Match) (names []string) {
	for _, room := range r.World.Get(m).Level().Rooms {
		names = append(names, room.Name)
	}
	return names
}

func (r realm) Warp(m *engine.Match, who engine.Player, destination string) (engine.Step, error) {
	room, known := r.World.Get(m).Level().RoomNamed(destination)
	if !known {
		return engine.Step{}, fmt.Errorf("there is no room %q; there are %s", destination, strings.Join(r.Destinations(m), ", "))
	}
	return r.Arena.Warp.With(world.Warp{Who: arena.SeatOf(who), Room: room}), nil
}

func (r realm) adjust(who engine.Player, stat world.Stat, value int) engine.Step {
	return r.Adjust.With(world.Adjust{Who: arena.SeatOf(who), Stat: stat, Value: int32(value)})
}

func (r realm) AddExperience(who engine.Player, amount int) (engine.Step, error) {
	return r.adjust(who, world.Experience, amount), nil
}

func (r realm) AddGold(who engine.Player, amount int) (engine.Step, error) {
	return r.adjust(who, world.Gold, amount), nil
}

func (r realm) SetAttribute(who engine.Player, name string, value int, maximum bool) (engine.Step, error) {
	stat, itsMaximum, err := world.ParseAttribute(name)
	if maximum {
		stat = itsMaximum
	}
	return r.adjust(who, stat, value), err
}

func (r realm) SetAbility(who engine.Player, name string, level int) (engine.Step, error) {
	stat, err := world.ParseAbility(name)
	return r.adjust(who, stat, level), err
}

func (r realm) Give(who engine.Player, name string) (engine.Step, error) {
	item, err := world.ParseItem(name)
	return r.Arena.Give.With(world.Give{Who: arena.SeatOf(who), Item: item}), err
}

// SetWeather changes it everywhere for an admin who is nowhere.
func (r realm) SetWeather(m *engine.Match, name string) (engine.Step, error) {
	weather, err := world.ParseWeather(name)
	_, room, flies := r.Locate(m, m.Self())
	if !flies {
		room = 0
	}
	return r.Arena.SetWeather.With(world.SetWeather{Weather: weather, Room: room, Everywhere: !flies}), err
}
