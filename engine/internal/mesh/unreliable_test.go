package mesh

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/peerfray/peerfray/msgs"
)

func TestNotesGoOnceInOrderAndAreBounded(t *testing.T) {
	var q noteQueue
	pushed := 0
	for q.push([]byte{byte(pushed)}) {
		pushed++
	}
	next := 0
	for q.waiting() {
		f, room := msgs.Frame{}, emptyFrame
		q.fill(&f, &room)
		must(t, len(f.Notes) == msgs.MaxFramePackets, "a frame has %d notes", len(f.Notes))
		for _, note := range f.Notes {
			must(t, note[0] == byte(next), "note %d came in place %d", note[0], next)
			next++
		}
	}
	must(t, pushed == maxWaiting && next == pushed, "%d went of %d", next, pushed)
}

func TestRepeatsArriveOnceAndInOrderIfAnyRideDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			q        repeatQueue
			filter   repeatFilter
			rides    []int
			got, due []byte
		)
		for frame := 0; frame < 15 || q.waiting(); frame++ {
			if frame < 15 {
				for _, size := range rapid.SliceOfN(rapid.IntRange(1, MaxFlash), 0, 3).Draw(t, "sizes") {
					q.push(slices.Repeat([]byte{byte(len(rides))}, size))
					rides = append(rides, 0)
				}
			}
			f, room, lost := msgs.Frame{}, emptyFrame, rapid.Bool().Draw(t, "lost")
			q.fill(&f, &room)
			for i, packet := range f.Repeats {
				if rides[packet[0]]++; lost {
					continue
				}
				due = append(due, packet[0])
				if filter.admit(f.FirstRepeat + uint64(i)) {
					got = append(got, packet[0])
				}
			}
		}
		slices.Sort(due)
		must(t, slices.Equal(got, slices.Compact(due)), "got %v", got)
		must(t, !slices.ContainsFunc(rides, func(n int) bool { return n < 1 || n > flashRepeats }), "rides: %v", rides)
	})
}

func TestOnlyTheLatestOfASeriesRidesAndOnlyOnce(t *testing.T) {
	var q repeatQueue
	ride := func() string {
		f, room := msgs.Frame{}, emptyFrame
		q.fill(&f, &room)
		return string(slices.Concat(f.Repeats...))
	}
	q.pushLatest(1, []byte("a"))
	q.pushLatest(2, []byte("x"))
	q.pushLatest(1, []byte("b"))
	q.push([]byte("-"))
	first, second := ride(), ride()
	q.pushLatest(1, []byte("c"))
	third := ride()
	must(t, first == "bx-" && second == "-" && third == "-c", "the frames held %q, %q and %q", first, second, third)
}
