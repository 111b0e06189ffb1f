package chat

import (
	"slices"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs"
)

// confirmed tells the player what an entry means for it. Each peer words its own notices from
// the log, so that none has to be believed.
func (s *Session) confirmed(e engine.Confirmed) {
	if success := s.requests[e.Request]; success != "" {
		s.show(Line{Kind: System, Text: success})
	}
	delete(s.requests, e.Request)
	switch action := e.Action.(type) {
	case proposal:
		s.noticeOffer(e.Player, action)
	case answer:
		s.noticeAnswer(e.Player, action)
	case setMute:
		if action.Player == s.match.Self() {
			s.tell(map[bool]*phrase{true: saysYouAreMuted, false: saysYouAreUnmuted}[action.Muted])
		}
	case announcement:
		s.Print(msgs.CleanText(action.Text, MaxLine), action.Colour)
	}
	switch e.Kind {
	case "promote": // it names no promoter, since a match that passes the role on has none
		s.tell(saysPromoted, s.player(e.Subject).Name)
	case "demote":
		s.tell(saysDemoted, s.player(e.Subject).Name)
	}
	s.noticeChanges()
}

func (s *Session) noticeOffer(from engine.PlayerID, p proposal) {
	if p.To == s.match.Self() && !s.ignores(from) {
		s.tell(map[bool]*phrase{true: saysTradeOffered, false: saysInvited}[p.Trade], s.player(from).Name)
	}
}

func (s *Session) noticeAnswer(from engine.PlayerID, a answer) {
	s.offers = slices.DeleteFunc(s.offers, offerOf(a.Trade, a.From, from))
	switch self := s.match.Self(); {
	case !a.Accepted && a.From == self:
		s.tell(saysDeclined, s.player(from).Name)
	case a.Accepted && a.Trade && a.From == self:
		s.tell(saysTraded, s.player(from).Name)
	case a.Accepted && a.Trade && from == self:
		s.tell(saysTraded, s.player(a.From).Name)
	}
}

// noticeChanges reports the offers that have ended with no answer, and who has joined or left
// this player's party.
func (s *Session) noticeChanges() {
	offers, party, self := s.offers, s.party, s.match.Self()
	s.rememberOffersAndParty()
	for _, o := range offers {
		switch {
		case slices.ContainsFunc(s.offers, offerOf(o.Trade, o.From, o.To)):
		case o.From == self:
			s.tell(saysOfferLapsed, s.player(o.To).Name)
		case !s.ignores(o.From):
			s.tell(saysOfferExpired, s.player(o.From).Name)
		}
	}
	for _, member := range party {
		if member != self && !slices.Contains(s.party, member) {
			s.tell(saysLeftParty, s.player(member).Name)
		}
	}
	for _, member := range s.party {
		if member != self && !slices.Contains(party, member) {
			s.tell(saysJoinedParty, s.player(member).Name)
		}
	}
}

func (s *Session) rememberOffersAndParty() {
	self, state := s.match.Self(), s.state()
	s.offers = slices.DeleteFunc(slices.Clone(state.Offers), func(o offer) bool { return o.From != self && o.To != self })
	s.party = state.partyOf(self)
	slices.SortFunc(s.party, func(a, b engine.PlayerID) int { return slices.Compare(a[:], b[:]) })
}
