package plan

import (
	"encoding/binary"
	"reflect"
	"unsafe"
)

// row is the numbers and booleans of a value, in a form that is the same on every platform: in the
// order of their fields, little-endian, with no padding, and with int and uint as eight bytes.
type row struct {
	width int
	spans []span
	moves []move
	// dense says that on this platform a run of values is already its rows.
	dense bool
}

// span is bytes of a value that go into its row as they are, or else one number that does not.
type span struct {
	from, size uintptr
	how        how
}

// move is a part of a span that takes one load and one store.
type move struct {
	from, to uintptr
	how      how
}

type how uint8

const (
	verbatim how = iota // of a span only
	move1
	move2
	move4
	move8
	widenInt
	widenUint
)

var littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// maxArrayRow is the widest array that is part of a row. A wider one is hashed as a list is.
const maxArrayRow = 128

// divide splits a value into its row and the rest. Where it splits depends on the type alone,
// never on the platform.
func (p *Plan) divide() {
	switch p.kind {
	case kindBool, kindInt, kindUint, kindFloat:
		p.row.add(p.number())
	case kindStruct:
		for _, f := range p.fields {
			p.include(f)
		}
	case kindArray, kindByteArray:
		if len(p.elem.rest) > 0 || p.length > maxArrayRow || p.length*p.elem.row.width > maxArrayRow {
			p.rest = []field{{0, p}}
			break
		}
		for i := range p.length {
			p.include(field{uintptr(i) * p.elem.size, p.elem})
		}
	default:
		p.rest = []field{{0, p}}
	}
	p.row.compile(p.size)
}

func (p *Plan) number() span {
	s := span{size: p.size}
	switch kind := p.typ.Kind(); {
	case kind == reflect.Int && p.size == 4:
		s.how = widenInt
	case kind == reflect.Uint && p.size == 4:
		s.how = widenUint
	case !littleEndian:
		s.how, _ = widestMove(p.size)
	}
	return s
}

func (p *Plan) include(part field) {
	for _, s := range part.row.spans {
		s.from += part.offset
		p.row.add(s)
	}
	for _, f := range part.rest {
		p.rest = append(p.rest, field{part.offset + f.offset, f.Plan})
	}
}

func (s span) width() uintptr {
	if s.how == widenInt || s.how == widenUint {
		return 8
	}
	return s.size
}

func (r *row) add(s span) {
	r.width += int(s.width())
	if len(r.spans) > 0 {
		if last := &r.spans[len(r.spans)-1]; last.how == verbatim && s.how == verbatim && last.from+last.size == s.from {
			last.size += s.size
			return
		}
	}
	r.spans = append(r.spans, s)
}

func widestMove(size uintptr) (how, uintptr) {
	switch {
	case size >= 8:
		return move8, 8
	case size >= 4:
		return move4, 4
	case size >= 2:
		return move2, 2
	default:
		return move1, 1
	}
}

func (r *row) compile(size uintptr) {
	r.dense = len(r.spans) == 1 && r.spans[0] == span{size: size}
	var to uintptr
	for _, s := range r.spans {
		if s.how != verbatim {
			r.moves = append(r.moves, move{s.from, to, s.how})
		} else {
			// The last move overlaps the one before, rather than end in several narrow ones.
			how, step := widestMove(s.size)
			for done := uintptr(0); done < s.size; done += step {
				at := min(done, s.size-step)
				r.moves = append(r.moves, move{s.from + at, to + at, how})
			}
		}
		to += s.width()
	}
}

// gather writes the rows of a run of values, which lie size bytes apart, to a buffer with room for
// them. It goes down each column in turn, so that the inner loops have nothing to decide.
func (r *row) gather(buffer []byte, first unsafe.Pointer, size uintptr, count int) {
	out, width, n := unsafe.Pointer(unsafe.SliceData(buffer)), uintptr(r.width), uintptr(count)
	little, native := binary.LittleEndian, binary.NativeEndian
	for _, m := range r.moves {
		from, to := unsafe.Add(first, m.from), unsafe.Add(out, m.to)
		switch m.how {
		case move1:
			for i := range n {
				*(*byte)(unsafe.Add(to, i*width)) = *(*byte)(unsafe.Add(from, i*size))
			}
		case move2:
			for i := range n {
				little.PutUint16((*[2]byte)(unsafe.Add(to, i*width))[:], native.Uint16((*[2]byte)(unsafe.Add(from, i*size))[:]))
			}
		case move4:
			for i := range n {
				little.PutUint32((*[4]byte)(unsafe.Add(to, i*width))[:], native.Uint32((*[4]byte)(unsafe.Add(from, i*size))[:]))
			}
		case move8:
			for i := range n {
				little.PutUint64((*[8]byte)(unsafe.Add(to, i*width))[:], native.Uint64((*[8]byte)(unsafe.Add(from, i*size))[:]))
			}
		case widenInt:
			for i := range n {
				little.PutUint64((*[8]byte)(unsafe.Add(to, i*width))[:], uint64(*(*int32)(unsafe.Add(from, i*size))))
			}
		default:
			for i := range n {
				little.PutUint64((*[8]byte)(unsafe.Add(to, i*width))[:], uint64(*(*uint32)(unsafe.Add(from, i*size))))
			}
		}
	}
}

// put is gather for a single value, whose row it writes at an address.
func (r *row) put(out, at unsafe.Pointer) {
	little, native := binary.LittleEndian, binary.NativeEndian
	for _, m := range r.moves {
		switch from, to := unsafe.Add(at, m.from), unsafe.Add(out, m.to); m.how {
		case move1:
			*(*byte)(to) = *(*byte)(from)
		case move2:
			little.PutUint16((*[2]byte)(to)[:], native.Uint16((*[2]byte)(from)[:]))
		case move4:
			little.PutUint32((*[4]byte)(to)[:], native.Uint32((*[4]byte)(from)[:]))
		case move8:
			little.PutUint64((*[8]byte)(to)[:], native.Uint64((*[8]byte)(from)[:]))
		case widenInt:
			little.PutUint64((*[8]byte)(to)[:], uint64(*(*int32)(from)))
		default:
			little.PutUint64((*[8]byte)(to)[:], uint64(*(*uint32)(from)))
		}
	}
}
