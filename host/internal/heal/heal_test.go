package heal

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/peerfray/peerfray/msgs"
)

// branch is lineage n, followed in one epoch as far as held, and known to be agreed as far as agreed.
func branch(n uint32, agreed, held uint64) msgs.Branch {
	return msgs.Branch{Lineage: msgs.Lineage{Tag: n}, Agreed: msgs.Position{Counter: 1, Index: agreed}, Held: msgs.Position{Counter: 1, Index: held}}
}

func side(key byte, play time.Duration, branches ...msgs.Branch) *msgs.Side {
	return &msgs.Side{Branches: branches, Play: play * time.Second, Host: msgs.PlayerID{key}}
}

func TestWhoWins(t *testing.T) {
	laterEpoch := branch(0, 12, 12)
	laterEpoch.Agreed.Counter, laterEpoch.Held.Counter = 2, 2
	for story, test := range map[string]struct {
		winner, loser *msgs.Side
		ground        Ground
	}{
		"the majority played on, and a busier minority forked": {
			side(9, 20, branch(0, 50, 50)), side(1, 900, branch(0, 10, 10), branch(1, 400, 400)), Majority,
		},
		"the majority's last player has taken over alone, twice": {
			side(9, 20, branch(0, 50, 50), branch(2, 0, 60), branch(3, 0, 70)), side(1, 900, branch(0, 10, 10), branch(1, 0, 400)), Majority,
		},
		"a long unconfirmed tail lacks what a later epoch confirmed": {
			side(9, 20, laterEpoch), side(1, 900, branch(0, 10, 99), branch(1, 0, 400)), Majority,
		},
		"the sleeper was the host, and holds an unconfirmed tail": {
			side(9, 60, branch(0, 10, 10), branch(1, 0, 70)), side(1, 5, branch(0, 10, 14), branch(2, 0, 19)), Play,
		},
		"the sleeper took over alone, and the other forked": {
			side(9, 60, branch(0, 9, 12), branch(1, 0, 70)), side(1, 5, branch(0, 10, 10), branch(2, 0, 19)), Play,
		},
		"a fork's own majority binds nobody else": {
			side(9, 60, branch(0, 10, 10), branch(1, 0, 70)), side(1, 50, branch(0, 10, 10), branch(2, 35, 35)), Play,
		},
		"only the latest shared lineage counts": {
			side(9, 20, branch(0, 10, 10), branch(1, 30, 30)), side(1, 900, branch(0, 10, 10), branch(1, 20, 20), branch(2, 99, 99)), Majority,
		},
		"they remember no common lineage": {side(9, 60, branch(1, 5, 5)), side(1, 50, branch(2, 90, 90)), Play},
		"a true tie": {
			side(1, 60, branch(0, 10, 10), branch(1, 0, 70)), side(9, 60, branch(0, 10, 10), branch(2, 0, 90)), Key,
		},
	} {
		winnerLoses, ground := Judge(test.winner, test.loser)
		loserLoses, again := Judge(test.loser, test.winner)
		if winnerLoses || !loserLoses || ground != test.ground || again != test.ground {
			t.Errorf("%s: the winner loses: %t, on ground %d; the loser: %t, on %d", story, winnerLoses, ground, loserLoses, again)
		}
	}
}

func anySide(t *rapid.T, key byte) *msgs.Side {
	s := side(key, time.Duration(rapid.IntRange(0, 3).Draw(t, "play")))
	// Two histories share some first lineages, and then each has its own.
	shared := rapid.Uint32Range(1, 3).Draw(t, "shared")
	for n := range shared + rapid.Uint32Range(0, 2).Draw(t, "own") {
		if n >= shared {
			n += 10 * uint32(key)
		}
		agreed := rapid.Uint64Range(0, 4).Draw(t, "agreed")
		s.Branches = append(s.Branches, branch(n, agreed, agreed+rapid.Uint64Range(0, 4).Draw(t, "tail")))
	}
	return s
}

func TestExactlyOneSideLosesAndStaysBeatenAsTheOtherPlaysOn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		loser, winner := anySide(t, 1), anySide(t, 2)
		aLoses, _ := Judge(loser, winner)
		if bLoses, _ := Judge(winner, loser); aLoses == bLoses {
			t.Fatalf("both lose: %t", aLoses)
		}
		if !aLoses {
			loser, winner = winner, loser
		}
		present := &winner.Branches[len(winner.Branches)-1]
		present.Held.Index += rapid.Uint64Range(0, 5).Draw(t, "more entries")
		present.Agreed.Index = rapid.Uint64Range(present.Agreed.Index, present.Held.Index).Draw(t, "now agreed")
		winner.Play += time.Duration(rapid.IntRange(0, 3).Draw(t, "more play")) * time.Second
		if still, _ := Judge(loser, winner); !still {
			t.Fatal("the verdict flipped")
		}
	})
}

func TestSharedIsWhereTheShorterLeftTheCommonLineage(t *testing.T) {
	a, b := side(1, 0, branch(0, 5, 5), branch(1, 20, 24), branch(2, 0, 90)), side(2, 0, branch(0, 5, 5), branch(1, 40, 41))
	if index, known := Shared(a, b); index != 24 || !known {
		t.Errorf("got %d, %t", index, known)
	}
	if _, known := Shared(a, side(2, 0, branch(7, 0, 0))); known {
		t.Error("strangers share something")
	}
}
