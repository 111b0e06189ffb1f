package mesh

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/peerfray/peerfray/msgs"
)

// Drop is a reason for which input was thrown away.
type Drop string

// The reasons. Only the first two count against the sender: a correct peer on a
// bad network causes the others.
const (
	DropMalformed  Drop = "malformed"    // no correct peer sends this
	DropFlood      Drop = "flood"        // past a rate limit
	DropLate       Drop = "late"         // a newer frame had arrived
	DropUnentitled Drop = "not_entitled" // the sender does not hold the role
	DropRelay      Drop = "relay"        // could not be forwarded or opened
	DropOverflow   Drop = "overflow"     // a queue here was full
)

// Drop counts a piece of input that was thrown away, and expels a peer that keeps
// sending bad ones.
func (s *Session) Drop(reason Drop, err error) {
	m := s.mesh
	m.count(reason, s.contact.Address, err)
	s.meters.drops[reason]++
	if (reason == DropMalformed || reason == DropFlood) && !s.ended && !m.allow(s.quotas.strikes, 1) {
		if len(m.expelled) == MaxSessions {
			m.expelled = m.expelled[1:]
		}
		m.expelled = append(m.expelled, expulsion{s.contact.Player, m.now.Awake + expulsionTime})
		s.Dismiss(msgs.ErrExpelled.Because(string(reason)))
	}
}

func (m *Mesh) count(reason Drop, from string, err error) {
	m.Drops[reason]++
	if err != nil {
		m.config.Log.Debug("dropped input", "reason", reason, "from", from, "error", err)
	}
}

// quotas bound the work that one peer can cause.
type quotas struct {
	strikes, offers, seeks *rate.Limiter
	relaying               *rate.Limiter // bytes forwarded for it
}

func newQuotas() quotas {
	return quotas{
		strikes:  rate.NewLimiter(strikeRate, strikeBurst),
		offers:   rate.NewLimiter(offerRate, offerBurst),
		seeks:    rate.NewLimiter(offerRate/2, offerBurst/2),
		relaying: rate.NewLimiter(relayRate, relayBurst),
	}
}

type expulsion struct {
	player msgs.PlayerID
	until  time.Duration
}

// allow takes n tokens from a limiter that runs on this peer's real clock.
func (m *Mesh) allow(limiter *rate.Limiter, n int) bool {
	return limiter.AllowN(time.Unix(0, int64(m.now.Real)), n)
}
