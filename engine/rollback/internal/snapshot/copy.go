// Package snapshot copies and compares a game's states. It takes the types that msgs.ShapeOf
// accepts, none of which can contain itself.
package snapshot

import (
	"encoding"
	"reflect"

	"github.com/peerfray/peerfray/msgs"
)

// Layout says where a type refers to memory outside itself. It never changes once it is made.
type Layout struct {
	root  *part
	parts int
}

// part is a type that an assignment does not copy whole. It is nil for one that it does.
type part struct {
	typ       reflect.Type
	index     int // of its pool in a [Copier]
	fields    []*part
	key, elem *part
	opaque    *msgs.Shape // set for a type that marshals itself
}

// LayoutOf returns the layout of a type.
func LayoutOf(t reflect.Type) *Layout {
	l := &Layout{}
	l.root = l.describe(t)
	return l
}

func (l *Layout) describe(t reflect.Type) *part {
	if assignable(t) {
		return nil
	}
	p := &part{typ: t, index: l.parts}
	l.parts++
	switch {
	case marshals(t):
		p.opaque, _ = msgs.ShapeOf(t) // the whole type has been accepted
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			p.fields = append(p.fields, l.describe(field.Type))
		}
	case t.Kind() == reflect.Map:
		p.key, p.elem = l.describe(t.Key()), l.describe(t.Elem())
	default:
		p.elem = l.describe(t.Elem())
	}
	return p
}

func assignable(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return assignable(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !assignable(field.Type) {
				return false
			}
		}
		return true
	default:
		return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
	}
}

func marshals(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[encoding.BinaryMarshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// Copier makes deep copies, each in the memory of the one before. It reuses only what it has
// allocated itself, and never what the destination points to: a game may have pointed that at a
// table of its own.
type Copier struct{ pools []pool }

// pool holds the slices, pointers or maps that have been made for one part.
type pool struct {
	values    []reflect.Value
	used      int
	key, elem reflect.Value // scratch, for a map
}

// Copy sets *to to a copy of *from, and spoils the copier's last. It panics if a type that
// marshals itself fails to.
func Copy[T any](c *Copier, layout *Layout, to, from *T) {
	if *to = *from; layout.root == nil {
		return
	}
	if c.pools == nil {
		c.pools = make([]pool, layout.parts)
	}
	for i := range c.pools {
		c.pools[i].used = 0
	}
	c.detach(layout.root, reflect.ValueOf(to).Elem())
}

// detach gives a value its own copy of whatever it refers to.
func (c *Copier) detach(p *part, v reflect.Value) {
	switch {
	case p == nil:
	case p.opaque != nil:
		clone, err := p.opaque.Clone(v.Addr().Interface())
		if err != nil {
			panic(err)
		}
		v.Set(reflect.ValueOf(clone).Elem())
	case v.Kind() == reflect.Struct:
		for i, field := range p.fields {
			c.detach(field, v.Field(i))
		}
	case v.Kind() == reflect.Array:
		c.detachEach(p.elem, v)
	case v.IsNil():
	case v.Kind() == reflect.Slice:
		c.detachSlice(p, v)
	case v.Kind() == reflect.Map:
		c.detachMap(p, v)
	default:
		own := c.pools[p.index].take()
		if !own.IsValid() {
			*own = reflect.New(p.typ.Elem())
		}
		own.Elem().Set(v.Elem())
		v.Set(*own)
		c.detach(p.elem, v.Elem())
	}
}

func (c *Copier) detachEach(elem *part, list reflect.Value) {
	for i := 0; elem != nil && i < list.Len(); i++ {
		c.detach(elem, list.Index(i))
	}
}

func (c *Copier) detachSlice(p *part, v reflect.Value) {
	own, length := c.pools[p.index].take(), v.Len()
	if !own.IsValid() || own.Len() < length {
		room := length + length/2 + 4 // so that a step's appends seldom allocate
		*own = reflect.MakeSlice(p.typ, room, room)
	}
	reflect.Copy(*own, v)
	v.Set(*own)
	v.SetLen(length)
	c.detachEach(p.elem, v)
}

func (c *Copier) detachMap(p *part, v reflect.Value) {
	pool := &c.pools[p.index]
	if !pool.key.IsValid() {
		pool.key, pool.elem = reflect.New(p.typ.Key()).Elem(), reflect.New(p.typ.Elem()).Elem()
	}
	own := pool.take()
	if !own.IsValid() {
		*own = reflect.MakeMapWithSize(p.typ, v.Len())
	}
	own.Clear()
	var pairs reflect.MapIter
	for pairs.Reset(v); pairs.Next(); {
		pool.key.SetIterKey(&pairs)
		pool.elem.SetIterValue(&pairs)
		c.detach(p.key, pool.key)
		c.detach(p.elem, pool.elem)
		own.SetMapIndex(pool.key, pool.elem)
	}
	v.Set(*own)
}

// take returns the next of the pool's values, which is the zero Value if it is new.
func (p *pool) take() *reflect.Value {
	if p.used == len(p.values) {
		p.values = append(p.values, reflect.Value{})
	}
	p.used++
	return &p.values[p.used-1]
}
