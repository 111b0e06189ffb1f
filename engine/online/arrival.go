package online

import (
	"cmp"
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
	introduced bool // a tracker has named members, or one has answered on the relays

	searching bool // the LAN
	searchErr error
}

// tally counts a peer's meeting places, of which all its relays are one.
type tally struct {
	places, entered, failed int
	failure                 error // the one that says most
}

func (t *tally) add(entered bool, err error) {
	switch t.places++; {
	case entered:
		t.entered++
	case err != nil:
		if t.failed++; t.failure == nil || errors.Is(err, msgs.ErrUnknownCode) {
			t.failure = err
		}
	}
}

func (d *driver) tallyPlaces() (t tally) {
	// A door in the invite is likely to be in another home, so the relays' failure comes first.
	if d.meeting != nil {
		status := d.relayStatus()
		t.add(status.Usable || status.Err == nil && !d.founder, status.Err)
	}
	for _, s := range d.sessions {
		t.add(s.listed || s.err == nil && s.kind != ownDoor && !d.founder, s.err)
	}
	if d.place != nil && d.meeting == nil && t.failure != nil {
		t.failure = fmt.Errorf("%w; %w", t.failure, errNoRelaySupport)
	}
	return t
}

// judgeStart lets Host or Join return, or fails it. A newcomer needs one of its meeting places
// to know the match; a founder needs those that it named. Later, none matters.
func (d *driver) judgeStart() {
	peer, t := d.handle.Peer, d.tallyPlaces()
	outside, routed := peer.MatchKey() == nil, d.network.Routed()
	if outside && routed {
		peer.Reached()
	}
	switch {
	case outside && t.places == 0 && !d.searching:
		d.fail(d.notOnLAN())
	case d.founder && t.failed > 0, outside && t.failed == t.places && !d.searching:
		d.fail(t.failure)
	case d.lacksRelay():
		d.fail(msgs.ErrNoRoute.Because("relay-only play needs a TURN server, and the tracker offers none; start it with --turn-ip"))
	case outside && routed && d.Now() > slowRouteTime:
		d.fail(msgs.ErrNoRoute.Because(fmt.Sprintf("a member was reached, but no link opened in %v; the path may be overloaded, or drop large packets", slowRouteTime)))
	case outside && !routed && d.introduced && d.Now() > routeTime:
		d.fail(msgs.ErrNoRoute.Because(d.routeAdvice()))
	case outside && !routed && d.meeting != nil && d.meeting.Status().Usable && d.Now() > routeTime:
		d.fail(msgs.ErrUnknownCode.Because("nobody answered on the invite's relays, so the match has ended, or its players are asleep or offline"))
	case peer.Ready() && t.entered+t.failed == t.places:
		d.isReady = true
		close(d.ready)
	}
}

func (d *driver) fail(reason error) {
	d.handle.Peer.Fail(reason)
	d.Wake()
}

func (d *driver) notOnLAN() error {
	if d.place != nil {
		return errNoRelaySupport
	}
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
	switch servers := d.iceServers(); {
	case hasRelay(servers):
		return "no member could be reached, even through TURN; check that the TURN server runs and that its ports are open"
	case d.listFailure() != nil:
		return "no member could be reached, and " + d.listFailure().Error()
	case len(servers) > 0 && d.meeting != nil:
		return "the routers or firewalls allow no direct link, so a TURN server is needed; give either player one with --turn, or have the host forward a UDP port"
	case d.meeting != nil:
		return "no member could be reached; players behind different routers need a STUN server, which the host gives with --stun or --internet"
	case len(servers) > 0:
		return "the routers or firewalls allow no direct link, so a TURN server is needed; start the tracker with --turn-ip, or have the host forward a UDP port"
	}
	return cmp.Or(d.firewallAdvice(),
		"no member could be reached; players behind different routers need a STUN or TURN server, which a tracker offers, or the host must forward a UDP port")
}
