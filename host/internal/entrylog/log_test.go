package entrylog

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/peerfray/peerfray/msgs"
)

func after(parent *msgs.Entry, size int) *msgs.Entry {
	e := &msgs.Entry{Index: parent.Index + 1, Request: &msgs.Request{Wish: msgs.Wish{Body: make([]byte, size)}}}
	e.Hash = e.HashAfter(parent.Hash)
	return e
}

func TestLogIsAlwaysTheEndOfTheWholeHistory(t *testing.T) {
	const keptEntries, keptBytes = 3, 1000
	rapid.Check(t, func(t *rapid.T) {
		var l Log
		whole, confirmed := []*msgs.Entry{{}}, uint64(0)
		unconfirmed := func(t *rapid.T) uint64 { return rapid.Uint64Range(confirmed, uint64(len(whole)-1)).Draw(t, "index") }
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				whole = append(whole, after(l.Last(), rapid.IntRange(0, 900).Draw(t, "size")))
				l.Append(whole[len(whole)-1])
			},
			"drop": func(t *rapid.T) {
				index := unconfirmed(t)
				whole = whole[:index+1]
				l.DropAfter(index)
			},
			"confirm": func(t *rapid.T) {
				confirmed = unconfirmed(t)
				l.Compact(confirmed, keptEntries, keptBytes)
				if confirmed-l.Base() >= 2*keptEntries || l.BytesAfter(l.Base())-l.BytesAfter(confirmed) >= 2*keptBytes {
					t.Fatal("too much is kept")
				}
			},
			"": func(t *rapid.T) {
				if l.Base() > confirmed || !slices.Equal(l.After(l.Base()), whole[l.Base()+1:]) {
					t.Fatalf("it holds %d entries after %d", l.Len(), l.Base())
				}
				for _, e := range whole {
					if l.Holds(msgs.Mark{Index: e.Index, Hash: e.Hash}) != (e.Index >= l.Base()) {
						t.Fatalf("it is wrong about holding entry %d", e.Index)
					}
				}
			},
		})
	})
}

func TestChainsRefusesAGapOrAnAlteredEntry(t *testing.T) {
	start := &msgs.Entry{}
	first := after(start, 1)
	second, altered := after(first, 2), *first
	altered.Time++
	if !Chains(start, []msgs.Entry{*first, *second}) || Chains(start, []msgs.Entry{*second}) || Chains(start, []msgs.Entry{altered}) || Chains(nil, []msgs.Entry{*first}) {
		t.Error("a wrong answer")
	}
}
