package chat

import (
	"maps"
	"slices"

	"github.com/peerfray/peerfray/engine"
)

var (
	textParam   = Param{Name: "text", Type: Text}
	playerParam = Param{Name: "player", Type: PlayerName}
	// anyoneParam takes the player's own name too.
	anyoneParam = Param{Name: "player", Type: PlayerName, players: func(s *Session) []engine.Player { return s.match.Players() }}
)

func builtIn() []Command {
	return slices.Concat(talkCommands(), socialCommands(), infoCommands(), adminCommands(), worldCommands())
}

// sessionCommand adapts a method of a session to a command's Run.
func sessionCommand(run func(*Session, *Call) error) func(*Call) error {
	return func(c *Call) error { return run(c.session, c) }
}

func speechCommand(name string, kind Kind, help string) Command {
	return Command{
		Names: []string{name}, Params: []Param{textParam}, Help: help, topic: topicChat, Admin: kind == Admins,
		Run: func(c *Call) error { return c.session.speak(kind, c.Args[0].Text, engine.Player{}) },
	}
}

func talkCommands() []Command {
	return []Command{
		speechCommand("me", Emote, "Acts something out, for your area."),
		speechCommand("yell", Yell, "Speaks to everyone."),
		speechCommand("g", Guild, "Speaks to your team."),
		speechCommand("p", Party, "Speaks to your party."),
		speechCommand("gm", Admins, "Speaks to the admins."),
		{
			Names: []string{"pm"}, Params: []Param{playerParam, textParam}, Help: "Speaks to one player.", topic: topicChat,
			Run: func(c *Call) error { return c.session.speak(Private, c.Args[1].Text, c.Args[0].Player) },
		},
	}
}

func socialCommands() []Command {
	return []Command{
		{
			Names: []string{"invite"}, Params: []Param{playerParam}, Help: "Invites a player to your party.", topic: topicParty,
			Run: func(c *Call) error { return c.session.propose(c.Args[0].Player, false) },
		},
		{
			Names: []string{"accept"}, Help: "Accepts an invitation, or else an offer to trade.", topic: topicParty,
			Run: func(c *Call) error { return c.session.reply(true, false, true) },
		},
		{
			Names: []string{"decline"}, Help: "Declines an invitation, or else an offer to trade.", topic: topicParty,
			Run: func(c *Call) error { return c.session.reply(false, false, true) },
		},
		{
			Names: []string{"leave"}, Help: "Leaves your party.", topic: topicParty,
			Run: func(c *Call) error { return c.Await(c.session.chat.leave.Submit(c.Match, leaveParty{})) },
		},
		{
			Names: []string{"trade"}, Params: []Param{{Name: "player", Type: PlayerName, Optional: true}}, topic: topicSocial,
			Help: "Offers to swap all that you carry with a player. With no name, accepts such an offer.",
			Run:  sessionCommand((*Session).trade), needs: func(o *Options) bool { return o.Trading != nil },
		},
		{
			Names: []string{"ignore"}, Params: []Param{playerParam}, Help: "Hides all that a player says or offers, from now on.", topic: topicSocial,
			Run: func(c *Call) error { return c.session.setIgnored(c.Args[0].Player, true) },
		},
		{
			Names: []string{"unignore"}, Params: []Param{{Name: "player", Type: PlayerName, players: (*Session).ignoredNow}}, topic: topicSocial,
			Help: "Stops ignoring a player.",
			Run:  func(c *Call) error { return c.session.setIgnored(c.Args[0].Player, false) },
		},
		{
			Names: []string{"name"}, Params: []Param{{Name: "name", Type: Text}}, Help: "Changes your name.", topic: topicSocial,
			Run: func(c *Call) error { return c.Await(c.Match.Rename(c.Args[0].Text)) },
		},
	}
}

func (s *Session) propose(to engine.Player, trade bool) error {
	return s.await(s.translate(saysOffered, to.Name))(s.chat.offer.Submit(s.match, proposal{trade, to.ID}))
}

func (s *Session) trade(c *Call) error {
	if with := c.Args[0]; with.Text != "" {
		return s.propose(with.Player, true)
	}
	return s.reply(true, true)
}

// reply answers the newest offer that this player has been shown, of the first kind, given as Trade,
// that it holds.
func (s *Session) reply(accepted bool, kinds ...bool) error {
	for _, trade := range kinds {
		for _, o := range slices.Backward(s.state().Offers) {
			if o.To != s.match.Self() || o.Trade != trade || s.ignores(o.From) {
				continue
			}
			success := ""
			if !accepted {
				success = s.translate(saysDone)
			}
			return s.await(success)(s.chat.answer.Submit(s.match, answer{trade, accepted, o.From}))
		}
	}
	return errNoOffer
}

func moderationCommand(name string, who Param, help string, success *phrase, request func(*Session, engine.PlayerID) (engine.Request, error)) Command {
	return Command{Names: []string{name}, Admin: true, Params: []Param{who}, Help: help, Run: sessionCommand(func(s *Session, c *Call) error {
		said := ""
		if success != nil {
			said = s.translate(success, c.Args[0].Text)
		}
		return s.await(said)(request(s, c.Args[0].Player.ID))
	})}
}

func adminCommands() []Command {
	type id = engine.PlayerID
	type request = engine.Request
	barred := Param{Name: "player", Type: PlayerName, players: func(s *Session) []engine.Player { return s.match.Barred() }}
	muted := Param{Name: "player", Type: PlayerName, players: (*Session).muted}
	return []Command{
		moderationCommand("kick", playerParam, "Puts a player out for half a minute.", saysKicked,
			func(s *Session, p id) (request, error) { return s.match.Kick(p) }),
		moderationCommand("ban", playerParam, "Puts a player out for good.", saysBanned,
			func(s *Session, p id) (request, error) { return s.match.Ban(p) }),
		moderationCommand("unban", barred, "Lets a player come back.", saysUnbanned,
			func(s *Session, p id) (request, error) { return s.match.Unban(p) }),
		moderationCommand("mute", playerParam, "Has every peer drop what a player says.", saysMuted,
			func(s *Session, p id) (request, error) { return s.chat.mute.Submit(s.match, setMute{p, true}) }),
		moderationCommand("unmute", muted, "Ends a mute.", saysUnmuted,
			func(s *Session, p id) (request, error) { return s.chat.mute.Submit(s.match, setMute{p, false}) }),
		moderationCommand("op", playerParam, "Makes a player an admin.", nil,
			func(s *Session, p id) (request, error) { return s.match.SetAdmin(p, true) }),
		moderationCommand("deop", anyoneParam, "Takes the admin role away.", nil,
			func(s *Session, p id) (request, error) { return s.match.SetAdmin(p, false) }),
		moderationCommand("handover", anyoneParam, "Passes the host role, which grants no privilege, to a player.", saysHandedOver,
			func(s *Session, p id) (request, error) { return s.match.HandOver(p) }),
		{
			Names: []string{"script"}, Admin: true, Help: "Runs one of the game's scripts.", Run: sessionCommand((*Session).runScript),
			Params: []Param{{Name: "script", offers: (*Session).scripts}, {Name: "text", Type: Text, Optional: true}},
			needs:  func(o *Options) bool { return len(o.Scripts) > 0 },
		},
		{
			Names: []string{"netdump"}, Admin: true, Params: []Param{{Name: "seconds", Type: Number, Optional: true}},
			Help: "Writes a trace of this peer's packets, without their contents.", Run: sessionCommand((*Session).startTrace),
		},
	}
}

func (s *Session) muted() (players []engine.Player) {
	for id, name := range s.state().Muted {
		player, present := s.match.Player(id)
		if !present {
			player = engine.Player{ID: id, Name: name}
		}
		players = append(players, player)
	}
	slices.SortFunc(players, func(a, b engine.Player) int { return slices.Compare(a.ID[:], b.ID[:]) })
	return players
}

func (s *Session) scripts() []string { return slices.Sorted(maps.Keys(s.chat.options.Scripts)) }

func (s *Session) runScript(c *Call) error {
	name, err := s.choose(c.Args[0].Text, slices.Collect(slices.Chunk(s.scripts(), 1)))
	if err == nil {
		err = s.chat.options.Scripts[name](Script{c, c.Args[1].Text})
	}
	if err == nil {
		s.tell(saysScriptRan, name)
	}
	return err
}
