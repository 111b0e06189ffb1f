package mesh

import (
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// never is a time before every timeout, and forever one after them all.
const (
	never   = -time.Hour
	forever = time.Duration(1 << 62)
)

// patience returns the silence after which a peer that is not resting is down.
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

// beatGap returns the longest time that a peer leaves between two beats.
func beatGap(resting, hosting bool) time.Duration {
	switch {
	case !resting:
		return beatEvery
	case hosting:
		return hostRest
	}
	return followerRest
}

// liveness is when a peer was last heard, and what it then said of itself and of this end.
type liveness struct {
	heardAt time.Duration // the last frame, by any route
	// These are from that frame.
	hearsUs, resting bool
	// rest is how much longer than usual a resting peer may be silent. A lost beat has no other
	// behind it, so this includes a round trip for a probe.
	rest time.Duration

	// These are from the last beat.
	away, hosting bool
	clean         bool          // the peer has missed none of our frames lately
	loss          float64       // the share that it has missed
	pace          time.Duration // the least gap that it wants between frames, and leaves itself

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
		l.suspicion.survived(now-l.heardAt-l.rest, now)
		if step > 0 {
			l.suspicion.arrived(int(min(step, longestRun)) - 1)
		}
	}
	l.clean = l.clean && l.up(now, patience)
	l.heardAt, l.hearsUs, l.resting, l.rest = now, hearsUs, false, 0
}

// hearBeat reports whether the peer has just begun to miss our frames.
func (l *liveness) hearBeat(beat *msgs.Beat, ping msgs.Ping) (missed bool) {
	missed = l.clean && !ping.Clean
	l.away, l.hosting, l.clean, l.loss = beat.Away, beat.Hosting, ping.Clean, lossOf(ping)
	l.pace = min(time.Duration(ping.Pace)*time.Millisecond, beatEvery)
	return missed
}

// hearRest takes the peer's word that it rests, after the rest of its frame.
func (l *liveness) hearRest(rtt time.Duration) {
	l.resting, l.rest = true, beatGap(true, l.hosting)-beatEvery+min(rtt, downAfter)
}

// limit returns the silence after which the peer, as a host, is suspected.
func (l *liveness) limit(jitter, patience time.Duration) time.Duration {
	if l.away {
		return patience
	}
	return l.rest + l.suspicion.limit(max(hostKeepalive, l.pace), jitter, patience-l.rest)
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

// overdueAt returns when the peer should be asked for a frame. A follower that seems awake is given
// longer, but its word that it rests may be what was lost.
func (l *liveness) overdueAt() time.Duration {
	due := l.heardAt + beatGap(l.resting, l.hosting) + max(probeLate, l.pace)
	if !l.hosting && !l.resting {
		due += beatEvery
	}
	return due
}

// probeDue returns when the peer should next be told that its frames are overdue.
func (l *liveness) probeDue(now, patience time.Duration) time.Duration {
	if !l.up(now, patience) {
		return forever
	}
	return max(l.overdueAt(), l.probedAt+max(hostKeepalive, l.pace))
}

// probe reports whether a probe is due, and takes it as sent.
func (l *liveness) probe(now, patience time.Duration) bool {
	if now < l.probeDue(now, patience) {
		return false
	}
	l.probedAt = now
	return true
}
