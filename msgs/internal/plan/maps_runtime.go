//go:build !go1.27 && !purego

package plan

import (
	"reflect"
	"unsafe"
)

// Package reflect copies each key and value of a map out, and can copy a map only pair by pair.
// The runtime does both far more quickly. It promises to keep the iterator, but not the copy, so
// this file is for the releases of Go that it was tested with. Later ones get maps_reflect.go.

// cursor is at one pair of a map, or past the last if its key is nil. The runtime knows its layout.
type cursor struct {
	key, elem unsafe.Pointer
	_, _      unsafe.Pointer
}

func (p *Plan) iterate(at unsafe.Pointer) (c cursor) {
	mapiterinit(reflect.ValueOf(p.typ).UnsafePointer(), pointee(at), &c)
	return c
}

func (c *cursor) next() { mapiternext(c) }

// cloneWhole copies a map as [maps.Clone] does, or reports that it cannot.
func cloneWhole(table reflect.Value) (reflect.Value, bool) {
	return reflect.ValueOf(mapclone(table.Interface())), true
}

//go:linkname mapiterinit runtime.mapiterinit
//go:noescape
func mapiterinit(typ, table unsafe.Pointer, c *cursor)

//go:linkname mapiternext runtime.mapiternext
//go:noescape
func mapiternext(c *cursor)

//go:linkname mapclone maps.clone
func mapclone(table any) any
