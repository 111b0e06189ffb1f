package delta

import (
	"errors"
	"iter"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
)

const (
	// receiptFrames is how many frames a receipt speaks of.
	receiptFrames = 32
	// crowd is the number of values for which a receipt does not wait for a beat, since fresh
	// baselines then save more than it costs.
	crowd = 16
)

// ErrStale drops the values of a frame that comes after its baselines have been forgotten.
var ErrStale = errors.New("a delta's baseline is gone")

var errBadDelta = errors.New("a delta names no value, or the frame's values are too large")

// Receiver takes the values out of one peer's frames. The zero value is ready.
type Receiver struct {
	history
	newest   uint64 // the order of the last frame that is kept
	sequence uint16 // and its number
	// owed counts the values since the last receipt.
	owed int

	ages   []uint32
	reader bits.Reader
	spans  []span
}

// Take reads a frame's values, or none of them. Order is the frame's place among all the peer's,
// and rises in step with its Sequence. Layouts are by stream.
func (r *Receiver) Take(f *msgs.Frame, order uint64, layouts *[msgs.MaxStreams]Layout) error {
	record := r.place(order)
	if order <= record.order {
		return ErrStale
	}
	record.clear()
	r.ages = r.ages[:0]
	for _, v := range f.Values {
		record.add(value{key: v.Key, at: f.Clock - uint16(v.Age)}, v.Body, nil)
		r.ages = append(r.ages, v.Age)
	}
	if err := r.readDeltas(f, record, order, layouts); err != nil {
		return err
	}
	if record.order, r.owed = order, r.owed+len(record.values); order > r.newest {
		r.newest, r.sequence = order, f.Sequence
	}
	return nil
}

func (r *Receiver) readDeltas(f *msgs.Frame, record *frame, order uint64, layouts *[msgs.MaxStreams]Layout) error {
	var sizes sizes
	r.reader.Reset(f.DeltaBits)
	for head, i := firstHeader, uint64(0); i < f.Deltas; i++ {
		head = readHeader(&r.reader, head)
		from := r.find(order - uint64(head.back))
		if from == nil {
			return ErrStale
		}
		if head.position < 0 || head.position >= len(from.values) || !record.fits(int(from.values[head.position].size)) {
			return errBadDelta
		}
		v := value{key: from.values[head.position].key, at: f.Clock - uint16(head.age)}
		base := from.baseline(head.position, v.at)
		r.spans, r.ages = layouts[v.key.Stream].cut(r.spans[:0], base.body), append(r.ages, head.age)
		v = record.add(v, base.body, &base)
		readFields(&r.reader, r.spans, &base, record.body(v), &sizes[v.key.Stream])
	}
	return r.reader.Finish()
}

// Values yields those of the frame that has just been taken. Their bodies are good until the next.
func (r *Receiver) Values(order uint64) iter.Seq[msgs.Value] {
	return func(yield func(msgs.Value) bool) {
		record := r.place(order)
		for i, v := range record.values {
			if !yield(msgs.Value{Key: v.key, Age: r.ages[i], Body: record.body(v)}) {
				return
			}
		}
	}
}

// Acknowledge adds a receipt to a frame that is going to the sender, if one is due.
func (r *Receiver) Acknowledge(f *msgs.Frame) {
	if f.HasReceipt = r.owed >= crowd || r.owed > 0 && f.HasBeat; !f.HasReceipt {
		return
	}
	r.owed, f.Receipt = 0, msgs.Receipt{Newest: r.sequence}
	for back := range uint64(receiptFrames) {
		if r.find(r.newest-back) == nil {
			f.Receipt.Missing |= 1 << back
		}
	}
}
