package mesh

import "time"

// pacer decides when a session's frames go, and which of them carry a beat or extras. Extras are
// what waits for a tick and is not a value: acks, repeats and copies from the lanes.
type pacer struct {
	sentAt   time.Duration
	urgent   bool          // a frame should go ahead of the tick
	beatenAt time.Duration // when the last beat went
	extrasAt time.Duration // the next tick for extras
}

// demand is what a session has to send.
type demand struct {
	beatGap time.Duration // the longest between beats
	// The least between frames, on this end's tight uplink and on the peer's.
	pace, askedPace time.Duration

	keepalive bool // one end is a host, and the path is not clean
	// punctual says that this end is that host. The peer's suspicion counts on the keepalive, so
	// the grid may hardly delay it.
	punctual bool
	extras   bool
	piecesAt time.Duration // when new bytes of a lane, or an early copy, may go
	probeAt  time.Duration

	streaming bool          // there are values, and a peer to take them
	tickAt    time.Duration // the values' next tick
	valuesAt  time.Duration // when the first of them is due
}

// hurry has the next frame go ahead of the tick.
func (p *pacer) hurry() { p.urgent = true }

// needBeat has the next frame carry a beat.
func (p *pacer) needBeat() { p.beatenAt = never }

// needExtras has the next frame carry extras.
func (p *pacer) needExtras() { p.extrasAt = never }

// newsDue returns when something other than a value needs a frame.
func (p *pacer) newsDue(d demand) time.Duration {
	if p.urgent {
		return never
	}
	due := p.beatenAt + d.beatGap
	if d.keepalive {
		due = min(due, p.sentAt+hostKeepalive)
	}
	if d.extras {
		due = min(due, p.extrasAt)
	}
	return due
}

// due returns when the next frame should go.
func (p *pacer) due(d demand, g *grid) time.Duration {
	paced := p.sentAt + max(urgentGap, d.pace)
	// A request costs the peer only an acknowledgement, and somebody is waiting for it.
	return min(max(p.wanted(d, g), paced, p.sentAt+d.askedPace), max(d.piecesAt, paced, p.sentAt+d.askedPace/4))
}

// wanted returns when it would go if the uplink could afford it.
func (p *pacer) wanted(d demand, g *grid) time.Duration {
	due, tick := p.newsDue(d), g.extrasTick()
	switch {
	case p.urgent:
	case d.streaming && due < d.tickAt+tick+tick/2:
		// Values are flowing, so waiting for the next saves a datagram.
		due = g.nearest(due+tick, tick)
	default:
		due = g.nearest(due, tick)
	}
	if d.streaming {
		due = min(due, d.valuesAt)
	}
	if d.punctual {
		due = min(due, p.sentAt+hostKeepalive+urgentGap)
	}
	return min(due, d.piecesAt, d.probeAt)
}

// start begins a frame. It returns the time since the last, as a guess at that until the next.
func (p *pacer) start(now time.Duration, g *grid) (gap time.Duration) {
	gap, p.sentAt = max(now-p.sentAt, g.extrasTick()), now
	return gap
}

// takeExtras reports whether this frame carries extras, as one with values always does.
func (p *pacer) takeExtras(now time.Duration, hasValues bool, g *grid) bool {
	tick := g.extrasTick()
	if !hasValues && now < p.extrasAt-tick/2 {
		return false
	}
	p.extrasAt = g.nearest(now+tick, tick)
	return true
}

// takeBeat reports whether this frame carries a beat, as one without values always does. A beat
// that the next frame would be too late for goes now, which saves it a datagram.
func (p *pacer) takeBeat(now, gap, beatGap time.Duration, hasValues bool, g *grid) bool {
	if hasValues && now+gap < p.beatenAt+beatGap+g.extrasTick()/2 {
		return false
	}
	p.beatenAt = now
	return true
}
