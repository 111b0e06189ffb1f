package mesh

import (
	"math"
	"reflect"
	"testing"

	"github.com/peerfray/peerfray/engine/internal/delta"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
)

// fillLarge sets every field. Wide numbers go up or down by a step, so that those packed as
// differences are large too, and wrap.
func fillLarge(t *testing.T, v reflect.Value, wide *uint64, step int64) {
	switch {
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fillLarge(t, v.Field(i), wide, step)
		}
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			fillLarge(t, v.Index(i), wide, step)
		}
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.Uint64:
		*wide += uint64(step)
		v.SetUint(*wide)
	case v.CanUint():
		v.SetUint(math.MaxUint64)
	case v.CanInt():
		v.SetInt(1<<min(v.Type().Bits()-1, 55) - 1)
	default:
		t.Fatalf("no large value is known for a %v", v.Type())
	}
}

func TestOverheadsCoverTheLargestFrame(t *testing.T) {
	const large = math.MaxUint64
	size := func(f *msgs.Frame) int {
		var w bits.Writer
		f.Pack(&w)
		return len(w.Data())
	}
	for _, step := range []int64{1 << 48, -1 << 48} {
		f, wide := msgs.Frame{HasBeat: true, Ack: large, CopyOffset: large, FirstRepeat: large}, uint64(1<<55)
		f.Eras = msgs.Eras{Sender: large, Receiver: large}
		fillLarge(t, reflect.ValueOf(&f.Beat).Elem(), &wide, step)
		fillLarge(t, reflect.ValueOf(&f.Ping).Elem(), &wide, step)
		item := make([]byte, 128)
		f.Copy, f.Notes, f.Repeats = item, [][]byte{item}, [][]byte{item}
		f.HasReceipt, f.Receipt = true, msgs.Receipt{Missing: math.MaxUint32}
		f.Lanes = [2]msgs.LanePart{{Ack: large, CopyOffset: large, Copy: item}, {Ack: large}}
		f.Values = []msgs.Value{{Key: msgs.ValueKey{Entity: 1 << 32}, Age: oldestValue, Body: item}}
		overhead := size(&f) - 5*len(item) - 4*itemOverhead - delta.WholeOverhead
		t.Logf("a header and beat take %d bytes of %d", overhead, frameOverhead)
		must(t, overhead <= frameOverhead, "frameOverhead is too small")
	}
	must(t, emptyFrame >= MaxFlash+itemOverhead+MaxValue+delta.WholeOverhead, "a frame has room for only %d bytes", emptyFrame)
}
