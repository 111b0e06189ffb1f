package mesh

import "time"

// Route says how packets reach a peer.
type Route string

// The routes.
const (
	RouteNone   Route = "none"
	RouteDirect Route = "direct"
	RouteTURN   Route = "turn"
	RoutePeer   Route = "peer"
)

// route is a session's ways to its peer: a link of its own, and a neighbour that relays.
type route struct {
	direct          *conn
	linkedAt        time.Duration // when direct was trusted
	directAt        time.Duration // the last frame on it
	hearsUsDirectly bool

	via   *Session // the neighbour's, while direct does not work
	viaAt time.Duration

	lastCarrier *conn
	dial, seek  backoff
}

func newRoute() route { return route{directAt: never} }

func (r *route) exists() bool { return r.direct != nil || r.via != nil }

// link replaces the direct link.
func (r *route) link(c *conn, now time.Duration) {
	if r.direct != nil {
		r.direct.retire()
	}
	r.direct, r.linkedAt = c, now
}

func (r *route) relayThrough(neighbour *Session, now time.Duration) { r.via, r.viaAt = neighbour, now }

func (r *route) close() {
	if r.direct != nil {
		r.direct.retire()
	}
	r.direct, r.via = nil, nil
}

func (r *route) heardDirectly(now, patience time.Duration) bool {
	return r.direct != nil && now-r.directAt < patience-rerouteMargin
}

// hearDirectly takes a frame on the direct link, and reports whether it ends a silence there.
func (r *route) hearDirectly(now, patience time.Duration) (back bool) {
	back, r.directAt = !r.heardDirectly(now, patience), now
	return back
}

// linked reports whether the direct link works both ways.
func (r *route) linked(now, patience time.Duration) bool {
	return r.hearsUsDirectly && r.heardDirectly(now, patience)
}

// carrier returns the link on which the next packet leaves, or nil.
func (r *route) carrier(now, patience time.Duration) *conn {
	if r.via != nil && !r.linked(now, patience) {
		return r.via.route.direct
	}
	return r.direct
}

// use reports whether a carrier differs from the last one used.
func (r *route) use(carrier *conn) (changed bool) {
	changed, r.lastCarrier = carrier != r.lastCarrier, carrier
	return changed
}

// kind names the route that a carrier makes.
func (r *route) kind(carrier *conn) Route {
	switch {
	case carrier == nil:
		return RouteNone
	case carrier != r.direct:
		return RoutePeer
	case carrier.link.ThroughTURN():
		return RouteTURN
	}
	return RouteDirect
}

// settle ends the search for a route, since the direct link works.
func (r *route) settle() { r.via, r.dial, r.seek = nil, backoff{}, backoff{} }

// dialDue reports whether to try now for a new link, given that the direct one does not work.
func (r *route) dialDue(now time.Duration) bool {
	broken := r.direct == nil ||
		now-r.linkedAt > redialAfter && (now-r.directAt > redialAfter || r.via != nil && now-r.viaAt > redialAfter)
	return broken && r.dial.due(now, dialSoonest, dialLatest)
}

// backoff spaces out attempts at something that keeps failing.
type backoff struct{ at, gap time.Duration }

func (b *backoff) due(now, soonest, latest time.Duration) bool {
	if now < b.at {
		return false
	}
	b.gap = max(soonest, min(b.gap*3/2, latest))
	b.at = now + b.gap
	return true
}
