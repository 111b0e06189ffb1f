package engine

import (
	"cmp"

	"github.com/peerfray/peerfray/msgs"
)

// SortedMap is a map for a large state. The engine sees each write to it, so checks,
// [State.Predicted], [State.Ghost] and refused steps cost what changed, however many pairs it has.
// A Go map or slice must be visited whole. Its pairs also come in the same order on every peer.
//
// The zero value is empty. It has Get, Set, Delete, Len and All; see [msgs.SortedMap].
type SortedMap[K cmp.Ordered, V any] = msgs.SortedMap[K, V]
