package msgs

import (
	"strings"
	"unicode"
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
