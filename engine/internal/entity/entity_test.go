package entity

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

func sameValues(a, b []Value) bool {
	return slices.EqualFunc(a, b, func(a, b Value) bool { return a.Key == b.Key && a.At == b.At && bytes.Equal(a.Body, b.Body) })
}

func randomReport(random *rand.Rand) *Report {
	r := &Report{Purpose: Purpose(random.IntN(4)), Number: random.Uint64() >> random.IntN(64)}
	for range random.IntN(40) {
		v := Value{
			Key: msgs.ValueKey{Stream: uint8(random.IntN(msgs.MaxStreams)), Entity: random.Uint64N(2*firstLaunched) >> random.IntN(53)},
			At:  time.Duration(random.Int64N(lastMillisecond)>>random.IntN(40)-1) * time.Millisecond,
		}
		if r.Purpose != Ask {
			v.Body = bytes.Repeat([]byte{byte(random.Uint32())}, random.IntN(30))
		}
		r.Values = append(r.Values, v)
	}
	return r
}

func TestReportKeepsTheValuesThatFit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		sent := randomReport(random)
		for _, room := range []int{1 << 20, 50 + random.IntN(300)} {
			data := sent.Encode(room)
			got, err := Decode(data)
			if err != nil || len(data) > room {
				t.Fatalf("%d bytes in a room of %d: %v", len(data), room, err)
			}
			if got.Purpose != sent.Purpose || got.Number != sent.Number || !sameValues(got.Values, sent.Values[:len(got.Values)]) ||
				room == 1<<20 && len(got.Values) != len(sent.Values) {
				t.Fatalf("sent %+v and got %+v", sent, got)
			}
			if _, err := Decode(data[:len(data)-1]); err == nil {
				t.Fatalf("%+v was read without its last byte", sent)
			}
		}
	}
}

func FuzzReport(f *testing.F) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 8 {
		f.Add(randomReport(random).Encode(1000))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := Decode(data)
		if err != nil {
			return
		}
		if second, err := Decode(first.Encode(1 << 30)); err != nil || !sameValues(first.Values, second.Values) {
			t.Fatalf("%+v came back as %+v: %v", first, second, err)
		}
	})
}

func TestIDsKeepToTheirRanges(t *testing.T) {
	const latest = lastMillisecond * time.Millisecond
	if Ruled(0) < FirstRuled || Ruled(latest)+1<<16 > firstLaunched {
		t.Errorf("a rule's ids run from %d to %d", Ruled(0), Ruled(latest))
	}
	if _, launched := Launched(Ruled(latest)); launched {
		t.Error("a rule's id reads as launched")
	}
	for _, sent := range []Launch{{}, {time.Second, 7, 3, false}, {latest, MaxPerKind - 1, msgs.MaxPlayers - 1, true}} {
		if got, launched := Launched(sent.ID()); !launched || got != sent || sent.ID() >= 1<<53 {
			t.Errorf("%+v has the id %d, which reads as %+v", sent, sent.ID(), got)
		}
	}
}
