package plan

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// pair is where one encoded key and its value lie among a map's.
type pair struct {
	// head is the first eight bytes, padded with zeros. It settles most comparisons.
	head     uint64
	from, to int
}

// pairAt returns the pair that data ends with.
func pairAt(data []byte, from int) pair {
	var head [8]byte
	copy(head[:], data[from:])
	return pair{binary.BigEndian.Uint64(head[:]), from, len(data)}
}

// sortPairs rewrites data with its pairs in the order of their bytes.
func sortPairs(data []byte, pairs []pair) {
	if len(pairs) < 2 {
		return
	}
	unsorted := bytes.Clone(data)
	sortFrom(unsorted, pairs, make([]pair, len(pairs)), 56)
	for _, p := range pairs {
		data = data[copy(data, unsorted[p.from:p.to]):]
	}
}

// sortFrom sorts pairs whose heads agree above a bit. It deals them out by one byte at a time,
// which for a large map is several times as quick as comparing them.
func sortFrom(data []byte, pairs, spare []pair, shift int) {
	const few = 32
	if len(pairs) <= few || shift < 0 {
		slices.SortFunc(pairs, func(a, b pair) int {
			if a.head != b.head {
				return cmp.Compare(a.head, b.head)
			}
			return bytes.Compare(data[a.from:a.to], data[b.from:b.to])
		})
		return
	}
	var next [256]int
	for _, p := range pairs {
		next[byte(p.head>>shift)]++
	}
	if next[byte(pairs[0].head>>shift)] == len(pairs) {
		sortFrom(data, pairs, spare, shift-8)
		return
	}
	start := 0
	for b, count := range next {
		next[b], start = start, start+count
	}
	for _, p := range pairs {
		b := byte(p.head >> shift)
		spare[next[b]] = p
		next[b]++
	}
	copy(pairs, spare)
	start = 0
	for _, end := range next {
		if end-start > 1 {
			sortFrom(data, pairs[start:end], spare, shift-8)
		}
		start = end
	}
}
