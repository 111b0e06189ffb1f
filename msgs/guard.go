package msgs

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// walker steps through msgpack data beside the shape that it should have.
//
// The msgpack library believes length headers: five bytes can make it allocate
// half a gigabyte. It also takes a one-byte nil for a struct of any size. After
// a walk, every length is backed by data and every struct is spelled out. Shapes
// are at most MaxDepth deep, so input cannot make the walk deeper.
type walker struct {
	data     []byte
	at       int
	sortMaps bool // reorder each map's pairs in place
}

var errTruncated = errors.New("a length exceeds the bytes left")

func (w *walker) walk(s *Shape) error {
	if w.at == len(w.data) {
		return errTruncated
	}
	if w.data[w.at] == msgpcode.Nil && s.nilable() {
		w.at++
		return nil
	}
	if s.form == formPointer {
		return w.walk(s.parts[0])
	}
	found, length, err := w.header()
	if err != nil {
		return err
	}
	want, wantLength := s.form, s.length
	if s.form == formStruct {
		want, wantLength = formList, len(s.parts)
	}
	if found != want || wantLength >= 0 && length != wantLength {
		return fmt.Errorf("the value ending at byte %d is no %v", w.at, s.typ)
	}
	switch found {
	case formList:
		return w.walkParts(s, length)
	case formMap:
		return w.walkMap(s, length)
	default:
		w.at += length
		return nil
	}
}

func (s *Shape) nilable() bool {
	kind := s.typ.Kind()
	return kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map
}

// walkParts walks count values that take the shape's parts in turn.
func (w *walker) walkParts(s *Shape, count int) error {
	for i := range count {
		if err := w.walk(s.parts[i%len(s.parts)]); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) walkMap(s *Shape, count int) error {
	if !w.sortMaps {
		return w.walkParts(s, 2*count)
	}
	start, pairs := w.at, make([][]byte, count)
	for i := range pairs {
		from := w.at
		if err := w.walkParts(s, 2); err != nil {
			return err
		}
		pairs[i] = w.data[from:w.at]
	}
	slices.SortFunc(pairs, bytes.Compare)
	copy(w.data[start:], slices.Concat(pairs...))
	return nil
}

// header reads a value's first bytes. The length counts items for a list or a
// map, and otherwise the bytes that follow.
func (w *walker) header() (form, int, error) {
	code := w.data[w.at]
	w.at++
	var found form
	var length, lengthBytes int
	switch {
	case msgpcode.IsFixedNum(code), code == msgpcode.False, code == msgpcode.True:
	case code >= msgpcode.Uint8 && code <= msgpcode.Int64:
		length = 1 << ((code - msgpcode.Uint8) % 4)
	case code == msgpcode.Float, code == msgpcode.Double:
		length = 4 << (code - msgpcode.Float)
	case msgpcode.IsFixedString(code):
		found, length = formBytes, int(code&msgpcode.FixedStrMask)
	case code >= msgpcode.Str8 && code <= msgpcode.Str32:
		found, lengthBytes = formBytes, 1<<(code-msgpcode.Str8)
	case msgpcode.IsBin(code):
		found, lengthBytes = formBytes, 1<<(code-msgpcode.Bin8)
	case msgpcode.IsFixedArray(code):
		found, length = formList, int(code&msgpcode.FixedArrayMask)
	case code == msgpcode.Array16, code == msgpcode.Array32:
		found, lengthBytes = formList, 2<<(code-msgpcode.Array16)
	case msgpcode.IsFixedMap(code):
		found, length = formMap, int(code&msgpcode.FixedMapMask)
	case code == msgpcode.Map16, code == msgpcode.Map32:
		found, lengthBytes = formMap, 2<<(code-msgpcode.Map16)
	default:
		return 0, 0, fmt.Errorf("unexpected msgpack code %#x at byte %d", code, w.at-1)
	}
	if lengthBytes > len(w.data)-w.at {
		return 0, 0, errTruncated
	}
	for _, b := range w.data[w.at : w.at+lengthBytes] {
		length = length<<8 | int(b)
	}
	w.at += lengthBytes
	if length < 0 || length > len(w.data)-w.at {
		return 0, 0, errTruncated
	}
	return found, length, nil
}
