//go:build !js

package online

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/lan"
	"github.com/peerfray/peerfray/transport/signal"
)

const (
	// networksEvery is how often a peer checks whether the machine has changed network.
	networksEvery = 500 * time.Millisecond
	// A peer that stays alone searches the LAN ever more rarely, down to once in seekLatest.
	seekLatest = 15 * time.Second
)

// seeking is a member's search for the others' doors, in a match that has no tracker. The door at
// which they met may have been its own, or may have moved.
type seeking struct {
	wanted  chan struct{} // asks for a search of the LAN; nil if this peer makes none
	seekAt  time.Duration
	seekGap time.Duration
	movedAt time.Duration
	doors   []*trackerSession
}

// followNetworks keeps the door on the LAN's lists, and tells the driver when the machine changes
// network, until the peer ends. It needs the handle's lock held.
func (d *driver) followNetworks() {
	if !onLAN(d.door.address()) {
		return
	}
	code, advertised, wanted := d.handle.Peer.Code(), d.usesLAN(), make(chan struct{}, 1)
	if advertised && d.settings().Tracker == "" {
		d.roaming.wanted = wanted
	}
	d.workers.Go(func() {
		for d.ctx.Err() == nil {
			networks := lan.Networks()
			here, leave := context.WithCancel(d.ctx)
			var present sync.WaitGroup
			if advertised {
				present.Go(func() { d.advertise(here, code) })
				present.Go(func() { d.seekWhenWanted(here, code, wanted) })
			}
			awaitChange(d.ctx, networks)
			leave()
			present.Wait()
			address := lanAddress()
			d.change(func() { d.moved(address) })
		}
	})
}

// awaitChange returns when the machine's networks are no longer those given, or ctx ends.
func awaitChange(ctx context.Context, networks []lan.Interface) {
	same := func(a, b lan.Interface) bool { return a.Index == b.Index && a.Prefix == b.Prefix }
	for last := ""; ; {
		select {
		case <-time.After(networksEvery):
		case <-ctx.Done():
			return
		}
		// These are two calls to the system, where Networks makes one for each adapter.
		adapters, _ := net.Interfaces()
		addresses, _ := net.InterfaceAddrs()
		if now := fmt.Sprint(adapters, addresses); now != last {
			if last = now; !slices.EqualFunc(networks, lan.Networks(), same) {
				return
			}
		}
	}
}

// moved needs the handle's lock held, as do seekLost and useDoor.
func (d *driver) moved(address netip.Addr) {
	d.door.moveTo(address)
	d.roaming.seekAt, d.roaming.seekGap, d.roaming.movedAt = 0, 0, d.Now()
	d.doubtTrackers()
	d.knockAgain()
	for _, s := range d.sessions {
		s.hurry()
	}
}

// seekLost starts a search if the fault may be this peer's: it hears nobody, or has just moved and
// hears only some, such as its own bots. It returns when the next may be due.
func (s *seeking) seekLost(d *driver) (next time.Duration) {
	now := d.Now()
	switch {
	case s.wanted == nil:
		return forever
	case d.roaming.silent == 0:
		s.seekAt, s.seekGap = 0, 0
		d.dropFailedDoors()
		return forever
	case d.roaming.heard > 0 && (s.movedAt == 0 || now > s.movedAt+knockTime):
		return forever
	case now < s.seekAt:
		return s.seekAt
	}
	s.seekGap = min(max(searchTime, s.seekGap*3/2), seekLatest)
	s.seekAt = now + s.seekGap
	select {
	case s.wanted <- struct{}{}:
	default:
	}
	// The roster's doors serve where multicast does not. They leave room for one that it finds.
	tried := 0
	for m := range d.others {
		if door, err := signal.ParseTracker(m.Door); err == nil && !d.hears(m) && tried < maxFoundDoors-1 {
			d.useDoor(door)
			tried++
		}
	}
	return s.seekAt
}

func (d *driver) seekWhenWanted(ctx context.Context, code msgs.Code, wanted <-chan struct{}) {
	for {
		select {
		case <-wanted:
		case <-ctx.Done():
			return
		}
		own := lan.Networks()
		searching, cancel := context.WithTimeout(ctx, searchTime)
		_ = lan.Search(searching, d.door.address(), code, func(door netip.AddrPort) { // advertise has warned of what fails
			if !slices.ContainsFunc(own, func(i lan.Interface) bool { return i.Prefix.Addr() == door.Addr() }) {
				d.change(func() { d.useDoor("http://" + door.String()) })
			}
		})
		cancel()
	}
}

func (d *driver) useDoor(door string) {
	r := &d.roaming
	if r.silent == 0 || d.session(door) != nil {
		return
	}
	if len(r.doors) == maxFoundDoors {
		d.dropFailedDoors()
	}
	if len(r.doors) < maxFoundDoors {
		r.doors = append(r.doors, d.connect(door, foundDoor))
	}
}

func (d *driver) dropFailedDoors() {
	d.roaming.doors = slices.DeleteFunc(d.roaming.doors, func(s *trackerSession) bool {
		if s.err != nil {
			d.disconnect(s)
		}
		return s.err != nil
	})
}

// hurry has a session that is not connected dial without waiting.
func (s *trackerSession) hurry() {
	select {
	case s.redial <- struct{}{}:
	default:
	}
}
