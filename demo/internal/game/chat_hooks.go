package game

import (
	"fmt"
	"strings"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/chat"
	"github.com/peerfray/peerfray/msgs/world"
)

// chatHooks let the built-in chat commands see and change the arena.
type chatHooks struct{ *arena.Arena }

// Area makes one area of all the rooms that sound carries between.
func (h chatHooks) Area(m *engine.Match, player engine.PlayerID) (string, bool) {
	_, index, flies := h.Locate(m, player)
	level := h.World.Get(m).Level()
	if room := level.Room(index); room.Soundproof {
		return room.Name, flies
	}
	return level.Name, flies
}

func (h chatHooks) Guild(m *engine.Match, player engine.PlayerID) int {
	w := h.World.Get(m)
	if f := w.Fighter(w.Find(player)); f != nil {
		return int(f.Team)
	}
	return 0
}

func (h chatHooks) Swap(a, b engine.Player) engine.Step {
	return h.Arena.Swap.With(world.Swap{A: arena.SeatOf(a), B: arena.SeatOf(b)})
}

func (h chatHooks) CommandPet(m *engine.Match, pet string, order chat.PetOrder, name string) (engine.Step, error) {
	at, _, _ := h.Locate(m, m.Self())
	orders := map[chat.PetOrder]world.Order{chat.PetStay: world.Stay, chat.PetFollow: world.Follow, chat.PetAttack: world.Attack}
	return h.Arena.CommandPet.With(world.CommandPet{Pet: pet, Order: orders[order], At: at.Round(), NewName: name}), nil
}

func (h chatHooks) Destinations(m *engine.Match) (names []string) {
	for _, room := range h.World.Get(m).Level().Rooms {
		names = append(names, room.Name)
	}
	return names
}

func (h chatHooks) Warp(m *engine.Match, who engine.Player, destination string) (engine.Step, error) {
	room, known := h.World.Get(m).Level().RoomNamed(destination)
	if !known {
		return engine.Step{}, fmt.Errorf("there is no room %q; there are %s", destination, strings.Join(h.Destinations(m), ", "))
	}
	return h.Arena.Warp.With(world.Warp{Who: arena.SeatOf(who), Room: room}), nil
}

func (h chatHooks) adjust(who engine.Player, stat world.Stat, value int) engine.Step {
	return h.Adjust.With(world.Adjust{Who: arena.SeatOf(who), Stat: stat, Value: int32(value)})
}

func (h chatHooks) AddExperience(who engine.Player, amount int) (engine.Step, error) {
	return h.adjust(who, world.Experience, amount), nil
}

func (h chatHooks) AddGold(who engine.Player, amount int) (engine.Step, error) {
	return h.adjust(who, world.Gold, amount), nil
}

func (h chatHooks) SetAttribute(who engine.Player, name string, value int, maximum bool) (engine.Step, error) {
	stat, itsMaximum, err := world.ParseAttribute(name)
	if maximum {
		stat = itsMaximum
	}
	return h.adjust(who, stat, value), err
}

func (h chatHooks) SetAbility(who engine.Player, name string, level int) (engine.Step, error) {
	stat, err := world.ParseAbility(name)
	return h.adjust(who, stat, level), err
}

func (h chatHooks) Give(who engine.Player, name string) (engine.Step, error) {
	item, err := world.ParseItem(name)
	return h.Arena.Give.With(world.Give{Who: arena.SeatOf(who), Item: item}), err
}

// SetWeather changes it everywhere for an admin who is nowhere.
func (h chatHooks) SetWeather(m *engine.Match, name string) (engine.Step, error) {
	weather, err := world.ParseWeather(name)
	_, room, flies := h.Locate(m, m.Self())
	if !flies {
		room = 0
	}
	return h.Arena.SetWeather.With(world.SetWeather{Weather: weather, Room: room, Everywhere: !flies}), err
}
