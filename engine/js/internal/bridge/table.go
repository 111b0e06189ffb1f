//go:build js

package bridge

import (
	"iter"
	"slices"
	"strconv"
	"syscall/js"

	"github.com/peerfray/peerfray/engine"
)

// tables makes Tables of src/values.ts, each of which overwrites the last. A new array for each would
// live until Go's next collection, which its size does nothing to bring on. Other goroutines run
// before a call returns to JavaScript, so the game and its rules cannot share one of these.
type tables struct {
	numbers []float64
	text    []byte
	array   js.Value
	room    int // in the array
}

// of returns a table. Any number of values cross in two copies, since a call for each field would
// cost far more.
func (t *tables) of(entities iter.Seq[engine.Entity[value]]) any {
	numbers, text, owners := t.numbers[:0], t.text[:0], make([]engine.PlayerID, 0, engine.MaxPlayers)
	text = append(text, '[')
	for e := range entities {
		owner := slices.Index(owners, e.Owner)
		if owner < 0 {
			owner, owners = len(owners), append(owners, e.Owner)
		}
		numbers = append(append(numbers, e.Value.Motion[:]...), float64(owner), Millis(e.At), Millis(e.Age))
		text = append(strconv.AppendUint(append(text, `["`...), uint64(e.ID), 10), '"')
		if e.Value.Rest != "" {
			text = append(append(text, ','), e.Value.Rest...)
		}
		text = append(text, "],"...)
	}
	text = append(text, '[')
	for _, owner := range owners {
		text = append(append(append(text, '"'), owner.String()...), `",`...)
	}
	text = append(text, "0]]"...)
	if size := 8 * cap(numbers); size > t.room || t.array.IsUndefined() {
		t.array, t.room = uint8Array.New(size), size
	}
	t.numbers, t.text = numbers, text
	js.CopyBytesToJS(t.array, asBytes(numbers))
	return []any{t.array, string(text)}
}

func (t *tables) one(e engine.Entity[value], exists bool) any {
	return t.of(func(yield func(engine.Entity[value]) bool) { _ = exists && yield(e) })
}
