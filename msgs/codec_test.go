package msgs

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"math/big"
	"net/netip"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/peerfray/peerfray/msgs/bits"
)

// fill sets v to something arbitrary.
func fill(t *rapid.T, v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(rapid.Bool().Draw(t, "bool"))
	case reflect.Int, reflect.Int64:
		v.SetInt(rapid.Int64().Draw(t, "int"))
	case reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		v.SetUint(rapid.Uint64().Draw(t, "uint"))
	case reflect.String:
		v.SetString(rapid.String().Draw(t, "string"))
	case reflect.Pointer:
		if rapid.Bool().Draw(t, "set") {
			v.Set(reflect.New(v.Type().Elem()))
			fill(t, v.Elem())
		}
	case reflect.Slice:
		if n := rapid.IntRange(-1, 3).Draw(t, "length"); n >= 0 {
			v.Set(reflect.MakeSlice(v.Type(), n, n))
		}
		fallthrough
	case reflect.Array:
		for i := range min(v.Len(), 3) {
			fill(t, v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			fill(t, v.Field(i))
		}
	default:
		t.Fatalf("cannot make a %v", v.Type())
	}
}

var anyMessage = rapid.Custom(func(t *rapid.T) Message {
	kind := rapid.IntRange(0, len(Catalogue)-1).Filter(func(k int) bool { return k != int(KindFrame) }).Draw(t, "kind")
	v := reflect.New(Catalogue[kind].Type)
	fill(t, v.Elem())
	return v.Interface()
})

func TestEveryMessageRoundTripsToTheSameBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			sent := anyMessage.Draw(t, "message")
			packet := Encode(sent)
			got, err := Decode(packet)
			if err != nil || !reflect.DeepEqual(got, sent) || !bytes.Equal(Encode(got), packet) {
				t.Fatalf("%+v came back as %+v, %v", sent, got, err)
			}
			if _, err := Decode(packet[:len(packet)-1]); err == nil {
				t.Fatal("a truncated packet decoded")
			}
		}
	})
}

var anyFrame = rapid.Custom(func(t *rapid.T) *Frame {
	var f Frame
	fill(t, reflect.ValueOf(&f).Elem())
	f.Beat.Standing, f.Beat.Size, f.Beat.Hears = f.Beat.Standing%4, f.Beat.Size%(MaxPlayers+1), f.Beat.Hears%(MaxPlayers+1)
	if f.Beat.Blocks = f.Beat.Blocks.Abs() % (MaxBlock / time.Millisecond) * time.Millisecond; !f.Beat.Doubts {
		f.Beat.Oldest = 0
	}
	for i := range f.Values {
		f.Values[i].Key.Stream %= MaxStreams
	}
	if f.Ping.Loss %= LossSteps + 1; !f.HasValues() {
		f.Clock = 0
	}
	if f.Deltas == 0 {
		f.DeltaBits = nil
	}
	if !f.HasReceipt {
		f.Receipt = Receipt{}
	}
	if !f.HasBeat {
		f.Beat, f.Ping = Beat{}, Ping{}
	}
	if len(f.Copy) == 0 {
		f.CopyOffset = 0
	}
	for i := range f.Lanes {
		if len(f.Lanes[i].Copy) == 0 {
			f.Lanes[i].CopyOffset = 0
		}
	}
	if len(f.Repeats) == 0 {
		f.FirstRepeat = 0
	}
	return &f
})

func pack(f *Frame) []byte {
	var w bits.Writer
	f.Pack(&w)
	return w.Data()
}

func TestFramesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent, got := anyFrame.Draw(t, "frame"), &Frame{}
		if err := got.Unpack(pack(sent)); err != nil {
			t.Fatal(err)
		}
		// Through fmt, an empty list and a nil one are the same, as they are on the wire.
		if a, b := fmt.Sprintf("%+v", sent), fmt.Sprintf("%+v", got); a != b {
			t.Fatalf("%s came back as %s", a, b)
		}
	})
}

// allocated returns the fewest bytes that do allocates in a few tries, since other
// goroutines allocate too.
func allocated(do func(), enough uint64) uint64 {
	least := ^uint64(0)
	for try := 0; try < 5 && least > enough; try++ {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		do()
		runtime.ReadMemStats(&after)
		least = min(least, after.TotalAlloc-before.TotalAlloc)
	}
	return least
}

// checkFrugal allows for the worst case, a list of empty lists: one byte becomes a 24-byte
// header, which msgpack allocates twice.
func checkFrugal(t *testing.T, input []byte, decode func()) {
	t.Helper()
	limit := uint64(64*len(input) + 8<<10)
	if got := allocated(decode, limit); got > limit {
		t.Fatalf("%d bytes made the decoder allocate %d", len(input), got)
	}
}

func FuzzDecode(f *testing.F) {
	for seed := range 200 {
		f.Add(Encode(anyMessage.Example(seed)))
	}
	init := Encode(&Init{})
	f.Add(append(bytes.Clone(init[:len(init)-1]), 0xdd, 0x00, 0x98, 0x96, 0x80)) // ten million contacts
	f.Add(append(append(bytes.Clone(init[:len(init)-1]), 0xdc, 0x40, 0x00), bytes.Repeat([]byte{0xc0}, 0x4000)...))
	f.Add(append([]byte{0}, bytes.Repeat([]byte{0x91}, 1<<16)...))
	f.Fuzz(func(t *testing.T, packet []byte) {
		var message Message
		var err error
		checkFrugal(t, packet, func() { message, err = Decode(packet) })
		if err != nil {
			return
		}
		if again, err := Decode(Encode(message)); err != nil || !reflect.DeepEqual(again, message) {
			t.Fatalf("%+v came back as %+v, %v", message, again, err)
		}
	})
}

func FuzzFrame(f *testing.F) {
	for seed := range 50 {
		f.Add(pack(anyFrame.Example(seed)))
	}
	f.Fuzz(func(t *testing.T, packet []byte) {
		var frame Frame
		var err error
		checkFrugal(t, packet, func() { frame = Frame{}; err = frame.Unpack(packet) })
		if err == nil && new(Frame).Unpack(pack(&frame)) != nil {
			t.Fatalf("%+v does not survive being packed again", frame)
		}
	})
}

// everything has each form that a game's type can take.
type everything struct {
	Flag   bool
	Small  int8
	Real   float32
	Text   string
	Texts  []string
	Lists  [][]int
	Fixed  [2]int16
	Bytes  []byte
	Table  map[PlayerID][]string
	Names  map[string]string
	Nested map[int]map[int]bool
	Maybe  *[3]uint32
	Own    netip.Addr
}

func anEverything() *everything {
	v := &everything{
		Flag: true, Small: -3, Real: 1.5, Text: "é", Texts: []string{"", "a"}, Lists: [][]int{nil, {}, {1 << 40}}, Fixed: [2]int16{-1, 1},
		Bytes: []byte{0}, Table: map[PlayerID][]string{}, Names: map[string]string{"a": "b", "c": ""}, Nested: map[int]map[int]bool{},
		Maybe: &[3]uint32{1}, Own: netip.MustParseAddr("127.0.0.1"),
	}
	for i := range 20 {
		v.Table[PlayerID{byte(i)}], v.Nested[i*1000] = []string{"x"}, map[int]bool{i: true, -i: false, 99: true}
	}
	return v
}

func TestGameTypesRoundTripAndMapsEncodeOneWay(t *testing.T) {
	shape := MustShape[everything]()
	first := shape.mustEncode(anEverything())
	if got, err := shape.Decode(first); err != nil || !reflect.DeepEqual(got, anEverything()) {
		t.Fatalf("came back as %+v, %v", got, err)
	}
	for range 20 {
		if !bytes.Equal(shape.mustEncode(anEverything()), first) {
			t.Fatal("the bytes depend on the order of a map")
		}
	}
}

func FuzzGameType(f *testing.F) {
	shape := MustShape[everything]()
	f.Add(shape.mustEncode(anEverything()))
	f.Add(shape.mustEncode(&everything{}))
	f.Fuzz(func(t *testing.T, data []byte) {
		checkFrugal(t, data, func() { _, _ = shape.Decode(data) })
	})
}

func TestTypesThatWouldNotSurviveTheWireAreNamed(t *testing.T) {
	type list struct{ Next *list }
	for want, value := range map[string]any{
		"field secret: an unexported": struct{ secret int }{},
		"field Epoch: an embedded":    struct{ Epoch }{},
		"field At: peers disagree":    struct{ At time.Time }{},
		"kind interface":              []any{},
		"kind func":                   map[int]func(){},
		"contains itself":             list{},
		"field Port: it would be lost": struct {
			netip.Addr
			Port int
		}{},
		"field Int: an embedded pointer": struct{ *big.Int }{},
		"tags": struct {
			A int `msgpack:"-"`
		}{},
	} {
		if _, err := ShapeOf(reflect.TypeOf(value)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%T gave %v", value, err)
		}
	}
}

// labelled has a method of its own beside those that it borrows.
type labelled[T any] struct {
	netip.Addr
	Label T
}

func (l *labelled[T]) UnmarshalBinary(data []byte) error { return l.Addr.UnmarshalBinary(data) }

type panicky struct{ at *int }

func (p panicky) MarshalBinary() ([]byte, error) { return []byte{byte(*p.at)}, nil }
func (*panicky) UnmarshalBinary([]byte) error    { return nil }

func TestATypesOwnMethodsAreTrustedAndCannotPanic(t *testing.T) {
	for _, value := range []any{labelled[int]{}, struct{ netip.Addr }{}} {
		if _, err := ShapeOf(reflect.TypeOf(value)); err != nil {
			t.Error(err)
		}
	}
	shape := MustShape[panicky]()
	_, encoding := shape.Encode(&panicky{})
	_, hashing := shape.Digest(&panicky{})
	if _, copying := shape.Clone(&panicky{}); encoding == nil || hashing == nil || copying == nil {
		t.Errorf("got %v, %v and %v", encoding, hashing, copying)
	}
}

func TestLayoutsDifferByFieldNameAndType(t *testing.T) {
	type renamed struct{ A int }
	same, layout := MustShape[renamed]().String(), MustShape[struct{ A int }]().String()
	if layout != same || layout == MustShape[struct{ B int }]().String() || layout == MustShape[struct{ A int8 }]().String() {
		t.Error(layout)
	}
}

func FuzzText(f *testing.F) {
	for _, text := range []string{"Ada", " a\r\nb\t", "\x1b[2J\u202e\u2028\u0085", "\xff\xfe", "👩‍🚀 世界", "abcd-efgh"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		clean := CleanText(text, MaxName)
		if !utf8.ValidString(clean) || utf8.RuneCountInString(clean) > MaxName || CleanText(clean, MaxName) != clean ||
			strings.ContainsAny(clean, "\x00\a\b\t\n\r\x1b\x7f\u0085\u009b\u2028\u2029\u202e\u2066") {
			t.Fatalf("%q became %q", text, clean)
		}
		if code, err := ParseCode(text); err == nil && len(code) != codeLength {
			t.Fatalf("%q became the code %q", text, code)
		}
	})
}

func TestCodesAreReadAsPeopleTypeThem(t *testing.T) {
	code := CodeOf(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public().(ed25519.PublicKey))
	head, tail := string(code[:4]), string(code[4:])
	for _, text := range []string{head + tail, strings.ToLower(head + "-" + tail), " " + head + "\u00a0" + tail + "\n", head + "–" + tail} {
		if got, err := ParseCode(text); got != code {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
	for _, text := range []string{"", head, head + "0" + tail[1:], head + tail + "2"} {
		if _, err := ParseCode(text); err == nil {
			t.Errorf("%q was taken for a code", text)
		}
	}
}
