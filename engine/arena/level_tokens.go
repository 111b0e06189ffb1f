package arena

import (
	"fmt"
	"strconv"
	"strings"
)

// tokens reads one line of a level file. Its first error stays, so a statement reads all of its
// parts and is checked once.
type tokens struct {
	rest []string
	err  error
}

func (w *tokens) fail(format string, args ...any) {
	if w.err == nil {
		w.err = fmt.Errorf(format, args...)
	}
}

func (w *tokens) word(what string) (word string) {
	if len(w.rest) == 0 {
		w.fail("the line ends where %s should be", what)
		return ""
	}
	word, w.rest = w.rest[0], w.rest[1:]
	return word
}

func (w *tokens) keyword() string { return strings.ToLower(w.word("a keyword")) }

func (w *tokens) number(what string, least, most int) int {
	word := w.word(what)
	n, err := strconv.Atoi(strings.Replace(word, "\u2212", "-", 1)) // a word processor's minus
	if err != nil || n < least || n > most {
		w.fail("%q is not %s: a whole number from %d to %d", word, what, least, most)
	}
	return n
}

// option takes the next word if it is the one given.
func (w *tokens) option(word string) bool {
	if len(w.rest) == 0 || !strings.EqualFold(w.rest[0], word) {
		return false
	}
	w.rest = w.rest[1:]
	return true
}

// options reads those that follow, in any order.
func (w *tokens) options(readers map[string]func()) {
	for w.err == nil && len(w.rest) > 0 && readers[strings.ToLower(w.rest[0])] != nil {
		readers[w.keyword()]()
	}
}
