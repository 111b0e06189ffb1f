package chat

import (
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

// sharedState is the part of chat that every peer holds.
type sharedState struct {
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
	leaveParty struct{}
	setMute    struct {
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

func (c *Chat) defineState(game *engine.Game) {
	c.state = engine.NewState(game, "chat", engine.Hooks[sharedState]{
		New: func() sharedState {
			return sharedState{Parties: map[engine.PlayerID]uint64{}, Muted: map[engine.PlayerID]string{}}
		},
		Left: func(s *sharedState, at engine.Context) {
			s.withdraw(func(o offer) bool { return o.From == at.Player.ID || o.To == at.Player.ID })
		},
		Released: func(s *sharedState, at engine.Context) { s.leave(at, leaveParty{}) },
		Deadline: func(s *sharedState) (time.Duration, bool) {
			if len(s.Offers) == 0 {
				return 0, false
			}
			return s.Offers[0].Expires, true
		},
		Tick: func(s *sharedState, at engine.Context) {
			s.withdraw(func(o offer) bool { return o.Expires <= at.Time })
		},
	})
	c.offer = engine.NewAction(c.state, "offer", engine.Rules[sharedState, proposal]{
		For: engine.Everyone, WhilePaused: true, Cooldown: offerCooldown, Query: engine.Free(c.canOffer), Execute: (*sharedState).offer,
	})
	c.answer = engine.NewAction(c.state, "answer", engine.Rules[sharedState, answer]{
		For: engine.Everyone, WhilePaused: true, Query: c.queryAnswer, Execute: (*sharedState).answer,
	})
	c.leave = engine.NewAction(c.state, "leave_party", engine.Rules[sharedState, leaveParty]{
		For: engine.Everyone, WhilePaused: true, Query: engine.Free((*sharedState).canLeave), Execute: (*sharedState).leave,
	})
	c.mute = engine.NewAction(c.state, "mute", engine.Rules[sharedState, setMute]{
		WhilePaused: true, Query: engine.Free((*sharedState).canMute), Execute: (*sharedState).mute,
	})
	c.announce = engine.NewAction(c.state, "announce", engine.Rules[sharedState, announcement]{
		WhilePaused: true, Execute: func(*sharedState, engine.Context, announcement) {},
	})
}

func (s *Session) state() *sharedState { return s.chat.state.Get(s.match) }

func find(at engine.Context, id engine.PlayerID) (engine.Player, bool) {
	for _, player := range at.Players() {
		if player.ID == id {
			return player, true
		}
	}
	return engine.Player{}, false
}
