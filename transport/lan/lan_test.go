//go:build !js

package lan

import (
	"net/netip"
	"testing"

	"github.com/pion/mdns/v2"

	"github.com/peerfray/peerfray/msgs"
)

// Multicast and UPnP are tested in demo/e2e, which has namespaces to keep them in.

func TestOnlyLocalAdvertsForTheMatchAreFollowed(t *testing.T) {
	networks := []Interface{{Prefix: netip.MustParsePrefix("192.168.1.20/24")}}
	for _, test := range []struct {
		door     string
		sought   msgs.Code
		followed bool
	}{
		{"192.168.1.7:7470", "ABCDEFGH", true}, {"192.168.1.7:7470", "", true}, {"192.168.1.7:7470", "HGFEDCBA", false},
		{"192.168.2.7:7470", "", false}, {"127.0.0.1:7470", "", false}, {"198.51.100.1:80", "", false}, {"192.168.1.7:0", "", false},
	} {
		advertised := netip.MustParseAddrPort(test.door)
		door, followed := doorIn(mdns.ServiceEvent{Addr: advertised.Addr(), Instance: mdns.ServiceInstance{
			Port: advertised.Port(), Text: []mdns.TXTEntry{mdns.NewTXTString("match", hintOf("ABCDEFGH"))},
		}}, test.sought, networks)
		if followed != test.followed || door != advertised {
			t.Errorf("%+v gave %v, %t", test, door, followed)
		}
	}
}
