package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/peerfray/peerfray/host/tracker/relay"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/signal"
)

const (
	turnPort = "3478"
	// shortestTTL leaves time to use credentials, whose expiry is in whole seconds.
	shortestTTL = 4 * time.Second
	// ownServers is how many of a welcome's URLs the embedded server may take.
	ownServers = 2
)

type iceFlags struct {
	ICEListen string `name:"ice-listen" placeholder:"ADDR" help:"Where to serve STUN and TURN, or off. The default is UDP at --listen, or port 3478 with --turn-ip."`
	ICEHost   string `name:"ice-host" placeholder:"HOST" help:"Where players reach that. The default is --turn-ip, or the host that they dialled."`

	TURNIP        netip.Addr `name:"turn-ip" placeholder:"IP" help:"Turns TURN on. This machine's public IPv4 address."`
	TURNPorts     portRange  `name:"turn-ports" default:"49152-65535" placeholder:"FROM-TO" help:"The relays' UDP ports; ${default} by default."`
	TURNAllow     []network  `name:"turn-allow" placeholder:"CIDR" help:"A private network that relays may reach."`
	TURNRelays    int        `name:"turn-relays" default:"4000" placeholder:"N" help:"Relays at once; ${default} by default."`
	TURNPeerRate  int        `name:"turn-peer-rate" default:"1024" placeholder:"KIB" help:"KiB a second for one player; ${default} by default."`
	TURNTotalRate int        `name:"turn-total-rate" default:"51200" placeholder:"KIB" help:"KiB a second in all; ${default} by default."`

	STUN       []string      `name:"stun" placeholder:"URL" help:"An outside STUN server to offer, as stun:host:3478."`
	TURN       []string      `name:"turn" placeholder:"URL" help:"An outside TURN server to offer, as turn:host:3478 or turn:host:3478?transport=tcp."`
	TURNSecret string        `name:"turn-secret" placeholder:"TEXT" help:"The secret that is shared with it."`
	TURNTTL    time.Duration `name:"turn-ttl" default:"10m" placeholder:"DURATION" help:"How long credentials last; ${default} by default."`

	outside []transport.ICEServer
}

type portRange struct{ first, last uint16 }

func (r *portRange) UnmarshalText(text []byte) error {
	from, to, _ := strings.Cut(string(text), "-")
	first, badFirst := strconv.ParseUint(from, 10, 16)
	last, badLast := strconv.ParseUint(to, 10, 16)
	if badFirst != nil || badLast != nil || first == 0 || first > last {
		return fmt.Errorf("%q is not a range of ports, such as 50000-50999", text)
	}
	*r = portRange{uint16(first), uint16(last)}
	return nil
}

// check also reads the outside servers' URLs.
func (f *iceFlags) check() error {
	f.outside = nil
	for _, text := range slices.Concat(f.STUN, f.TURN) {
		server, err := transport.ParseICEServer(text)
		if err != nil {
			return err
		}
		if server.Relays() && (f.TURNSecret == "" || server.Username != "") {
			return fmt.Errorf("%s needs --turn-secret, and no credentials of its own: anyone may ask the tracker for them", server)
		}
		f.outside = append(f.outside, server)
	}
	switch _, badHost := transport.ParseICEServer("stun:" + net.JoinHostPort(f.ICEHost, turnPort)); {
	case len(f.outside) > signal.MaxServers-ownServers:
		return fmt.Errorf("--stun and --turn take %d servers in all", signal.MaxServers-ownServers)
	case f.ICEHost != "" && badHost != nil:
		return errors.New("--ice-host must be a host name or an IP address, with no port")
	case f.TURNIP.IsValid() && (!f.TURNIP.Is4() || f.TURNIP.IsUnspecified()):
		return errors.New("--turn-ip must be the IPv4 address at which players reach this machine")
	case f.TURNIP.IsValid() && f.ICEListen == "off":
		return errors.New("--turn-ip and --ice-listen off contradict each other")
	case f.TURNTTL < shortestTTL:
		return fmt.Errorf("--turn-ttl must be at least %v", shortestTTL)
	}
	return checkLimits(map[string]int{"turn-relays": f.TURNRelays, "turn-peer-rate": f.TURNPeerRate, "turn-total-rate": f.TURNTotalRate})
}

// ice is the servers that a tracker offers.
type ice struct {
	flags  *iceFlags
	own    *relay.Server // nil if it is off
	secret relay.Secret  // the own server's, which nobody else needs
}

// start serves beside the tracker's TCP address unless told otherwise.
func (f *iceFlags) start(tcp netip.AddrPort, live func(msgs.Code) bool, log *slog.Logger) (_ *ice, err error) {
	i, host := &ice{flags: f, secret: relay.Secret(rand.Text())}, ""
	if !tcp.Addr().IsUnspecified() {
		host = tcp.Addr().Unmap().String()
	}
	switch {
	case f.ICEListen == "off":
	case f.TURNIP.IsValid():
		i.own, err = relay.Listen(cmp.Or(f.ICEListen, net.JoinHostPort(host, turnPort)), &relay.TURN{
			Address: f.TURNIP, FirstPort: f.TURNPorts.first, LastPort: f.TURNPorts.last, Allowed: prefixes(f.TURNAllow),
			Secret: i.secret, Live: live, MaxRelays: f.TURNRelays, PeerRate: f.TURNPeerRate << 10, TotalRate: f.TURNTotalRate << 10,
		})
	case f.ICEListen != "":
		i.own, err = relay.Listen(f.ICEListen, nil)
	default: // nobody asked for it, so the tracker starts without
		if i.own, err = relay.Listen(net.JoinHostPort(host, strconv.Itoa(int(tcp.Port()))), nil); err != nil {
			log.Warn("STUN is off; choose an address with --ice-listen", "error", err)
		}
		err = nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot serve STUN and TURN: %w", err)
	}
	if i.own != nil {
		log.Info("serving ICE", "servers", fmt.Sprint(i.ownServers(cmp.Or(host, "0.0.0.0"))))
	}
	return i, nil
}

func (i *ice) ownServers(dialled string) []transport.ICEServer {
	if i.own == nil {
		return nil
	}
	if i.flags.TURNIP.IsValid() {
		dialled = i.flags.TURNIP.String()
	}
	return i.own.Servers(cmp.Or(i.flags.ICEHost, dialled))
}

func (i *ice) serversFor(code msgs.Code, peer transport.Address, dialled string) (servers []transport.ICEServer) {
	expires := time.Now().Add(i.flags.TURNTTL)
	offer := func(list []transport.ICEServer, secret relay.Secret) {
		for _, server := range list {
			if server.Relays() {
				server = secret.Sign(server, code, peer, expires)
			}
			servers = append(servers, server)
		}
	}
	offer(i.ownServers(dialled), i.secret)
	offer(i.flags.outside, relay.Secret(i.flags.TURNSecret))
	return servers
}

// renewEvery leaves a peer that loses the tracker two thirds of its credentials' life.
func (f *iceFlags) renewEvery() time.Duration {
	if f.TURNIP.IsValid() || f.TURNSecret != "" {
		return f.TURNTTL / 3
	}
	return 0
}

func (i *ice) close() {
	if i.own != nil {
		i.own.Close()
	}
}
