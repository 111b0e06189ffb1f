// Package heal decides which side of a fork plays on when the sides meet.
//
// A side's facts only grow, and a host that finds itself beaten stops adding to them. So a side
// that judges its own facts against an out-of-date statement of the other's may wrongly think
// that it wins, but never that it loses, and a loser stays one.
package heal

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/peerfray/peerfray/msgs"
)

// Ground is the rule that decided a heal.
type Ground uint8

// The grounds, in the order in which they are tried.
const (
	// Majority means that the loser lacks something that a majority of the shared line confirmed.
	Majority Ground = iota
	// Play means that the winner's players have been present and awake for longer.
	Play
	// Key means that nothing but the hosts' keys tells the sides apart.
	Key
)

// Judge reports whether one side loses to another, and on what ground.
func Judge(ours, theirs *msgs.Side) (loses bool, ground Ground) {
	switch a, b, related := lastShared(ours, theirs); {
	case related && b.Agreed.After(a.Held):
		return true, Majority
	case related && a.Agreed.After(b.Held):
		return false, Majority
	}
	if order := cmp.Compare(ours.Play, theirs.Play); order != 0 {
		return order < 0, Play
	}
	return bytes.Compare(ours.Host[:], theirs.Host[:]) > 0, Key
}

// Shared returns the index beyond which two histories have no entry in common, if they remember
// a common lineage.
func Shared(ours, theirs *msgs.Side) (index uint64, known bool) {
	a, b, related := lastShared(ours, theirs)
	return min(a.Held.Index, b.Held.Index), related
}

// lastShared returns how far each side followed the latest lineage that both were in. What
// either did in a later one, even by a majority of its own, the other had no part in.
func lastShared(ours, theirs *msgs.Side) (a, b msgs.Branch, found bool) {
	for _, a := range slices.Backward(ours.Branches) {
		if at := slices.IndexFunc(theirs.Branches, func(b msgs.Branch) bool { return b.Lineage == a.Lineage }); at >= 0 {
			return a, theirs.Branches[at], true
		}
	}
	return a, b, false
}
