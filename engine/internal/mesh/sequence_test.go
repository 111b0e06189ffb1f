package mesh

import (
	"testing"

	"pgregory.net/rapid"
)

func TestWindowOrdersFramesAndKnowsDuplicatesAcrossTheWrap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var w sequenceWindow
		base := -rapid.Uint16Range(0, 70).Draw(t, "before the wrap")
		orders, newest := map[uint16]uint64{}, -1
		for _, n := range rapid.SliceOfN(rapid.Uint16Range(0, 63), 1, 100).Draw(t, "frames") {
			late := w.late(base + n)
			must(t, late == (int(n) <= newest), "frame %d after %d: late is %v", n, newest, late)
			if !late {
				w.advance(base + n)
				orders[n], newest = w.order, int(n)
				continue
			}
			order, fresh := w.fill(base + n)
			_, seen := orders[n]
			must(t, fresh != seen, "frame %d: fresh is %v", n, fresh)
			orders[n] = order
		}
		last := w.order
		for n, order := range orders {
			must(t, last-order == uint64(newest-int(n)), "frame %d has the order %d, and %d has %d", n, order, newest, last)
		}
		w.restart()
		w.advance(base)
		order, _ := w.fill(base - 1000)
		must(t, order > last, "a new conversation's frame is ordered before the old one's")
	})
}
