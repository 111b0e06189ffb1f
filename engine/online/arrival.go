package online

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

const (
	// routeTime is how long a newcomer has to find a path, from when it can first ask for one. It ends
	// the join just before the core would, which cannot name the fix.
	routeTime = 8500 * time.Millisecond
	// slowRouteTime replaces it once a path has been found. Getting in takes a dozen round trips,
	// each of a second if an upload has filled a modem's queue.
	slowRouteTime = 25 * time.Second

	// A tracker that goes away during a join has restartTime to be back, and its members with it. One
	// that has never answered has only downTime from the join's start, since the address may be wrong.
	restartTime = 10 * time.Second
	downTime    = 3 * time.Second
	// placesTime bounds all the waiting for meeting places, however often they come and go.
	placesTime = 25 * time.Second
)

// arrival is a peer's way to the moment at which Host or Join returns. The handle's lock guards it.
type arrival struct {
	founder bool
	isReady bool

	introduced  bool              // a tracker has named members, or one has answered on the relays
	firstNamed  transport.Address // the first member that a tracker named
	othersNamed bool
	namedAt     time.Duration // when a tracker last named a member
	answered    bool          // a member has sent signalling
	askingFrom  time.Duration // when the time to find a path began

	searching bool // the LAN
	searchErr error
}

func (a *arrival) noteMember(member transport.Address, now time.Duration) {
	a.firstNamed, a.namedAt = cmp.Or(a.firstNamed, member), now
	a.othersNamed = a.othersNamed || member != a.firstNamed
}

// hasOneMember reports whether the trackers know of one member only. Their first answer may lack a
// member who has only just joined, so it takes a later one.
func (a *arrival) hasOneMember() bool {
	return a.namedAt-a.askingFrom > askAgainEvery/2 && !a.othersNamed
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
		err := d.failureOf(s)
		t.add(s.listed || err == nil && s.kind != ownDoor && !d.founder, err)
	}
	if d.place != nil && d.meeting == nil && t.failure != nil {
		t.failure = fmt.Errorf("%w; %w", t.failure, errNoRelaySupport)
	}
	return t
}

// failureOf returns a session's error, once there is no point in waiting for its next connection.
func (d *driver) failureOf(s *trackerSession) error {
	if d.awaitsRestart(s) || s.lostAt != 0 && !s.reached && s.kind == namedTracker && d.Now() < downTime {
		return nil
	}
	return s.err
}

// awaitsRestart reports whether a tracker went away and has yet to name members again. Until they have
// dialled it again too, it knows no such match.
func (d *driver) awaitsRestart(s *trackerSession) bool {
	return s.lostAt != 0 && s.reached && !s.isDoor() && d.Now() < min(s.lostAt+restartTime, placesTime)
}

// canAsk reports whether a newcomer has somewhere to ask for a link.
func (d *driver) canAsk() bool {
	return d.meeting != nil && d.meeting.Status().Usable || d.introduced && !slices.ContainsFunc(d.sessions, d.awaitsRestart)
}

// meetsOnlyItself reports whether a newcomer has met another run of its own player, and nobody else
// is likely to let it in. Any other member would give it that run's seat.
func (d *driver) meetsOnlyItself(waited time.Duration) bool {
	alone := d.hasOneMember() && d.meeting == nil
	return d.handle.Peer.Mesh().MetSelf() && (alone || waited > routeTime)
}

// judgeStart lets Host or Join return, or fails it. A newcomer needs one of its meeting places
// to know the match; a founder needs those that it named. Later, none matters.
func (d *driver) judgeStart() {
	peer, t := d.handle.Peer, d.tallyPlaces()
	outside, routed := peer.MatchKey() == nil, d.network.Routed()
	held := !routed && !d.canAsk() && d.Now() < placesTime
	if held {
		d.askingFrom = d.Now()
	}
	waited := d.Now() - d.askingFrom
	if outside && (routed || held) {
		peer.Reached()
	}
	switch {
	case outside && t.places == 0 && !d.searching:
		d.fail(d.notOnLAN())
	case d.founder && t.failed > 0, outside && t.failed == t.places && !d.searching:
		d.fail(t.failure)
	case d.lacksRelay():
		d.fail(d.noRelay())
	case outside && d.meetsOnlyItself(waited):
		d.fail(errSameIdentity)
	case outside && routed && waited > slowRouteTime:
		d.fail(msgs.ErrNoRoute.Because(fmt.Sprintf("a member was reached, but no link opened in %v; the path may be overloaded, or drop large packets", slowRouteTime)))
	case outside && !routed && d.canAsk() && waited > routeTime:
		d.fail(d.noLink())
	case peer.Ready() && t.entered+t.failed == t.places:
		d.isReady = true
		close(d.ready)
	}
}

func (d *driver) fail(reason error) {
	d.handle.Peer.Fail(reason)
	d.Wake()
}

func (d *driver) lacksRelay() bool {
	unheard := func(s *trackerSession) bool { return s.offers == nil && d.failureOf(s) == nil }
	return d.relayOnly && !hasRelay(d.iceServers()) && !d.awaitsList() && !slices.ContainsFunc(d.sessions, unheard)
}
