package chat

import (
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs"
)

const languageFormat = "peerfray-language 1"

// maxFile bounds a language, and an ignore list.
const maxFile = 1 << 20

// Language holds the names of commands and the replies in a language. Whatever it leaves out is
// in English, as everything is for a nil one, and English names always work.
type Language struct {
	texts map[[2]string]string // by kind and key
	lines map[string]int       // where each command was first named
}

//go:embed languages/*.txt
var languageFiles embed.FS

// BuiltInLanguage returns the language with a code: "en" or "de".
func BuiltInLanguage(code string) (*Language, bool) {
	file, err := languageFiles.ReadFile("languages/" + code + ".txt")
	if err != nil {
		return nil, code == "en"
	}
	language, err := ParseLanguage(file)
	return language, err == nil
}

// ParseLanguage reads a language file, as docs/chat.md describes it. An error names the line and the cause.
func ParseLanguage(file []byte) (*Language, error) {
	if len(file) > maxFile {
		return nil, fmt.Errorf("a language file takes at most %d bytes", maxFile)
	}
	lines := msgs.Lines(file)
	if err := msgs.CheckLines(lines); err != nil {
		return nil, err
	}
	var l *Language
	for i, line := range lines {
		var err error
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case l != nil:
			err = l.add(line, i+1)
		case strings.EqualFold(strings.Join(strings.Fields(line), " "), languageFormat):
			l = &Language{texts: map[[2]string]string{}, lines: map[string]int{}}
		default:
			err = fmt.Errorf("not a language that this version reads: one starts with %q", languageFormat)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	if l == nil {
		return nil, errors.New("not a language: the file is empty")
	}
	return l, nil
}

// maxArguments is the most that a reply has. They are {1} to {9}.
const maxArguments = 9

func placeholder(index int) string { return fmt.Sprintf("{%d}", index+1) }

func (l *Language) add(line string, number int) error {
	left, text, _ := strings.Cut(line, "=")
	fields, text := strings.Fields(strings.ToLower(left)), msgs.CleanText(text, MaxLine)
	if len(fields) != 2 || text == "" {
		return errors.New("a line is: KIND KEY = TEXT")
	}
	switch kind, key := fields[0], fields[1]; kind {
	case "command":
		if text = strings.ToLower(strings.TrimLeft(text, `/\`)); len(strings.Fields(text)) != 1 {
			return errors.New("a command's name is one word")
		}
		fallthrough
	case "help":
		l.lines[key] = number
	case "reply":
		if err := checkReply(key, text); err != nil {
			return err
		}
	case "argument", "refusal":
	default:
		return fmt.Errorf("%q is none of command, help, argument, reply and refusal", kind)
	}
	l.texts[[2]string(fields)] = text
	return nil
}

func checkReply(key, text string) error {
	english := phrases[key]
	if english == nil {
		return fmt.Errorf("there is no reply %q", key)
	}
	for i := range maxArguments {
		if mark := placeholder(i); strings.Contains(text, mark) && !strings.Contains(english.text, mark) {
			return fmt.Errorf("the reply %q has no %s", key, mark)
		}
	}
	if items := strings.Count(english.text, ",") + 1; (english == saysMonths || english == saysSeasons) && strings.Count(text, ",")+1 != items {
		return fmt.Errorf("the reply %q is %d names, with commas between", key, items)
	}
	return nil
}

// checkCommands catches a misspelt key, which would otherwise do nothing in silence.
func (l *Language) checkCommands(known []Command) error {
	if l == nil {
		return nil
	}
	for key, line := range l.lines {
		if !slices.ContainsFunc(known, func(c Command) bool { return c.Names[0] == key }) {
			return fmt.Errorf("the language, line %d: there is no command %q", line, key)
		}
	}
	return nil
}

func (l *Language) lookUp(kind, key, english string) string {
	if l != nil && l.texts[[2]string{kind, key}] != "" {
		return l.texts[[2]string{kind, key}]
	}
	return english
}

// reply fills in a phrase in one pass, so that an argument is never read as a placeholder.
func (l *Language) reply(p *phrase, arguments []any) string {
	var pairs []string
	for i, argument := range arguments {
		pairs = append(pairs, placeholder(i), fmt.Sprint(argument))
	}
	return strings.NewReplacer(pairs...).Replace(l.lookUp("reply", p.key, p.text))
}

func (l *Language) explain(err error) string {
	if refusal, ok := errors.AsType[*engine.Refusal](err); ok {
		return l.lookUp("refusal", refusal.Code, err.Error())
	}
	return err.Error()
}
