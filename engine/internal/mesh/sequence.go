package mesh

import "github.com/peerfray/peerfray/msgs/bits"

// sequenceWindow tells new frames from late ones, and late ones from duplicates.
type sequenceWindow struct {
	started bool   // a frame of this conversation has arrived
	last    uint16 // the newest sequence number
	seen    uint64 // bit n is set if the frame n before the last has arrived
	order   uint64 // the last frame's place among all the peer's; it never wraps or starts again
}

// restart begins a new conversation, whose frames are ordered after all before it.
func (w *sequenceWindow) restart() { *w = sequenceWindow{order: w.order} }

func (w *sequenceWindow) late(sequence uint16) bool {
	return w.started && !bits.Newer(sequence, w.last)
}

// advance takes a frame that is not late, and returns by how many it is ahead of the last.
func (w *sequenceWindow) advance(sequence uint16) (step uint16) {
	step = sequence - w.last
	if !w.started {
		// The jump leaves room for late frames from before this one.
		w.order, step = w.order+1<<16, 1
	}
	w.started, w.last, w.seen, w.order = true, sequence, w.seen<<step|1, w.order+uint64(step)
	return step
}

// fill takes a late frame, and returns its order. One too old to be remembered counts as fresh.
func (w *sequenceWindow) fill(sequence uint16) (order uint64, fresh bool) {
	behind := w.last - sequence
	fresh = w.seen>>behind&1 == 0
	w.seen |= 1 << behind
	return w.order - uint64(behind), fresh
}
