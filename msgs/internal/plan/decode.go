package plan

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// Decode returns a pointer to a new value, read from the whole of data, with which it shares no
// memory. What it allocates is in proportion to the data's length, whatever the data claims.
func (p *Plan) Decode(data []byte) (any, error) {
	d := decoder{data: data, unclaimed: len(data)}
	if !d.claim(1, p.least) {
		return nil, d.err
	}
	value := reflect.New(p.typ)
	if d.value(p, value.UnsafePointer()); d.err == nil && d.at < len(data) {
		return nil, fmt.Errorf("%d bytes left over", len(data)-d.at)
	}
	if d.err != nil {
		return nil, d.err
	}
	return value.Interface(), nil
}

// decoder fills values that are zero. After its first error it reads nothing more.
type decoder struct {
	data []byte
	at   int
	// unclaimed is the data's length, less the fewest bytes that all the values made so far take.
	// Without it, five bytes could ask for gigabytes, and nested lists count the same bytes twice.
	unclaimed int
	err       error
}

var errTruncated = errors.New("a length exceeds the bytes left")

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err, d.at = err, len(d.data)
	}
}

func (d *decoder) mismatch(p *Plan) {
	if d.err == nil {
		d.fail(fmt.Errorf("the value ending at byte %d is no %v", d.at, p.typ))
	}
}

// claim reports whether the data can hold so many more values, each of at least so many bytes.
func (d *decoder) claim(count, least int) bool {
	if least > 0 && count > d.unclaimed/least {
		d.fail(errTruncated)
	}
	d.unclaimed -= count * least
	return d.err == nil
}

// code returns the next byte, or at the end one that msgpack never uses.
func (d *decoder) code() byte {
	const unused = 0xc1
	if d.at >= len(d.data) {
		d.fail(errTruncated)
		return unused
	}
	d.at++
	return d.data[d.at-1]
}

func (d *decoder) take(length uint64) []byte {
	if length > uint64(len(d.data)-d.at) {
		d.fail(errTruncated)
		return nil
	}
	d.at += int(length)
	return d.data[d.at-int(length) : d.at]
}

func (d *decoder) number(size uint64) (n uint64) {
	for _, b := range d.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (d *decoder) skipNil() bool {
	if d.at < len(d.data) && d.data[d.at] == msgpcode.Nil {
		d.at++
		return true
	}
	return false
}

// integer takes any width and either sign, and returns the bits of the value.
func (d *decoder) integer(p *Plan, code byte) uint64 {
	switch {
	case msgpcode.IsFixedNum(code):
		return uint64(int8(code))
	case code >= msgpcode.Uint8 && code <= msgpcode.Uint64:
		return d.number(1 << (code - msgpcode.Uint8))
	case code >= msgpcode.Int8 && code <= msgpcode.Int64:
		size := uint64(1) << (code - msgpcode.Int8)
		return uint64(int64(d.number(size)) << (64 - 8*size) >> (64 - 8*size))
	}
	d.mismatch(p)
	return 0
}

// bytes takes a string or bytes, and returns a part of the data.
func (d *decoder) bytes(p *Plan) []byte {
	switch code := d.code(); {
	case msgpcode.IsFixedString(code):
		return d.take(uint64(code & msgpcode.FixedStrMask))
	case code >= msgpcode.Str8 && code <= msgpcode.Str32:
		return d.take(d.number(1 << (code - msgpcode.Str8)))
	case msgpcode.IsBin(code):
		return d.take(d.number(1 << (code - msgpcode.Bin8)))
	}
	d.mismatch(p)
	return nil
}

// ownBytes is never nil.
func (d *decoder) ownBytes(p *Plan) []byte { return append([]byte{}, d.bytes(p)...) }

// count takes the head of a list or a map.
func (d *decoder) count(p *Plan, fixed, code16 byte) int {
	switch code := d.code(); {
	case code&^msgpcode.FixedArrayMask == fixed:
		return int(code & msgpcode.FixedArrayMask)
	case code != code16 && code != code16+1:
		d.mismatch(p)
	default:
		if count := d.number(2 << (code - code16)); count <= uint64(len(d.data)-d.at) {
			return int(count)
		}
		d.fail(errTruncated)
	}
	return 0
}

// listOf takes the head of a list that must have a length.
func (d *decoder) listOf(p *Plan, length int) bool {
	if d.count(p, msgpcode.FixedArrayLow, msgpcode.Array16) != length {
		d.mismatch(p)
	}
	return d.err == nil
}

func (d *decoder) value(p *Plan, at unsafe.Pointer) {
	if p.unmarshal != nil {
		d.unmarshal(p, at)
	} else {
		d.parts(p, at)
	}
}

// unmarshal calls a type's own method, which may believe any length, once its bytes have been checked.
func (d *decoder) unmarshal(p *Plan, at unsafe.Pointer) {
	from := d.at
	switch {
	case nilable(p.typ) && d.skipNil():
		return
	case p.kind == kindMarshalled && d.skipNil(): // as AppendLossy writes no bytes
		if err := p.unmarshal(&decoder{data: appendBytes(nil, []byte{})}, at); err != nil {
			d.fail(err)
		}
		return
	case p.kind == kindMarshalled:
		d.bytes(p)
	default:
		d.parts(p, at)
		p.valueAt(at).SetZero()
	}
	if d.err != nil {
		return
	}
	if err := p.unmarshal(&decoder{data: d.data[from:d.at]}, at); err != nil {
		d.fail(err)
	}
}

func (d *decoder) parts(p *Plan, at unsafe.Pointer) {
	switch p.kind {
	case kindInt, kindUint:
		store(at, p.size, d.integer(p, d.code()))
	case kindBool:
		code := d.code()
		if *(*bool)(at) = code == msgpcode.True; code != msgpcode.True && code != msgpcode.False {
			d.mismatch(p)
		}
	case kindStruct:
		d.fields(p, at)
	case kindFloat:
		d.float(p, at)
	case kindString:
		*(*string)(at) = string(d.bytes(p))
	case kindByteArray:
		if data := d.bytes(p); len(data) == p.length {
			copy(unsafe.Slice((*byte)(at), p.length), data)
		} else {
			d.mismatch(p)
		}
	case kindArray:
		if d.listOf(p, p.length) {
			d.run(p.elem, at, p.length)
		}
	default:
		if !d.skipNil() {
			d.reference(p, at)
		}
	}
}

// fields spares integers a call, since they are most of any large state.
func (d *decoder) fields(p *Plan, at unsafe.Pointer) {
	if !d.listOf(p, len(p.fields)) {
		return
	}
	for _, f := range p.fields {
		part := unsafe.Add(at, f.offset)
		if f.unmarshal != nil || f.kind != kindInt && f.kind != kindUint {
			d.value(f.Plan, part)
		} else if code := d.code(); code <= msgpcode.PosFixedNumHigh {
			store(part, f.size, uint64(code))
		} else {
			store(part, f.size, d.integer(f.Plan, code))
		}
	}
}

func (d *decoder) float(p *Plan, at unsafe.Pointer) {
	var n float64
	switch code := d.code(); {
	case code == msgpcode.Float:
		n = float64(math.Float32frombits(uint32(d.number(4))))
	case code == msgpcode.Double && p.size == 8:
		n = math.Float64frombits(d.number(8))
	default:
		n = float64(int64(d.integer(p, code)))
	}
	if p.size == 4 {
		*(*float32)(at) = float32(n)
	} else {
		*(*float64)(at) = n
	}
}

// reference decodes a slice, a map or a pointer that is not nil.
func (d *decoder) reference(p *Plan, at unsafe.Pointer) {
	switch p.kind {
	case kindByteSlice:
		*(*[]byte)(at) = d.ownBytes(p)
	case kindSlice:
		if count := d.count(p, msgpcode.FixedArrayLow, msgpcode.Array16); d.claim(count, p.elem.least) {
			first := reflect.MakeSlice(p.typ, count, count).UnsafePointer()
			*(*slice)(at) = slice{first, count, count}
			d.run(p.elem, first, count)
		}
	case kindMap:
		if count := d.count(p, msgpcode.FixedMapLow, msgpcode.Map16); d.claim(count, p.key.least+p.elem.least) {
			d.pairs(p, at, count)
		}
	default:
		if d.at < len(d.data) && d.data[d.at] == msgpcode.FixExt1 {
			d.pointerToNil(p, at)
		} else if d.claim(1, p.elem.least-p.least) {
			target := reflect.New(p.elem.typ).UnsafePointer()
			*(*unsafe.Pointer)(at) = target
			d.value(p.elem, target)
		}
	}
}

func (d *decoder) pointerToNil(p *Plan, at unsafe.Pointer) {
	extension := d.take(3)
	if d.err != nil || extension[1] != pointerToNil || extension[2] == 0 {
		d.mismatch(p)
		return
	}
	for range extension[2] {
		if p.kind != kindPointer || p.elem.kind != kindPointer && !nilable(p.elem.typ) {
			d.mismatch(p)
			return
		}
		target := reflect.New(p.elem.typ).UnsafePointer()
		*(*unsafe.Pointer)(at) = target
		p, at = p.elem, target
	}
}

func (d *decoder) run(p *Plan, first unsafe.Pointer, count int) {
	for i := 0; i < count && d.err == nil; i++ {
		d.value(p, p.nth(first, i))
	}
}

func (d *decoder) pairs(p *Plan, at unsafe.Pointer, count int) {
	table := reflect.MakeMapWithSize(p.typ, count)
	if p.valueAt(at).Set(table); count == 0 {
		return
	}
	key, elem := reflect.New(p.key.typ), reflect.New(p.elem.typ)
	for i := 0; i < count && d.err == nil; i++ {
		d.value(p.key, key.UnsafePointer())
		d.value(p.elem, elem.UnsafePointer())
		table.SetMapIndex(key.Elem(), elem.Elem())
		key.Elem().SetZero()
		elem.Elem().SetZero()
	}
}

// store keeps the bits that fit.
func store(at unsafe.Pointer, size uintptr, n uint64) {
	switch size {
	case 1:
		*(*uint8)(at) = uint8(n)
	case 2:
		*(*uint16)(at) = uint16(n)
	case 4:
		*(*uint32)(at) = uint32(n)
	default:
		*(*uint64)(at) = n
	}
}
