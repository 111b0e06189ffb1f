package delta

import (
	mathbits "math/bits"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
)

// A field that has not changed takes one bit. A number that has is sent as its distance from a
// guess, in a code whose length follows that of the same field in the frame's earlier values.
const (
	// longestPrefix is the unary prefix after which a number's length is written out.
	longestPrefix = 5
	lengthBits    = 6
	// sizedFields is how many of a value's fields have a size of their own. The rest share the last.
	sizedFields = 16
	// sizeScale is the fixed point of a size, and about how many values it remembers.
	sizeScale = 4
)

// sizes is the usual length in bits of each field's numbers so far in a frame, by stream.
type sizes [msgs.MaxStreams][sizedFields]uint16

func expected(size uint16) int { return int(size / sizeScale) }

func learn(size *uint16, number uint64) {
	if length := uint16(mathbits.Len64(number)); *size == 0 {
		*size = length * sizeScale
	} else {
		*size += length - *size/sizeScale
	}
}

// baseline is what both ends know of a value before a delta.
type baseline struct {
	body []byte
	// earlier is the body's own baseline, from which a steady change is carried forward.
	earlier []byte
	// The milliseconds from earlier to body, and from body to the new value.
	before, after int16
}

// guess returns where a number would be if it had gone on changing as it last did.
func (b *baseline) guess(s span) uint64 {
	last := read(b.body, s.offset, s.width)
	if b.before <= 0 || b.after <= 0 {
		return last
	}
	change := signed(last-read(b.earlier, s.offset, s.width), s.width)
	return last + uint64(change*int64(b.after)/int64(b.before))
}

func signed(value uint64, width int) int64 { return int64(value<<(64-width)) >> (64 - width) }
func fold(n int64) uint64                  { return uint64(n<<1 ^ n>>63) }
func unfold(n uint64) int64                { return int64(n>>1) ^ -int64(n&1) }

// draft is bits that are written only if they turn out to fit.
type draft struct {
	words []word
	width int
}

type word struct {
	value uint64
	width int
}

func (d *draft) reset() { d.words, d.width = d.words[:0], 0 }

func (d *draft) add(value uint64, width int) {
	d.words, d.width = append(d.words, word{value, width}), d.width+width
}

func (d *draft) flag(set bool) bool {
	if set {
		d.add(1, 1)
	} else {
		d.add(0, 1)
	}
	return set
}

// number is shortest for a number of the expected length: an exponential Golomb code, with an escape.
func (d *draft) number(n uint64, expected int) {
	switch length := mathbits.Len64(n); {
	case length <= expected:
		d.add(1, 1)
		d.add(n, expected)
	case length-expected < longestPrefix:
		d.add(1<<(length-expected), length-expected+1)
		d.add(n, length-1)
	default:
		d.add(uint64(length-1)<<longestPrefix, longestPrefix+lengthBits)
		d.add(n, length-1)
	}
}

func readNumber(r *bits.Reader, expected int) uint64 {
	prefix := 0
	for prefix < longestPrefix && !r.Bool() {
		prefix++
	}
	length := expected + prefix
	switch prefix {
	case 0:
		return r.Uint(expected)
	case longestPrefix:
		length = int(r.Uint(lengthBits)) + 1
	}
	return 1<<(length-1) | r.Uint(length-1)
}

// fields adds how a body differs from a baseline of the same length. It reports false if the spans
// do not cover the difference.
func (d *draft) fields(spans []span, base *baseline, body []byte, sizes *[sizedFields]uint16) bool {
	end := 0
	for i, s := range spans {
		if end = s.end(); !d.flag(differs(base.body, body, s)) || s.width == 1 {
			continue
		}
		if s.number {
			size := &sizes[min(i, sizedFields-1)]
			miss := fold(signed(read(body, s.offset, s.width)-base.guess(s), s.width))
			d.number(miss, expected(*size))
			learn(size, miss)
			continue
		}
		for at := s.offset; at < end; at += 8 {
			if piece := (span{offset: at, width: min(8, end-at)}); d.flag(differs(base.body, body, piece)) {
				d.add(read(body, at, piece.width), piece.width)
			}
		}
	}
	return !differs(base.body, body, span{offset: end, width: 8*len(body) - end})
}

func differs(a, b []byte, s span) bool {
	for at := s.offset; at < s.end(); at += 64 {
		if width := min(64, s.end()-at); read(a, at, width) != read(b, at, width) {
			return true
		}
	}
	return false
}

// readFields changes a copy of the baseline's body into the new one.
func readFields(r *bits.Reader, spans []span, base *baseline, body []byte, sizes *[sizedFields]uint16) {
	for i, s := range spans {
		switch {
		case !r.Bool():
		case s.width == 1:
			write(body, s.offset, 1, ^read(body, s.offset, 1))
		case s.number:
			size := &sizes[min(i, sizedFields-1)]
			miss := readNumber(r, expected(*size))
			write(body, s.offset, s.width, base.guess(s)+uint64(unfold(miss)))
			learn(size, miss)
		default:
			for at := s.offset; at < s.end(); at += 8 {
				if width := min(8, s.end()-at); r.Bool() {
					write(body, at, width, r.Uint(width))
				}
			}
		}
	}
}

// header says which value a delta is for, by naming its baseline, and how old the value is.
type header struct {
	back     int // how many frames before this one the baseline came
	position int // among that frame's values
	age      uint32
}

// The lengths at which the parts of a header are cheapest.
const backBits, skipBits, ageBits = 2, 1, 4

// firstHeader is what a frame's first is compared with.
var firstHeader = header{position: -1}

// header takes one bit for a value that follows the last, as most of a crowd do.
func (d *draft) header(h, last header) {
	if last.position++; d.flag(h == last) {
		return
	}
	if d.flag(h.back != last.back) {
		d.number(uint64(h.back), backBits)
		last.position = 0
	}
	d.number(fold(int64(h.position-last.position)), skipBits)
	if d.flag(h.age != last.age) {
		d.number(uint64(h.age), ageBits)
	}
}

func readHeader(r *bits.Reader, h header) header {
	if h.position++; r.Bool() {
		return h
	}
	if r.Bool() {
		h.back, h.position = int(min(window, readNumber(r, backBits))), 0
	}
	h.position += int(unfold(min(4*maxValues, readNumber(r, skipBits))))
	if r.Bool() {
		h.age = uint32(readNumber(r, ageBits))
	}
	return h
}
