// Package relay is a tracker's own STUN and TURN server.
//
// It relays UDP for the peers of live matches, within limits, and never into private networks
// unless told to. They reach it by UDP, TCP or TLS, over IPv4 or IPv6. It cannot read what it carries.
package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/pion/logging"
	"github.com/pion/stun/v4"
	"github.com/pion/turn/v5"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

const (
	realm = "peerfray"
	// tendEvery is how often the server looks for new addresses, and for matches that are over.
	tendEvery = time.Second
)

// TURN configures relaying.
type TURN struct {
	// Address is where the internet reaches this machine.
	Address netip.Addr
	// OtherAddress, if set, is the same in the other family. A relay is IPv4 unless its client asks
	// otherwise or the server has only IPv6, so that players of either family reach each other's.
	OtherAddress netip.Addr
	// TLS, if set, gives clients' TLS connections. The server closes it.
	TLS net.Listener
	// Relays take ports from FirstPort to LastPort.
	FirstPort, LastPort uint16
	// Allowed are networks that relays may reach although they are not public.
	Allowed []netip.Prefix

	Secret Secret
	// Live reports whether a match goes on.
	Live func(msgs.Code) bool

	MaxRelays int
	// PeerRate and TotalRate are bytes a second, both directions together. More is dropped.
	PeerRate, TotalRate int
}

func (t *TURN) addresses() []netip.Addr {
	return slices.DeleteFunc([]netip.Addr{t.Address, t.OtherAddress}, func(a netip.Addr) bool { return !a.IsValid() })
}

// addressIn takes "udp4" or "udp6", and returns the zero address if the server has none there.
func (t *TURN) addressIn(network string) netip.Addr {
	for _, address := range t.addresses() {
		if address.Is4() == (network == "udp4") {
			return address
		}
	}
	return netip.Addr{}
}

// Server answers STUN over UDP and, if configured, TURN over UDP, TCP and TLS. It must be closed.
type Server struct {
	bound   netip.AddrPort
	machine machine
	relays  *relays // nil without TURN

	streams *turn.Server // for TCP and TLS; nil without TURN
	// Each address has a UDP socket of its own. One socket for all would answer from the machine's
	// first address, and the router of a player who had asked another would drop that.
	datagrams map[netip.Addr]*turn.Server

	cancel  context.CancelFunc
	tending sync.WaitGroup
}

// Listen starts a server. With no config it relays nothing. If the address has no particular host,
// it serves on every address that the machine has or gains.
func Listen(address string, config *TURN) (*Server, error) {
	s := &Server{datagrams: map[netip.Addr]*turn.Server{}}
	if err := s.machine.look(); err != nil {
		return nil, fmt.Errorf("listing this machine's addresses: %w", err)
	}
	socket, listener, err := listen(address, config != nil)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	if s.bound, s.cancel = addrPortOf(socket.LocalAddr()), cancel; config != nil {
		s.relays = newRelays(config, &s.machine, s.bound.Addr())
		if err := s.serveStreams(listener, config.TLS); err != nil {
			return nil, errors.Join(err, socket.Close(), listener.Close())
		}
	}
	if s.bound.Addr().IsUnspecified() {
		err = socket.Close() // it has shown that the port is free
		s.followAddresses()
	} else {
		err = s.serveDatagrams(socket)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	s.tending.Go(func() { s.tend(ctx) })
	return s, nil
}

// listen takes one port number for UDP and TCP. If any will do, the first may not be free for both.
func listen(address string, tcp bool) (socket net.PacketConn, listener net.Listener, err error) {
	const tries = 10
	for range tries {
		if socket, err = net.ListenPacket("udp", address); err != nil || !tcp {
			return socket, nil, err
		}
		if listener, err = net.Listen("tcp", socket.LocalAddr().String()); err == nil {
			return socket, listener, nil
		}
		_ = socket.Close()
	}
	return nil, nil, err
}

func (s *Server) settings() turn.ServerConfig {
	settings := turn.ServerConfig{Realm: realm, LoggerFactory: &logging.DefaultLoggerFactory{Writer: io.Discard}}
	if r := s.relays; r != nil {
		settings.AuthHandler, settings.QuotaHandler = r.authenticate, r.hasRoomFor
		settings.StrictAddressFamily = r.config.addressIn("udp4").IsValid() // which makes IPv4 the default
		settings.EventHandler = turn.EventHandler{
			OnAllocationCreated: func(client, _ net.Addr, _, _, _ string, _ net.Addr, _ int) { r.countClient(client, 1) },
			OnAllocationDeleted: func(client, _ net.Addr, _, _, _ string) { r.countClient(client, -1) },
		}
	}
	return settings
}

func (s *Server) serveStreams(listeners ...net.Listener) (err error) {
	settings, r := s.settings(), s.relays
	for _, listener := range listeners {
		if listener != nil {
			settings.ListenerConfigs = append(settings.ListenerConfigs,
				turn.ListenerConfig{Listener: gatedListener{listener, r.gate}, RelayAddressGenerator: r, PermissionHandler: r.permit})
		}
	}
	s.streams, err = turn.NewServer(settings)
	return err
}

func (s *Server) serveDatagrams(socket net.PacketConn) error {
	settings, udp := s.settings(), turn.PacketConnConfig{PacketConn: transport.SkipOversized(socket)}
	if s.relays != nil {
		udp.RelayAddressGenerator, udp.PermissionHandler = s.relays, s.relays.permit
	}
	settings.PacketConnConfigs = []turn.PacketConnConfig{udp}
	server, err := turn.NewServer(settings)
	if err != nil {
		return errors.Join(err, socket.Close())
	}
	s.datagrams[addrPortOf(socket.LocalAddr()).Addr()] = server
	return nil
}

// followAddresses tries again next time for an address that cannot be bound, as a new IPv6 one cannot.
func (s *Server) followAddresses() {
	for address, server := range s.datagrams {
		if !s.machine.has(address) {
			_ = server.Close() // it only closes sockets
			delete(s.datagrams, address)
		}
	}
	for _, address := range s.machine.all() {
		if s.datagrams[address] != nil || address.Is6() && address.IsLinkLocalUnicast() {
			continue
		}
		if socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(address, s.bound.Port()))); err == nil {
			_ = s.serveDatagrams(socket)
		}
	}
}

func (s *Server) tend(ctx context.Context) {
	for {
		select {
		case <-time.After(tendEvery):
		case <-ctx.Done():
			return
		}
		if s.machine.look() == nil && s.bound.Addr().IsUnspecified() {
			s.followAddresses()
		}
		if s.relays != nil {
			s.relays.reap(s.relays.config.Live)
		}
	}
}

func (r *relays) permit(_ net.Addr, peer net.IP) bool {
	address, _ := netip.AddrFromSlice(peer) // the zero address is refused
	return r.filter.permitsHost(address)
}

// authenticate lets expired credentials keep a relay that they opened, for as long as its match
// lasts: WebRTC has no way to give new ones to a link that is open.
func (r *relays) authenticate(request *turn.RequestAttributes) (id string, key []byte, ok bool) {
	who, expires, ok := parseUsername(request.Username)
	if !ok || request.Method == stun.MethodAllocate && time.Now().After(expires) || !r.config.Live(who.code()) {
		return "", nil, false
	}
	return string(who), turn.GenerateAuthKey(request.Username, request.Realm, r.config.Secret.password(request.Username)), true
}

// Servers returns the server's UDP and TCP URLs at a host, without credentials.
func (s *Server) Servers(host string) []transport.ICEServer {
	address := net.JoinHostPort(host, strconv.Itoa(int(s.bound.Port())))
	if s.relays == nil {
		return []transport.ICEServer{{Scheme: "stun", Address: address}}
	}
	// Clients use a TURN server that they reach by UDP for STUN too.
	return []transport.ICEServer{{Scheme: "turn", Address: address}, {Scheme: "turn", Address: address, TCP: true}}
}

// Stats describe relaying. The byte counts only grow.
type Stats struct {
	Relays                     int
	RelayedBytes, DroppedBytes uint64
}

// Stats returns the figures as they are now. A nil server has none.
func (s *Server) Stats() Stats {
	if s == nil || s.relays == nil {
		return Stats{}
	}
	return Stats{len(s.relays.all()), s.relays.relayed.Load(), s.relays.dropped.Load()}
}

// Close ends every relay.
func (s *Server) Close() {
	s.cancel()
	s.tending.Wait()
	for _, server := range s.datagrams {
		_ = server.Close() // it only closes sockets
	}
	if s.relays != nil {
		_ = s.streams.Close()
		s.relays.gate.closeAll()
		s.relays.reap(func(msgs.Code) bool { return false })
	}
}
