package msgs_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/peerfray/peerfray/msgs"
)

// tile has padding, as most structs do.
type tile struct {
	Kind   uint8
	Height int16
	Owner  uint32
	Wet    bool
}

func tileAt(i int) tile {
	mixed := uint32(i) * 2654435761
	return tile{uint8(mixed>>8) % 100, int16(mixed>>16) % 1000, mixed >> 12, mixed&64 == 0}
}

type unit struct {
	Name  string
	X, Y  int
	Items []uint16
}

func tiles(count int) any {
	list := make([]tile, count)
	for i := range list {
		list[i] = tileAt(i)
	}
	return &list
}

func numbers(count int) any {
	table := map[uint32]uint32{}
	for i := range uint32(count) {
		table[i*2654435761] = i + 1<<16
	}
	return &table
}

func sortedNumbers(count int) any {
	var table msgs.SortedMap[uint32, uint32]
	for key, value := range *numbers(count).(*map[uint32]uint32) {
		table.Set(key, value)
	}
	return &table
}

func units(count int) any {
	table := map[int]*unit{}
	for i := range count {
		table[i] = &unit{fmt.Sprint("unit ", i), i, -i, []uint16{1, 2, uint16(i)}}
	}
	return &table
}

// BenchmarkShape times each walk over a large value. The sizes in the names are those encoded.
func BenchmarkShape(b *testing.B) {
	for _, value := range []struct {
		name  string
		build func(int) any
		count int
	}{
		{"map=1MB", numbers, 100_000},
		{"map=10MB", numbers, 1_000_000},
		{"sorted=1MB", sortedNumbers, 100_000},
		{"pointers=1MB", units, 36_000},
		{"slice=10MB", tiles, 950_000},
		{"bytes=10MB", func(count int) any { return new(slices.Repeat([]byte{1}, count)) }, 10_000_000},
	} {
		b.Run(value.name, func(b *testing.B) {
			pointer := value.build(value.count)
			shape, err := msgs.ShapeOf(reflect.TypeOf(pointer).Elem())
			if err != nil {
				b.Fatal(err)
			}
			data, _ := shape.Encode(pointer)
			time := func(name string, walk func() (any, error)) {
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						if _, err := walk(); err != nil {
							b.Fatal(err)
						}
					}
					b.ReportMetric(float64(len(data))/1e6, "MB")
				})
			}
			time("digest", func() (any, error) { return shape.Digest(pointer) })
			time("clone", func() (any, error) { return shape.Clone(pointer) })
			time("encode", func() (any, error) { return shape.Encode(pointer) })
			time("decode", func() (any, error) { return shape.Decode(data) })
		})
	}
}

// BenchmarkSortedMap times what a rule pays for a sorted map, beside a Go map.
func BenchmarkSortedMap(b *testing.B) {
	const count = 100_000
	plain, sorted := *numbers(count).(*map[uint32]uint32), sortedNumbers(count).(*msgs.SortedMap[uint32, uint32])
	var sum uint32
	time := func(name string, use func(key uint32)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := uint32(0); b.Loop(); i++ {
				use(i % count * 2654435761)
			}
		})
	}
	time("get", func(key uint32) { value, _ := sorted.Get(key); sum += value })
	time("set", func(key uint32) { sorted.Set(key, sum) })
	time("plain_get", func(key uint32) { sum += plain[key] })
	time("plain_set", func(key uint32) { plain[key] = sum })
}
