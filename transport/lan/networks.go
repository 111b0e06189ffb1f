//go:build !js

package lan

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/libp2p/go-netroute"
)

// Interface is a network that this machine is on.
type Interface struct {
	net.Interface
	Prefix netip.Prefix // holds the machine's address
}

// Interfaces returns the running IPv4 networks but loopback, in the system's order.
func Interfaces() []Interface {
	return slices.DeleteFunc(running(), func(i Interface) bool { return i.Prefix.Addr().Is6() })
}

// Networks returns the running IPv4 and IPv6 networks, with the one on which other players are most
// likely to be first. That is the default route's, unless it is a tunnel. Loopback and link-local
// IPv6 addresses are left out.
func Networks() []Interface { return ranked(running(), defaultSources()) }

func running() (found []Interface) {
	all, _ := net.Interfaces() // none is an answer too
	for _, i := range all {
		if i.Flags&net.FlagRunning == 0 {
			continue
		}
		addresses, _ := i.Addrs()
		for _, address := range addresses {
			prefix, err := netip.ParsePrefix(address.String())
			if own := prefix.Addr(); err == nil && (own.IsGlobalUnicast() || own.Is4() && !own.IsLoopback()) {
				found = append(found, Interface{i, prefix})
			}
		}
	}
	return found
}

// defaultSources returns the addresses from which this machine reaches the internet. It only reads
// the routing table, for two addresses that are set aside for examples and so have no route of
// their own.
func defaultSources() (sources []netip.Addr) {
	table, err := netroute.New()
	if err != nil {
		return nil
	}
	for _, far := range []string{"203.0.113.1", "2001:db8::1"} {
		_, _, source, _ := table.Route(net.ParseIP(far)) // there may be no default route
		if address, ok := netip.AddrFromSlice(source); ok {
			sources = append(sources, address.Unmap())
		}
	}
	return sources
}

// standing is how likely other players are to be on a network. Lower is likelier.
type standing int

const (
	defaultRoute standing = iota
	physical
	tunnel   // some people play over a VPN
	internal // to containers and virtual machines
)

// Systems do not say which adapters are virtual, so these are the names that their makers give them.
var (
	tunnelNames   = []string{"tun", "tap", "utun", "wg", "tailscale", "zt", "zerotier", "hamachi"}
	internalNames = []string{"docker", "br-", "veth", "virbr", "vmnet", "vmware", "vboxnet", "virtualbox", "lxc", "lxd", "cni", "podman"}
)

func (i *Interface) standing(sources []netip.Addr) standing {
	begins := func(prefix string) bool { return strings.HasPrefix(strings.ToLower(i.Name), prefix) }
	switch {
	case i.Flags&net.FlagPointToPoint != 0 || slices.ContainsFunc(tunnelNames, begins):
		return tunnel
	case slices.Contains(sources, i.Prefix.Addr()):
		return defaultRoute
	case slices.ContainsFunc(internalNames, begins):
		return internal
	}
	return physical
}

// handiness puts IPv4 first, as it is shorter to type, and last an address that the machine gave
// itself for want of a router.
func handiness(address netip.Addr) int {
	switch {
	case address.IsLinkLocalUnicast():
		return 2
	case address.Is6():
		return 1
	}
	return 0
}

func ranked(networks []Interface, sources []netip.Addr) []Interface {
	slices.SortStableFunc(networks, func(a, b Interface) int {
		return cmp.Or(cmp.Compare(a.standing(sources), b.standing(sources)), cmp.Compare(handiness(a.Prefix.Addr()), handiness(b.Prefix.Addr())))
	})
	return networks
}
