package mesh

import (
	"time"

	"github.com/peerfray/peerfray/engine/internal/delta"
	"github.com/peerfray/peerfray/msgs"
)

// FullShare is the share of a value that is sent at every tick.
const FullShare = 16

// Shares says, for the player in each seat, at how many of FullShare ticks a value is worth
// sending. Zero counts as one, so that nothing starves.
type Shares [msgs.MaxPlayers]uint8

// FullShares returns those of a value that everyone needs.
func FullShares() (shares Shares) {
	for seat := range shares {
		shares[seat] = FullShare
	}
	return shares
}

// Update is a value that has arrived.
type Update struct {
	Key msgs.ValueKey
	// Order is higher for a value that was sent later.
	Order uint64
	At    time.Duration // on the clock
	Body  []byte        // good only during the call
}

// valueTable holds the values that this peer publishes. Each keeps its slot until it is withdrawn.
type valueTable struct {
	slots     []value
	slotOf    map[msgs.ValueKey]int
	free      []int
	published uint64 // counts every change, and so gives each its version
	// layouts are by stream, and are those of the others' values too.
	layouts [msgs.MaxStreams]delta.Layout
}

type value struct {
	key     msgs.ValueKey
	version uint64 // zero in a free slot
	at      time.Duration
	body    []byte
	shares  Shares
}

func newValueTable() valueTable { return valueTable{slotOf: map[msgs.ValueKey]int{}} }

func (t *valueTable) publish(key msgs.ValueKey, at time.Duration, body []byte, shares Shares) {
	slot, known := t.slotOf[key]
	if n := len(t.free); !known && n > 0 {
		slot, t.free = t.free[n-1], t.free[:n-1]
	} else if !known {
		slot, t.slots = len(t.slots), append(t.slots, value{})
	}
	t.slotOf[key] = slot
	t.published++
	t.slots[slot] = value{key, t.published, at, append(t.slots[slot].body[:0], body...), shares}
}

func (t *valueTable) withdraw(key msgs.ValueKey) {
	if slot, known := t.slotOf[key]; known {
		delete(t.slotOf, key)
		t.slots[slot].version, t.free = 0, append(t.free, slot)
	}
}

// oldestValue is the greatest age that a value is said to have, in milliseconds.
const oldestValue = 1<<21 - 1

// valueAge returns how a frame sent at clock says that a value is from at.
func valueAge(at, clock time.Duration) uint32 {
	return uint32(min(max(0, clock.Milliseconds()-at.Milliseconds()), oldestValue))
}

// valueTime undoes valueAge. A frame's clock wraps, so it is read as the time nearest to ours.
func valueTime(age uint32, frameClock uint16, clock time.Duration) time.Duration {
	now := clock.Milliseconds()
	sentAt := now + int64(int16(frameClock-uint16(now)))
	return time.Duration(sentAt-int64(age)) * time.Millisecond
}
