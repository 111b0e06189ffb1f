package relay

import (
	"net/netip"
	"slices"
)

// notPublic is what IsGlobalUnicast and IsPrivate let through, and is still no player's address
// on the internet. Relays are IPv4 only, so no IPv6 form of these needs listing.
var notPublic = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),     // this network
	netip.MustParsePrefix("100.64.0.0/10"), // carriers' NAT, and some clouds' own services
	netip.MustParsePrefix("192.0.0.0/24"),  // protocol assignments
	netip.MustParsePrefix("198.18.0.0/15"), // benchmarking
	netip.MustParsePrefix("240.0.0.0/4"),   // reserved
}

func within(prefixes []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Contains(address) })
}

// filter says where a relay may send, so that it is no way into the network that it stands in.
type filter struct {
	own     netip.Addr // the relays' address
	allowed []netip.Prefix
}

// permitsHost is for TURN's permissions, which name no port.
func (f filter) permitsHost(address netip.Addr) bool {
	address = address.Unmap()
	return address == f.own || within(f.allowed, address) ||
		address.Is4() && address.IsGlobalUnicast() && !address.IsPrivate() && !within(notPublic, address)
}

// permits lets one relay reach another, but nothing else on the server's own address.
func (f filter) permits(to netip.AddrPort, isRelay func(port uint16) bool) bool {
	if address := to.Addr().Unmap(); address == f.own && !within(f.allowed, address) {
		return isRelay(to.Port())
	}
	return f.permitsHost(to.Addr())
}
