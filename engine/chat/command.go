package chat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs"
)

// Command is one entry of the registry that drives dispatch, /help and completion.
type Command struct {
	// Names are in lower case, without the slash. The first is the one shown.
	Names []string
	// Admin keeps the command from everyone else. What it submits is still judged by every peer.
	Admin  bool
	Params []Param
	// Help is one sentence.
	Help string
	// Run gets arguments that fit the parameters. An error is shown to the player.
	Run func(*Call) error

	topic *phrase
	needs func(*Options) bool
}

// Param is one of a command's parameters.
type Param struct {
	Name string
	Type Type
	// Optional parameters come last.
	Optional bool
	// Choices, if set, are offered by completion. For a player's name they are the only ones
	// accepted; the default is whoever else is present.
	Choices func(*engine.Match) []string

	players func(*Session) []engine.Player
	offers  func(*Session) []string
}

// Type says what an argument is.
type Type uint8

// The types of argument.
const (
	Word Type = iota
	Number
	PlayerName
	// Text takes the rest of the line, commas and all.
	Text
)

// Argument is the value of a parameter. Text is empty for one that was left out.
type Argument struct {
	Text   string
	Number int
	Player engine.Player
}

// Call is a command being run.
type Call struct {
	Match *engine.Match
	// Player typed it, and is this peer's own.
	Player engine.Player
	// Args has an item for each parameter.
	Args []Argument

	session *Session
}

// Reply shows the player a system line.
func (c *Call) Reply(text string) { c.session.show(Line{Kind: System, Text: text}) }

// Await takes what a Submit returns, and has the player told of a refusal.
func (c *Call) Await(request engine.Request, err error) error {
	return c.session.await("")(request, err)
}

// Submit submits a step unless there is an error, and has the player told of the result.
func (c *Call) Submit(step engine.Step, err error) error {
	if err != nil {
		return err
	}
	return c.session.await(c.session.translate(saysDone))(c.Match.Submit(step))
}

// Script is a call of one of [Options.Scripts], whose player is an admin.
type Script struct {
	*Call
	// Argument is whatever followed the script's name.
	Argument string
}

// Announce shows everyone a system line, in a colour.
func (s Script) Announce(text string, colour [3]uint8) error {
	return s.Await(s.session.chat.announce.Submit(s.Match, announcement{msgs.CleanText(text, MaxLine), colour}))
}

func isCommand(text string) bool { return strings.HasPrefix(text, "/") || strings.HasPrefix(text, `\`) }

// cutCommand splits a typed command into its name, in lower case, and its arguments.
func cutCommand(text string) (name, arguments string, hasArguments bool) {
	name, arguments, hasArguments = strings.Cut(text[1:], " ")
	return strings.ToLower(name), strings.TrimLeft(arguments, " "), hasArguments
}

func (s *Session) indexCommands() error {
	s.names = map[string]*Command{}
	for i := range s.chat.commands {
		command := &s.chat.commands[i]
		if len(command.Names) == 0 || command.Run == nil {
			return fmt.Errorf("the command %v needs a name and a Run function", command.Names)
		}
		for _, name := range append(slices.Clip(command.Names), s.nameOf(command)) {
			if other := s.names[name]; other != nil && other != command {
				return fmt.Errorf("/%s would be both /%s and /%s", name, other.Names[0], command.Names[0])
			}
			s.names[name] = command
		}
	}
	return s.settings.Language.checkCommands(append(builtIn(), s.chat.commands...))
}

func (s *Session) nameOf(command *Command) string {
	return s.settings.Language.lookUp("command", command.Names[0], command.Names[0])
}

// may is the one place where a command's privilege is checked. Being host grants none.
func (s *Session) may(command *Command) bool { return !command.Admin || s.self().Admin }

func (s *Session) dispatch(text string) error {
	name, arguments, _ := cutCommand(text)
	command := s.names[name]
	if command == nil {
		return s.unknown(name, arguments)
	}
	if !s.may(command) {
		return s.phraseError(saysAdminsOnly, s.nameOf(command))
	}
	args, err := s.parse(command.Params, arguments)
	if err != nil {
		return s.phraseError(saysUsage, err, s.usage(command))
	}
	return command.Run(&Call{s.match, s.self(), args, s})
}

func (s *Session) unknown(name, arguments string) error {
	if hook := s.chat.options.Unknown; hook != nil {
		if reply, handled := hook(s.self(), name, arguments); handled {
			s.show(Line{Kind: System, Text: reply})
			return nil
		}
	}
	return s.phraseError(saysUnknown, msgs.CleanText(name, msgs.MaxName))
}
