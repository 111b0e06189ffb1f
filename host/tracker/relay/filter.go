package relay

import (
	"net/netip"
	"slices"
)

var (
	// publicIPv6 leaves out the forms that stand for an IPv4 address, such as NAT64's.
	publicIPv6 = netip.MustParsePrefix("2000::/3")
	// notPublic is what IsGlobalUnicast and IsPrivate let through, and is still no player's address
	// on the internet.
	notPublic = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),     // this network
		netip.MustParsePrefix("100.64.0.0/10"), // carriers' NAT, and some clouds' own services
		netip.MustParsePrefix("192.0.0.0/24"),  // protocol assignments
		netip.MustParsePrefix("198.18.0.0/15"), // benchmarking
		netip.MustParsePrefix("240.0.0.0/4"),   // reserved
		netip.MustParsePrefix("2001::/23"),     // protocol assignments, with Teredo's tunnels to IPv4
		netip.MustParsePrefix("2002::/16"),     // 6to4's tunnels
	}
)

func within(prefixes []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Contains(address) })
}

func isPublic(address netip.Addr) bool {
	return address.IsGlobalUnicast() && !address.IsPrivate() && !within(notPublic, address) && (address.Is4() || publicIPv6.Contains(address))
}

// filter says where a relay may send, so that it is no way into the machine or the network that it
// stands in.
type filter struct {
	own     []netip.Addr // the relays' addresses
	allowed []netip.Prefix
	isLocal func(netip.Addr) bool // whether an address is any of this machine's
}

// permitsHost is for TURN's permissions, which name no port.
func (f filter) permitsHost(address netip.Addr) bool {
	address = address.Unmap()
	return slices.Contains(f.own, address) || within(f.allowed, address) || isPublic(address) && !f.isLocal(address)
}

// permits lets one relay reach another, but nothing else on the server's own addresses.
func (f filter) permits(to netip.AddrPort, isRelay func(netip.AddrPort) bool) bool {
	if address := to.Addr().Unmap(); slices.Contains(f.own, address) && !within(f.allowed, address) {
		return isRelay(netip.AddrPortFrom(address, to.Port()))
	}
	return f.permitsHost(to.Addr())
}
