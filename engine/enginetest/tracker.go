package enginetest

import (
	"fmt"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/transport"
)

// tracker stands in for the real one, with the real lease. Every peer can reach it.
type tracker struct {
	lease  host.Lease
	holder transport.Address
}

// visitTracker does what package online does through a tracker, more often.
func (r *run) visitTracker() {
	if r.stopped {
		return
	}
	s := r.sim
	s.network.At(r.throttled(s.Now()+host.HeartbeatEvery/4), r.visitTracker)
	switch {
	case r.paused():
	case !r.core.Ready():
		for _, p := range s.peers {
			if p.Joined() {
				r.core.Introduce(p.run.address)
			}
		}
	case r.core.Replica().Hosts():
		r.heartbeat(s.Now())
	default:
		s.tracker.lease.Pledge(r.core.Contact().Player, r.core.Replica().Epoch())
	}
}

func (r *run) heartbeat(now time.Duration) {
	t := &r.sim.tracker
	before := t.lease
	switch {
	case t.lease.Claim(r.core.Replica().Epoch(), r.core.Replica().Ledger().Roster.Players(), now):
		t.holder = r.address
		if before.Remembered(now) && t.lease.Epoch != before.Epoch && t.lease.Epoch.Counter <= before.Epoch.Counter {
			r.Fail(fmt.Errorf("the listing went from epoch %v to %v", before.Epoch, t.lease.Epoch))
		}
	case r.core.AwaitsRivals():
		r.core.Introduce(t.holder)
	}
}
