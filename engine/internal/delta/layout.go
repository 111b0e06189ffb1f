// Package delta sends a value as its difference from one that the receiver is known to have.
//
// Both ends keep the values of their latest frames. The receiver says which frames it has, and the
// sender then names a value in one of those as the baseline of the next. A delta and its baseline
// give the whole value, so a lost frame leaves nothing wrong and needs no repair.
//
// The package works on packed bytes. A [Layout] only says where to cut them, so a wrong one would
// cost bits and never change a value.
package delta

import "github.com/peerfray/peerfray/msgs"

// Layout is the fields of one stream's values.
type Layout []msgs.PackedField

// span is a stretch of a packed value's bits.
type span struct {
	offset, width int
	number        bool // otherwise it is bytes that mean nothing here
}

func (s span) end() int { return s.offset + s.width }

// cut appends the spans of a body. They cover all of it but the padding of its last byte. Where the
// layout cannot be followed, the rest is one span.
func (l Layout) cut(spans []span, body []byte) []span {
	at, size := 0, 8*len(body)
	for _, field := range l {
		s := span{at, field.Width, true}
		switch field.Coding {
		case msgs.CodedVarint:
			_, s.width = varintAt(body, at)
			s.number = s.width <= 64
		case msgs.CodedBytes:
			length, width := varintAt(body, at)
			s.width, s.number = ((at+width+7)/8+int(min(length, uint64(size))))*8-at, false
		case msgs.CodedPacker:
			return append(spans, span{offset: at, width: size - at})
		}
		if s.end() > size {
			break
		}
		spans, at = append(spans, s), s.end()
	}
	if size-at >= 8 {
		spans = append(spans, span{offset: at, width: size - at})
	}
	return spans
}

// varintAt returns a width that reaches beyond the body if the number does.
func varintAt(body []byte, at int) (value uint64, width int) {
	for shift := 0; ; shift += 7 {
		if width += 8; at+width > 8*len(body) {
			return 0, width
		}
		group := read(body, at+width-8, 8)
		if value |= group & 0x7f << shift; group < 0x80 {
			return value, width
		}
	}
}

// read returns up to 64 bits of a body, in the order of package bits.
func read(body []byte, offset, width int) (value uint64) {
	for done := 0; done < width; {
		at := offset + done
		value |= uint64(body[at/8]>>(at%8)) << done
		done += 8 - at%8
	}
	return value & (1<<width - 1)
}

// write undoes read.
func write(body []byte, offset, width int, value uint64) {
	for done := 0; done < width; {
		at := offset + done
		n := min(width-done, 8-at%8)
		mask := byte(1<<n-1) << (at % 8)
		body[at/8] = body[at/8]&^mask | byte(value>>done)<<(at%8)&mask
		done += n
	}
}
