// Package entrylog holds the recent part of a match's history.
package entrylog

import (
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// Log is consecutive entries. They are never altered once appended, so they can be shared with
// whoever is told of them. The zero value is the log of a match that has not begun.
type Log struct {
	base    msgs.Entry // the last entry dropped: only its place, epoch and time
	entries []*msgs.Entry
	sizes   []int // running totals of Size, one for each entry
}

// Size estimates the encoded size of an entry.
func Size(e *msgs.Entry) int {
	const fixedPart = 128
	if e.Request != nil {
		return fixedPart + len(e.Request.Wish.Body)
	}
	return fixedPart
}

// PositionOf returns where a log that ends in an entry ends.
func PositionOf(e *msgs.Entry) msgs.Position {
	return msgs.Position{Counter: e.Epoch.Counter, Index: e.Index}
}

// RestartAt empties the log, and has it go on from an entry that it does not hold.
func (l *Log) RestartAt(mark msgs.Mark, epoch msgs.Epoch, at time.Duration) {
	*l = Log{base: msgs.Entry{Epoch: epoch, Index: mark.Index, Time: at, Hash: mark.Hash}}
}

// Base is the index of the last entry dropped.
func (l *Log) Base() uint64 { return l.base.Index }

// Len is the number of entries held.
func (l *Log) Len() int { return len(l.entries) }

// At returns the entry at index, or nil. At the base it has no content.
func (l *Log) At(index uint64) *msgs.Entry {
	switch {
	case index == l.base.Index:
		return &l.base
	case index < l.base.Index || index-l.base.Index > uint64(len(l.entries)):
		return nil
	}
	return l.entries[index-l.base.Index-1]
}

// Last returns the last entry, which is the base if the log is empty.
func (l *Log) Last() *msgs.Entry { return l.At(l.base.Index + uint64(len(l.entries))) }

// Position returns where the log ends.
func (l *Log) Position() msgs.Position { return PositionOf(l.Last()) }

// Holds reports whether the history that leads to a mark is this log's.
func (l *Log) Holds(mark msgs.Mark) bool {
	e := l.At(mark.Index)
	return e != nil && e.Hash == mark.Hash
}

// After returns the entries that follow index, which must be in the log.
func (l *Log) After(index uint64) []*msgs.Entry { return l.entries[index-l.base.Index:] }

// BytesAfter totals the sizes of the entries that follow index, which must be in the log.
func (l *Log) BytesAfter(index uint64) int { return l.bytesUpTo(l.Last().Index) - l.bytesUpTo(index) }

func (l *Log) bytesUpTo(index uint64) int {
	if index == l.base.Index {
		return 0
	}
	return l.sizes[index-l.base.Index-1]
}

// Append adds an entry that follows the last.
func (l *Log) Append(e *msgs.Entry) {
	l.sizes = append(l.sizes, l.bytesUpTo(l.Last().Index)+Size(e))
	l.entries = append(l.entries, e)
}

// DropAfter cuts the log back to index, which must be in it.
func (l *Log) DropAfter(index uint64) {
	keep := index - l.base.Index
	clear(l.entries[keep:])
	l.entries, l.sizes = l.entries[:keep], l.sizes[:keep]
}

// Compact keeps so many entries and bytes of what is confirmed. It waits until it can drop half,
// so that its cost is spread thin.
func (l *Log) Compact(confirmed uint64, entries, bytes int) {
	total := l.bytesUpTo(confirmed)
	if confirmed-l.base.Index < 2*uint64(entries) && total < 2*bytes {
		return
	}
	cut := l.base.Index
	for confirmed-cut > uint64(entries) || total-l.bytesUpTo(cut) > bytes {
		cut++
	}
	base, kept := l.At(cut), slices.Clone(l.After(cut))
	l.RestartAt(msgs.Mark{Index: cut, Hash: base.Hash}, base.Epoch, base.Time)
	for _, e := range kept {
		l.Append(e)
	}
}

// Chains reports whether entries follow parent, and each other, without a gap.
func Chains(parent *msgs.Entry, entries []msgs.Entry) bool {
	for i := range entries {
		e := &entries[i]
		if parent == nil || e.Index != parent.Index+1 || e.Time < parent.Time || !e.WellFormed() || e.Hash != e.HashAfter(parent.Hash) {
			return false
		}
		parent = e
	}
	return true
}
