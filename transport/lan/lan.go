//go:build !js

// Package lan finds matches on the local network, by mDNS and DNS-SD, and asks its
// router to forward ports. It is for native programs only.
//
// An advert says only that a door is there. What is behind it is asked over HTTP, so a list is
// never stale, and an unlisted match shows nothing. Anyone on the network can advertise anything.
package lan

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pion/mdns/v2"

	"github.com/peerfray/peerfray/msgs"
)

const (
	service = "_peerfray._tcp"
	// askEvery repeats the question, since Wi-Fi loses much multicast. A search lasts a second or two.
	askEvery = 250 * time.Millisecond
	// maxDoors bounds what one search reports: sixteen full matches of native peers.
	maxDoors = 16 * msgs.MaxPlayers
	// hintDigits gives 12 of a code's 39 bits: enough to pass most doors by without telling them
	// the code, and too few to guess it from.
	hintDigits = 3
)

func isParticular(bind netip.Addr) bool { return bind.IsValid() && !bind.IsUnspecified() }

func hintOf(code msgs.Code) string {
	sum := sha256.Sum256([]byte("peerfray lan " + code))
	return hex.EncodeToString(sum[:])[:hintDigits]
}

// Advertise answers searches for a match's door until the result is closed.
func Advertise(door netip.AddrPort, code msgs.Code) (io.Closer, error) {
	networks, err := usable(door.Addr())
	if err != nil {
		return nil, err
	}
	opened, err := openStations(networks, func(family []Interface) []mdns.ServerOption {
		name := "peerfray-" + strings.ToLower(rand.Text()) // unique without probing
		options := []mdns.ServerOption{mdns.WithLocalNames(name + ".local"), mdns.WithService(mdns.ServiceInstance{
			Instance: name, Service: service, Domain: "local", Port: door.Port(), Text: []mdns.TXTEntry{mdns.NewTXTString("match", hintOf(code))},
		})}
		// Left to itself, pion gives the first IPv4 address of the interface that was asked, even over IPv6.
		if address := family[0].Prefix.Addr(); address.Is6() || isParticular(door.Addr()) {
			options = append(options, mdns.WithLocalAddress(address.AsSlice()))
		}
		return options
	})
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// Search calls found once for each door that may lead to a match, or to any if the code is
// empty, until ctx ends. A door with both IPv4 and IPv6 is found at each. Calls come one at a time,
// none after it returns, and must not block.
func Search(ctx context.Context, bind netip.Addr, code msgs.Code, found func(door netip.AddrPort)) error {
	networks, err := usable(bind)
	if err != nil {
		return err
	}
	opened, err := openStations(networks, func([]Interface) []mdns.ServerOption { return []mdns.ServerOption{mdns.WithQueryInterval(askEvery)} })
	if err != nil {
		return err
	}
	defer opened.Close() //nolint:errcheck // it only closes sockets
	var mutex sync.Mutex
	seen := map[netip.AddrPort]bool{}
	for _, s := range opened {
		s.OnServiceDiscovered(func(event mdns.ServiceEvent) {
			mutex.Lock()
			defer mutex.Unlock()
			if door, ok := doorIn(event, code, networks); ok && !seen[door] && len(seen) < maxDoors {
				seen[door] = true
				found(door)
			}
		})
		if err := s.Browse(ctx, service); err != nil {
			return err
		}
	}
	for ctx.Err() == nil {
		for _, s := range opened {
			s.askAloud()
		}
		select {
		case <-time.After(askEvery):
		case <-ctx.Done():
		}
	}
	return nil
}

// doorIn refuses an address beyond the local networks, or an advert could have this machine
// call any server.
func doorIn(event mdns.ServiceEvent, code msgs.Code, networks []Interface) (door netip.AddrPort, ok bool) {
	door = netip.AddrPortFrom(event.Addr.Unmap(), event.Instance.Port)
	local := slices.ContainsFunc(networks, func(i Interface) bool { return i.Prefix.Contains(door.Addr()) })
	wanted := code == "" || slices.ContainsFunc(event.Instance.Text, func(entry mdns.TXTEntry) bool {
		return entry.Key == "match" && string(entry.Value) == hintOf(code)
	})
	return door, local && wanted && door.Port() != 0
}
