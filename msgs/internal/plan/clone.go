package plan

import (
	"reflect"
	"unsafe"
)

// Clone returns a pointer to a copy of *pointer that shares nothing that can be changed, either
// with the original or between two of its own parts.
// It builds the copy in a workspace, whose last copy is then spoiled. The workspace may be nil.
func (p *Plan) Clone(pointer any, workspace *Workspace) (any, error) {
	at, err := p.address(pointer)
	if err != nil {
		return nil, err
	}
	c := copier{workspace: workspace}
	defer workspace.finish()
	clone := c.pointer(p, at)
	if c.err != nil {
		return nil, c.err
	}
	return clone.Interface(), nil
}

// copier keeps the first error of a type that marshals itself. Nothing else can fail.
type copier struct {
	workspace *Workspace
	err       error
}

// pointer returns a pointer to a copy of the value at an address.
func (c *copier) pointer(p *Plan, at unsafe.Pointer) reflect.Value {
	var clone reflect.Value
	if c.workspace.suits(p, 1) {
		clone = reflect.NewAt(p.typ, c.workspace.take(p, 1).UnsafePointer())
	} else {
		clone = reflect.New(p.typ)
	}
	clone.Elem().Set(p.valueAt(at))
	c.detach(p, clone.UnsafePointer(), 1)
	return clone
}

// detach gives each of a run of values a copy of whatever it refers to.
func (c *copier) detach(p *Plan, first unsafe.Pointer, count int) {
	if p.assignable {
		return
	}
	for i := range count {
		switch at := p.nth(first, i); {
		case p.kind == kindStruct:
			for _, f := range p.fields {
				if !f.assignable {
					c.detach(f.Plan, unsafe.Add(at, f.offset), 1)
				}
			}
		case p.kind == kindArray:
			c.detach(p.elem, at, p.length)
		case p.kind == kindMarshalled:
			c.remarshal(p, at)
		case pointee(at) == nil:
		case p.kind == kindPointer:
			*(*unsafe.Pointer)(at) = c.pointer(p.elem, pointee(at)).UnsafePointer()
		case p.kind == kindMap:
			p.valueAt(at).Set(c.table(p, at))
		default:
			c.slice(p, at)
		}
	}
}

func (c *copier) slice(p *Plan, at unsafe.Pointer) {
	s := (*slice)(at)
	switch bytes := uintptr(s.length) * p.elem.size; {
	case c.workspace.suits(p.elem, s.length):
		clone := c.workspace.take(p.elem, s.length)
		reflect.Copy(clone, reflect.SliceAt(p.elem.typ, s.first, s.length))
		s.first = clone.UnsafePointer()
	case p.elem.pointerFree && bytes > 0:
		// Unlike MakeSlice, append does not clear the memory first. It aligns it for any number.
		s.first = unsafe.Pointer(unsafe.SliceData(append([]byte(nil), unsafe.Slice((*byte)(s.first), bytes)...)))
	default:
		clone := reflect.MakeSlice(p.typ, s.length, s.length)
		reflect.Copy(clone, p.valueAt(at))
		s.first = clone.UnsafePointer()
	}
	s.capacity = s.length
	c.detach(p.elem, s.first, s.length)
}

func (c *copier) table(p *Plan, at unsafe.Pointer) reflect.Value {
	if p.key.assignable && p.elem.assignable {
		if clone, done := cloneWhole(p.valueAt(at)); done {
			return clone
		}
	}
	clone := reflect.MakeMapWithSize(p.typ, p.mapLength(at))
	key, elem := reflect.New(p.key.typ), reflect.New(p.elem.typ)
	for pairs := p.valueAt(at).MapRange(); pairs.Next(); {
		key.Elem().SetIterKey(pairs)
		elem.Elem().SetIterValue(pairs)
		c.detach(p.key, key.UnsafePointer(), 1)
		c.detach(p.elem, elem.UnsafePointer(), 1)
		clone.SetMapIndex(key.Elem(), elem.Elem())
	}
	return clone
}

// remarshal copies a value whose insides are its own business.
func (c *copier) remarshal(p *Plan, at unsafe.Pointer) {
	data, err := p.marshalExactly(at)
	if err == nil {
		d := decoder{data: appendBytes(nil, data)}
		p.valueAt(at).SetZero()
		d.unmarshal(p, at)
		err = d.err
	}
	if c.err == nil {
		c.err = err
	}
}

func (p *Plan) mapLength(at unsafe.Pointer) int { return p.valueAt(at).Len() }
