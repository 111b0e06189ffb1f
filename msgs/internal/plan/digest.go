package plan

import (
	"encoding/binary"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

// Digests are stored in replays, so these two, maxArrayRow and the order in which a hasher writes
// are part of a format.
const (
	// blockBytes is about how much is hashed at a time. It fits the processor's nearest cache.
	blockBytes = 8 << 10
	// maxInline is the longest run of rows that stands for itself, and not by its hash.
	maxInline = 64
)

// Digest hashes *pointer. Values that encode alike have the same digest, on every platform. It
// tells accidents apart, and is no defence against somebody who looks for a collision.
func (p *Plan) Digest(pointer any) (uint64, error) {
	at, err := p.address(pointer)
	if err != nil {
		return 0, err
	}
	h := hashers.Get().(*hasher)
	defer hashers.Put(h)
	h.text, h.err = h.text[:0], nil
	h.value(p, at)
	return xxhash.Sum64(h.text), h.err
}

// KeptDigest stands in a digest for a struct that marshals itself, and has it as its first
// field. The struct must keep it up to date, and never change what it refers to.
type KeptDigest uint64

// KeepsDigest reports whether a type begins with a [KeptDigest].
func KeepsDigest(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() > 0 && t.Field(0).Type == reflect.TypeFor[KeptDigest]()
}

var hashers = sync.Pool{New: func() any { return &hasher{} }}

// hasher writes a text that identifies a value. The text stays short, since each long part of it
// is replaced by its hash.
type hasher struct {
	text []byte
	err  error
}

func (h *hasher) word(n uint64) { h.text = binary.LittleEndian.AppendUint64(h.text, n) }

// cut removes the end of the text, and returns its hash.
func (h *hasher) cut(from int) uint64 {
	sum := xxhash.Sum64(h.text[from:])
	h.text = h.text[:from]
	return sum
}

// length keeps nil apart from empty, as the encoding does, and as a rule can.
func (h *hasher) length(isNil bool, length int) {
	if isNil {
		h.text = append(h.text, 0)
	} else {
		h.text = binary.AppendUvarint(h.text, uint64(length)+1)
	}
}

func (h *hasher) bytes(isNil bool, data []byte) {
	if h.length(isNil, len(data)); len(data) <= maxInline {
		h.text = append(h.text, data...)
	} else {
		h.word(xxhash.Sum64(data))
	}
}

// extend lengthens the text, and returns the new part.
func (h *hasher) extend(length int) []byte {
	from := len(h.text)
	h.text = slices.Grow(h.text, length)[:from+length]
	return h.text[from:]
}

func (h *hasher) value(p *Plan, at unsafe.Pointer) {
	if p.row.width > 0 {
		p.row.put(unsafe.Pointer(&h.extend(p.row.width)[0]), at)
	}
	h.rest(p, at)
}

func (h *hasher) rest(p *Plan, at unsafe.Pointer) {
	for _, f := range p.rest {
		h.part(f.Plan, unsafe.Add(at, f.offset))
	}
}

// part writes what is not in a row.
func (h *hasher) part(p *Plan, at unsafe.Pointer) {
	switch p.kind {
	case kindString:
		text := *(*string)(at)
		h.bytes(false, unsafe.Slice(unsafe.StringData(text), len(text)))
	case kindByteSlice:
		h.bytes(pointee(at) == nil, *(*[]byte)(at))
	case kindMarshalled:
		if p.keepsDigest {
			h.word(*(*uint64)(at))
			break
		}
		// A type's own methods seldom keep nil apart from empty.
		data, err := p.marshal(at)
		if h.bytes(len(data) == 0, data); h.err == nil {
			h.err = err
		}
	case kindArray, kindByteArray:
		h.run(p.elem, at, p.length)
	case kindSlice:
		s := (*slice)(at)
		h.length(s.first == nil, s.length)
		h.run(p.elem, s.first, s.length)
	case kindMap:
		h.pairs(p, at)
	default:
		target := pointee(at)
		if h.length(target == nil, 0); target != nil {
			h.value(p.elem, target)
		}
	}
}

// run writes values block by block: the rows of a block, and then the rest of each of its values.
func (h *hasher) run(p *Plan, first unsafe.Pointer, count int) {
	start, block := len(h.text), max(1, blockBytes/max(1, p.row.width))
	for done := 0; done < count; done += block {
		at, n := p.nth(first, done), min(block, count-done)
		if length := n * p.row.width; length > maxInline && p.row.dense {
			h.word(xxhash.Sum64(unsafe.Slice((*byte)(at), length)))
		} else if p.row.gather(h.extend(length), at, p.size, n); length > maxInline {
			h.word(h.cut(len(h.text) - length))
		}
		for i := 0; i < n && len(p.rest) > 0; i++ {
			if h.rest(p, p.nth(at, i)); len(h.text)-start > blockBytes {
				h.word(h.cut(start))
			}
		}
	}
}

// pairs writes the sum of the hashes of a map's pairs, which their order does not change.
func (h *hasher) pairs(p *Plan, at unsafe.Pointer) {
	count := p.mapLength(at)
	if h.length(pointee(at) == nil, count); count == 0 {
		return
	}
	if len(p.key.rest)+len(p.elem.rest) == 0 && p.key.row.width > 0 && p.elem.row.width > 0 {
		h.word(h.sumRows(p, at))
		return
	}
	start, sum := len(h.text), uint64(0)
	for c := p.iterate(at); c.key != nil; c.next() {
		h.value(p.key, c.key)
		h.value(p.elem, c.elem)
		sum += h.cut(start)
	}
	h.word(sum)
}

// sumRows gives the same sum more quickly for pairs that are all row. It writes a batch before it
// hashes any, since a processor stalls when it reads a word that it has just written in pieces.
func (h *hasher) sumRows(p *Plan, at unsafe.Pointer) (sum uint64) {
	const batch = 16
	key, elem := &p.key.row, &p.elem.row
	start, width := len(h.text), key.width+elem.width
	rows := h.extend(batch * width)
	for c := p.iterate(at); c.key != nil; {
		end := 0
		for ; end < len(rows) && c.key != nil; c.next() {
			out := unsafe.Pointer(&rows[end])
			key.put(out, c.key)
			elem.put(unsafe.Add(out, key.width), c.elem)
			end += width
		}
		for from := 0; from < end; from += width {
			sum += xxhash.Sum64(rows[from : from+width])
		}
	}
	h.text = h.text[:start]
	return sum
}
