package chat

import (
	"maps"
	"slices"

	"github.com/peerfray/peerfray/engine"
)

func (s *sharedState) together(a, b engine.PlayerID) bool {
	return s.Parties[a] != 0 && s.Parties[a] == s.Parties[b]
}

// partyOf returns a player's party in no order, or nothing.
func (s *sharedState) partyOf(player engine.PlayerID) (members []engine.PlayerID) {
	for member := range s.Parties {
		if s.together(player, member) {
			members = append(members, member)
		}
	}
	return members
}

func (s *sharedState) withdraw(gone func(offer) bool) { s.Offers = slices.DeleteFunc(s.Offers, gone) }

func offerOf(trade bool, from, to engine.PlayerID) func(offer) bool {
	return func(o offer) bool { return o.Trade == trade && o.From == from && o.To == to }
}

func (s *sharedState) canJoin(member, newcomer engine.PlayerID) error {
	switch {
	case s.together(member, newcomer):
		return errInParty
	case len(s.partyOf(member)) >= MaxParty:
		return errPartyFull
	}
	return nil
}

func (c *Chat) canOffer(s *sharedState, at engine.Context, p proposal) error {
	switch _, present := find(at, p.To); {
	case !present || p.To == at.Player.ID:
		return engine.ErrNoSuchPlayer
	case s.Muted[at.Player.ID] != "":
		return errMuted
	case p.Trade && c.options.Trading == nil:
		return engine.ErrInvalid
	case p.Trade:
		return nil
	}
	return s.canJoin(at.Player.ID, p.To)
}

func (s *sharedState) offer(at engine.Context, p proposal) {
	s.withdraw(offerOf(p.Trade, at.Player.ID, p.To))
	s.Offers = append(s.Offers, offer{p.Trade, at.Player.ID, p.To, at.Time + OfferTime})
}

// queryAnswer makes the swap a step of the acceptance, so that both happen or neither.
func (c *Chat) queryAnswer(s *sharedState, at engine.Context, a answer) (engine.Quote, error) {
	offerer, _ := find(at, a.From)
	switch {
	case !slices.ContainsFunc(s.Offers, offerOf(a.Trade, a.From, at.Player.ID)):
		return engine.Quote{}, errNoOffer
	case !a.Accepted:
		return engine.Quote{}, nil
	case a.Trade:
		return engine.Quote{Steps: []engine.Step{c.options.Trading.Swap(offerer, at.Player)}}, nil
	}
	return engine.Quote{}, s.canJoin(a.From, at.Player.ID)
}

func (s *sharedState) answer(at engine.Context, a answer) {
	s.withdraw(offerOf(a.Trade, a.From, at.Player.ID))
	if a.Trade || !a.Accepted {
		return
	}
	if s.leave(at, leaveParty{}); s.Parties[a.From] == 0 {
		s.LastParty++
		s.Parties[a.From] = s.LastParty
	}
	s.Parties[at.Player.ID] = s.Parties[a.From]
}

func (s *sharedState) canLeave(at engine.Context, _ leaveParty) error {
	if s.Parties[at.Player.ID] == 0 {
		return errNoParty
	}
	return nil
}

func (s *sharedState) leave(at engine.Context, _ leaveParty) {
	party, disbands := s.Parties[at.Player.ID], len(s.partyOf(at.Player.ID)) == 2
	maps.DeleteFunc(s.Parties, func(member engine.PlayerID, in uint64) bool { return member == at.Player.ID || disbands && in == party })
}
