package plan

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

var seeds = flag.Uint64("seeds", 300, "how many types to try")

// specimen is a value of a type that a seed has made up.
type specimen struct {
	*Plan
	*dice
	t       *testing.T
	seed    uint64
	pointer any
}

func eachSpecimen(t *testing.T, count uint64, test func(*specimen)) {
	for seed := range count {
		d := newDice(seed)
		typ := d.typ(1 + d.below(4))
		test(&specimen{Of(typ), d, t, seed, d.value(typ).Addr().Interface()})
	}
}

func (s *specimen) must(holds bool, format string, args ...any) {
	s.t.Helper()
	if !holds {
		s.t.Fatalf("seed %d, %v: %s", s.seed, s.Plan.typ, fmt.Sprintf(format, args...))
	}
}

func (s *specimen) encode(pointer any) []byte {
	data, err := s.Append(nil, pointer)
	s.must(err == nil, "encoding: %v", err)
	return data
}

func (s *specimen) digest(pointer any) uint64 {
	digest, err := s.Digest(pointer)
	s.must(err == nil, "hashing: %v", err)
	return digest
}

// byLibrary is how the stored formats were first written: by the library, with maps sorted after.
func (s *specimen) byLibrary() []byte {
	var buffer bytes.Buffer
	encoder := msgpack.NewEncoder(&buffer)
	encoder.UseArrayEncodedStructs(true)
	encoder.UseCompactInts(true)
	err := encoder.EncodeValue(reflect.ValueOf(s.pointer).Elem())
	s.must(err == nil, "the library's encoder: %v", err)
	data := buffer.Bytes()
	reader := bytes.NewReader(data)
	decoder, at := msgpack.NewDecoder(reader), func() int { return len(data) - reader.Len() }
	var walk func()
	walk = func() {
		switch code := data[at()]; {
		case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
			for count, _ := decoder.DecodeArrayLen(); count > 0; count-- {
				walk()
			}
		case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
			count, _ := decoder.DecodeMapLen()
			start, pairs := at(), make([][]byte, count)
			for i := range pairs {
				from := at()
				walk()
				walk()
				pairs[i] = data[from:at()]
			}
			slices.SortFunc(pairs, bytes.Compare)
			copy(data[start:], slices.Concat(pairs...))
		default:
			s.must(decoder.Skip() == nil, "the library cannot read its own bytes")
		}
	}
	walk()
	return data
}

func (s *specimen) checkCodec() {
	data, err := s.AppendLossy(nil, s.pointer)
	s.must(err == nil && bytes.Equal(data, s.byLibrary()), "the bytes differ from the library's: %v", err)
	want := reflect.New(s.Plan.typ)
	err = msgpack.NewDecoder(bytes.NewReader(data)).DecodeValue(want.Elem())
	s.must(err == nil, "the library's decoder: %v", err)
	got, err := s.Decode(data)
	clear(data)
	s.must(err == nil && reflect.DeepEqual(got, want.Interface()), "the value differs from the library's: %v", err)
}

func TestTheCodecAgreesWithTheLibrary(t *testing.T) {
	eachSpecimen(t, *seeds, (*specimen).checkCodec)

	const wide = 1 << 16
	large := struct {
		Text  string
		Bytes []byte
		List  []bool
		Table map[int32]bool
		Named map[string]bool
	}{strings.Repeat("a", wide), make([]byte, wide), make([]bool, wide), map[int32]bool{}, map[string]bool{}}
	for i := range int32(wide) {
		large.Table[i*7919-wide], large.Named[fmt.Sprint("a long prefix ", i%100)] = true, true
	}
	(&specimen{Plan: Of(reflect.TypeOf(large)), t: t, pointer: &large}).checkCodec()
}

func TestDamagedBytesAreRefusedOrReadAsTheLibraryReadsThem(t *testing.T) {
	accepted := 0
	eachSpecimen(t, *seeds, func(s *specimen) {
		data, err := s.AppendLossy(nil, s.pointer)
		s.must(err == nil, "encoding: %v", err)
		for _, wrong := range [][]byte{data[:s.below(len(data))], append(slices.Clip(data), 0)} {
			_, err := s.Decode(wrong)
			s.must(err != nil, "%d bytes of %d were accepted", len(wrong), len(data))
		}
		for range 4 {
			damaged := bytes.Clone(data)
			damaged[s.below(len(data))] = []byte{byte(s.below(256)), byte(0xc0 + s.below(32))}[s.below(2)]
			got, err := s.Decode(damaged)
			if err != nil {
				continue
			}
			accepted++
			want := reflect.New(s.Plan.typ)
			err = msgpack.NewDecoder(bytes.NewReader(damaged)).DecodeValue(want.Elem())
			s.must(err == nil && bytes.Equal(s.encode(got), s.encode(want.Interface())), "the library reads it otherwise: %v", err)
		}
	})
	if accepted == 0 {
		t.Error("no damage was ever accepted, so nothing was compared")
	}
}

func TestNestedLengthsCannotClaimTheSameBytes(t *testing.T) {
	const length = 1 << 15
	data := append(bytes.Repeat([]byte{msgpcode.Array16, length >> 8, 0}, 8), make([]byte, length)...)
	for _, typ := range typesOf([][][][][][][][]int{}, [][1000]int64{}, []*[1 << 20]int64{}, new([1 << 20]int64)) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Of(typ).Decode(data)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, errTruncated) || allocated > 32*length {
			t.Errorf("%v allocated %d bytes, and gave %v", typ, allocated, err)
		}
	}
}

func TestDigestsAreEqualJustWhenEncodingsAre(t *testing.T) {
	changes := 0
	eachSpecimen(t, *seeds, func(s *specimen) {
		data, digest := s.encode(s.pointer), s.digest(s.pointer)
		decoded, err := s.Decode(data)
		s.must(err == nil && s.digest(decoded) == digest, "a snapshot has another digest: %v", err)
		for range 6 {
			s.disturb(reflect.ValueOf(s.pointer).Elem(), false)
			newData, newDigest := s.encode(s.pointer), s.digest(s.pointer)
			s.must(bytes.Equal(newData, data) == (newDigest == digest), "the digest went from %x to %x, unlike the bytes", digest, newDigest)
			if newDigest != digest {
				changes++
			}
			data, digest = newData, newDigest
		}
	})
	if uint64(changes) < *seeds {
		t.Errorf("only %d values changed", changes)
	}
}

func TestDigestsTellRearrangementsApart(t *testing.T) {
	type lists struct{ A, B []int16 }
	for _, values := range [][]any{
		{&lists{}, &lists{A: []int16{}}, &lists{B: []int16{}}, &lists{A: []int16{0}}, &lists{B: []int16{0}}},
		{&[]string{"ab", ""}, &[]string{"a", "b"}, &[]string{"", "ab"}},
		{&map[int]int{1: 2, 3: 4}, &map[int]int{1: 4, 3: 2}, &map[int]int{2: 1, 4: 3}, &map[int]int{}, new(map[int]int)},
		{&[2]*int{new(0), nil}, &[2]*int{nil, new(0)}, &[2]*int{}},
	} {
		seen := map[uint64]bool{}
		for _, pointer := range values {
			digest, err := Of(reflect.TypeOf(pointer).Elem()).Digest(pointer)
			if err != nil || seen[digest] {
				t.Errorf("%+v has the digest of another: %v", pointer, err)
			}
			seen[digest] = true
		}
	}
}

// Replays hold digests, so this sum may not change once a format that uses them is released.
func TestDigestsAreTheSameOnEveryPlatform(t *testing.T) {
	var sum uint64
	eachSpecimen(t, 300, func(s *specimen) { sum = 31*sum + s.digest(s.pointer) })
	if want := uint64(0xf0bacbd3bba1c18e); sum != want {
		t.Errorf("the digests sum to %#x, not %#x", sum, want)
	}
}

func TestACloneIsEqualAndSharesNothing(t *testing.T) {
	eachSpecimen(t, *seeds, func(s *specimen) {
		data := s.encode(s.pointer)
		clone, err := s.Clone(s.pointer, nil)
		s.must(err == nil && bytes.Equal(s.encode(clone), data), "the clone differs: %v", err)
		s.disturb(reflect.ValueOf(clone).Elem(), true)
		s.must(bytes.Equal(s.encode(s.pointer), data), "writing to the clone changed the original")
	})
}

func TestACloneInAUsedWorkspaceIsEqualAndSharesNothing(t *testing.T) {
	var workspace Workspace // one for every type, so that its blocks are often the wrong ones
	used := 0
	eachSpecimen(t, *seeds, func(s *specimen) {
		for _, pointer := range []any{s.pointer, s.pointer, s.value(s.Plan.typ).Addr().Interface(), s.pointer} {
			data := s.encode(pointer)
			clone, err := s.Clone(pointer, &workspace)
			s.must(err == nil && bytes.Equal(s.encode(clone), data), "the clone differs: %v", err)
			s.disturb(reflect.ValueOf(clone).Elem(), true)
			s.must(bytes.Equal(s.encode(pointer), data), "writing to the clone changed the original")
		}
		used += min(1, len(workspace.blocks))
	})
	if used == 0 {
		t.Error("no value was large enough to use the workspace")
	}
}

func TestAWorkspaceReusesOnlyItsOwnMemory(t *testing.T) {
	type world struct{ Tiles []int }
	var workspace Workspace
	clone := func(fill int) *world {
		c, err := Of(reflect.TypeFor[world]()).Clone(&world{slices.Repeat([]int{fill}, 1000)}, &workspace)
		if err != nil {
			t.Fatal(err)
		}
		return c.(*world)
	}
	first, shared := clone(1), make([]int, 1000)
	own := first.Tiles
	first.Tiles = shared
	if second := clone(2); &second.Tiles[0] != &own[0] || cap(second.Tiles) != 1000 || shared[0] != 0 {
		t.Errorf("the second clone is at %p with room for %d, the first was at %p, and the shared list starts with %d", second.Tiles, cap(second.Tiles), own, shared[0])
	}
}

func TestACloneHasItsOwnSpareCapacityAndKeys(t *testing.T) {
	type shared struct {
		Empty, Part []int
		ByPointer   map[*int]bool
	}
	memory, key := []int{1, 2}, new(3)
	clone, err := Of(reflect.TypeFor[shared]()).Clone(&shared{memory[:0], memory[:1], map[*int]bool{key: true}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := clone.(*shared)
	s.Empty, s.Part = append(s.Empty, 7), append(s.Part, 8)
	if !slices.Equal(memory, []int{1, 2}) || s.Part[0] != 1 || s.ByPointer[key] || len(s.ByPointer) != 1 {
		t.Errorf("the original has %v, and the clone %+v", memory, s)
	}
}

// Each of these has one of the library's own methods, and no other.
type (
	doubled int
	counted []int
	encoded int
	packed  int
)

func (n *doubled) DecodeMsgpack(d *msgpack.Decoder) error {
	half, err := d.DecodeInt()
	*n = doubled(2 * half)
	return err
}

func (c *counted) UnmarshalMsgpack(data []byte) error { *c = counted{len(data)}; return nil }
func (encoded) EncodeMsgpack(*msgpack.Encoder) error  { return nil }
func (*packed) MarshalMsgpack() ([]byte, error)       { return nil, nil }

func TestTheLibrarysOwnMethodsAreRecognised(t *testing.T) {
	type both struct {
		A    doubled
		B, C counted
	}
	(&specimen{Plan: Of(reflect.TypeFor[both]()), t: t, pointer: &both{A: 21, B: counted{7, 7, 7}}}).checkCodec()
	for i, typ := range typesOf(encoded(0), packed(0), doubled(0), new(packed), 0) {
		if EncodesMsgpack(typ) != (i < 2) {
			t.Errorf("%v is taken for what it is not", typ)
		}
	}
}

var errBroken = errors.New("broken")

type broken struct{ _ *int }

func (broken) MarshalText() ([]byte, error) { return nil, errBroken }
func (*broken) UnmarshalText([]byte) error  { return errBroken }

func TestWrongPointersAndFailingMarshallersGiveErrors(t *testing.T) {
	p := Of(reflect.TypeFor[[]broken]())
	for _, pointer := range []any{&[]broken{{}}, nil, (*[]broken)(nil), []broken{}, new(int)} {
		_, encoding := p.Append(nil, pointer)
		_, hashing := p.Digest(pointer)
		_, copying := p.Clone(pointer, nil)
		if encoding == nil || hashing == nil || copying == nil {
			t.Errorf("%#v gave %v, %v and %v", pointer, encoding, hashing, copying)
		}
	}
	if _, err := p.Decode([]byte{0x91, 0xa0}); !errors.Is(err, errBroken) {
		t.Errorf("decoding gave %v", err)
	}
	if _, err := Of(reflect.TypeFor[word]()).Decode([]byte("\xa3a b")); err == nil {
		t.Error("a type's own check was skipped")
	}
}
