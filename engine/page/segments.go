//go:build !js

package page

import (
	"encoding/binary"
	"slices"
)

// joinData returns a WebAssembly module with its data in one segment. Go's linker cuts the zeros
// out into 100,000, whose addresses compress far worse than the zeros would. A module that is not
// laid out as the linker does is returned as it is.
func joinData(module []byte) []byte {
	const preamble, dataSection = 8, 11
	for r := (cursor{rest: module[min(preamble, len(module)):]}); len(r.rest) > 0; {
		before := module[:len(module)-len(r.rest)]
		kind, content := r.number(), r.take(r.number())
		if kind != dataSection {
			continue
		}
		if memory, ok := memoryOf(content); ok {
			section := append(binary.AppendUvarint([]byte{1, 0, constant, 0, end}, uint64(len(memory))), memory...)
			return slices.Concat(before, binary.AppendUvarint([]byte{dataSection}, uint64(len(section))), section, r.rest)
		}
	}
	return module
}

// A segment's address is the instructions i32.const and end.
const constant, end = 0x41, 0x0b

// maxMemory is far more data than a game has. Beyond it the zeros are not worth filling in.
const maxMemory = 1 << 28

func memoryOf(section []byte) (memory []byte, ok bool) {
	r := cursor{rest: section}
	for range min(r.number(), uint64(len(section))) {
		mode, opening, address, closing := r.number(), r.number(), r.number(), r.number()
		data := r.take(r.number())
		if r.failed || mode != 0 || opening != constant || closing != end || address > maxMemory {
			return nil, false
		}
		memory = append(memory, make([]byte, max(0, int(address)+len(data)-len(memory)))...)
		copy(memory[address:], data)
	}
	return memory, !r.failed && len(r.rest) == 0
}

// cursor reads until it fails, and is then empty.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) number() uint64 {
	value, size := binary.Uvarint(c.rest)
	if size <= 0 {
		*c = cursor{failed: true}
		return 0
	}
	c.rest = c.rest[size:]
	return value
}

func (c *cursor) take(size uint64) (data []byte) {
	if size > uint64(len(c.rest)) {
		*c = cursor{failed: true}
		return nil
	}
	data, c.rest = c.rest[:size], c.rest[size:]
	return data
}
