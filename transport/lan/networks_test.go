//go:build !js

package lan

import (
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

func TestNetworksAreRanked(t *testing.T) {
	for _, test := range []struct{ name, sources, best string }{
		{"the default route is first", "192.168.1.5 2001:db8::5", "wlan0=192.168.1.5 wlan0=2001:db8::5 eth0=10.0.0.5 eth1=169.254.0.5 wg0=10.8.0.5 docker0=172.17.0.1"},
		{"but not a tunnel's", "10.8.0.5", "wlan0=192.168.1.5 wlan0=2001:db8::5 wg0=10.8.0.5 docker0=172.17.0.1"},
		{"a virtual switch may hold it", "192.168.1.5", "vEthernet=192.168.1.5 Wi-Fi=10.0.0.5"},
		{"with none, a real adapter is", "", "eth1=169.254.0.5 tailscale0=100.64.0.5 virbr0=192.168.122.1"},
	} {
		var want []Interface
		var sources []netip.Addr
		for entry := range strings.FieldsSeq(test.best) {
			name, address, _ := strings.Cut(entry, "=")
			want = append(want, Interface{net.Interface{Name: name}, netip.MustParsePrefix(address + "/16")})
		}
		for source := range strings.FieldsSeq(test.sources) {
			sources = append(sources, netip.MustParseAddr(source))
		}
		worstFirst := slices.Clone(want)
		slices.Reverse(worstFirst)
		if got := ranked(worstFirst, sources); !slices.EqualFunc(got, want, func(a, b Interface) bool { return a.Prefix == b.Prefix }) {
			t.Errorf("%s: got %v", test.name, got)
		}
	}
}
