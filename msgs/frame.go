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

	HasBeat bool
	Beat    Beat
	Ping    Ping

	Ack uint64 // how much of the receiver's MAIN stream has arrived; zero for no news

	// Copy repeats the oldest unacknowledged bytes of the sender's MAIN stream,
	// which heals a loss sooner than any retransmission timer.
	CopyOffset uint64
	Copy       []byte

	Clock  uint16 // the sender's, in milliseconds, if there are values; it wraps
	Values []Value
	Notes  [][]byte // packets that are sent once

	// Repeats are packets that ride in several frames. They are numbered from
	// FirstRepeat, so the receiver takes each once.
	FirstRepeat uint64
	Repeats     [][]byte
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
	if w.Bool(f.HasBeat) {
		f.Beat.pack(w)
		w.Uint(uint64(f.Ping.Sent), 16)
		w.Uint(uint64(f.Ping.Echo), 16)
		w.Uint(uint64(f.Ping.Loss), lossBits)
		w.Bool(f.Ping.Clean)
	}
	if w.Bool(f.Ack != 0) {
		w.Varint(f.Ack)
	}
	if w.Bool(len(f.Copy) > 0) {
		w.Varint(f.CopyOffset)
		w.Bytes(f.Copy)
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
	if w.Bool(false); len(f.Values) > 0 {
		w.Uint(uint64(f.Clock), 16)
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
	f.HearsYou, f.HearsDirectly = r.Bool(), r.Bool()
	if f.HasBeat = r.Bool(); f.HasBeat {
		f.Beat.unpack(r)
		f.Ping = Ping{uint16(r.Uint(16)), uint16(r.Uint(16)), uint8(r.Uint(lossBits)), r.Bool()}
	}
	if r.Bool() {
		f.Ack = r.Varint()
	}
	if r.Bool() {
		f.CopyOffset, f.Copy = r.Varint(), r.Bytes()
	}
	for more(r, len(f.Values), MaxFrameValues) {
		key := ValueKey{Stream: uint8(r.Uint(streamBits))}
		if r.Bool() {
			key.Entity = r.Varint()
		}
		f.Values = append(f.Values, Value{key, uint32(r.Varint()), r.Bytes()})
	}
	if len(f.Values) > 0 {
		f.Clock = uint16(r.Uint(16))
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
