//go:build go1.27 || purego

package plan

import (
	"reflect"
	"unsafe"
)

// cursor is at a copy of one pair of a map, or past the last if its key is nil.
type cursor struct {
	key, elem unsafe.Pointer

	pairs             *reflect.MapIter
	keyCopy, elemCopy reflect.Value
}

func (p *Plan) iterate(at unsafe.Pointer) cursor {
	key, elem := reflect.New(p.key.typ), reflect.New(p.elem.typ)
	c := cursor{key.UnsafePointer(), elem.UnsafePointer(), p.valueAt(at).MapRange(), key.Elem(), elem.Elem()}
	c.next()
	return c
}

func (c *cursor) next() {
	if !c.pairs.Next() {
		c.key = nil
		return
	}
	c.keyCopy.SetIterKey(c.pairs)
	c.elemCopy.SetIterValue(c.pairs)
}

// cloneWhole reports that package reflect can copy a map only pair by pair.
func cloneWhole(reflect.Value) (reflect.Value, bool) { return reflect.Value{}, false }
