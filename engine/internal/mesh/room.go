package mesh

import "github.com/peerfray/peerfray/msgs"

// Room is counted generously rather than exactly: frameOverhead covers the largest
// header, beat and acks, and itemOverhead the framing of an item in a list.
const (
	frameOverhead = 184
	itemOverhead  = 6
)

// frameRoom is the bytes left in a frame.
type frameRoom int

const emptyFrame frameRoom = msgs.MaxFrame - frameOverhead

// take reports whether so many bytes fit, and counts them if they do.
func (r *frameRoom) take(bytes int) bool {
	if frameRoom(bytes) > *r {
		return false
	}
	*r -= frameRoom(bytes)
	return true
}
