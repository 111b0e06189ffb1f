package msgs

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxName is the longest name of a player or a match, in characters.
const MaxName = 32

// CleanText makes a user's text safe to show on one line of a terminal or log:
// valid UTF-8 of at most limit characters, with line breaks and tabs turned to
// spaces, and control characters and direction overrides removed.
func CleanText(text string, limit int) string {
	var clean strings.Builder
	for _, r := range strings.TrimSpace(text) {
		if limit == 0 {
			break
		}
		switch {
		case unicode.IsSpace(r) && !unicode.Is(unicode.Zs, r):
			r = ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			continue
		}
		clean.WriteRune(r)
		limit--
	}
	return strings.TrimSpace(clean.String())
}

// SameName reports whether two names would pass for each other: they differ only in letter case,
// spacing or characters that do not show.
func SameName(a, b string) bool { return strings.EqualFold(visible(a), visible(b)) }

func visible(name string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, name)), " ")
}

// Lines splits a text file as editors save it: UTF-8 or UTF-16, with or without a byte order
// mark, and with any kind of line ending.
func Lines(file []byte) []string {
	text := string(file)
	if order := utf16Order(file); order != nil {
		units := make([]uint16, len(file)/2)
		for i := range units {
			units[i] = order.Uint16(file[2*i:])
		}
		text = string(utf16.Decode(units))
	}
	text = strings.TrimRight(strings.TrimLeft(text, "\ufeff"), "\x1a\x00") // DOS ends a file with Ctrl-Z
	return strings.Split(strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text), "\n")
}

// CheckLines returns an error that names the first line which is not UTF-8.
func CheckLines(lines []string) error {
	for i, line := range lines {
		if !utf8.ValidString(line) {
			return fmt.Errorf("line %d: the text is not UTF-8; save the file again with that encoding", i+1)
		}
	}
	return nil
}

// utf16Order goes by the mark, or by the zero in an ASCII first character.
func utf16Order(file []byte) binary.ByteOrder {
	switch {
	case len(file) < 2:
	case file[0] == 0xff && file[1] == 0xfe, file[0] != 0 && file[1] == 0:
		return binary.LittleEndian
	case file[0] == 0xfe && file[1] == 0xff, file[0] == 0 && file[1] != 0:
		return binary.BigEndian
	}
	return nil
}
