//go:build !js

package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pion/logging"
	"github.com/pion/turn/v5"

	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/lan"
)

const (
	// pion asks seven times and doubles its wait, so it gives up after some three seconds.
	firstRetry = 25 * time.Millisecond
	dialTime   = 3 * time.Second
	// A relay is sent probeCount datagrams, probeEvery apart.
	probeCount = 5
	probeEvery = 200 * time.Millisecond
)

// examination asks servers where one UDP socket seems to be. A router that shows them different
// ports is one that no hole can be punched through.
type examination struct {
	socket net.PacketConn
	client *turn.Client

	mutex    sync.Mutex
	mappings []netip.AddrPort
}

func newTURNClient(socket net.PacketConn, server transport.ICEServer) (*turn.Client, error) {
	client, err := turn.NewClient(&turn.ClientConfig{
		Conn: socket, TURNServerAddr: server.Address, Username: server.Username, Password: server.Password,
		RequestedAddressFamily: turn.RequestedAddressFamilyIPv4, // which asks for the server's default, as links do
		RTO:                    firstRetry, LoggerFactory: &logging.DefaultLoggerFactory{Writer: io.Discard},
	})
	if err != nil {
		return nil, err
	}
	return client, client.Listen()
}

func listenUDP() (net.PacketConn, error) {
	socket, err := net.ListenPacket("udp", ":0")
	return transport.SkipOversized(socket), err
}

// isSpare reports whether a server is in a family that this machine lacks, and another is not.
func isSpare(server transport.ICEServer, all []transport.ICEServer) bool {
	reachable := func(s transport.ICEServer) bool {
		at, err := netip.ParseAddrPort(s.Address)
		return err != nil || at.Addr().IsLoopback() ||
			slices.ContainsFunc(lan.Networks(), func(i lan.Interface) bool { return i.Prefix.Addr().Is4() == at.Addr().Is4() })
	}
	return !reachable(server) && slices.ContainsFunc(all, func(s transport.ICEServer) bool { return s.Relays() == server.Relays() && reachable(s) })
}

func checkICE(ctx context.Context, servers []transport.ICEServer) []finding {
	servers = slices.DeleteFunc(slices.Clone(servers), func(s transport.ICEServer) bool { return isSpare(s, servers) })
	e := &examination{}
	var err error
	if e.socket, err = listenUDP(); err == nil {
		defer e.socket.Close() //nolint:errcheck // it is only a socket
		e.client, err = newTURNClient(e.socket, transport.ICEServer{})
	}
	if err != nil {
		return []finding{{"stun", broken, err.Error(), "This program must be allowed to open UDP ports."}}
	}
	defer e.client.Close()

	var work sync.WaitGroup
	var reflectors []string
	for _, server := range servers {
		if !server.TCP && !strings.HasSuffix(server.Scheme, "s") && !slices.Contains(reflectors, server.Address) {
			reflectors = append(reflectors, server.Address)
		}
	}
	silent := make([]string, len(reflectors))
	for i, address := range reflectors {
		work.Go(func() {
			if !e.askMapping(address) {
				silent[i] = address
			}
		})
	}
	relays := slices.DeleteFunc(slices.Clone(servers), func(s transport.ICEServer) bool { return !s.Relays() })
	findings := make([]finding, len(relays))
	reflected := sync.OnceFunc(work.Wait)
	var relaying sync.WaitGroup
	for i, server := range relays {
		relaying.Go(func() { findings[i] = e.checkRelay(ctx, server, reflected) })
	}
	relaying.Wait()
	reflected()

	relayed := slices.ContainsFunc(findings, func(f finding) bool { return f.Verdict != broken })
	for i := range findings {
		if relayed && findings[i].Verdict == broken {
			findings[i].Verdict, findings[i].Remedy = limited, "Links will take the other way to a relay. "+findings[i].Remedy
		}
	}
	if len(relays) == 0 {
		findings = []finding{{"turn", untried, "no TURN server was given or offered", "Players behind strict routers need one: give --turn, or start the tracker with --turn-ip."}}
	}
	silent = slices.DeleteFunc(silent, func(address string) bool { return address == "" })
	return append([]finding{e.judgeMapping(silent, relayed)}, findings...)
}

// askMapping tries IPv4 first, which is where routers translate.
func (e *examination) askMapping(server string) (answered bool) {
	for _, network := range []string{"udp4", "udp6"} {
		address, err := net.ResolveUDPAddr(network, server)
		if err != nil {
			continue
		}
		if mapped, err := e.client.SendBindingRequestTo(address); err == nil {
			e.note(mapped)
			return true
		}
	}
	return false
}

// seenBy returns the mappings in one family.
func (e *examination) seenBy(ipv4 bool) []netip.AddrPort {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(e.mappings), func(m netip.AddrPort) bool { return m.Addr().Is4() != ipv4 })
}

func (e *examination) note(mapped net.Addr) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if address, err := netip.ParseAddrPort(mapped.String()); err == nil {
		e.mappings = append(e.mappings, address)
	}
}

func (e *examination) judgeMapping(silent []string, relayed bool) finding {
	remedy := "Links will need TURN: start the tracker with --turn-ip, or play with a host that forwards its port."
	if relayed {
		remedy = "Links will go through TURN, which works."
	}
	if len(e.mappings) == 0 && len(silent) == 0 {
		return finding{"stun", untried, "no STUN server was given or offered", "Players behind different routers need one. A tracker has one; or give --stun or --internet."}
	} else if len(e.mappings) == 0 {
		f := finding{"stun", broken, "no answer from " + strings.Join(silent, ", ") + ": it is down, or UDP is blocked", "Allow outgoing UDP. " + remedy}
		if relayed {
			f.Verdict = limited
		}
		return f
	}
	mappings := e.seenBy(len(e.seenBy(true)) > 0)
	seen, local := mappings[0], e.socket.LocalAddr().(*net.UDPAddr).AddrPort()
	f := finding{Check: "stun", Verdict: good, Detail: fmt.Sprintf("seen as %v; ", seen)}
	switch {
	case slices.ContainsFunc(mappings, func(other netip.AddrPort) bool { return other != seen }):
		f.Verdict, f.Detail, f.Remedy = limited, f.Detail+"the router uses another port for each destination (symmetric NAT)", remedy
	case !isElsewhere(seen.Addr().String()):
		f.Detail += "no router translates the address"
	case len(mappings) > 1:
		f.Detail += "the router keeps one port for every destination, so direct links should work"
	case seen.Port() == local.Port():
		f.Detail += "the router kept the port, so direct links should work"
	default:
		f.Verdict, f.Detail = limited, f.Detail+"the router changed the port, and one server cannot tell whether it does so for each destination"
		f.Remedy = "Give a second --stun to find out."
	}
	if len(silent) > 0 {
		f.Verdict, f.Detail = limited, f.Detail+"; no answer from "+strings.Join(silent, ", ")
		f.Remedy = strings.TrimSpace(f.Remedy + " Check or drop the silent server; it delays nobody.")
	}
	return f
}

func dialRelay(ctx context.Context, server transport.ICEServer) (net.PacketConn, error) {
	if !server.TCP {
		return listenUDP()
	}
	dialer := &net.Dialer{Timeout: dialTime}
	dial := dialer.DialContext
	if server.Scheme == "turns" {
		dial = (&tls.Dialer{NetDialer: dialer}).DialContext
	}
	conn, err := dial(ctx, "tcp", server.Address)
	if err != nil {
		return nil, err
	}
	return turn.NewSTUNConn(conn), nil
}

// checkRelay opens a relay and, once reflected says that STUN is over, sends to it from outside.
func (e *examination) checkRelay(ctx context.Context, server transport.ICEServer, reflected func()) finding {
	failed := func(err error) finding {
		remedy := "Check that the server runs, and that its port is open both there and here."
		switch text := err.Error(); { // pion's errors have no types
		case strings.Contains(text, "retransmissions"):
			err = errors.New("it did not answer")
		case strings.Contains(text, "error 401"):
			remedy = "It refuses the credentials: check them, or the tracker's --turn-secret and both clocks."
		case strings.Contains(text, "error 486"):
			remedy = "It is full: raise --turn-relays."
		}
		return finding{"turn", broken, fmt.Sprintf("%v gave no relay: %v", server, err), remedy}
	}
	socket, err := dialRelay(ctx, server)
	if err != nil {
		return failed(err)
	}
	defer socket.Close() //nolint:errcheck // it is only a socket
	client, err := newTURNClient(socket, server)
	if err != nil {
		return failed(err)
	}
	defer client.Close()
	relay, err := client.AllocateWithContext(ctx)
	if err != nil {
		return failed(err)
	}
	defer relay.Close() //nolint:errcheck // it lapses anyway

	reflected()
	switch err := e.probe(client, relay); {
	case errors.Is(err, errCannotProbe):
		return finding{"turn", good, fmt.Sprintf("%v gave a relay at %v, which cannot be tried from here", server, relay.LocalAddr()), ""}
	case err != nil:
		return finding{"turn", broken, fmt.Sprintf("%v gave a relay at %v, which nothing reaches", server, relay.LocalAddr()),
			"Open the server's --turn-ports in its firewall, and check its --turn-ip."}
	}
	return finding{"turn", good, fmt.Sprintf("%v relays, at %v", server, relay.LocalAddr()), ""}
}

var errCannotProbe = errors.New("this machine has no UDP, or an address that the server will not relay for")

// probe also learns how the router maps the socket for one more destination.
func (e *examination) probe(client *turn.Client, relay net.PacketConn) (err error) {
	mappings := e.seenBy(relay.LocalAddr().(*net.UDPAddr).IP.To4() != nil)
	if len(mappings) == 0 || client.CreatePermission(net.UDPAddrFromAddrPort(mappings[0])) != nil {
		return errCannotProbe
	}
	for range probeCount {
		_, _ = e.socket.WriteTo([]byte("peerfray doctor"), relay.LocalAddr()) // a failure is one more loss
		_ = relay.SetReadDeadline(time.Now().Add(probeEvery))                 // pion's never fails
		var from net.Addr
		if _, from, err = relay.ReadFrom(make([]byte, 64)); err == nil {
			e.note(from)
			break
		}
	}
	return err
}
