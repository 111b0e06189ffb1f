package relay

import (
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
)

// machine is the addresses that this machine had when it last looked.
type machine struct{ addresses atomic.Pointer[[]netip.Addr] }

// look keeps the last list if the system gives none.
func (m *machine) look() error {
	listed, err := net.InterfaceAddrs()
	if err != nil {
		return err
	}
	var found []netip.Addr
	for _, address := range listed {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			found = append(found, prefix.Addr())
		}
	}
	m.addresses.Store(&found)
	return nil
}

func (m *machine) all() []netip.Addr           { return *m.addresses.Load() }
func (m *machine) has(address netip.Addr) bool { return slices.Contains(m.all(), address) }

func addrPortOf(address net.Addr) netip.AddrPort {
	var found netip.AddrPort
	if known, ok := address.(interface{ AddrPort() netip.AddrPort }); ok {
		found = known.AddrPort()
	}
	return netip.AddrPortFrom(found.Addr().Unmap(), found.Port())
}

// hostOf returns what limits count as one client: an IPv4 address, or an IPv6 /64.
func hostOf(client netip.AddrPort) netip.Addr {
	const homeBits = 64
	if address := client.Addr(); address.Is6() {
		return netip.PrefixFrom(address, homeBits).Masked().Addr()
	}
	return client.Addr()
}
