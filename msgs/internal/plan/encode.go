package plan

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// Append appends the msgpack form of *pointer. Structs are lists, integers are as short as they
// can be, and a map's pairs are in the order of their bytes.
func (p *Plan) Append(out []byte, pointer any) ([]byte, error) {
	return (&encoder{}).append(out, p, pointer)
}

// AppendLossy is Append as the library does it, which writes nil for a pointer to nil and for a
// value that marshals to nil.
func (p *Plan) AppendLossy(out []byte, pointer any) ([]byte, error) {
	return (&encoder{lossy: true}).append(out, p, pointer)
}

func (e *encoder) append(out []byte, p *Plan, pointer any) ([]byte, error) {
	at, err := p.address(pointer)
	if err != nil {
		return nil, err
	}
	out = e.value(reserve(out, p.least), p, at)
	return out, e.err
}

// encoder keeps the first error of a type that marshals itself. Nothing else can fail.
type encoder struct {
	err   error
	lossy bool
}

// reserve makes room for about so many more bytes. It doubles, where append would copy a large
// buffer again for each quarter.
func reserve(out []byte, more int) []byte {
	const slack = 64
	if cap(out)-len(out) >= more+slack/2 {
		return out
	}
	return slices.Grow(out, max(more+slack, len(out)))
}

func (e *encoder) value(out []byte, p *Plan, at unsafe.Pointer) []byte {
	switch p.kind {
	case kindBool:
		if *(*bool)(at) {
			return append(out, msgpcode.True)
		}
		return append(out, msgpcode.False)
	case kindInt:
		return appendInt(out, loadInt(at, p.size))
	case kindUint:
		return appendUint(out, loadUint(at, p.size))
	case kindFloat:
		if p.size == 4 {
			return binary.BigEndian.AppendUint32(append(out, msgpcode.Float), *(*uint32)(at))
		}
		return binary.BigEndian.AppendUint64(append(out, msgpcode.Double), *(*uint64)(at))
	case kindStruct:
		return e.fields(out, p, at)
	default:
		return e.compound(out, p, at)
	}
}

// fields spares integers a call, since they are most of any large state.
func (e *encoder) fields(out []byte, p *Plan, at unsafe.Pointer) []byte {
	out = appendCount(out, msgpcode.FixedArrayLow, msgpcode.Array16, len(p.fields))
	for _, f := range p.fields {
		switch part := unsafe.Add(at, f.offset); f.kind {
		case kindInt:
			out = appendInt(out, loadInt(part, f.size))
		case kindUint:
			out = appendUint(out, loadUint(part, f.size))
		default:
			out = e.value(out, f.Plan, part)
		}
	}
	return out
}

func (e *encoder) compound(out []byte, p *Plan, at unsafe.Pointer) []byte {
	switch p.kind {
	case kindString:
		text := *(*string)(at)
		if len(text) <= int(msgpcode.FixedStrMask) {
			return append(append(out, msgpcode.FixedStrLow|byte(len(text))), text...)
		}
		return append(appendLength(out, msgpcode.Str8, len(text)), text...)
	case kindByteArray:
		return appendBytes(out, unsafe.Slice((*byte)(at), p.length))
	case kindByteSlice:
		return appendBytes(out, *(*[]byte)(at))
	case kindMarshalled:
		marshal := p.marshalExactly
		if e.lossy {
			marshal = p.marshal
		}
		data, err := marshal(at)
		if e.err == nil {
			e.err = err
		}
		return appendBytes(out, data)
	case kindArray:
		return e.list(out, p.elem, at, p.length)
	}
	switch target := pointee(at); {
	case target == nil:
		return append(out, msgpcode.Nil)
	case p.kind == kindSlice:
		return e.list(out, p.elem, target, (*slice)(at).length)
	case p.kind == kindMap:
		return e.pairs(out, p, at)
	default:
		return e.pointer(out, p.elem, target)
	}
}

// pointerToNil is the type of a msgpack extension of one byte, which counts the pointers that lead to a nil.
const pointerToNil = 0

// pointer writes one that is not nil as its target, unless that would read back as a nil pointer.
func (e *encoder) pointer(out []byte, p *Plan, target unsafe.Pointer) []byte {
	start := len(out)
	switch out = e.value(out, p, target); {
	case out[start] == msgpcode.Nil && !e.lossy:
		out = append(out[:start], msgpcode.FixExt1, pointerToNil, 1)
	case out[start] == msgpcode.FixExt1:
		out[start+2]++
	}
	return out
}

func (e *encoder) list(out []byte, elem *Plan, first unsafe.Pointer, count int) []byte {
	out = appendCount(reserve(out, count*elem.least), msgpcode.FixedArrayLow, msgpcode.Array16, count)
	for i := range count {
		out = e.value(reserve(out, elem.least), elem, elem.nth(first, i))
	}
	return out
}

func (e *encoder) pairs(out []byte, p *Plan, at unsafe.Pointer) []byte {
	count, least := p.mapLength(at), p.key.least+p.elem.least
	out = appendCount(reserve(out, count*least), msgpcode.FixedMapLow, msgpcode.Map16, count)
	start, pairs := len(out), make([]pair, 0, count)
	for c := p.iterate(at); c.key != nil; c.next() {
		from := len(out)
		out = e.value(e.value(reserve(out, least), p.key, c.key), p.elem, c.elem)
		pairs = append(pairs, pairAt(out[start:], from-start))
	}
	sortPairs(out[start:], pairs)
	return out
}

func appendBytes(out, data []byte) []byte {
	if data == nil {
		return append(out, msgpcode.Nil)
	}
	return append(appendLength(out, msgpcode.Bin8, len(data)), data...)
}

// appendLength writes the head of a string or of bytes, whose three codes are consecutive.
func appendLength(out []byte, code8 byte, length int) []byte {
	if length <= math.MaxUint8 {
		return append(out, code8, byte(length))
	}
	return appendWide(out, code8+1, length)
}

// appendCount writes the head of a list or a map.
func appendCount(out []byte, fixed, code16 byte, count int) []byte {
	if count <= int(msgpcode.FixedArrayMask) {
		return append(out, fixed|byte(count))
	}
	return appendWide(out, code16, count)
}

func appendWide(out []byte, code16 byte, n int) []byte {
	if n <= math.MaxUint16 {
		return binary.BigEndian.AppendUint16(append(out, code16), uint16(n))
	}
	return binary.BigEndian.AppendUint32(append(out, code16+1), uint32(n))
}

func appendUint(out []byte, n uint64) []byte {
	switch {
	case n <= math.MaxInt8:
		return append(out, byte(n))
	case n <= math.MaxUint8:
		return append(out, msgpcode.Uint8, byte(n))
	case n <= math.MaxUint16:
		return append(out, msgpcode.Uint16, byte(n>>8), byte(n))
	case n <= math.MaxUint32:
		return append(out, msgpcode.Uint32, byte(n>>24), byte(n>>16), byte(n>>8), byte(n))
	default:
		return binary.BigEndian.AppendUint64(append(out, msgpcode.Uint64), n)
	}
}

func appendInt(out []byte, n int64) []byte {
	switch {
	case n >= -32 && n <= math.MaxInt8:
		return append(out, byte(n))
	case n >= 0:
		return appendUint(out, uint64(n))
	case n >= math.MinInt8:
		return append(out, msgpcode.Int8, byte(n))
	case n >= math.MinInt16:
		return append(out, msgpcode.Int16, byte(n>>8), byte(n))
	case n >= math.MinInt32:
		return append(out, msgpcode.Int32, byte(n>>24), byte(n>>16), byte(n>>8), byte(n))
	default:
		return binary.BigEndian.AppendUint64(append(out, msgpcode.Int64), uint64(n))
	}
}

func loadUint(at unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 1:
		return uint64(*(*uint8)(at))
	case 2:
		return uint64(*(*uint16)(at))
	case 4:
		return uint64(*(*uint32)(at))
	default:
		return *(*uint64)(at)
	}
}

func loadInt(at unsafe.Pointer, size uintptr) int64 {
	unused := 64 - 8*size
	return int64(loadUint(at, size)) << (unused & 63) >> (unused & 63)
}
