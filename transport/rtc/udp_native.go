//go:build !js

package rtc

import (
	"cmp"
	"net"
	"net/netip"
	"slices"

	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/lan"
)

const (
	// socketBuffer holds a whole MAIN window, with the kernel's overhead for each datagram.
	socketBuffer = 1 << 20
	// maxHostCandidates bounds the addresses of its own that a peer gives. ICE
	// checks every pair of the two ends', and a developer's machine may have dozens.
	maxHostCandidates = 8
)

// bound returns the address that all traffic must use, or zero if any will do.
func (c *Config) bound() netip.Addr {
	if bind := c.Bind.Unmap(); !bind.IsUnspecified() {
		return bind
	}
	return netip.Addr{}
}

// ipVersion returns the suffix of a network's name, as in "udp4", or "" for no address.
func ipVersion(address netip.Addr) string {
	switch {
	case address.Is4():
		return "4"
	case address.Is6():
		return "6"
	}
	return ""
}

func networkTypes(bind netip.Addr) []iceNetworkType {
	return map[string][]iceNetworkType{"4": {networkUDP4}, "6": {networkUDP6}, "": {networkUDP4, networkUDP6}}[ipVersion(bind)]
}

// addrPortOf undoes the IPv6 form in which a socket of both families reports an IPv4 address.
func addrPortOf(address net.Addr) netip.AddrPort {
	found := address.(*net.UDPAddr).AddrPort()
	return netip.AddrPortFrom(found.Addr().Unmap(), found.Port())
}

func listenUDP(config *Config, port uint16) (udpConn, error) {
	socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(config.bound(), port)))
	if err != nil {
		return nil, err
	}
	_ = socket.SetReadBuffer(socketBuffer) // the system may cap it, which costs only speed
	return impair(layered{socket, transport.SkipOversized(socket)}, config.Lag, config.Loss), nil
}

// hostCandidates is a mux that gives ICE only the likeliest of the machine's addresses.
type hostCandidates struct{ udpMux }

func (h hostCandidates) GetListenAddresses() []net.Addr {
	// ICE makes no use of link-local IPv6 addresses, of which every adapter has one.
	all := slices.DeleteFunc(slices.Clone(h.udpMux.GetListenAddresses()), func(address net.Addr) bool {
		own := addrPortOf(address).Addr()
		return own.Is6() && own.IsLinkLocalUnicast()
	})
	if len(all) <= maxHostCandidates {
		return all
	}
	networks := lan.Networks()
	rank := func(address net.Addr) int {
		own := addrPortOf(address).Addr()
		if at := slices.IndexFunc(networks, func(i lan.Interface) bool { return i.Prefix.Addr() == own }); at >= 0 {
			return at
		} else if own.IsLoopback() {
			return -1
		}
		return len(networks)
	}
	return slices.SortedStableFunc(slices.Values(all), func(a, b net.Addr) int { return cmp.Compare(rank(a), rank(b)) })[:maxHostCandidates]
}
