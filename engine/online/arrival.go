package online

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

const (
	// routeTime ends a join that reaches nobody just before the core would, which cannot name the fix.
	routeTime = 8500 * time.Millisecond
	// slowRouteTime replaces it once a path has been found. Getting in takes a dozen round trips,
	// each of a second if an upload has filled a modem's queue.
	slowRouteTime = 25 * time.Second
)

// arrival is a peer's way to the moment at which Host or Join returns. The handle's lock guards it.
type arrival struct {
	founder    bool
	isReady    bool
	introduced bool // a tracker has named members

	searching bool // the LAN
	searchErr error
}

// judgeStart lets Host or Join return, or fails it. A newcomer needs one of its trackers
// to know the match; a founder needs the one that it named. Later, none matters.
func (d *driver) judgeStart() {
	peer := d.handle.Peer
	var failure error
	failed, entered := 0, 0
	for _, s := range d.sessions {
		switch {
		case s.listed:
			entered++
		case s.err != nil:
			if failed++; failure == nil || errors.Is(s.err, msgs.ErrUnknownCode) {
				failure = s.err
			}
		case s.kind != ownDoor && !d.founder:
			entered++
		}
	}
	outside, routed := peer.MatchKey() == nil, d.network.Routed()
	if outside && routed {
		peer.Reached()
	}
	switch {
	case outside && len(d.sessions) == 0 && !d.searching:
		d.fail(d.notOnLAN())
	case d.founder && failed > 0, outside && failed == len(d.sessions) && !d.searching:
		d.fail(failure)
	case d.lacksRelay():
		d.fail(msgs.ErrNoRoute.Because("relay-only play needs a TURN server, and the tracker offers none; start it with --turn-ip"))
	case outside && routed && d.Now() > slowRouteTime:
		d.fail(msgs.ErrNoRoute.Because(fmt.Sprintf("a member was reached, but no link opened in %v; the path may be overloaded, or drop large packets", slowRouteTime)))
	case outside && !routed && d.introduced && d.Now() > routeTime:
		d.fail(msgs.ErrNoRoute.Because(d.routeAdvice()))
	case peer.Ready() && entered+failed == len(d.sessions):
		d.isReady = true
		close(d.ready)
	}
}

func (d *driver) fail(reason error) {
	d.handle.Peer.Fail(reason)
	d.Wake()
}

func (d *driver) notOnLAN() error {
	if d.searchErr != nil {
		return fmt.Errorf("cannot search the LAN, so give a tracker or the whole link: %w", d.searchErr)
	}
	return msgs.ErrUnknownCode.Because(fmt.Sprintf("%s is not on the LAN; if it is elsewhere, give a tracker or the whole link", d.handle.Peer.Code()))
}

func (d *driver) lacksRelay() bool {
	unheard := func(s *trackerSession) bool { return s.offers == nil && s.err == nil }
	return d.relayOnly && !hasRelay(d.servers) && !hasRelay(d.offered) && !slices.ContainsFunc(d.sessions, unheard)
}

func (d *driver) routeAdvice() string {
	switch servers := slices.Concat(d.servers, d.offered); {
	case hasRelay(servers):
		return "no member could be reached, even through TURN; check that the TURN server runs and that its ports are open"
	case len(servers) > 0:
		return "the routers or firewalls allow no direct link, so a TURN server is needed; start the tracker with --turn-ip, or have the host forward a UDP port"
	}
	return "no member could be reached; players behind different routers need a STUN or TURN server, which a tracker offers, or the host must forward a UDP port"
}
