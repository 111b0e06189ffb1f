//go:build !js

package online

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"github.com/peerfray/peerfray/transport/lan"
)

// goPublic gives the door the address at which the internet reaches it, if the options say how.
func (d *door) goPublic(ctx context.Context, options *Options) (err error) {
	host := strings.TrimSpace(options.Public)
	var address netip.Addr
	switch {
	case host == "" && !options.UPnP:
		return nil
	case options.RelayOnly:
		return errors.New("a relay-only peer has no public address")
	case host != "" && options.UPnP:
		return errors.New("state the public address or ask the router for it by UPnP, but not both")
	case host != "":
		if address, err = resolvePublic(ctx, host); err != nil {
			return err
		}
	case !onLAN(d.address()):
		return errors.New("a router cannot forward to a loopback address")
	default:
		if d.forwarding, err = lan.Forward(ctx, d.bound, options.Log); err != nil {
			return err
		}
		address, host = d.forwarding.Public, d.forwarding.Public.String()
	}
	d.forwarded = netip.AddrPortFrom(address, d.bound.Port())
	d.public = fmt.Sprintf("http://%s:%d", host, d.bound.Port())
	return nil
}

func resolvePublic(ctx context.Context, host string) (netip.Addr, error) {
	if strings.ContainsAny(host, ":/") {
		return netip.Addr{}, fmt.Errorf("the public address %q must be an IPv4 address or a host name; its port is the one that is listened on", host)
	}
	found, err := net.DefaultResolver.LookupNetIP(ctx, "ip4", host)
	if err != nil {
		return netip.Addr{}, fmt.Errorf("the public address: %w", err)
	}
	if found[0].Unmap().IsUnspecified() {
		return netip.Addr{}, fmt.Errorf("the public address cannot be %s", host)
	}
	return found[0].Unmap(), nil
}
