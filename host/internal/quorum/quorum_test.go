package quorum

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/peerfray/peerfray/msgs"
)

func setOf(size int) (s Set) {
	for i := range size {
		s.Voters = append(s.Voters, Voter{Contact: msgs.Contact{Player: msgs.PlayerID{byte(i)}}})
	}
	return s
}

func among(mask int) func(*Voter) bool {
	return func(v *Voter) bool { return mask>>v.Contact.Player[0]&1 == 1 }
}

func TestQuorumsOverlapEvenAcrossOneChangeOfVoters(t *testing.T) {
	for size := 1; size <= 7; size++ {
		smaller, larger, everyone := setOf(size), setOf(size+1), 1<<(size+1)-1
		if !smaller.Agree(among(everyone)) {
			t.Errorf("all %d are no quorum", size)
		}
		for mask := range everyone + 1 {
			if rest := among(everyone &^ mask); smaller.Agree(among(mask)) && (smaller.Agree(rest) || larger.Agree(rest)) {
				t.Errorf("of %d voters, %b and the rest are both quorums", size, mask)
			}
		}
	}
}

func TestNothingIsDecidedWithoutTheWitness(t *testing.T) {
	s := setOf(3)
	s.Witness = &s.Voters[1]
	if s.Agree(among(0b101)) || !s.Agree(among(0b011)) {
		t.Error("the witness was not needed, or was not enough")
	}
}

func TestHeldIsTheHighestIndexThatAQuorumHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		held := rapid.SliceOfN(rapid.Uint64Range(0, 5), 1, msgs.MaxPlayers).Draw(t, "held")
		s := setOf(len(held))
		if rapid.Bool().Draw(t, "witnessed") {
			s.Witness = &s.Voters[0]
		}
		holds := func(index uint64) bool {
			return s.Agree(func(v *Voter) bool { return held[v.Contact.Player[0]] >= index })
		}
		if got := s.Held(func(v *Voter) uint64 { return held[v.Contact.Player[0]] }); !holds(got) || holds(got+1) {
			t.Fatalf("got %d", got)
		}
	})
}

func TestOnlyOneOfTwoHasAPartner(t *testing.T) {
	if two := setOf(2); two.PartnerOf(msgs.PlayerID{1}) != &two.Voters[0] || two.PartnerOf(msgs.PlayerID{5}) != nil || setOf(3).PartnerOf(msgs.PlayerID{}) != nil {
		t.Error("a wrong partner")
	}
}
