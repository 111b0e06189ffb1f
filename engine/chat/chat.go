// Package chat gives a game speech, slash commands, parties, trades and moderation, with no
// server to vouch for a line. It is built on package engine's public API, and follows
// RealmCrafter's chat.
//
// A line's speaker is the link that it came by. Its kind and text travel as separate fields, its
// style is the receiver's to choose, and its text is cleaned on arrival. So no player can speak
// as another or as the system, or reach a terminal with an escape sequence. A private line goes
// to its recipients alone, and never into the log or a replay.
//
// Define a [Chat] with the game, and open a [Session] for each match.
package chat

import (
	"github.com/peerfray/peerfray/engine"
)

// Options say what a game adds to chat. Commands that need a part of the world which the game
// does not supply are left out.
type Options struct {
	Areas      Areas
	Guilds     Guilds
	Trading    Trading
	Pets       Pets
	Warps      Warps
	Characters Characters
	Items      Items
	Weather    Weather

	// Commands are the game's own.
	Commands []Command
	// Scripts are what /script runs, by name. Only an admin can.
	Scripts map[string]func(Script) error
	// Unknown is offered each command that nothing else has, whoever typed it, and so is given
	// no means to act on the match. It returns a reply, or false to decline.
	Unknown func(player engine.Player, command, arguments string) (reply string, handled bool)
	// Version is this build's answer to /version.
	Version string
}

// Areas say who is where. Without them everyone is in one.
type Areas interface {
	// Area returns where a player is. One who is nowhere, such as a spectator, hears and is
	// heard everywhere.
	Area(m *engine.Match, player engine.PlayerID) (name string, somewhere bool)
}

// Guilds say who is on which team.
type Guilds interface {
	// Guild returns a player's, or zero for none.
	Guild(m *engine.Match, player engine.PlayerID) int
}

// Trading exchanges what two players carry.
type Trading interface {
	// Swap is called from a rule, so it must be deterministic. The step runs as part of the
	// trade's acceptance, and need not be permitted to players.
	Swap(a, b engine.Player) engine.Step
}

// Pets take orders. As with the interfaces below, chat submits the step that a method returns,
// and tells the player of its result or of the error.
type Pets interface {
	// CommandPet takes "" for all pets.
	CommandPet(m *engine.Match, pet string, order PetOrder, argument string) (engine.Step, error)
}

// PetOrder is what a pet is told.
type PetOrder string

// The orders. Only the last has an argument.
const (
	PetStay   PetOrder = "stay"
	PetFollow PetOrder = "follow"
	PetAttack PetOrder = "attack"
	PetName   PetOrder = "name"
)

// Warps move players.
type Warps interface {
	Destinations(m *engine.Match) []string
	Warp(m *engine.Match, who engine.Player, destination string) (engine.Step, error)
}

// Characters have experience, gold, attributes and abilities.
type Characters interface {
	AddExperience(who engine.Player, amount int) (engine.Step, error)
	AddGold(who engine.Player, amount int) (engine.Step, error)
	SetAttribute(who engine.Player, attribute string, value int, maximum bool) (engine.Step, error)
	SetAbility(who engine.Player, ability string, level int) (engine.Step, error)
}

// Items can be made out of nothing.
type Items interface {
	Give(who engine.Player, item string) (engine.Step, error)
}

// Weather can be changed.
type Weather interface {
	// SetWeather changes it where this player is, to "sun", "rain", "snow", "fog", "wind" or "storm".
	SetWeather(m *engine.Match, weather string) (engine.Step, error)
}

// Chat is the definitions that chat adds to a game.
type Chat struct {
	options  Options
	commands []Command

	speech, whisper *engine.Message[speech]
	probe           map[engine.Delivery]*engine.Message[probe]

	state    *engine.State[sharedState]
	offer    *engine.Action[proposal]
	answer   *engine.Action[answer]
	leave    *engine.Action[leaveParty]
	mute     *engine.Action[setMute]
	announce *engine.Action[announcement]
}

// New adds chat to a game.
func New(game *engine.Game, options Options) *Chat {
	c := &Chat{
		options: options,
		speech:  engine.NewMessage[speech](game, "speech", engine.Reliable).Replayed(),
		whisper: engine.NewMessage[speech](game, "whisper", engine.Reliable),
		probe: map[engine.Delivery]*engine.Message[probe]{
			engine.Reliable:   engine.NewMessage[probe](game, "probe", engine.Reliable),
			engine.Unreliable: engine.NewMessage[probe](game, "quick_probe", engine.Unreliable),
		},
	}
	c.defineState(game)
	for _, command := range builtIn() {
		if command.needs == nil || command.needs(&options) {
			c.commands = append(c.commands, command)
		}
	}
	c.commands = append(c.commands, options.Commands...)
	return c
}
