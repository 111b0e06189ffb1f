//go:build !js

package lan

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"

	"github.com/pion/logging"
	"github.com/pion/mdns/v2"
	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
)

// maxNetworks is within the 20 multicast groups that Linux lets one socket join.
const maxNetworks = 16

// usable returns the networks with multicast that have an address, or the likeliest of them all
// if that is not a particular one.
func usable(bind netip.Addr) ([]Interface, error) {
	networks := slices.DeleteFunc(Networks(), func(i Interface) bool {
		return i.Flags&net.FlagMulticast == 0 || isParticular(bind) && i.Prefix.Addr() != bind.Unmap()
	})
	if len(networks) == 0 {
		return nil, errors.New("this machine is on no network with multicast")
	}
	return networks[:min(len(networks), maxNetworks)], nil
}

// station is mDNS on some networks, which are all IPv4 or all IPv6.
type station struct {
	*mdns.Conn
	socket   net.PacketConn
	networks []Interface
}

func openStation(networks []Interface, options ...mdns.ServerOption) (s *station, err error) {
	s = &station{networks: networks}
	var four *ipv4.PacketConn
	var six *ipv6.PacketConn
	if networks[0].Prefix.Addr().Is4() {
		if s.socket, err = net.ListenPacket("udp4", mdns.DefaultAddressIPv4); err == nil {
			four = ipv4.NewPacketConn(s.socket)
		}
	} else if s.socket, err = net.ListenPacket("udp6", mdns.DefaultAddressIPv6); err == nil {
		six = ipv6.NewPacketConn(s.socket)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the mDNS port: %w", err)
	}
	var interfaces []net.Interface
	for _, i := range networks {
		interfaces = append(interfaces, i.Interface)
	}
	s.Conn, err = mdns.NewServer(four, six, append(options,
		mdns.WithInterfaces(interfaces...), mdns.WithLoggerFactory(&logging.DefaultLoggerFactory{Writer: io.Discard}))...)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting mDNS: %w", err), s.socket.Close())
	}
	return s, nil
}

var (
	group4 = net.UDPAddrFromAddrPort(netip.MustParseAddrPort("224.0.0.251:5353"))
	group6 = net.UDPAddrFromAddrPort(netip.MustParseAddrPort("[ff02::fb]:5353"))
)

// askAloud asks for doors from the mDNS port, so that they answer by multicast. pion asks from a
// random port and is answered there, which a firewall that is open to mDNS still drops.
func (s *station) askAloud() {
	question, _ := (&dnsmessage.Message{Questions: []dnsmessage.Question{
		{Name: dnsmessage.MustNewName(service + ".local."), Type: dnsmessage.TypePTR, Class: dnsmessage.ClassINET},
	}}).Pack() // it is always the same
	for _, i := range s.networks {
		group, leaveBy := group4, ipv4.NewPacketConn(s.socket).SetMulticastInterface
		if i.Prefix.Addr().Is6() {
			group, leaveBy = group6, ipv6.NewPacketConn(s.socket).SetMulticastInterface
		}
		if leaveBy(&i.Interface) == nil {
			_, _ = s.socket.WriteTo(question, group) // it is asked again
		}
	}
}

// stations is one for each family that the machine has.
type stations []*station

// openStations fails only if no family works.
func openStations(networks []Interface, optionsFor func(family []Interface) []mdns.ServerOption) (opened stations, err error) {
	for _, is4 := range []bool{true, false} {
		family := slices.DeleteFunc(slices.Clone(networks), func(i Interface) bool { return i.Prefix.Addr().Is4() != is4 })
		if len(family) == 0 {
			continue
		}
		if s, failure := openStation(family, optionsFor(family)...); failure == nil {
			opened = append(opened, s)
		} else {
			err = cmp.Or(err, failure)
		}
	}
	if len(opened) == 0 {
		return nil, err
	}
	return opened, nil
}

func (all stations) Close() (err error) {
	for _, s := range all {
		err = errors.Join(err, s.Close())
	}
	return err
}
