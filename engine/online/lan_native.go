//go:build !js

package online

import (
	"context"
	"fmt"
	"maps"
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
	// A list waits browseTime for doors, which is three questions, and listTime in all.
	browseTime = 700 * time.Millisecond
	listTime   = 1500 * time.Millisecond
	// searchTime is how long a newcomer looks for its match's doors.
	searchTime = 2 * time.Second
	// maxFoundDoors is how many of them it uses. One would do if none ever died, and a door may be
	// found by both IPv4 and IPv6.
	maxFoundDoors = 4
)

// onLAN reports whether a door at an address takes part in multicast.
func onLAN(address netip.Addr) bool { return !address.IsLoopback() }

func listLAN(ctx context.Context, filter Filter) ([]Listing, error) {
	fetching, cancel := context.WithTimeout(ctx, listTime)
	defer cancel()
	browsing, cancel := context.WithTimeout(ctx, browseTime)
	defer cancel()
	var mutex sync.Mutex
	var fetches sync.WaitGroup
	byCode := map[msgs.Code]Listing{}
	var reached bool
	var shut netip.AddrPort
	err := lan.Search(browsing, netip.Addr{}, "", func(door netip.AddrPort) {
		fetches.Go(func() {
			open := accepts(fetching, door)
			listings, _ := signal.List(fetching, "http://"+door.String(), filter) // one dead door does not spoil the list
			mutex.Lock()
			defer mutex.Unlock()
			if reached = reached || open; !open {
				shut = door
			}
			// A door has one match. Sides of a fork differ, and the larger is shown.
			if len(listings) == 1 && listings[0].Players >= byCode[listings[0].Code].Players {
				byCode[listings[0].Code] = listings[0]
			}
		})
	})
	fetches.Wait()
	if err != nil {
		return nil, fmt.Errorf("cannot search the LAN, so give a tracker or a link: %w", err)
	}
	if shut.IsValid() && !reached && ctx.Err() == nil {
		return nil, &msgs.Refusal{Code: msgs.ErrUnreachable.Code, Message: fmt.Sprintf(
			"a match is advertised at %v, but cannot be reached; that machine's firewall must let in TCP port %d", shut.Addr(), shut.Port())}
	}
	var listings []Listing
	for _, code := range slices.Sorted(maps.Keys(byCode)) {
		listings = append(listings, byCode[code])
	}
	return listings, context.Cause(ctx)
}

// accepts tells a door behind a firewall from one that has nothing to list.
func accepts(ctx context.Context, door netip.AddrPort) bool {
	conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", door.String())
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// searchLAN has the peer use the first doors that answer for its match.
func (d *driver) searchLAN(code msgs.Code) {
	ctx, cancel := context.WithTimeout(d.ctx, searchTime)
	defer cancel()
	found := 0
	err := lan.Search(ctx, d.door.address(), code, func(door netip.AddrPort) {
		d.change(func() {
			if found++; found <= maxFoundDoors && !d.handle.Peer.Ready() {
				d.connect("http://"+door.String(), foundDoor)
			}
		})
	})
	d.change(func() { d.searching, d.searchErr = false, err })
}

// advertise keeps the door on the LAN's lists until ctx ends.
func (d *driver) advertise(ctx context.Context, code msgs.Code) {
	advert, err := lan.Advertise(d.door.bound, code)
	if err != nil {
		d.log.Warn("the match will not be found on the LAN, though its link works", "error", err)
		return
	}
	<-ctx.Done()
	_ = advert.Close()
}
