package bits

import (
	"bytes"
	"errors"
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestAnySequenceOfFieldsRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var w Writer
		var reads []func(*Reader) bool
		for range rapid.IntRange(0, 20).Draw(t, "fields") {
			number, width := rapid.Uint64().Draw(t, "number"), rapid.IntRange(0, 64).Draw(t, "width")
			data := rapid.SliceOf(rapid.Byte()).Draw(t, "data")
			switch rapid.IntRange(0, 4).Draw(t, "kind") {
			case 0:
				w.Uint(number, width)
				reads = append(reads, func(r *Reader) bool { return r.Uint(width) == number&(1<<width-1) })
			case 1:
				w.Varint(number)
				reads = append(reads, func(r *Reader) bool { return r.Varint() == number })
			case 2:
				w.Bytes(data)
				reads = append(reads, func(r *Reader) bool { return bytes.Equal(r.Bytes(), data) })
			case 3:
				w.Bool(number%2 == 0)
				reads = append(reads, func(r *Reader) bool { return r.Bool() == (number%2 == 0) })
			case 4:
				w.Float32(float32(number))
				reads = append(reads, func(r *Reader) bool { return r.Float32() == float32(number) })
			}
		}
		readAll := func(data []byte) (same bool, err error) {
			r, same := NewReader(data), true
			for _, read := range reads {
				same = read(r) && same
			}
			return same, r.Finish()
		}
		if same, err := readAll(w.Data()); !same || err != nil {
			t.Fatal(same, err)
		}
		if _, err := readAll(append(bytes.Clone(w.Data()), 0)); !errors.Is(err, ErrTrailing) {
			t.Fatal("a byte too many gave", err)
		}
		if n := len(w.Data()); n > 0 {
			if _, err := readAll(w.Data()[:n-1]); !errors.Is(err, ErrTruncated) {
				t.Fatal("a byte too few gave", err)
			}
		}
	})
}

func TestEndlessVarintIsAnError(t *testing.T) {
	r := NewReader(bytes.Repeat([]byte{0xff}, 20))
	if r.Varint(); !errors.Is(r.Finish(), ErrOverflow) {
		t.Error(r.Finish())
	}
}

func quantised(q Range, v float64) float64 {
	var w Writer
	q.Pack(&w, v)
	return q.Unpack(NewReader(w.Data()))
}

func TestRangeRoundsClampsAndSurvivesNaN(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		q := Range{rapid.Float64Range(0.1, 1e6).Draw(t, "limit"), rapid.IntRange(2, 32).Draw(t, "bits")}
		v := rapid.Float64Range(-q.Limit, q.Limit).Draw(t, "value")
		if got := quantised(q, v); math.Abs(got-v) > q.MaxError()*1.0001 {
			t.Fatalf("%v became %v", v, got)
		}
		for _, test := range [][2]float64{{0, 0}, {math.NaN(), 0}, {math.Inf(1), q.Limit}, {-2 * q.Limit, -q.Limit}} {
			if got := quantised(q, test[0]); got != test[1] {
				t.Fatalf("%v became %v", test[0], got)
			}
		}
	})
}

func TestNewerHoldsAcrossTheWrap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, ahead := rapid.Uint16().Draw(t, "a"), rapid.Uint16Range(1, math.MaxInt16).Draw(t, "ahead")
		if !Newer(a+ahead, a) || Newer(a, a+ahead) || Newer(a, a) {
			t.Fail()
		}
	})
}
