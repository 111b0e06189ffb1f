package host

import (
	"time"

	"github.com/peerfray/peerfray/msgs"
)

const (
	// HeartbeatEvery is how often a host renews its match's listing.
	HeartbeatEvery = 2 * time.Second
	// LeaseTime outlasts an election and a few lost heartbeats.
	LeaseTime = 10 * time.Second
)

// Lease is a tracker's record of which host speaks for a match. The listing belongs
// to the match: a new host takes it over by showing a higher epoch, and a deposed
// one cannot take it back while it is being renewed.
type Lease struct {
	Epoch   msgs.Epoch
	Expires time.Duration
}

// Live reports whether the lease is held.
func (l *Lease) Live(now time.Duration) bool { return now < l.Expires }

// Claim takes or renews the lease for an epoch, and reports whether it could.
func (l *Lease) Claim(epoch msgs.Epoch, now time.Duration) bool {
	if l.Live(now) && epoch != l.Epoch && epoch.Counter <= l.Epoch.Counter {
		return false
	}
	l.Epoch, l.Expires = epoch, now+LeaseTime
	return true
}
