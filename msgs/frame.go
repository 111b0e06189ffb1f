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
}

// Value is the newest value of one of the sender's streams.
type Value struct {
	Stream  uint8
	Version uint8 // tells a new value from a repeat
	Body    []byte
}

// Limits on a frame's lists.
const (
	MaxStreams      = 1 << streamBits
	MaxFramePackets = 64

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
		w.Uint(uint64(v.Stream), streamBits)
		w.Uint(uint64(v.Version), 8)
		w.Bytes(v.Body)
	}
	w.Bool(false)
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
		f.Ping = Ping{uint16(r.Uint(16)), uint16(r.Uint(16))}
	}
	if r.Bool() {
		f.Ack = r.Varint()
	}
	if r.Bool() {
		f.CopyOffset, f.Copy = r.Varint(), r.Bytes()
	}
	for more(r, len(f.Values), MaxStreams) {
		f.Values = append(f.Values, Value{uint8(r.Uint(streamBits)), uint8(r.Uint(8)), r.Bytes()})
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
