//go:build !js

// Package lan finds matches on the local network, by mDNS and DNS-SD over IPv4, and asks its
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
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pion/logging"
	"github.com/pion/mdns/v2"
	"golang.org/x/net/ipv4"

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

// Interface is a network that this machine is on.
type Interface struct {
	net.Interface
	Prefix netip.Prefix // holds the machine's address
}

// Interfaces returns the running IPv4 networks but loopback, in the system's order.
func Interfaces() (found []Interface) {
	all, _ := net.Interfaces() // none is an answer too
	for _, i := range all {
		addresses, _ := i.Addrs()
		for _, address := range addresses {
			prefix, err := netip.ParsePrefix(address.String())
			if err == nil && i.Flags&net.FlagRunning != 0 && prefix.Addr().Is4() && !prefix.Addr().IsLoopback() {
				found = append(found, Interface{i, prefix})
			}
		}
	}
	return found
}

// open uses the interface that has an address, or all if that is not a particular one.
func open(bind netip.Addr, options ...mdns.ServerOption) (*mdns.Conn, []Interface, error) {
	usable := slices.DeleteFunc(Interfaces(), func(i Interface) bool {
		return i.Flags&net.FlagMulticast == 0 || isParticular(bind) && i.Prefix.Addr() != bind.Unmap()
	})
	if len(usable) == 0 {
		return nil, nil, errors.New("this machine is on no IPv4 network with multicast")
	}
	var interfaces []net.Interface
	for _, i := range usable {
		interfaces = append(interfaces, i.Interface)
	}
	socket, err := net.ListenPacket("udp4", mdns.DefaultAddressIPv4)
	if err != nil {
		return nil, nil, fmt.Errorf("opening the mDNS port: %w", err)
	}
	conn, err := mdns.NewServer(ipv4.NewPacketConn(socket), nil, append(options,
		mdns.WithInterfaces(interfaces...), mdns.WithLoggerFactory(&logging.DefaultLoggerFactory{Writer: io.Discard}))...)
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("starting mDNS: %w", err), socket.Close())
	}
	return conn, usable, nil
}

func isParticular(bind netip.Addr) bool { return bind.IsValid() && !bind.IsUnspecified() }

func hintOf(code msgs.Code) string {
	sum := sha256.Sum256([]byte("peerfray lan " + code))
	return hex.EncodeToString(sum[:])[:hintDigits]
}

// Advertise answers searches for a match's door until the result is closed.
func Advertise(door netip.AddrPort, code msgs.Code) (io.Closer, error) {
	name := "peerfray-" + strings.ToLower(rand.Text()) // unique without probing
	options := []mdns.ServerOption{mdns.WithLocalNames(name + ".local"), mdns.WithService(mdns.ServiceInstance{
		Instance: name, Service: service, Domain: "local", Port: door.Port(), Text: []mdns.TXTEntry{mdns.NewTXTString("match", hintOf(code))},
	})}
	if isParticular(door.Addr()) {
		options = append(options, mdns.WithLocalAddress(door.Addr().Unmap().AsSlice()))
	}
	conn, _, err := open(door.Addr(), options...)
	if err != nil {
		return nil, err
	}
	return conn, nil
}

// Search calls found once for each door that may lead to a match, or to any if the code is
// empty, until ctx ends. Calls come one at a time, none after it returns, and must not block.
func Search(ctx context.Context, bind netip.Addr, code msgs.Code, found func(door netip.AddrPort)) error {
	conn, networks, err := open(bind, mdns.WithQueryInterval(askEvery))
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // it only closes sockets
	var mutex sync.Mutex
	seen := map[netip.AddrPort]bool{}
	conn.OnServiceDiscovered(func(event mdns.ServiceEvent) {
		mutex.Lock()
		defer mutex.Unlock()
		if door, ok := doorIn(event, code, networks); ok && !seen[door] && len(seen) < maxDoors {
			seen[door] = true
			found(door)
		}
	})
	if err := conn.Browse(ctx, service); err != nil {
		return err
	}
	<-ctx.Done()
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
