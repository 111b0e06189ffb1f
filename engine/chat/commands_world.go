package chat

import (
	"slices"
	"strings"

	"github.com/peerfray/peerfray/engine"
)

var (
	petOrders = [][]string{{string(PetStay), "wait"}, {string(PetFollow), "come"}, {string(PetAttack)}, {string(PetName)}}
	weathers  = [][]string{
		{"sun", "sunny", "clear", "normal"}, {"rain", "rainy"}, {"snow", "snowy"}, {"fog", "foggy"}, {"wind", "windy"}, {"storm", "stormy", "thunder"},
	}
)

func worldCommands() []Command {
	number := func(name string) Param { return Param{Name: name, Type: Number} }
	place := Param{Name: "area", offers: func(s *Session) []string { return slices.Clone(s.chat.options.Warps.Destinations(s.match)) }}
	hasWarps := func(o *Options) bool { return o.Warps != nil }
	return []Command{
		{
			Names: []string{"pet"}, topic: topicSocial, Help: "Tells a pet, or all, to stay, follow, attack or take a new name.",
			Params: []Param{{Name: "pet"}, {Name: "order", Choices: completeWith(petOrders)}, {Name: "name", Type: Text, Optional: true}},
			Run:    sessionCommand((*Session).commandPet), needs: func(o *Options) bool { return o.Pets != nil },
		},
		{
			Names: []string{"warp"}, Admin: true, Params: []Param{place}, Help: "Moves you to an area.", needs: hasWarps,
			Run: sessionCommand(func(s *Session, c *Call) error {
				return c.Submit(s.chat.options.Warps.Warp(c.Match, c.Player, c.Args[0].Text))
			}),
		},
		{
			Names: []string{"warpother"}, Admin: true, Params: []Param{anyoneParam, place}, Help: "Moves a player to an area.", needs: hasWarps,
			Run: sessionCommand(func(s *Session, c *Call) error {
				return c.Submit(s.chat.options.Warps.Warp(c.Match, c.Args[0].Player, c.Args[1].Text))
			}),
		},
		characterCommand("xp", "Gives you experience.", []Param{number("amount")}, func(ch Characters, c *Call) (engine.Step, error) {
			return ch.AddExperience(c.Player, c.Args[0].Number)
		}),
		characterCommand("gold", "Gives you gold, or takes it.", []Param{number("amount")}, func(ch Characters, c *Call) (engine.Step, error) {
			return ch.AddGold(c.Player, c.Args[0].Number)
		}),
		characterCommand("setattribute", "Sets one of your attributes.", []Param{{Name: "attribute"}, number("value")},
			func(ch Characters, c *Call) (engine.Step, error) {
				return ch.SetAttribute(c.Player, c.Args[0].Text, c.Args[1].Number, false)
			}),
		characterCommand("setattributemax", "Sets the maximum of one of your attributes.", []Param{{Name: "attribute"}, number("value")},
			func(ch Characters, c *Call) (engine.Step, error) {
				return ch.SetAttribute(c.Player, c.Args[0].Text, c.Args[1].Number, true)
			}),
		characterCommand("ability", "Sets the level of one of your abilities.", []Param{{Name: "ability"}, number("level")},
			func(ch Characters, c *Call) (engine.Step, error) {
				return ch.SetAbility(c.Player, c.Args[0].Text, c.Args[1].Number)
			}),
		{
			Names: []string{"give"}, Admin: true, Params: []Param{{Name: "item"}}, Help: "Gives you an item.",
			Run:   sessionCommand(func(s *Session, c *Call) error { return c.Submit(s.chat.options.Items.Give(c.Player, c.Args[0].Text)) }),
			needs: func(o *Options) bool { return o.Items != nil },
		},
		{
			Names: []string{"weather"}, Admin: true, Params: []Param{{Name: "weather", Choices: completeWith(weathers)}},
			Help: "Changes the weather where you are.", Run: sessionCommand((*Session).setWeather), needs: func(o *Options) bool { return o.Weather != nil },
		},
	}
}

func characterCommand(name, help string, params []Param, step func(Characters, *Call) (engine.Step, error)) Command {
	return Command{
		Names: []string{name}, Admin: true, Params: params, Help: help, needs: func(o *Options) bool { return o.Characters != nil },
		Run: sessionCommand(func(s *Session, c *Call) error { return c.Submit(step(s.chat.options.Characters, c)) }),
	}
}

func (s *Session) commandPet(c *Call) error {
	pet, name := c.Args[0].Text, c.Args[2].Text
	order, err := s.choose(c.Args[1].Text, petOrders)
	switch {
	case err != nil:
		return err
	case PetOrder(order) == PetName && name == "":
		return s.phraseError(saysMissing, s.paramName(Param{Name: "name"}))
	case PetOrder(order) != PetName && name != "":
		return s.phraseError(saysSurplus, name)
	case strings.EqualFold(pet, "all"):
		pet = ""
	}
	return c.Submit(s.chat.options.Pets.CommandPet(c.Match, pet, PetOrder(order), name))
}

func (s *Session) setWeather(c *Call) error {
	weather, err := s.choose(c.Args[0].Text, weathers)
	if err != nil {
		return err
	}
	return c.Submit(s.chat.options.Weather.SetWeather(c.Match, weather))
}
