package mesh

import "time"

// never is a time before every timeout, and forever one after them all.
const (
	never   = -time.Hour
	forever = time.Duration(1 << 62)
)

// patience returns the silence after which a peer is down.
func patience(jitter time.Duration, peerAway, selfAway bool) time.Duration {
	patience := downAfter + jitterAllowance(jitter)
	switch {
	case peerAway && selfAway:
		return bothAwayPatience * patience
	case peerAway:
		return awayPatience * patience
	}
	return patience
}

func jitterAllowance(jitter time.Duration) time.Duration { return min(4*jitter, maxJitterAllowance) }

// liveness is when a peer was last heard, and what it then said of itself and of this end.
type liveness struct {
	heardAt time.Duration // the last frame, by any route
	hearsUs bool          // what that frame said

	// These are from the last beat.
	away, hosting bool
	clean         bool // the peer has missed none of our frames lately

	suspicion suspicion
	probedAt  time.Duration
}

func newLiveness() liveness { return liveness{heardAt: never} }

func (l *liveness) heard(now, patience time.Duration) bool { return now-l.heardAt < patience }

func (l *liveness) up(now, patience time.Duration) bool { return l.hearsUs && l.heard(now, patience) }

// hear takes a frame that is not late. Step is how far it moved the sequence on, or zero if it
// belongs to another conversation.
func (l *liveness) hear(now, patience time.Duration, hearsUs bool, step uint16) {
	// A silence for which the peer was down or away says nothing about the link.
	if l.heard(now, patience) && !l.away {
		l.suspicion.survived(now-l.heardAt, now)
		if step > 0 {
			l.suspicion.arrived(int(min(step, longestRun)) - 1)
		}
	}
	l.clean = l.clean && l.up(now, patience)
	l.heardAt, l.hearsUs = now, hearsUs
}

// hearBeat reports whether the peer has just begun to miss our frames.
func (l *liveness) hearBeat(away, hosting, clean bool) (missed bool) {
	missed = l.clean && !clean
	l.away, l.hosting, l.clean = away, hosting, clean
	return missed
}

// limit returns the silence after which the peer, as a host, is suspected.
func (l *liveness) limit(jitter, patience time.Duration) time.Duration {
	if l.away {
		return patience
	}
	return l.suspicion.limit(jitter, patience)
}

// suspectDue returns when a host's silence will reach its limit, if that is still to come.
func (l *liveness) suspectDue(now, jitter, patience time.Duration) time.Duration {
	if l.hosting {
		if due := l.heardAt + l.limit(jitter, patience); due > now {
			return due
		}
	}
	return forever
}

// overdue reports whether the peer is a host whose next frame should have come by now.
func (l *liveness) overdue(now time.Duration) bool { return l.hosting && now-l.heardAt >= probeAfter }

// probeDue returns when a host should next be told that its frames are overdue.
func (l *liveness) probeDue(now, patience time.Duration) time.Duration {
	if !l.hosting || !l.up(now, patience) {
		return forever
	}
	return max(l.heardAt+probeAfter, l.probedAt+hostKeepalive)
}

// probe reports whether a probe is due, and takes it as sent.
func (l *liveness) probe(now, patience time.Duration) bool {
	if now < l.probeDue(now, patience) {
		return false
	}
	l.probedAt = now
	return true
}
