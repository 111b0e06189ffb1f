package game

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/chat"
	"github.com/peerfray/peerfray/msgs/world"
)

// TeamNames and BikeNames are in order of number.
var (
	TeamNames = []string{"red", "blue", "green", "gold"}
	BikeNames = []string{"dart", "manta", "wasp", "anvil"}
)

func choice(name string, choices ...string) chat.Param {
	return chat.Param{Name: name, Choices: func(*engine.Match) []string { return choices }}
}

func pick(word string, choices []string) (int, error) {
	i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, word) })
	if i < 0 {
		return 0, fmt.Errorf("%q is none of: %s", word, strings.Join(choices, ", "))
	}
	return i, nil
}

func (h chatHooks) commands() []chat.Command { return append(h.playerCommands(), h.adminCommands()...) }

// status changes one part of the player's status, as it will be after those changes that are pending.
func (h chatHooks) status(c *chat.Call, change func(*world.Status)) engine.Step {
	f := &h.World.Predicted(c.Match).Fighters[c.Player.Seat]
	status := world.Status{Fighting: f.Fighting, Ready: f.Ready}
	change(&status)
	return h.Status.With(status)
}

func (h chatHooks) playerCommands() []chat.Command {
	return []chat.Command{
		{Names: []string{"ready"}, Help: "Says that you are ready for the next round, or no longer are.", Run: func(c *chat.Call) error {
			return c.Submit(h.status(c, func(s *world.Status) { s.Ready = !s.Ready }), nil)
		}},
		{Names: []string{"watch"}, Help: "Gives up your ship, to watch.", Run: func(c *chat.Call) error {
			return c.Submit(h.status(c, func(s *world.Status) { s.Fighting = false }), nil)
		}},
		{Names: []string{"play"}, Help: "Stops watching, and takes a ship.", Run: func(c *chat.Call) error {
			return c.Submit(h.status(c, func(s *world.Status) { s.Fighting = true }), nil)
		}},
		{Names: []string{"team"}, Params: []chat.Param{choice("team", TeamNames...)}, Help: "Changes your team.", Run: func(c *chat.Call) error {
			team, err := pick(c.Args[0].Text, TeamNames)
			return c.Submit(h.status(c, func(s *world.Status) { s.Team = world.Team(team + 1) }), err)
		}},
		{Names: []string{"bike"}, Params: []chat.Param{choice("bike", BikeNames...)}, Help: "Changes the model of your ship.", Run: func(c *chat.Call) error {
			bike, err := pick(c.Args[0].Text, BikeNames)
			return c.Submit(h.BikeNum.With(world.BikeNum{Bike: uint8(bike)}), err)
		}},
		// These two are left to the engine's permissions, which an admin can extend with /permit.
		{Names: []string{"pause"}, Help: "Pauses the match, if your group may.", Run: func(c *chat.Call) error { return c.Await(c.Match.Pause()) }},
		{Names: []string{"resume"}, Help: "Ends a pause, if your group may.", Run: func(c *chat.Call) error { return c.Await(c.Match.Resume()) }},
	}
}

func (h chatHooks) adminCommands() []chat.Command {
	judges, forms, switches := []string{"shooter", "target"}, []string{"short", "full"}, []string{"no", "yes"}
	groups := chat.Param{Name: "group", Choices: func(m *engine.Match) (names []string) {
		for _, group := range m.Groups() {
			names = append(names, string(group))
		}
		return names
	}}
	commands := []chat.Command{
		{
			Names: []string{"mode"}, Help: "Starts a round in another mode, and for ctf in a variant.", Run: h.changeMode,
			Params: []chat.Param{choice("mode", "deathmatch", "team", "flagchase", "ctf", "bounty"), {Name: "variant", Optional: true}},
		},
		{Names: []string{"level"}, Params: []chat.Param{{Name: "level", Choices: h.levels}}, Help: "Starts a round on a level.", Run: func(c *chat.Call) error {
			level, err := pick(c.Args[0].Text, h.levels(c.Match))
			return c.Submit(h.NewRound.With(world.NewRound{Rules: h.World.Get(c.Match).Rules, Level: uint8(level)}), err)
		}},
		{Names: []string{"rate"}, Params: []chat.Param{{Name: "hertz", Type: chat.Number}}, Help: "Sets the updates a second.", Run: func(c *chat.Call) error {
			return c.Await(c.Match.SetRate(c.Args[0].Number))
		}},
		{Names: []string{"collisions"}, Params: []chat.Param{choice("judge", judges...)}, Help: "Says who decides that a shot has hit.", Run: func(c *chat.Call) error {
			judge, err := pick(c.Args[0].Text, judges)
			return c.Submit(h.NetSettings.With(world.NetSettings{TargetDecides: judge == 1, FullUpdates: h.World.Predicted(c.Match).Net.FullUpdates}), err)
		}},
		{Names: []string{"packets"}, Params: []chat.Param{choice("form", forms...)}, Help: "Has ships sent quantised, or in full.", Run: func(c *chat.Call) error {
			form, err := pick(c.Args[0].Text, forms)
			return c.Submit(h.NetSettings.With(world.NetSettings{TargetDecides: h.World.Predicted(c.Match).Net.TargetDecides, FullUpdates: form == 1}), err)
		}},
		{Names: []string{"group"}, Params: []chat.Param{{Name: "player", Type: chat.PlayerName}, groups}, Help: "Moves a player to a group.", Run: func(c *chat.Call) error {
			return c.Await(c.Match.SetGroup(c.Args[0].Player.ID, engine.Group(c.Args[1].Text)))
		}},
		{
			Names: []string{"permit"}, Params: []chat.Param{groups, {Name: "action"}, choice("allowed", switches...)}, Help: "Allows or denies a group an action, such as pause.",
			Run: func(c *chat.Call) error {
				allowed, err := pick(c.Args[2].Text, switches)
				if err != nil {
					return err
				}
				return c.Await(c.Match.Permit(engine.Group(c.Args[0].Text), c.Args[1].Text, allowed == 1))
			},
		},
	}
	for i := range commands {
		commands[i].Admin = true
	}
	return commands
}

func (h chatHooks) levels(m *engine.Match) (names []string) {
	for _, level := range h.World.Get(m).Levels {
		names = append(names, level.Name)
	}
	return names
}

func (h chatHooks) changeMode(c *chat.Call) error {
	w := h.World.Get(c.Match)
	mode, unknownMode := world.ParseMode(c.Args[0].Text)
	variant, unknownVariant := world.ParseVariant(cmp.Or(c.Args[1].Text, world.Standard.String()))
	round := world.NewRound{Rules: w.Rules, Level: w.LevelIndex}
	if round.Rules.Mode, round.Rules.Variant = mode, variant; mode == world.Deathmatch {
		round.Rules.Teams = 0
	}
	return c.Submit(h.NewRound.With(round), cmp.Or(unknownMode, unknownVariant))
}

func (h chatHooks) scripts() map[string]func(chat.Script) error {
	peach := [3]uint8{255, 225, 100}
	return map[string]func(chat.Script) error{
		"announce": func(s chat.Script) error {
			if s.Argument == "" {
				return errors.New("say what: /script announce, TEXT")
			}
			return s.Announce(s.Argument, peach)
		},
		"armoury": func(s chat.Script) error {
			var problems []error
			for _, player := range s.Match.Players() {
				if seat := arena.SeatOf(player); h.World.Get(s.Match).Fighter(seat).Active() {
					problems = append(problems, s.Await(h.Arena.Give.Submit(s.Match, world.Give{Who: seat, Item: world.TitanMissile})))
				}
			}
			return errors.Join(append(problems, s.Announce("The armoury is open: a titan for every ship", peach))...)
		},
	}
}

// roll is the one command that the demo leaves to the hook for unknown ones.
func roll(_ engine.Player, command, arguments string) (string, bool) {
	sides, err := strconv.Atoi(arguments)
	if err != nil || sides < 2 {
		sides = 6
	}
	return fmt.Sprintf("You roll a %d, of %d.", 1+rand.IntN(sides), sides), command == "roll"
}
