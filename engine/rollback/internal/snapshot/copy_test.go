package snapshot

import (
	"math/big"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

type unit struct {
	Name   string
	Path   []int16
	Target *[2]*int8
}

type army struct {
	Squads [2][]unit
	ByName map[string]*unit
	Stock  map[int8]map[int8][]byte
}

// scribble changes everything that a value refers to.
func scribble(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			scribble(field)
		}
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, item := range v.Seq2() {
			scribble(item)
		}
		if v.Kind() != reflect.Array {
			v.Clear()
		}
	case reflect.Pointer:
		if !v.IsNil() {
			scribble(v.Elem())
			v.Elem().SetZero()
		}
	}
}

func TestACopyIsEqualAndSharesNothing(t *testing.T) {
	layout, armies := LayoutOf(reflect.TypeFor[army]()), rapid.Make[army]()
	var copier Copier // it is used again and again, as a session's are
	var copied army
	for seed := range 200 {
		original := armies.Example(seed)
		Copy(&copier, layout, &copied, &original)
		if scribble(reflect.ValueOf(&original)); !reflect.DeepEqual(copied, armies.Example(seed)) {
			t.Fatalf("example %d: %s", seed, Diff(copied, armies.Example(seed)))
		}
	}
}

func TestACopyNeverWritesToWhatAStepPointedAt(t *testing.T) {
	table, layout := []int{1, 2, 3}, LayoutOf(reflect.TypeFor[[]int]())
	var copier Copier
	state := table
	if Copy(&copier, layout, &state, &[]int{9, 9}); table[0] != 1 || len(state) != 2 || state[0] != 9 {
		t.Errorf("the table is %v, and the state %v", table, state)
	}
}

func TestATypeThatMarshalsItselfIsCopiedThatWay(t *testing.T) {
	var original, copied big.Int
	original.Lsh(big.NewInt(1), 100)
	Copy(&Copier{}, LayoutOf(reflect.TypeFor[big.Int]()), &copied, &original)
	if original.SetBit(&original, 0, 1); copied.BitLen() != 101 || copied.Bit(0) != 0 {
		t.Errorf("the copy is %v", &copied)
	}
}
