package online

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/peerfray/peerfray/msgs"
)

// What a player is told when a join fails. Every method in this file needs the handle's lock held.

var errSameIdentity = msgs.ErrReplaced.Because("the member that answered has the same identity; give each machine its own, and do not copy the key file")

func (d *driver) notOnLAN() error {
	if d.place != nil {
		return errNoRelaySupport
	}
	if d.searchErr != nil {
		return fmt.Errorf("cannot search the LAN, so give a tracker or the whole link: %w", d.searchErr)
	}
	return msgs.ErrUnknownCode.Because(fmt.Sprintf("%s is not on the LAN, or its players are asleep; if it is elsewhere, give a tracker or the whole link", d.handle.Peer.Code()))
}

// noRelay is for a relay-only peer that has no TURN server.
func (d *driver) noRelay() error {
	cause := cmp.Or(d.listFailure(), errors.New("the tracker offers none; start it with --turn-ip"))
	return msgs.ErrNoRoute.Because("relay-only play needs a TURN server, and " + cause.Error())
}

// noLink is for a newcomer whose time to find a path to a member is up.
func (d *driver) noLink() error {
	switch {
	case !d.introduced:
		return msgs.ErrUnknownCode.Because("nobody answered on the invite's relays, so the match has ended, or its players are asleep or offline")
	case !d.answered:
		return msgs.ErrNoRoute.Because("the match is there, but no player in it answers; their programs may be suspended, or their machines asleep")
	}
	return msgs.ErrNoRoute.Because(d.routeAdvice())
}

func (d *driver) routeAdvice() string {
	switch servers := d.iceServers(); {
	case hasRelay(servers):
		return "no member could be reached, even through TURN; check that the TURN server runs and that its ports are open"
	case d.listFailure() != nil:
		return "no member could be reached, and " + d.listFailure().Error()
	case len(servers) > 0 && d.meeting != nil:
		return "the routers or firewalls allow no direct link, so a TURN server is needed; give either player one with --turn, or have the host forward a UDP port"
	case d.meeting != nil:
		return "no member could be reached; players behind different routers need a STUN server, which the host gives with --stun or --internet"
	case len(servers) > 0:
		return "the routers or firewalls allow no direct link, so a TURN server is needed; start the tracker with --turn-ip, or have the host forward a UDP port"
	}
	return cmp.Or(d.firewallAdvice(),
		"no member could be reached; players behind different routers need a STUN or TURN server, which a tracker offers, or the host must forward a UDP port")
}
