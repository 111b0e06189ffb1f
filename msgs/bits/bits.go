// Package bits packs values into as few bits as they need.
//
// A [Reader] never panics: reading past the end yields zeros and sets an error
// that stays, so a decoder reads every field and checks once.
package bits

import (
	"errors"
	"math"
)

// Errors that a [Reader] reports.
var (
	ErrTruncated = errors.New("packed data ends early")
	ErrTrailing  = errors.New("packed data has bytes left over")
	ErrOverflow  = errors.New("packed number exceeds 64 bits")
)

// Packer is a value with a bit-packed form. Unpack must read what Pack wrote.
type Packer interface {
	Pack(*Writer)
	Unpack(*Reader)
}

// Writer appends bits to a buffer, low bit first. The zero value is ready.
type Writer struct {
	data []byte
	free int // unused high bits in the last byte
}

// Reset empties the writer and keeps its buffer.
func (w *Writer) Reset() { w.data, w.free = w.data[:0], 0 }

// Data returns what was written, padded to whole bytes. It is valid until Reset.
func (w *Writer) Data() []byte { return w.data }

// Uint writes the low width bits of v.
func (w *Writer) Uint(v uint64, width int) {
	for width > 0 {
		if w.free == 0 {
			w.data, w.free = append(w.data, 0), 8
		}
		n := min(width, w.free)
		w.data[len(w.data)-1] |= byte(v&(1<<n-1)) << (8 - w.free)
		v, width, w.free = v>>n, width-n, w.free-n
	}
}

// Bool writes one bit and returns it, so that it can guard an optional section.
func (w *Writer) Bool(v bool) bool {
	if v {
		w.Uint(1, 1)
	} else {
		w.Uint(0, 1)
	}
	return v
}

// Varint writes v in groups of seven bits, so small numbers stay small.
func (w *Writer) Varint(v uint64) {
	for ; v >= 0x80; v >>= 7 {
		w.Uint(v|0x80, 8)
	}
	w.Uint(v, 8)
}

// Float32 writes v exactly.
func (w *Writer) Float32(v float32) { w.Uint(uint64(math.Float32bits(v)), 32) }

// Bytes writes a length and then b, starting on a byte boundary.
func (w *Writer) Bytes(b []byte) {
	w.Varint(uint64(len(b)))
	w.data, w.free = append(w.data, b...), 0
}

// Reader reads what a [Writer] wrote.
type Reader struct {
	data []byte
	at   int // in bits
	err  error
}

// NewReader returns a reader of data.
func NewReader(data []byte) *Reader { return &Reader{data: data} }

// Reset makes the reader a new one, of data.
func (r *Reader) Reset(data []byte) { *r = Reader{data: data} }

// Fail records err unless an earlier error stands. Later reads yield zeros.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.at = 8 * len(r.data)
}

// Finish returns the first error, or [ErrTrailing] if whole bytes are unread.
func (r *Reader) Finish() error {
	if r.err == nil && (r.at+7)/8 < len(r.data) {
		return ErrTrailing
	}
	return r.err
}

// Uint reads width bits.
func (r *Reader) Uint(width int) uint64 {
	if r.at+width > 8*len(r.data) {
		r.Fail(ErrTruncated)
		return 0
	}
	var v uint64
	for done := 0; done < width; {
		used := r.at % 8
		n := min(width-done, 8-used)
		v |= uint64(r.data[r.at/8]>>used) & (1<<n - 1) << done
		r.at, done = r.at+n, done+n
	}
	return v
}

// Bool reads one bit.
func (r *Reader) Bool() bool { return r.Uint(1) == 1 }

// Varint reads what [Writer.Varint] wrote.
func (r *Reader) Varint() uint64 {
	var v uint64
	for shift := 0; ; shift += 7 {
		group := r.Uint(8)
		if shift == 63 && group > 1 {
			r.Fail(ErrOverflow)
			return 0
		}
		v |= group & 0x7f << shift
		if group < 0x80 {
			return v
		}
	}
}

// Float32 reads what [Writer.Float32] wrote.
func (r *Reader) Float32() float32 { return math.Float32frombits(uint32(r.Uint(32))) }

// Bytes reads what [Writer.Bytes] wrote. The result aliases the reader's data.
func (r *Reader) Bytes() []byte {
	length := r.Varint()
	start := (r.at + 7) / 8
	if length > uint64(len(r.data)-start) {
		r.Fail(ErrTruncated)
		return nil
	}
	end := start + int(length)
	r.at = 8 * end
	return r.data[start:end:end]
}
