// Package relay is a tracker's own STUN and TURN server.
//
// It relays UDP over IPv4 for the peers of live matches, within limits, and never into private
// networks unless told to. It cannot read what it carries.
package relay

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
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
	// reapEvery is how often the relays of matches that are over are closed.
	reapEvery = time.Second
)

// TURN configures relaying.
type TURN struct {
	// Address is where the internet reaches this machine.
	Address netip.Addr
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

// Server answers STUN over UDP and, if configured, TURN over UDP and TCP. It must be closed.
type Server struct {
	server *turn.Server
	port   int
	relays *relays // nil without TURN

	cancel  context.CancelFunc
	reaping sync.WaitGroup
}

// Listen starts a server. With no config it relays nothing.
func Listen(address string, config *TURN) (*Server, error) {
	socket, listener, err := listen(address, config != nil)
	if err != nil {
		return nil, err
	}
	bound := socket.LocalAddr().(*net.UDPAddr).AddrPort()
	s := &Server{port: int(bound.Port())}
	settings := turn.ServerConfig{
		Realm: realm, LoggerFactory: &logging.DefaultLoggerFactory{Writer: io.Discard},
		PacketConnConfigs: []turn.PacketConnConfig{{PacketConn: socket}},
	}
	if config != nil {
		s.relays = newRelays(config, bound.Addr())
		s.relays.configure(&settings, listener)
	}
	if s.server, err = turn.NewServer(settings); err != nil {
		if listener != nil {
			_ = listener.Close()
		}
		return nil, errors.Join(err, socket.Close())
	}
	var ctx context.Context
	if ctx, s.cancel = context.WithCancel(context.Background()); s.relays != nil {
		s.reaping.Go(func() { s.relays.reapUntil(ctx) })
	}
	return s, nil
}

// listen takes one port number for UDP and TCP. If any will do, the first may not be free for both.
func listen(address string, tcp bool) (socket net.PacketConn, listener net.Listener, err error) {
	const tries = 10
	for range tries {
		if socket, err = net.ListenPacket("udp4", address); err != nil || !tcp {
			return socket, nil, err
		}
		if listener, err = net.Listen("tcp4", socket.LocalAddr().String()); err == nil {
			return socket, listener, nil
		}
		_ = socket.Close()
	}
	return nil, nil, err
}

func (r *relays) configure(settings *turn.ServerConfig, listener net.Listener) {
	permit := func(_ net.Addr, peer net.IP) bool {
		address, _ := netip.AddrFromSlice(peer) // the zero address is refused
		return r.filter.permitsHost(address)
	}
	r.gate = &gate{Listener: listener, limit: r.config.MaxRelays, conns: map[netip.AddrPort]net.Conn{}, hosts: map[netip.Addr]int{}}
	udp := &settings.PacketConnConfigs[0]
	udp.RelayAddressGenerator, udp.PermissionHandler = r, permit
	settings.ListenerConfigs = []turn.ListenerConfig{{Listener: r.gate, RelayAddressGenerator: r, PermissionHandler: permit}}
	settings.AuthHandler, settings.QuotaHandler = r.authenticate, r.hasRoomFor
	settings.EventHandler = turn.EventHandler{
		OnAllocationCreated: func(client, _ net.Addr, _, _, _ string, _ net.Addr, _ int) { r.countClient(client, 1) },
		OnAllocationDeleted: func(client, _ net.Addr, _, _, _ string) { r.countClient(client, -1) },
	}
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

// Servers returns the server's URLs at a host, without credentials.
func (s *Server) Servers(host string) []transport.ICEServer {
	address := net.JoinHostPort(host, strconv.Itoa(s.port))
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
	s.reaping.Wait()
	_ = s.server.Close() // it only closes sockets
}
