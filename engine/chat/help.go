package chat

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

func (s *Session) paramName(param Param) string {
	return s.settings.Language.lookUp("argument", param.Name, param.Name)
}

func (s *Session) usage(command *Command) string {
	usage, separator := "/"+s.nameOf(command), " "
	for _, param := range command.Params {
		part := separator + strings.ToUpper(s.paramName(param))
		if param.Optional && separator == " " {
			part = " [" + part[1:] + "]"
		} else if param.Optional {
			part = "[" + part + "]"
		}
		usage, separator = usage+part, ", "
	}
	return usage
}

func (s *Session) help(c *Call) error {
	if topic := strings.TrimLeft(strings.ToLower(c.Args[0].Text), `/\`); topic != "" {
		command := s.names[topic]
		if command == nil || !s.may(command) {
			return s.phraseError(saysNoHelp, topic)
		}
		c.Reply(s.usage(command) + ": " + s.settings.Language.lookUp("help", command.Names[0], command.Help))
		return nil
	}
	s.tell(saysHelp)
	for _, topic := range []*phrase{topicChat, topicParty, topicSocial, topicInfo, topicGame, topicAdmin} {
		var names []string
		for i := range s.chat.commands {
			if command := &s.chat.commands[i]; topicOf(command) == topic && s.may(command) {
				names = append(names, "/"+s.nameOf(command))
			}
		}
		if len(names) > 0 {
			s.tell(topic, strings.Join(names, " "))
		}
	}
	return nil
}

func topicOf(command *Command) *phrase {
	if command.Admin {
		return topicAdmin
	}
	return cmp.Or(command.topic, topicGame)
}

// Complete returns the lines that what has been typed so far could become, in order. It knows
// the commands that this player may use, and the choices for their arguments.
func (s *Session) Complete(typed string) (lines []string) {
	if !isCommand(typed) {
		return nil
	}
	name, arguments, hasArguments := cutCommand(typed)
	if !hasArguments {
		for _, known := range slices.Sorted(maps.Keys(s.names)) {
			if strings.HasPrefix(known, name) && s.may(s.names[known]) {
				lines = append(lines, typed[:1]+known+" ")
			}
		}
		return lines
	}
	command, index := s.names[name], strings.Count(arguments, ",")
	if command == nil || !s.may(command) || index >= len(command.Params) {
		return nil
	}
	begun := strings.TrimLeft(arguments[strings.LastIndex(arguments, ",")+1:], " ")
	for _, choice := range s.choices(command.Params[index]) {
		if line := strings.TrimSuffix(typed, begun) + choice; strings.HasPrefix(strings.ToLower(choice), strings.ToLower(begun)) {
			if index+1 < len(command.Params) {
				line += ", "
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func (s *Session) choices(param Param) (choices []string) {
	switch {
	case param.Type == PlayerName:
		for _, player := range s.candidates(param) {
			choices = append(choices, player.Name)
		}
	case param.Choices != nil:
		choices = slices.Clone(param.Choices(s.match))
	case param.offers != nil:
		choices = param.offers(s)
	}
	slices.Sort(choices)
	return choices
}
