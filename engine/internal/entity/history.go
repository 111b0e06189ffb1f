package entity

import "time"

const (
	// MaxUnread is how many of a value's updates wait for the game, which draws between them.
	MaxUnread = 4
	// maxHistory bounds the updates kept of a value, however fast they come.
	maxHistory = 128
)

// Sample is one update of a value.
type Sample struct {
	At      time.Duration // on the clock
	Arrived time.Duration // in this peer's real time
	Body    []byte
}

// history is a ring of a value's latest samples. Once it has filled, it allocates nothing.
type history struct {
	ring         []Sample
	first, count int
	unread       int // how many, from the end
}

func (h *history) sample(i int) *Sample { return &h.ring[(h.first+i)%len(h.ring)] }

// Newest returns the standing value. It is good until the next is added.
func (h *history) Newest() *Sample { return h.sample(h.count - 1) }

// History yields the samples, oldest first.
func (h *history) History(yield func(*Sample) bool) {
	for i := 0; i < h.count && yield(h.sample(i)); i++ {
	}
}

func (h *history) add(s Sample, keep time.Duration) {
	for h.count == maxHistory || h.count >= MaxUnread && h.sample(1).At <= s.At-keep {
		h.first, h.count = (h.first+1)%len(h.ring), h.count-1
	}
	if h.count == len(h.ring) {
		ring := make([]Sample, max(MaxUnread, 2*h.count))
		for i := range h.count {
			ring[i] = *h.sample(i)
		}
		h.ring, h.first = ring, 0
	}
	slot := h.sample(h.count)
	*slot = Sample{s.At, s.Arrived, append(slot.Body[:0], s.Body...)}
	h.count++
}
