// Package quorum counts votes.
//
// The voters change one at a time, and the next change waits until the last is confirmed. Any
// majority of the old voters then has one in common with any majority of the new, so only the
// new are counted. The one exception to majorities, a takeover alone, is why there is a witness.
package quorum

import (
	"slices"

	"github.com/peerfray/peerfray/msgs"
)

// Voter is one run of a player's program, for as long as it keeps every entry that it has
// vouched for. A restart changes its contact, and giving up entries or the vote itself changes its
// stint.
type Voter struct {
	Contact msgs.Contact
	Stint   uint64
}

// Set is those whose votes count.
type Set struct {
	Voters []Voter
	// Witness is set while a change from exactly two voters is unconfirmed. It is the one of the
	// two that did not log the change. Until it holds the change it may take over alone, so
	// nothing is decided without it.
	Witness *Voter
}

// Has reports whether a voter is one of the set.
func (s Set) Has(v Voter) bool { return slices.Contains(s.Voters, v) }

// Counts reports whether a voter is one of the set, or its witness.
func (s Set) Counts(v Voter) bool { return s.Has(v) || s.Witness != nil && *s.Witness == v }

// PartnerOf returns the other of exactly two voters, or nil.
func (s Set) PartnerOf(player msgs.PlayerID) *Voter {
	if len(s.Voters) == 2 {
		for i, v := range s.Voters {
			if v.Contact.Player == player {
				return &s.Voters[1-i]
			}
		}
	}
	return nil
}

// Agree reports whether those who say yes are enough to elect a host.
func (s Set) Agree(yes func(*Voter) bool) bool {
	if s.Witness != nil && !yes(s.Witness) {
		return false
	}
	agreed := 0
	for i := 0; i < len(s.Voters) && 2*agreed <= len(s.Voters); i++ {
		if yes(&s.Voters[i]) {
			agreed++
		}
	}
	return 2*agreed > len(s.Voters)
}

// Held returns the highest index that enough voters hold to confirm it.
func (s Set) Held(held func(*Voter) uint64) uint64 {
	if len(s.Voters) == 0 {
		return 0
	}
	indexes := make([]uint64, 0, msgs.MaxPlayers)
	for i := range s.Voters {
		indexes = append(indexes, held(&s.Voters[i]))
	}
	slices.Sort(indexes)
	index := indexes[(len(indexes)-1)/2]
	if s.Witness != nil {
		index = min(index, held(s.Witness))
	}
	return index
}
