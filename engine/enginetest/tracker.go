package enginetest

import (
	"fmt"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/transport"
)

// tracker stands in for the real one, with the real lease.
type tracker struct {
	lease  host.Lease
	holder transport.Address
	cuts   map[*Peer]int // how many faults keep each peer from it
	// reunites has it introduce sides that have become separate matches, as a newcomer would.
	reunites bool
}

func (t *tracker) reaches(p *Peer) bool { return t.cuts[p] == 0 }

// trackerRoute returns the run at an address, if the tracker can carry a signal to it from this one.
func (r *run) trackerRoute(to transport.Address) *run {
	for _, p := range r.sim.peers {
		if p.Running() && p.run.address == to && r.sim.tracker.reaches(p) && r.sim.tracker.reaches(r.Peer) {
			return p.run
		}
	}
	return nil
}

func (r *run) signalThroughTracker(event transport.Event) {
	s := r.sim
	if far := r.trackerRoute(event.To); far != nil {
		s.network.At(max(s.Now()+s.network.Conditions.Delay, far.pausedUntil), func() { far.node.Signal(r.address, event.Data) })
	}
}

// signalCounter is a peer's network as its core sees it, so a signal given to it came by the mesh.
type signalCounter struct {
	transport.Network
	run *run
}

func (c signalCounter) Signal(from transport.Address, data []byte) {
	if c.run.trackerRoute(from) == nil {
		c.run.sim.report.MeshSignals++
	}
	c.Network.Signal(from, data)
}

// visitTracker does what package online does through a tracker, more often.
func (r *run) visitTracker() {
	if r.stopped {
		return
	}
	s := r.sim
	s.network.At(r.throttled(s.Now()+host.HeartbeatEvery/4), r.visitTracker)
	switch {
	case r.paused() || !s.tracker.reaches(r.Peer):
	case !r.core.Ready():
		for _, p := range s.peers {
			if p.Joined() && s.tracker.reaches(p) {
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
	case r.core.AwaitsRivals() || t.reunites:
		r.core.Introduce(t.holder)
	}
}
