package entity

import (
	"errors"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
)

// Purpose says why a report is sent.
type Purpose uint8

// The purposes of reports.
const (
	// Ask lists entities that the sender has gained, each with the time of the value that it has.
	Ask Purpose = iota
	// Answer holds those of which the sender has a newer value.
	Answer
	// Tell holds values of the sender's that must not be lost.
	Tell
	// Final holds the last values of entities that the sender has stopped moving.
	Final
)

// Report is what peers tell each other about values reliably, when a stream is not enough.
type Report struct {
	Purpose Purpose
	// Number is that of an Ask, which its Answer repeats. In a Final it is the sender's index in
	// the log, or [AnyIndex] from a host that has promised its role away.
	Number uint64
	Values []Value
}

// Value is an entity's value at a time on the clock. An Ask leaves the body out.
type Value struct {
	Key  msgs.ValueKey
	At   time.Duration
	Body []byte
}

// NoValue is the time that an Ask gives if its sender has only the log's value.
const NoValue = -time.Millisecond

// ValueOf returns an entity's standing value.
func ValueOf(e *Entity) Value {
	if !e.Spoken() {
		return Value{Key: e.Key, At: NoValue}
	}
	return Value{e.Key, e.Newest().At, e.Newest().Body}
}

// Encode leaves out the values that would take it beyond room bytes. Keys and times are written as
// differences, so an Ask in order of key takes about three bytes an entity.
func (r *Report) Encode(room int) []byte {
	const longestHead = 40
	var w bits.Writer
	w.Uint(uint64(r.Purpose), 2)
	w.Varint(r.Number)
	var last Value
	for _, v := range r.Values {
		if len(w.Data())+len(v.Body)+longestHead > room {
			break
		}
		w.Bool(true)
		w.Uint(uint64(v.Key.Stream), streamBits)
		w.Varint(zigzag(int64(v.Key.Entity - last.Key.Entity)))
		w.Varint(zigzag(v.At.Milliseconds() - last.At.Milliseconds()))
		if last = v; r.Purpose != Ask {
			w.Bytes(v.Body)
		}
	}
	w.Bool(false)
	return w.Data()
}

const (
	streamBits = 5 // for msgs.MaxStreams
	// maxValues is as many entities as a match can hold.
	maxValues = msgs.MaxStreams * MaxPerKind
)

var errBadReport = errors.New("a report of entities' values is too long, or has an impossible time")

// Decode undoes [Report.Encode].
func Decode(data []byte) (*Report, error) {
	in := bits.NewReader(data)
	r := &Report{Purpose: Purpose(in.Uint(2)), Number: in.Varint()}
	var entity uint64
	var millis int64
	for in.Bool() {
		stream := uint8(in.Uint(streamBits))
		entity += uint64(unzigzag(in.Varint()))
		millis += unzigzag(in.Varint())
		if len(r.Values) == maxValues || millis < -1 || millis > lastMillisecond {
			return nil, errBadReport
		}
		v := Value{Key: msgs.ValueKey{Stream: stream, Entity: entity}, At: time.Duration(millis) * time.Millisecond}
		if r.Purpose != Ask {
			v.Body = in.Bytes()
		}
		r.Values = append(r.Values, v)
	}
	return r, in.Finish()
}

func zigzag(n int64) uint64   { return uint64(n<<1) ^ uint64(n>>63) }
func unzigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }
