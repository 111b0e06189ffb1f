package mesh

import (
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine/internal/delta"
	"github.com/peerfray/peerfray/msgs"
)

const testTick = 25 * ms

// play runs a schedule for seat 0, and returns the ticks at which each entity was sent.
func play(table *valueTable, ticks int, room frameRoom, each func()) map[uint64][]int {
	var s schedule
	sent := map[uint64][]int{}
	for tick := range ticks {
		each()
		in := feed{table: table, grid: &grid{tick: testTick}, now: time.Duration(tick) * testTick}
		if s.due(in) > in.now {
			continue
		}
		f, left := msgs.Frame{}, room
		s.choose(in)
		s.fill(&f, &left, in, in.now)
		for _, v := range f.Values {
			sent[v.Key.Entity] = append(sent[v.Key.Entity], tick)
		}
	}
	return sent
}

func TestChangingValuesGoAtTheirShare(t *testing.T) {
	for share, want := range map[uint8]int{FullShare: 160, FullShare / 4: 40, 0: 10} {
		table := newValueTable()
		sent := play(&table, 160, emptyFrame, func() { table.publish(msgs.ValueKey{}, 0, nil, Shares{share}) })
		must(t, len(sent[0]) == want, "a share of %d went %d times", share, len(sent[0]))
	}
}

func TestUnchangedValueGoesEverMoreRarelyAndAWithdrawnOneNever(t *testing.T) {
	table := newValueTable()
	for entity := range uint64(2) {
		table.publish(msgs.ValueKey{Entity: entity}, 0, nil, Shares{FullShare})
	}
	table.withdraw(msgs.ValueKey{Entity: 1})
	sent := play(&table, 100, emptyFrame, func() {})
	must(t, len(sent) == 1 && slices.Equal(sent[0], []int{0, 4, 12, 28, 60}), "sent at %v", sent)
	table.publish(msgs.ValueKey{Entity: 2}, 0, nil, Shares{})
	must(t, len(table.slots) == 2, "the free slot was not used")
}

func TestValuesTakeTurnsWhenRoomIsShort(t *testing.T) {
	table := newValueTable()
	sent := play(&table, 40, delta.WholeOverhead, func() {
		for entity := range uint64(4) {
			table.publish(msgs.ValueKey{Entity: entity}, 0, nil, Shares{FullShare})
		}
	})
	for entity := range uint64(4) {
		must(t, len(sent[entity]) == 10, "sent at %v", sent)
	}
}

func TestValueTimeSurvivesTheWrapOfTheClock(t *testing.T) {
	const at, sentAt = 65000 * ms, 65530 * ms
	for _, clock := range []time.Duration{sentAt - 40*ms, sentAt + 40*ms} {
		got := valueTime(valueAge(at, sentAt), uint16(sentAt/ms), clock)
		must(t, got == at, "at %v it reads as %v", clock, got)
	}
}
