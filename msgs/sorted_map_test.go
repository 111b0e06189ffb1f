package msgs

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type crate struct {
	Label string
	Count int
}

// Copy is for the tree to find, and must not be called.
func (crate) Copy() crate { return crate{} }

type crates = SortedMap[int16, crate]

func checkSame(t *rapid.T, got crates, want map[int16]crate) {
	var keys []int16
	for key, value := range got.All() {
		if found, ok := got.Get(key); !ok || found != value || value != want[key] {
			t.Fatalf("%d has %v and %v, not %v", key, value, found, want[key])
		}
		keys = append(keys, key)
	}
	if _, found := got.Get(-1); found || got.Len() != len(want) || !slices.Equal(keys, slices.Sorted(maps.Keys(want))) {
		t.Fatalf("the %d keys are %v, of %v", got.Len(), keys, want)
	}
}

func TestASortedMapAndItsCopiesFollowGoMaps(t *testing.T) {
	shape := MustShape[crates]()
	rapid.Check(t, func(t *rapid.T) {
		var m, kept crates
		model, keptModel := map[int16]crate{}, map[int16]crate{}
		span := func(t *rapid.T) (from, to int16) {
			from = rapid.Int16Range(0, 400).Draw(t, "from")
			return from, from + rapid.Int16Range(1, 200).Draw(t, "count")
		}
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				value := crate{"nails", rapid.IntRange(0, 3).Draw(t, "value")}
				for key, to := span(t); key < to; key++ {
					m.Set(key, value)
					model[key] = value
				}
			},
			"delete": func(t *rapid.T) {
				from, to := span(t)
				m.Delete(from)
				for key := range m.All() {
					if from <= key && key < to {
						m.Delete(key)
					}
				}
				maps.DeleteFunc(model, func(key int16, _ crate) bool { return from <= key && key < to })
			},
			"keep": func(*rapid.T) { kept, keptModel = m, maps.Clone(model) },
			"swap": func(*rapid.T) { m, kept, model, keptModel = kept, m, keptModel, model },
			"send": func(*rapid.T) { m = *must(shape.Decode(shape.mustEncode(&m))).(*crates) },
			"": func(t *rapid.T) {
				checkSame(t, m, model)
				checkSame(t, kept, keptModel)
				digest := must(shape.Digest(&m))
				joiners := must(shape.Decode(shape.mustEncode(&m)))
				if afresh := must(shape.Digest(joiners)); digest != afresh || !reflect.DeepEqual(&m, joiners) {
					t.Fatalf("the digest is %x, and a joiner's %x", digest, afresh)
				}
				same := maps.Equal(model, keptModel)
				if same != reflect.DeepEqual(m, kept) || same != (digest == must(shape.Digest(&kept))) || same != bytes.Equal(shape.mustEncode(&m), shape.mustEncode(&kept)) {
					t.Fatalf("DeepEqual, the digests or the bytes do not say that equality is %v", same)
				}
			},
		})
	})
}

// Saves hold these bytes and this layout, and replays this digest.
func TestASortedMapsFormatIsFixed(t *testing.T) {
	var m SortedMap[string, crates]
	var inner crates
	inner.Set(300, crate{"b", 2})
	inner.Set(-1, crate{"a", 1})
	m.Set("full", inner)
	m.Set("empty", crates{})
	shape := MustShape[SortedMap[string, crates]]()
	if got := m.String(); got != "map[empty:map[] full:map[-1:{a 1} 300:{b 2}]]" {
		t.Errorf("it prints as %s", got)
	}
	if got := shape.String(); got != "sorted of string to sorted of int16 to { Label:string Count:int }" {
		t.Errorf("the layout is %q", got)
	}
	if got := string(shape.mustEncode(&m)); got != "\xc4\x24\x92\x92\xa5empty\xa4full\x92\xc4\x03\x92\x90\x90\xc4\x0f\x92\x92\xff\xcd\x01\x2c\x92\x92\xa1a\x01\x92\xa1b\x02" {
		t.Errorf("the bytes are %+q", got)
	}
	if got := must(shape.Digest(&m)); got != 0xef4df4fbb95668e3 {
		t.Errorf("the digest is %#x", got)
	}
}

func TestASortedMapIsCopiedAndHashedWithoutAVisit(t *testing.T) {
	shape := MustShape[crates]()
	var m crates
	for key := range int16(1000) {
		m.Set(key, crate{})
	}
	hollow := crates{digest: m.digest}
	if clone := must(shape.Clone(&m)).(*crates); clone.tree() != m.tree() || must(shape.Digest(&hollow)) != must(shape.Digest(&m)) {
		t.Error("its pairs were visited")
	}
}

func TestASortedMapThatCouldChangeUnseenIsRefused(t *testing.T) {
	type node struct{ Children SortedMap[int, node] }
	for want, value := range map[string]any{
		"field Rows: a SortedMap's values may hold no slice": struct{ Rows SortedMap[int, []byte] }{},
		"may hold no slice, pointer":                         SortedMap[int, struct{ Next *int }]{},
		"keys must be whole numbers or strings":              SortedMap[float64, int]{},
		"field hidden: an unexported field":                  SortedMap[int, struct{ hidden int }]{},
		"contains itself":                                    node{},
		"field Extra: it would be lost": struct {
			SortedMap[int, int]
			Extra int
		}{},
	} {
		if _, err := ShapeOf(reflect.TypeOf(value)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%T gave %v", value, err)
		}
	}
	if reflect.TypeFor[crates]().Comparable() {
		t.Error("== would compare two trees by their addresses")
	}
	if !MustShape[SortedMap[int, float32]]().HasFloat() {
		t.Error("a float is hidden")
	}
}

func TestDamagedSortedMapsAreRefused(t *testing.T) {
	for want, sent := range map[string]columns[int16, crate]{
		"2 keys and 1 values": {[]int16{1, 2}, make([]crate, 1)},
		"out of order":        {[]int16{2, 2}, make([]crate, 2)},
	} {
		var m crates
		m.Set(7, crate{})
		err := m.UnmarshalBinary(MustShape[columns[int16, crate]]().mustEncode(&sent))
		if _, kept := m.Get(7); err == nil || !strings.Contains(err.Error(), want) || !kept {
			t.Errorf("%v gave %v", sent, err)
		}
	}
}

func FuzzSortedMap(f *testing.F) {
	shape := MustShape[crates]()
	var m crates
	for key := range int16(40) {
		f.Add(shape.mustEncode(&m))
		m.Set(key*37%41, crate{"x", int(key)})
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var got any
		var err error
		if checkFrugal(t, data, func() { got, err = shape.Decode(data) }); err != nil {
			return
		}
		if again := must(shape.Decode(shape.mustEncode(got))); must(shape.Digest(again)) != must(shape.Digest(got)) {
			t.Fatal("it does not survive being sent again")
		}
	})
}
