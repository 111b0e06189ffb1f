package host

import (
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// entryLog is the recent part of a match's history. Entries are never altered once
// appended, so they can be shared with whoever is told of them.
type entryLog struct {
	base    msgs.Entry // the last entry dropped: only its place, epoch and time
	entries []*msgs.Entry
	sizes   []int // running totals of entrySize, one for each entry
}

// entrySize estimates the encoded size of an entry.
func entrySize(e *msgs.Entry) int {
	const fixedPart = 128
	if e.Request != nil {
		return fixedPart + len(e.Request.Wish.Body)
	}
	return fixedPart
}

func (l *entryLog) restartAt(mark msgs.Mark, epoch msgs.Epoch, at time.Duration) {
	*l = entryLog{base: msgs.Entry{Epoch: epoch, Index: mark.Index, Time: at, Hash: mark.Hash}}
}

// at returns the entry at index, or nil. At the base it has no content.
func (l *entryLog) at(index uint64) *msgs.Entry {
	switch {
	case index == l.base.Index:
		return &l.base
	case index < l.base.Index || index-l.base.Index > uint64(len(l.entries)):
		return nil
	}
	return l.entries[index-l.base.Index-1]
}

func (l *entryLog) last() *msgs.Entry { return l.at(l.base.Index + uint64(len(l.entries))) }

func (l *entryLog) position() msgs.Position { return positionOf(l.last()) }

func positionOf(e *msgs.Entry) msgs.Position {
	return msgs.Position{Counter: e.Epoch.Counter, Index: e.Index}
}

func (l *entryLog) holds(mark msgs.Mark) bool {
	e := l.at(mark.Index)
	return e != nil && e.Hash == mark.Hash
}

// after returns the entries that follow index, which must be in the log.
func (l *entryLog) after(index uint64) []*msgs.Entry { return l.entries[index-l.base.Index:] }

func (l *entryLog) bytesUpTo(index uint64) int {
	if index == l.base.Index {
		return 0
	}
	return l.sizes[index-l.base.Index-1]
}

func (l *entryLog) bytesAfter(index uint64) int {
	return l.bytesUpTo(l.last().Index) - l.bytesUpTo(index)
}

func (l *entryLog) append(e *msgs.Entry) {
	l.sizes = append(l.sizes, l.bytesUpTo(l.last().Index)+entrySize(e))
	l.entries = append(l.entries, e)
}

func (l *entryLog) dropAfter(index uint64) {
	keep := index - l.base.Index
	clear(l.entries[keep:])
	l.entries, l.sizes = l.entries[:keep], l.sizes[:keep]
}

// compact drops old confirmed entries, once twice the retained amount is held.
func (l *entryLog) compact(confirmed uint64) {
	total := l.bytesUpTo(confirmed)
	if confirmed-l.base.Index < 2*retainedEntries && total < 2*retainedBytes {
		return
	}
	cut := l.base.Index
	for confirmed-cut > retainedEntries || total-l.bytesUpTo(cut) > retainedBytes {
		cut++
	}
	base, kept := l.at(cut), slices.Clone(l.after(cut))
	l.restartAt(msgs.Mark{Index: cut, Hash: base.Hash}, base.Epoch, base.Time)
	for _, e := range kept {
		l.append(e)
	}
}

// chains reports whether entries follow parent, and each other, without a gap.
func chains(parent *msgs.Entry, entries []msgs.Entry) bool {
	for i := range entries {
		e := &entries[i]
		if parent == nil || e.Index != parent.Index+1 || e.Time < parent.Time || !e.WellFormed() || e.Hash != e.HashAfter(parent.Hash) {
			return false
		}
		parent = e
	}
	return true
}
