package plan

import "reflect"

// minBlock is the smallest allocation that is worth keeping track of.
const minBlock = 512

// Workspace is memory in which one copy after another is built. Fresh memory costs a large
// copy many times more than moving its bytes does, in page faults and in collections.
//
// It holds only what it allocated itself. So whatever a copy has since been made to refer to, such
// as a table that every state shares, is never written.
type Workspace struct {
	// blocks are slices, in the order in which the last copy needed them.
	blocks []reflect.Value
	taken  int
}

func (w *Workspace) suits(p *Plan, count int) bool {
	return w != nil && uintptr(count)*p.size >= minBlock
}

// take returns a slice of at least so many values, which are left over from an earlier copy.
func (w *Workspace) take(p *Plan, count int) reflect.Value {
	if w.taken == len(w.blocks) {
		w.blocks = append(w.blocks, reflect.Value{})
	}
	block := &w.blocks[w.taken]
	w.taken++
	if !block.IsValid() || block.Type().Elem() != p.typ || block.Len() < count || block.Len() > 2*count {
		length := count + count/8 // for a list that grows
		*block = reflect.MakeSlice(reflect.SliceOf(p.typ), length, length)
	}
	return *block
}

// finish frees the blocks that a copy has not needed.
func (w *Workspace) finish() {
	if w != nil {
		clear(w.blocks[w.taken:])
		w.blocks, w.taken = w.blocks[:w.taken], 0
	}
}
