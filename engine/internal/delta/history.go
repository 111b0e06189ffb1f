package delta

import "github.com/peerfray/peerfray/msgs"

const (
	// window is how many frames back both ends keep values. The sender leaves the last few unused,
	// so that a frame that is overtaken still finds its baselines.
	window, windowMargin = 128, 16
	// These bound the values of one frame once they are whole, and so what a peer can make another keep.
	maxValues = 512
	maxBytes  = 16 << 10
)

// history is the values of the latest frames in one direction.
type history struct{ frames []frame } // a ring, by order

// frame is the values that one frame held: first the whole ones, and then the deltas.
type frame struct {
	order  uint64 // zero for none
	values []value
	data   []byte
	// acknowledged is the sender's.
	acknowledged bool
}

// value is one value of a frame. Its body is in the frame's data, and then its baseline's if it had one.
type value struct {
	key         msgs.ValueKey
	start, size uint16
	at          uint16 // on the clock, in milliseconds; it wraps
	since       int16  // the milliseconds since its baseline; zero if it had none
	slot        int32  // the sender's
}

func (h *history) place(order uint64) *frame {
	if h.frames == nil {
		h.frames = make([]frame, window)
	}
	return &h.frames[order%window]
}

// find returns nil for a frame that had no values, or is too old.
func (h *history) find(order uint64) *frame {
	if f := h.place(order); order != 0 && f.order == order {
		return f
	}
	return nil
}

// clear keeps the memory.
func (f *frame) clear() { *f = frame{values: f.values[:0], data: f.data[:0]} }

func (f *frame) body(v value) []byte { return f.data[v.start:][:v.size:v.size] }

// fits reports whether there is room for a body and its baseline.
func (f *frame) fits(size int) bool {
	return len(f.values) < maxValues && len(f.data)+2*size <= maxBytes
}

// add takes nil for a value that came whole.
func (f *frame) add(v value, body []byte, base *baseline) value {
	v.start, v.size = uint16(len(f.data)), uint16(len(body))
	if f.data = append(f.data, body...); base != nil {
		f.data, v.since = append(f.data, base.body...), base.after
	}
	f.values = append(f.values, v)
	return v
}

// baseline returns one of the frame's values as the baseline of a value from a later time.
func (f *frame) baseline(position int, at uint16) baseline {
	v := f.values[position]
	base := baseline{body: f.body(v), before: v.since, after: int16(at - v.at)}
	if v.since > 0 {
		base.earlier = f.data[v.start+v.size:][:v.size]
	}
	return base
}
