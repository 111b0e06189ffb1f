package msgs

import (
	"fmt"

	"github.com/peerfray/peerfray/msgs/bits"
)

// Frame is everything that one peer has for another on BIKES at one moment. A
// datagram costs some 145 bytes before any content, so it all travels together.
type Frame struct {
	Eras     Eras
	Sequence uint16 // a frame that is not newer than the last is dropped

	HearsYou      bool // by any route
	HearsDirectly bool
	// Resting says that nothing is happening, so the next frame may be a long time coming.
	Resting bool

	HasBeat bool
	Beat    Beat
	Ping    Ping

	Ack uint64 // how much of the receiver's MAIN stream has arrived; zero for no news

	// Copy holds unacknowledged bytes of the sender's MAIN stream. Repeating them heals a loss
	// sooner than any retransmission timer, and a few bytes go this way alone.
	CopyOffset uint64
	Copy       []byte

	// Those three are for the stream that carries the log. Lanes has the same for the other two:
	// see [Segment.Lane].
	Lanes [2]LanePart

	Clock  uint16 // the sender's, in milliseconds, if there are values; it wraps
	Values []Value
	Notes  [][]byte // packets that are sent once

	// Repeats are packets that ride in several frames. They are numbered from
	// FirstRepeat, so the receiver takes each once.
	FirstRepeat uint64
	Repeats     [][]byte

	// Deltas counts more values, which DeltaBits holds as their differences from those of earlier
	// frames. A receipt says which of the receiver's own frames can serve for that.
	Deltas     uint64
	DeltaBits  []byte
	HasReceipt bool
	Receipt    Receipt
}

// Receipt says which frames' values have arrived.
type Receipt struct {
	Newest  uint16 // a frame's sequence number
	Missing uint32 // bit n is set if the frame n before that one has not
}

// HasValues reports whether the frame holds any, whole or as deltas.
func (f *Frame) HasValues() bool { return len(f.Values) > 0 || f.Deltas > 0 }

// LanePart is what a [Frame] holds for one of the streams.
type LanePart struct {
	Ack        uint64
	CopyOffset uint64
	Copy       []byte
}

func (p *LanePart) empty() bool { return p.Ack == 0 && len(p.Copy) == 0 }

func (p *LanePart) pack(w *bits.Writer) {
	if w.Bool(p.Ack != 0) {
		w.Varint(p.Ack)
	}
	if w.Bool(len(p.Copy) > 0) {
		w.Varint(p.CopyOffset)
		w.Bytes(p.Copy)
	}
}

func (p *LanePart) unpack(r *bits.Reader) {
	if r.Bool() {
		p.Ack = r.Varint()
	}
	if r.Bool() {
		p.CopyOffset, p.Copy = r.Varint(), r.Bytes()
	}
}

// Ping rides with a beat and measures the round trip. Times are in units of
// 100 microseconds, and wrap.
type Ping struct {
	Sent uint16
	Echo uint16 // the last Sent received, plus the time that it was held; zero for none
	Loss uint8  // the share of the receiver's frames that have not arrived, in LossSteps
	// Clean says that for a while none has been lost or even late, so that the receiver can save
	// what it spends against loss.
	Clean bool
	// Overdue asks for a frame at once, because the receiver's last is longer ago than it promised.
	Overdue bool
	// Received counts what has come from the receiver, in units of 64 bytes on the wire. It wraps.
	Received uint16
	// Pace is the least gap that the sender's uplink can afford between the receiver's frames,
	// since it has to acknowledge them. It is in milliseconds, and zero for none.
	Pace uint8
}

func (p *Ping) pack(w *bits.Writer) {
	w.Uint(uint64(p.Sent), 16)
	w.Uint(uint64(p.Echo), 16)
	w.Uint(uint64(p.Loss), lossBits)
	w.Bool(p.Clean)
	w.Bool(p.Overdue)
	w.Uint(uint64(p.Received), 16)
	if w.Bool(p.Pace != 0) {
		w.Uint(uint64(p.Pace), 8)
	}
}

func (p *Ping) unpack(r *bits.Reader) {
	p.Sent, p.Echo, p.Loss = uint16(r.Uint(16)), uint16(r.Uint(16)), uint8(r.Uint(lossBits))
	p.Clean, p.Overdue, p.Received = r.Bool(), r.Bool(), uint16(r.Uint(16))
	if r.Bool() {
		p.Pace = uint8(r.Uint(8))
	}
}

// LossSteps is the resolution of a [Ping]'s loss.
const (
	LossSteps = 1<<lossBits - 1
	lossBits  = 4
)

// ValueKey tells a peer's values apart.
type ValueKey struct {
	Stream uint8
	Entity uint64 // zero for the player's own value
}

// Value is the newest of one of the sender's values.
type Value struct {
	Key  ValueKey
	Age  uint32 // the milliseconds by which it was published before the frame's Clock
	Body []byte
}

// Limits on a frame's lists.
const (
	MaxStreams      = 1 << streamBits
	MaxFramePackets = 64
	MaxFrameValues  = 128

	streamBits = 5
)

// Pack appends the frame to w as a whole packet.
func (f *Frame) Pack(w *bits.Writer) {
	w.Uint(uint64(KindFrame), 8)
	w.Varint(f.Eras.Sender)
	w.Varint(f.Eras.Receiver)
	w.Uint(uint64(f.Sequence), 16)
	w.Bool(f.HearsYou)
	w.Bool(f.HearsDirectly)
	w.Bool(f.Resting)
	if w.Bool(f.HasBeat) {
		f.Beat.pack(w)
		f.Ping.pack(w)
	}
	log := LanePart{f.Ack, f.CopyOffset, f.Copy}
	log.pack(w)
	if w.Bool(!f.Lanes[0].empty() || !f.Lanes[1].empty()) {
		f.Lanes[0].pack(w)
		f.Lanes[1].pack(w)
	}
	for _, v := range f.Values {
		w.Bool(true)
		w.Uint(uint64(v.Key.Stream), streamBits)
		if w.Bool(v.Key.Entity != 0) {
			w.Varint(v.Key.Entity)
		}
		w.Varint(uint64(v.Age))
		w.Bytes(v.Body)
	}
	w.Bool(false)
	if w.Bool(f.Deltas > 0) {
		w.Varint(f.Deltas)
		w.Bytes(f.DeltaBits)
	}
	if f.HasValues() {
		w.Uint(uint64(f.Clock), 16)
	}
	if w.Bool(f.HasReceipt) {
		w.Uint(uint64(f.Receipt.Newest), 16)
		w.Varint(uint64(f.Receipt.Missing))
	}
	packList(w, f.Notes)
	packList(w, f.Repeats)
	if len(f.Repeats) > 0 {
		w.Varint(f.FirstRepeat)
	}
}

func packList(w *bits.Writer, packets [][]byte) {
	for _, packet := range packets {
		w.Bool(true)
		w.Bytes(packet)
	}
	w.Bool(false)
}

// Reset empties the frame and keeps the memory of its lists.
func (f *Frame) Reset() {
	*f = Frame{Values: f.Values[:0], Notes: f.Notes[:0], Repeats: f.Repeats[:0]}
}

// Unpack reads a whole packet into f, whose byte slices then alias it.
func (f *Frame) Unpack(packet []byte) error {
	f.Reset()
	r := bits.NewReader(packet)
	if len(packet) > MaxFrame {
		r.Fail(fmt.Errorf("%d bytes exceed the limit of %d", len(packet), MaxFrame))
	}
	if kind := Kind(r.Uint(8)); kind != KindFrame {
		r.Fail(fmt.Errorf("kind is %v", kind))
	}
	f.Eras = Eras{r.Varint(), r.Varint()}
	f.Sequence = uint16(r.Uint(16))
	f.HearsYou, f.HearsDirectly, f.Resting = r.Bool(), r.Bool(), r.Bool()
	if f.HasBeat = r.Bool(); f.HasBeat {
		f.Beat.unpack(r)
		f.Ping.unpack(r)
	}
	var log LanePart
	log.unpack(r)
	f.Ack, f.CopyOffset, f.Copy = log.Ack, log.CopyOffset, log.Copy
	if r.Bool() {
		f.Lanes[0].unpack(r)
		f.Lanes[1].unpack(r)
	}
	for more(r, len(f.Values), MaxFrameValues) {
		key := ValueKey{Stream: uint8(r.Uint(streamBits))}
		if r.Bool() {
			key.Entity = r.Varint()
		}
		f.Values = append(f.Values, Value{key, uint32(r.Varint()), r.Bytes()})
	}
	if r.Bool() {
		f.Deltas, f.DeltaBits = r.Varint(), r.Bytes()
	}
	if f.HasValues() {
		f.Clock = uint16(r.Uint(16))
	}
	if f.HasReceipt = r.Bool(); f.HasReceipt {
		f.Receipt = Receipt{uint16(r.Uint(16)), uint32(r.Varint())}
	}
	for more(r, len(f.Notes), MaxFramePackets) {
		f.Notes = append(f.Notes, r.Bytes())
	}
	for more(r, len(f.Repeats), MaxFramePackets) {
		f.Repeats = append(f.Repeats, r.Bytes())
	}
	if len(f.Repeats) > 0 {
		f.FirstRepeat = r.Varint()
	}
	if err := r.Finish(); err != nil {
		return fmt.Errorf("frame: %w", err)
	}
	return nil
}

// more reads whether a list that holds count items has another.
func more(r *bits.Reader, count, limit int) bool {
	if !r.Bool() {
		return false
	}
	if count == limit {
		r.Fail(fmt.Errorf("a list has more than %d items", limit))
	}
	return count < limit
}
