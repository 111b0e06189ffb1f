package online

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

// Between two machines on a LAN there is no router to blame, so a failure there is a firewall's.
// Every method in this file needs the handle's lock held.

// onLAN returns the address of a door or tracker that seems to be on the local network.
func (s *trackerSession) onLAN() (netip.AddrPort, bool) {
	u, err := url.Parse(s.url)
	if err != nil {
		return netip.AddrPort{}, false
	}
	place, err := netip.ParseAddrPort(u.Host)
	return place, err == nil && (s.kind == foundDoor || place.Addr().IsPrivate() || place.Addr().IsLinkLocalUnicast())
}

// blameFirewall adds the port to open, if the session failed to reach a place on the LAN.
func (s *trackerSession) blameFirewall(failure error) error {
	if place, local := s.onLAN(); local && s.offers == nil && errors.Is(failure, msgs.ErrUnreachable) && !errors.Is(failure, signal.ErrSuspended) {
		return fmt.Errorf("%w; if it is running, that machine's firewall must let in TCP port %d", failure, place.Port())
	}
	return failure
}

// firewallAdvice is for a newcomer that reached a door on the LAN, and then no member. It is empty
// for any other.
func (d *driver) firewallAdvice() string {
	for _, s := range d.sessions {
		if door, local := s.onLAN(); local && s.offers != nil && s.offers.door {
			return fmt.Sprintf("a firewall drops UDP; allow the game through it on both machines, or host with --public %v and open UDP port %d there",
				door.Addr(), door.Port())
		}
	}
	return ""
}
