package plan

import "reflect"

// minBlock is the smallest allocation that is worth keeping track of.
const minBlock = 512

// Room is memory in which one copy after another is built. Fresh memory costs a large copy many
// times more than moving its bytes does, in page faults and in collections.
//
// It holds only what it allocated itself. So whatever a copy has since been made to refer to, such
// as a table that every state shares, is never written.
type Room struct {
	// blocks are slices, in the order in which the last copy needed them.
	blocks []reflect.Value
	taken  int
}

func (r *Room) suits(p *Plan, count int) bool { return r != nil && uintptr(count)*p.size >= minBlock }

// take returns a slice of at least so many values, which are left over from an earlier copy.
func (r *Room) take(p *Plan, count int) reflect.Value {
	if r.taken == len(r.blocks) {
		r.blocks = append(r.blocks, reflect.Value{})
	}
	block := &r.blocks[r.taken]
	r.taken++
	if !block.IsValid() || block.Type().Elem() != p.typ || block.Len() < count || block.Len() > 2*count {
		length := count + count/8 // for a list that grows
		*block = reflect.MakeSlice(reflect.SliceOf(p.typ), length, length)
	}
	return *block
}

// finish frees the blocks that a copy has not needed.
func (r *Room) finish() {
	if r != nil {
		clear(r.blocks[r.taken:])
		r.blocks, r.taken = r.blocks[:r.taken], 0
	}
}
