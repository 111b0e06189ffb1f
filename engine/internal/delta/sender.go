package delta

import (
	"slices"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
)

// WholeOverhead is generously what a whole value takes in a frame besides its body, and
// leastOverhead what a delta has to beat.
const (
	WholeOverhead = 12
	leastOverhead = 3
	countOverhead = 4 // the number of deltas, and their length
)

// Sender puts values into the frames for one peer. The zero value is ready.
type Sender struct {
	history
	baselines []place // by slot

	// The frame that is being filled.
	order  uint64
	wholes int
	last   header
	sizes  sizes
	writer bits.Writer
	width  int // of what is in the writer

	draft draft
	spans []span
}

// place names a value in the history.
type place struct {
	order    uint64
	position int
}

// Begin starts on a frame, whose Sequence is set.
func (s *Sender) Begin(f *msgs.Frame) {
	s.order += uint64(f.Sequence - uint16(s.order))
	s.wholes, s.last, s.sizes, s.width = 0, firstHeader, sizes{}, 0
	s.writer.Reset()
	s.place(s.order).clear()
}

// Add puts a value in the frame, whose Clock is set, unless it needs more bytes than there is room
// for. It returns how many it took. A slot is a small number that stands for the key.
func (s *Sender) Add(f *msgs.Frame, slot int, v msgs.Value, layout Layout, room int) (took int, added bool) {
	record := s.place(s.order)
	kept := value{key: v.Key, at: f.Clock - uint16(v.Age), slot: int32(slot)}
	if !record.fits(len(v.Body)) {
		return 0, false
	}
	sizes := s.sizes[v.Key.Stream]
	base, head, shorter := s.draftDelta(kept, v, layout, &sizes)
	if !shorter {
		if took = len(v.Body) + WholeOverhead; took > room || len(f.Values) == msgs.MaxFrameValues {
			return 0, false
		}
		kept = record.add(kept, v.Body, nil)
		record.values = slices.Insert(record.values[:len(record.values)-1], s.wholes, kept)
		f.Values, s.wholes, record.order = append(f.Values, v), s.wholes+1, s.order
		return took, true
	}
	if took = (s.width+s.draft.width+7)/8 - (s.width+7)/8; f.Deltas == 0 {
		took += countOverhead
	}
	if took > room {
		return 0, false
	}
	for _, word := range s.draft.words {
		s.writer.Uint(word.value, word.width)
	}
	record.add(kept, v.Body, &base)
	s.width, s.last, s.sizes[v.Key.Stream], record.order = s.width+s.draft.width, head, sizes, s.order
	f.Deltas, f.DeltaBits = f.Deltas+1, s.writer.Data()
	return took, true
}

// draftDelta reports whether the value has a baseline, and its delta is shorter than the value.
func (s *Sender) draftDelta(kept value, v msgs.Value, layout Layout, sizes *[sizedFields]uint16) (base baseline, head header, shorter bool) {
	if int(kept.slot) >= len(s.baselines) {
		return base, head, false
	}
	at := s.baselines[kept.slot]
	from := s.find(at.order)
	if from == nil || s.order-at.order >= window-windowMargin || from.values[at.position].key != v.Key {
		return base, head, false
	}
	if base = from.baseline(at.position, kept.at); len(base.body) != len(v.Body) {
		return base, head, false
	}
	head, s.spans = header{int(s.order - at.order), at.position, v.Age}, layout.cut(s.spans[:0], base.body)
	s.draft.reset()
	s.draft.header(head, s.last)
	covered := s.draft.fields(s.spans, &base, v.Body, sizes)
	return base, head, covered && s.draft.width < 8*(len(v.Body)+leastOverhead)
}

// Acknowledge takes the peer's word on which frames it has.
func (s *Sender) Acknowledge(receipt msgs.Receipt) {
	newest := s.order - uint64(uint16(s.order)-receipt.Newest)
	for back := range uint64(receiptFrames) {
		f := s.find(newest - back)
		if f == nil || f.acknowledged || receipt.Missing>>back&1 != 0 {
			continue
		}
		f.acknowledged = true
		for position, v := range f.values {
			for int(v.slot) >= len(s.baselines) {
				s.baselines = append(s.baselines, place{})
			}
			if s.baselines[v.slot].order < f.order {
				s.baselines[v.slot] = place{f.order, position}
			}
		}
	}
}
