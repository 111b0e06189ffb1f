package chat

import (
	"maps"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
)

const (
	// MaxParty is the most players in a party.
	MaxParty = 8
	// OfferTime is how long an invitation or an offer to trade stands.
	OfferTime = time.Minute
	// offerCooldown keeps offers from being a way round the limit on lines.
	offerCooldown = time.Second
	maxMuted      = 1024
)

// society is chat's shared state.
type society struct {
	Parties   map[engine.PlayerID]uint64 // a party has two members or more
	LastParty uint64
	Offers    []offer // in the order in which they expire
	// Muted holds names. It outlasts a player's seat, or leaving would end a mute.
	Muted map[engine.PlayerID]string
}

// offer is an invitation to a party, or an offer to trade. A player holds one of each
// from each other player, so that none can cancel another's.
type offer struct {
	Trade    bool
	From, To engine.PlayerID
	Expires  time.Duration
}

type (
	proposal struct {
		Trade bool
		To    engine.PlayerID
	}
	answer struct {
		Trade, Accepted bool
		From            engine.PlayerID
	}
	departure struct{}
	muting    struct {
		Player engine.PlayerID
		Muted  bool
	}
	announcement struct {
		Text   string
		Colour [3]uint8
	}
)

var (
	errMuted     = &engine.Refusal{Code: "muted", Message: "you are muted"}
	errNoParty   = &engine.Refusal{Code: "no_party", Message: "you are in no party"}
	errPartyFull = &engine.Refusal{Code: "party_full", Message: "the party is full"}
	errInParty   = &engine.Refusal{Code: "in_party", Message: "that player is already in your party"}
	errNoOffer   = &engine.Refusal{Code: "no_offer", Message: "there is no offer to answer; it may have expired"}
	errAdminMute = &engine.Refusal{Code: "admin_mute", Message: "an admin cannot be muted"}
)

func (c *Chat) defineSociety(game *engine.Game) {
	c.society = engine.NewState(game, "chat", engine.Hooks[society]{
		New: func() society {
			return society{Parties: map[engine.PlayerID]uint64{}, Muted: map[engine.PlayerID]string{}}
		},
		Left: func(s *society, at engine.Context) {
			s.withdraw(func(o offer) bool { return o.From == at.Player.ID || o.To == at.Player.ID })
		},
		Released: func(s *society, at engine.Context) { s.leave(at, departure{}) },
		Deadline: func(s *society) (time.Duration, bool) {
			if len(s.Offers) == 0 {
				return 0, false
			}
			return s.Offers[0].Expires, true
		},
		Tick: func(s *society, at engine.Context) { s.withdraw(func(o offer) bool { return o.Expires <= at.Time }) },
	})
	c.offer = engine.NewAction(c.society, "offer", engine.Rules[society, proposal]{
		For: engine.Everyone, WhilePaused: true, Cooldown: offerCooldown, Query: engine.Free(c.canOffer), Execute: (*society).offer,
	})
	c.answer = engine.NewAction(c.society, "answer", engine.Rules[society, answer]{
		For: engine.Everyone, WhilePaused: true, Query: c.queryAnswer, Execute: (*society).answer,
	})
	c.leave = engine.NewAction(c.society, "leave_party", engine.Rules[society, departure]{
		For: engine.Everyone, WhilePaused: true, Query: engine.Free((*society).canLeave), Execute: (*society).leave,
	})
	c.mute = engine.NewAction(c.society, "mute", engine.Rules[society, muting]{
		WhilePaused: true, Query: engine.Free((*society).canMute), Execute: (*society).mute,
	})
	c.announce = engine.NewAction(c.society, "announce", engine.Rules[society, announcement]{
		WhilePaused: true, Execute: func(*society, engine.Context, announcement) {},
	})
}

func (s *Session) society() *society { return s.chat.society.Get(s.match) }

func find(at engine.Context, id engine.PlayerID) (engine.Player, bool) {
	for _, player := range at.Players() {
		if player.ID == id {
			return player, true
		}
	}
	return engine.Player{}, false
}

func (s *society) together(a, b engine.PlayerID) bool {
	return s.Parties[a] != 0 && s.Parties[a] == s.Parties[b]
}

// partyOf returns a player's party in no order, or nothing.
func (s *society) partyOf(player engine.PlayerID) (members []engine.PlayerID) {
	for member := range s.Parties {
		if s.together(player, member) {
			members = append(members, member)
		}
	}
	return members
}

func (s *society) withdraw(gone func(offer) bool) { s.Offers = slices.DeleteFunc(s.Offers, gone) }

func offerOf(trade bool, from, to engine.PlayerID) func(offer) bool {
	return func(o offer) bool { return o.Trade == trade && o.From == from && o.To == to }
}

func (s *society) canJoin(member, newcomer engine.PlayerID) error {
	switch {
	case s.together(member, newcomer):
		return errInParty
	case len(s.partyOf(member)) >= MaxParty:
		return errPartyFull
	}
	return nil
}

func (c *Chat) canOffer(s *society, at engine.Context, p proposal) error {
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

func (s *society) offer(at engine.Context, p proposal) {
	s.withdraw(offerOf(p.Trade, at.Player.ID, p.To))
	s.Offers = append(s.Offers, offer{p.Trade, at.Player.ID, p.To, at.Time + OfferTime})
}

// queryAnswer makes the swap a step of the acceptance, so that both happen or neither.
func (c *Chat) queryAnswer(s *society, at engine.Context, a answer) (engine.Quote, error) {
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

func (s *society) answer(at engine.Context, a answer) {
	s.withdraw(offerOf(a.Trade, a.From, at.Player.ID))
	if a.Trade || !a.Accepted {
		return
	}
	if s.leave(at, departure{}); s.Parties[a.From] == 0 {
		s.LastParty++
		s.Parties[a.From] = s.LastParty
	}
	s.Parties[at.Player.ID] = s.Parties[a.From]
}

func (s *society) canLeave(at engine.Context, _ departure) error {
	if s.Parties[at.Player.ID] == 0 {
		return errNoParty
	}
	return nil
}

func (s *society) leave(at engine.Context, _ departure) {
	party, disbands := s.Parties[at.Player.ID], len(s.partyOf(at.Player.ID)) == 2
	maps.DeleteFunc(s.Parties, func(member engine.PlayerID, in uint64) bool { return member == at.Player.ID || disbands && in == party })
}

func (s *society) canMute(at engine.Context, m muting) error {
	switch player, present := find(at, m.Player); {
	case !m.Muted:
	case !present:
		return engine.ErrNoSuchPlayer
	case player.Admin:
		return errAdminMute
	case len(s.Muted) >= maxMuted:
		return engine.ErrTooLarge
	}
	return nil
}

func (s *society) mute(at engine.Context, m muting) {
	if delete(s.Muted, m.Player); m.Muted {
		player, _ := find(at, m.Player)
		s.Muted[m.Player] = player.Name
	}
}
