package plan_test

import (
	"reflect"
	"testing"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
	"github.com/peerfray/peerfray/msgs/internal/plan"
)

func TestEveryAcceptedTypeArrivesAsItWasSent(t *testing.T) {
	plan.EachAwkward(t, func(seed uint64, sent any) {
		typ := reflect.TypeOf(sent).Elem()
		must := func(err error) {
			if t.Helper(); err != nil {
				t.Fatalf("seed %d, %v: %v", seed, typ, err)
			}
		}
		shape, err := msgs.ShapeOf(typ)
		must(err)
		digest, err := shape.Digest(sent)
		must(err)
		data, err := shape.Encode(sent)
		must(err)
		decoded, err := shape.Decode(data)
		must(err)
		cloned, err := shape.Clone(sent)
		must(err)
		var packed bits.Writer
		must(shape.Pack(&packed, sent))
		unpacked := reflect.New(typ).Interface()
		must(shape.Unpack(bits.NewReader(packed.Data()), unpacked))

		for how, got := range map[string]any{"decoded": decoded, "cloned": cloned, "unpacked": unpacked} {
			again, err := shape.Digest(got)
			if must(err); again != digest || !plan.Same(reflect.ValueOf(sent), reflect.ValueOf(got)) {
				t.Fatalf("seed %d, %v: it differs once %s", seed, typ, how)
			}
		}
	})
}
