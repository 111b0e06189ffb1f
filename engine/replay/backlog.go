package replay

import (
	"math"
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/msgs"
)

// backlog holds the records that have been read and are not yet due. Events are played in the
// file's order, and so are each player's values. So what has been played by a time does not depend
// on the steps by which playback came there.
type backlog struct {
	events []core.Record
	values map[msgs.PlayerID][]waiting
	weight int
	// nextEvent is shared by the values since the last event, and set when the next is read.
	nextEvent *time.Duration
}

// waiting is a value. It is due at its own time or with the event that follows it, so a sender
// whose clock is wrong cannot make values pile up.
type waiting struct {
	core.Record
	nextEvent *time.Duration
}

const never = time.Duration(math.MaxInt64)

func newBacklog() *backlog {
	return &backlog{values: map[msgs.PlayerID][]waiting{}, nextEvent: new(never)}
}

func (b *backlog) add(record core.Record) {
	if b.weight += record.Weight(); record.Value == nil {
		b.events = append(b.events, record)
		*b.nextEvent, b.nextEvent = record.At, new(never)
	} else {
		b.values[record.From.Player] = append(b.values[record.From.Player], waiting{record, b.nextEvent})
	}
}

// playEvents and playValues play those that are due by a time, and stop at one that fails.
func (b *backlog) playEvents(until time.Duration, play func(*core.Record) error) error {
	played := 0
	for ; played < len(b.events) && b.events[played].At <= until; played++ {
		if err := play(&b.events[played]); err != nil {
			return err
		}
		b.weight -= b.events[played].Weight()
	}
	clear(b.events[:played])
	b.events = b.events[played:]
	return nil
}

func (b *backlog) playValues(until time.Duration, play func(*core.Record) error) error {
	for player, queue := range b.values {
		played := 0
		for ; played < len(queue) && min(queue[played].At, *queue[played].nextEvent) <= until; played++ {
			if err := play(&queue[played].Record); err != nil {
				return err
			}
			b.weight -= queue[played].Weight()
		}
		switch clear(queue[:played]); {
		case len(queue) == 0:
			delete(b.values, player)
		case played == len(queue): // as it is all through a seek
			b.values[player] = queue[:0]
		default:
			b.values[player] = queue[played:]
		}
	}
	return nil
}
