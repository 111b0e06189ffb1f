package core

import "time"

// Clock returns the time that all peers share, at one of this peer's real times.
func (p *Peer) Clock(now time.Duration) time.Duration {
	if p.playback != nil {
		return now
	}
	return p.replica.MatchTime(now)
}

// Time returns the match time, which is the clock less every pause. It goes back only when a
// lost fork is undone, or a playback rewound.
func (p *Peer) Time(now time.Duration) time.Duration {
	if p.playback != nil || p.resetTime {
		p.latestTime, p.resetTime = 0, false
	}
	p.latestTime = max(p.latestTime, p.machine.Book().Time(p.Clock(now)))
	return p.latestTime
}
