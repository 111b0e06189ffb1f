//go:build !js

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/peerfray/peerfray/demo/internal/cli"
	"github.com/peerfray/peerfray/engine/chat"
)

// chatFlags are the player's own settings for chat.
type chatFlags struct {
	Language    string `default:"en" placeholder:"FILE" help:"The language of commands and replies: en, de, or a file."`
	ChatLog     string `placeholder:"FILE" help:"Add public chat to a file."`
	ChatLogMode string `enum:"never,area,always" default:"always" placeholder:"MODE" help:"What the file gets: never, area or always."`
	ChatLogArea string `placeholder:"AREA" help:"The area that the mode area watches. The default is this player's."`
}

// settings keeps the ignore list beside the identity, if there is a file for that.
func (f *chatFlags) settings(identityFile string) (settings chat.Settings, release func(), err error) {
	settings = chat.Settings{
		LogMode: map[string]chat.LogMode{"area": chat.LogOneArea, "always": chat.LogAlways}[f.ChatLogMode],
		LogArea: f.ChatLogArea, SaveTrace: saveTrace,
	}
	if settings.Language, err = loadLanguage(f.Language); err != nil {
		return settings, nil, err
	}
	if path := identityFile + ".ignored"; identityFile != "" {
		list, err := cli.ReadTextFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return settings, nil, err
		}
		settings.Ignored, settings.SaveIgnored = string(list), func(list string) error { return cli.ReplaceFile(path, list) }
	}
	if f.ChatLog == "" {
		return settings, func() {}, nil
	}
	log, err := os.OpenFile(f.ChatLog, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return settings, nil, fmt.Errorf("--chat-log: %w", err)
	}
	settings.Log = log
	return settings, func() { _ = log.Close() }, nil // each line was checked as it was written
}

func loadLanguage(name string) (*chat.Language, error) {
	if language, builtIn := chat.BuiltInLanguage(name); builtIn {
		return language, nil
	}
	file, err := cli.ReadTextFile(name)
	if err != nil {
		return nil, fmt.Errorf("--language is en, de or a file: %w", err)
	}
	language, err := chat.ParseLanguage(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return language, nil
}

func saveTrace(trace string) (string, error) {
	file, err := os.CreateTemp(".", "peerfray-netdump-*.txt")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(trace)
	return file.Name(), errors.Join(err, file.Close())
}

// longestInput is where a line of input is cut. It is far past what chat takes, so that the
// line is refused as too long rather than said in part.
const longestInput = 16 * chat.MaxLine

// readLines never closes its channel: the end of input changes nothing.
func readLines(input io.Reader) <-chan string {
	lines := make(chan string)
	go func() {
		reader := bufio.NewReaderSize(input, longestInput)
		for rest := false; ; {
			line, cut, err := reader.ReadLine()
			if err != nil {
				return
			}
			if !rest {
				lines <- string(line)
			}
			rest = cut
		}
	}()
	return lines
}
