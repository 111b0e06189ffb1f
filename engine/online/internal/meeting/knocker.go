package meeting

import (
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

const (
	// A newcomer knocks again after knockAgainAfter, or twice that if a link may be opening. So it
	// knocks three times before its join fails.
	knockAgainAfter = 3 * time.Second
	// A member that is cut off knocks after cutOffFor, and then at gaps that double up to slowestKnock.
	// If the others have died, that is six knocks in the two minutes for which their seats are kept.
	cutOffFor    = 2 * time.Second
	slowestKnock = 5 * time.Minute
)

// knocker decides when a peer knocks.
type knocker struct {
	at      time.Duration // the earliest time for the next knock
	gap     time.Duration // before a member's next; zero while it is not cut off
	knocked bool
	last    time.Duration
	tried   []transport.Address // oldest first
}

func (k *knocker) due(now time.Duration, self transport.Address, company Company) bool {
	switch {
	case !company.Seated:
		if len(company.Heard) > 1 || now < k.at || company.Routed && now < k.at+knockAgainAfter {
			return false
		}
		k.at = now + knockAgainAfter
	case !speaksForMinority(self, company):
		k.gap, k.tried = 0, nil
		return false
	case k.gap == 0:
		k.gap, k.at = cutOffFor, now+cutOffFor
		return false
	case now < k.at:
		return false
	default:
		k.gap = min(2*k.gap, slowestKnock)
		k.at = now + k.gap
	}
	k.knocked, k.last = true, now
	return true
}

// speaksForMinority reports whether a member is the first of a side that hears no more than half of
// the players. Of two sides at least one is such, so a majority that has lost a player stays silent.
func speaksForMinority(self transport.Address, company Company) bool {
	return company.Unheard >= len(company.Heard) && slices.Index(company.Heard, self) == 0
}

// reconnect lets a member that is cut off knock at once, since its network may have come back.
// A relay that keeps dropping the connection earns no more knocks than a newcomer makes.
func (k *knocker) reconnect() {
	if k.gap > cutOffFor {
		k.at = min(k.at, k.last+knockAgainAfter)
	}
}

// postpone heeds only the first call. A tracker repeats its members even if none can be reached.
func (k *knocker) postpone(now time.Duration) {
	if !k.knocked && k.at == 0 {
		k.at = now + knockAgainAfter
	}
}

func (k *knocker) expects(now time.Duration) bool { return k.knocked && now < k.last+exchangeTime }

// greeted gives an offer its time to become a link.
func (k *knocker) greeted(by transport.Address, now time.Duration) {
	k.at = max(k.at, now+knockAgainAfter)
	k.tried = append(slices.DeleteFunc(k.tried, func(member transport.Address) bool { return member == by }), by)
	k.tried = k.tried[max(len(k.tried)-msgs.MaxPlayers, 0):]
}
