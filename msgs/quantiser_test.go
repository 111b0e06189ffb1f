package msgs

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/peerfray/peerfray/msgs/bits"
)

type quantised struct {
	X     float64    `peerfray:"min=-2048,max=2048,step=0.125"`
	Speed [2]float32 `peerfray:"min=-0.3, max=0.3, step=0.1"`
	Score int16      `peerfray:"min=-100,max=100,step=5"`
}

func TestTagsRoundAndClampNumbers(t *testing.T) {
	shape := MustShape[quantised]()
	for sent, want := range map[quantised]quantised{
		{}:                                       {},
		{1.3, [2]float32{0.11, -0.26}, 13}:       {1.25, [2]float32{0.1, -0.3}, 15},
		{math.Inf(1), [2]float32{7, -7}, -32000}: {2048, [2]float32{0.3, -0.3}, -100},
	} {
		var w bits.Writer
		var got quantised
		if err := shape.Pack(&w, &sent); err != nil || len(w.Data()) != (16+2*3+6+7)/8 {
			t.Fatalf("%v takes %d bytes: %v", sent, len(w.Data()), err)
		}
		if err := shape.Unpack(bits.NewReader(w.Data()), &got); err != nil || got != want {
			t.Errorf("%v arrived as %v: %v", sent, got, err)
		}
	}
	if shape.Pack(&bits.Writer{}, &quantised{X: math.NaN()}) == nil {
		t.Error("NaN was packed")
	}
	if shape.Unpack(bits.NewReader([]byte{0xff, 0xff, 0, 0}), &quantised{}) == nil {
		t.Error("a number beyond the last step was unpacked")
	}
	if !strings.Contains(shape.Packed(), "from -2048 to 2048 by 0.125") {
		t.Errorf("peers with other tags would seem to agree on %q", shape.Packed())
	}
}

func TestBadTagIsRefusedByItsField(t *testing.T) {
	for _, c := range []struct {
		field      any
		tag, cause string
	}{
		{0.0, "min=0,max=1", "should read like"},
		{0.0, "min=0,max=1,step=0.5,step=1", "should read like"},
		{0.0, "min=0;max=1;step=1", "should read like"},
		{0.0, "min=1,max=0,step=-1", "above zero"},
		{0.0, "min=0,max=NaN,step=1", "above zero"},
		{0.0, "min=0,max=1,step=1e-12", "more than"},
		{uint8(0), "min=0,max=256,step=1", "do not fit uint8"},
		{0, "min=0,max=1,step=0.5", "do not fit int"},
		{"", "min=0,max=1,step=1", "not a number"},
		{[]float64{}, "min=0,max=1,step=1", "not a number"},
	} {
		_, err := ShapeOf(reflect.StructOf([]reflect.StructField{{Name: "Depth", Type: reflect.TypeOf(c.field), Tag: reflect.StructTag(`peerfray:"` + c.tag + `"`)}}))
		if err == nil || !strings.Contains(err.Error(), "Depth") || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s on %T: %v", c.tag, c.field, err)
		}
	}
}
