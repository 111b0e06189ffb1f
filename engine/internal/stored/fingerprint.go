package stored

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
)

// A header of format 1 names no definition. It has only a fingerprint: the hash of a text with a
// line for each. So the way to learn what a game has gained since is to leave definitions out
// until the fingerprint is right.

// maxSearched bounds the text that one search hashes, to a fraction of a second.
const maxSearched = 128 << 20

// The kinds of definition, in the order of the text.
const (
	streamLines = iota
	messageLines
	stateLines
	actionLines
	kindsOfLine
)

type line struct {
	kind, index int
	// An action's text is head, the number of its state, and tail. The others have only head.
	head, tail string
	// state is the one that the definition cannot exist without, or else the book.
	state int
	out   bool
}

type search struct {
	want  msgs.Hash
	lines []*line
	// choices holds, by kind, the lines that a game can have gained on their own.
	choices [kindsOfLine][]*line
	// numbers holds each state's number in the last text, or -1 if it was left out.
	numbers []int
	text    []byte
	hashed  int
}

// DefinitionsWith returns those of a game's definitions that have a fingerprint of format 1, or
// nil if it finds none. It tries leaving out any number from the end of each kind, and then any
// one, any two and so on, for as long as it may.
func DefinitionsWith(fingerprint msgs.Hash, g *rules.Game) *Definitions {
	s := newSearch(fingerprint, g)
	found, choices := s.withoutLast(0), slices.Concat(s.choices[:]...)
	for n := 1; !found && n <= len(choices); n++ {
		found = s.withoutAny(n, choices)
	}
	if !found {
		return nil
	}
	all, kept := DefinitionsOf(g), [kindsOfLine][]Definition{}
	for _, l := range s.lines {
		if s.keeps(l) {
			kept[l.kind] = append(kept[l.kind], [...][]Definition{all.Streams, all.Messages, all.States, all.Actions}[l.kind][l.index])
		}
	}
	return &Definitions{kept[streamLines], kept[messageLines], kept[stateLines], kept[actionLines]}
}

func newSearch(fingerprint msgs.Hash, g *rules.Game) *search {
	s := &search{want: fingerprint, numbers: make([]int, len(g.States))}
	add := func(l line, chosen bool) {
		if s.lines = append(s.lines, &l); chosen {
			s.choices[l.kind] = append(s.choices[l.kind], &l)
		}
	}
	registers := map[string]int{}
	for i, state := range g.States {
		if g.EntitiesOf(i) >= 0 {
			registers[state.Name] = i
		}
	}
	for i, d := range g.Streams {
		head := fmt.Sprintf("stream %q %t %s\n", d.Name, d.Entities, d.Layout())
		add(line{kind: streamLines, index: i, head: head, state: registers[d.Name]}, !d.Entities)
	}
	for i, d := range g.Messages {
		add(line{kind: messageLines, index: i, head: fmt.Sprintf("message %q %t %v %t\n", d.Name, d.Reliable, d.Shape, d.Shape.Packs())}, true)
	}
	for i, d := range g.States {
		if i == 0 {
			d.Shape = format1.book.shape
		}
		add(line{kind: stateLines, index: i, head: fmt.Sprintf("state %q %v\n", d.Name, d.Shape)}, i > 0)
	}
	for i, d := range g.Actions {
		head, tail := fmt.Sprintf("action %q ", d.Name), fmt.Sprintf(" %v %q %t %v\n", d.Shape, d.For, d.WhilePaused, d.Cooldown)
		add(line{kind: actionLines, index: i, head: head, tail: tail, state: d.State}, d.State > 0 && g.EntitiesOf(d.State) < 0)
	}
	return s
}

// withoutLast tries every number of lines off the end of each kind from one on. Like withoutAny,
// it leaves them out if it succeeds, and puts them back if not.
func (s *search) withoutLast(kind int) bool {
	if kind == kindsOfLine {
		return s.matches()
	}
	choices := s.choices[kind]
	for n := len(choices); !s.withoutLast(kind + 1); n-- {
		if n == 0 || s.hashed > maxSearched/2 {
			for _, l := range choices {
				l.out = false
			}
			return false
		}
		choices[n-1].out = true
	}
	return true
}

func (s *search) withoutAny(n int, choices []*line) bool {
	if n == 0 {
		return s.matches()
	}
	for i := 0; i+n <= len(choices) && s.hashed < maxSearched; i++ {
		if choices[i].out = true; s.withoutAny(n-1, choices[i+1:]) {
			return true
		}
		choices[i].out = false
	}
	return false
}

func (s *search) keeps(l *line) bool { return !l.out && s.numbers[l.state] >= 0 }

func (s *search) matches() bool {
	next := 0
	for _, l := range s.lines {
		if l.kind == stateLines && l.out {
			s.numbers[l.index] = -1
		} else if l.kind == stateLines {
			s.numbers[l.index] = next
			next++
		}
	}
	s.text = s.text[:0]
	for _, l := range s.lines {
		if !s.keeps(l) {
			continue
		}
		if s.text = append(s.text, l.head...); l.kind == actionLines {
			s.text = append(strconv.AppendInt(s.text, int64(s.numbers[l.state]), 10), l.tail...)
		}
	}
	s.hashed += len(s.text)
	return Hash(s.text) == s.want
}
