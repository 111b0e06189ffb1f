package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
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
)

type iceFlags struct {
	ICEListen string `name:"ice-listen" placeholder:"ADDR" help:"Where to serve STUN and TURN, or off. The default is UDP at --listen, or port 3478 with --turn-ip."`
	ICEHost   string `name:"ice-host" placeholder:"HOST" help:"Where players reach that. The default is --turn-ip, or the host that they dialled."`

	TURNIP        []netip.Addr `name:"turn-ip" placeholder:"IP" help:"Turns TURN on. This machine's public address: IPv4, IPv6 or one of each."`
	TURNTLS       bool         `name:"turn-tls" help:"Also serve TURN over TLS, on the https port. It needs --tls-cert."`
	TURNPorts     portRange    `name:"turn-ports" default:"49152-65535" placeholder:"FROM-TO" help:"The relays' UDP ports; ${default} by default."`
	TURNAllow     []network    `name:"turn-allow" placeholder:"CIDR" help:"A private network that relays may reach."`
	TURNRelays    int          `name:"turn-relays" default:"4000" placeholder:"N" help:"Relays at once; ${default} by default."`
	TURNPeerRate  int          `name:"turn-peer-rate" default:"1024" placeholder:"KIB" help:"KiB a second for one player; ${default} by default."`
	TURNTotalRate int          `name:"turn-total-rate" default:"51200" placeholder:"KIB" help:"KiB a second in all; ${default} by default."`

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
	f.TURNIP = slices.DeleteFunc(f.TURNIP, func(a netip.Addr) bool { return !a.IsValid() }) // an empty variable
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
	case len(f.outside) > signal.MaxServers-f.ownURLs():
		return fmt.Errorf("--stun and --turn take %d servers in all, beside the tracker's own", signal.MaxServers-f.ownURLs())
	case f.ICEHost != "" && badHost != nil:
		return errors.New("--ice-host must be a host name or an IP address, with no port")
	case slices.ContainsFunc(f.TURNIP, func(a netip.Addr) bool { return a.IsUnspecified() || a.IsMulticast() || a.Is4In6() || a.Zone() != "" }):
		return errors.New("--turn-ip must be the address at which players reach this machine")
	case len(f.TURNIP) > 2 || len(f.TURNIP) == 2 && f.TURNIP[0].Is4() == f.TURNIP[1].Is4():
		return errors.New("--turn-ip takes one IPv4 address and one IPv6 address at most")
	case f.TURNTLS && !f.relays():
		return errors.New("--turn-tls needs --turn-ip")
	case f.relays() && f.ICEListen == "off":
		return errors.New("--turn-ip and --ice-listen off contradict each other")
	case f.TURNTTL < shortestTTL:
		return fmt.Errorf("--turn-ttl must be at least %v", shortestTTL)
	}
	return checkLimits(map[string]int{"turn-relays": f.TURNRelays, "turn-peer-rate": f.TURNPeerRate, "turn-total-rate": f.TURNTotalRate})
}

func (f *iceFlags) relays() bool { return len(f.TURNIP) > 0 }

// hosts returns where players reach the embedded server by UDP and TCP.
func (f *iceFlags) hosts(dialled string) (hosts []string) {
	if f.ICEHost != "" || !f.relays() {
		return []string{cmp.Or(f.ICEHost, dialled)}
	}
	for _, address := range f.TURNIP {
		hosts = append(hosts, address.String())
	}
	return hosts
}

// ownURLs is how many of a welcome's URLs the embedded server may take.
func (f *iceFlags) ownURLs() int {
	count := 2 * len(f.hosts(""))
	if f.TURNTLS {
		count++
	}
	return count
}

// turnHost returns where TURN listens by default. That is the tracker's own address, unless players
// will ask at another of the machine's, or could not reach it.
func (f *iceFlags) turnHost(tracker netip.Addr) string {
	listed, _ := net.InterfaceAddrs() // relay.Listen reports a failure
	for _, public := range f.TURNIP {
		own := slices.ContainsFunc(listed, func(a net.Addr) bool { return strings.HasPrefix(a.String(), public.String()+"/") })
		if public != tracker && (own || tracker.IsLoopback() || public.Is4() != tracker.Is4()) {
			return ""
		}
	}
	return tracker.String()
}

// ice is the servers that a tracker offers.
type ice struct {
	flags  *iceFlags
	own    *relay.Server // nil if it is off
	secret relay.Secret  // the own server's, which nobody else needs
	// Where players reach TURN over TLS. With no host, it is the one that they dialled.
	tlsHost, tlsPort string
}

// start serves beside the tracker's TCP address unless told otherwise. With --turn-tls, secure gives
// the TLS connections, and urls say where players make them.
func (f *iceFlags) start(tcp netip.AddrPort, secure net.Listener, urls []string, live func(msgs.Code) bool, log *slog.Logger) (_ *ice, err error) {
	i, host := &ice{flags: f, secret: relay.Secret(rand.Text()), tlsPort: strconv.Itoa(int(tcp.Port()))}, ""
	if !tcp.Addr().IsUnspecified() {
		host = tcp.Addr().Unmap().String()
	}
	if len(urls) > 0 { // in a cluster only the first leads to the server that knows the secret
		first, _ := url.Parse(urls[0]) // Validate has read it
		i.tlsHost, i.tlsPort = first.Hostname(), cmp.Or(first.Port(), "443")
	}
	switch {
	case f.ICEListen == "off":
	case f.relays():
		config := &relay.TURN{
			Address: f.TURNIP[0], TLS: secure, FirstPort: f.TURNPorts.first, LastPort: f.TURNPorts.last, Allowed: prefixes(f.TURNAllow),
			Secret: i.secret, Live: live, MaxRelays: f.TURNRelays, PeerRate: f.TURNPeerRate << 10, TotalRate: f.TURNTotalRate << 10,
		}
		if len(f.TURNIP) > 1 {
			config.OtherAddress = f.TURNIP[1]
		}
		i.own, err = relay.Listen(cmp.Or(f.ICEListen, net.JoinHostPort(f.turnHost(tcp.Addr().Unmap()), turnPort)), config)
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

func (i *ice) ownServers(dialled string) (servers []transport.ICEServer) {
	if i.own == nil {
		return nil
	}
	for _, host := range i.flags.hosts(dialled) {
		servers = append(servers, i.own.Servers(host)...)
	}
	if i.flags.TURNTLS {
		servers = append(servers, transport.ICEServer{Scheme: "turns", Address: net.JoinHostPort(cmp.Or(i.tlsHost, dialled), i.tlsPort), TCP: true})
	}
	return servers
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
	if f.relays() || f.TURNSecret != "" {
		return f.TURNTTL / 3
	}
	return 0
}

func (i *ice) close() {
	if i.own != nil {
		i.own.Close()
	}
}
