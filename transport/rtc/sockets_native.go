//go:build !js

package rtc

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"
)

const (
	// socketBuffer holds a whole MAIN window, with the kernel's overhead for each datagram.
	socketBuffer = 1 << 20
	// A link asks a TURN server for a relay only if it has not connected after udpRelayWait,
	// and over TCP only after tcpRelayWait. pion keeps every relay for the life of the link,
	// used or not, and stops all its checks while it awaits a TURN server's answer.
	udpRelayWait = 500 * time.Millisecond
	tcpRelayWait = 1500 * time.Millisecond
)

// sockets opens all that pion needs for one link, so that each is bound and impaired as
// configured, and so that closing the link waits for no name server or dead ICE server.
type sockets struct {
	*systemNet
	link *link
	bind netip.Addr

	ctx    context.Context // ends with the link
	cancel context.CancelFunc
	mutex  sync.Mutex
	opened []io.Closer
}

func newSockets(l *link) (*sockets, error) {
	system, err := newSystemNet()
	if err != nil {
		return nil, err
	}
	s := &sockets{systemNet: system, link: l, bind: bindAddress(&l.network.config)}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s, nil
}

func bindAddress(config *Config) netip.Addr {
	if bind := config.Bind.Unmap(); bind.IsValid() && !bind.IsUnspecified() {
		return bind
	}
	return netip.IPv4Unspecified()
}

// family turns "udp" or "tcp" into the network that the bound address belongs to.
func family(protocol string, bind netip.Addr) string {
	if bind.Is6() {
		return protocol + "6"
	}
	return protocol + "4"
}

func listenUDP(config *Config, port uint16) (udpConn, error) {
	bind := bindAddress(config)
	socket, err := net.ListenUDP(family("udp", bind), net.UDPAddrFromAddrPort(netip.AddrPortFrom(bind, port)))
	if err != nil {
		return nil, err
	}
	_ = socket.SetReadBuffer(socketBuffer) // the system may cap it, which costs only speed
	return impair(socket, config.Lag, config.Loss), nil
}

func (s *sockets) keep(socket io.Closer) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.ctx.Err() != nil {
		return errors.Join(net.ErrClosed, socket.Close())
	}
	s.opened = append(s.opened, socket)
	return nil
}

func (s *sockets) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.cancel()
	for _, socket := range s.opened {
		_ = socket.Close() // pion has closed most of them
	}
	return nil
}

var errNoRelayNeeded = errors.New("the link has connected without this relay")

// awaitNeed counts from when the two ends can first try each other.
func (s *sockets) awaitNeed(wait time.Duration) error {
	if s.link.relayOnly {
		wait -= udpRelayWait
	}
	if wait == 0 {
		return nil
	}
	select {
	case <-s.link.answered:
	case <-s.ctx.Done():
		return net.ErrClosed
	}
	select {
	case <-time.After(wait):
		return nil
	case <-s.link.routed:
		return errNoRelayNeeded
	case <-s.ctx.Done():
		return net.ErrClosed
	}
}

// ListenUDP is how pion opens a socket for STUN.
func (s *sockets) ListenUDP(string, *net.UDPAddr) (udpConn, error) {
	socket, err := listenUDP(&s.link.network.config, 0)
	if err != nil {
		return nil, err
	}
	return socket, s.keep(socket)
}

// ListenPacket is how pion opens a socket for TURN over UDP.
func (s *sockets) ListenPacket(string, string) (net.PacketConn, error) {
	if err := s.awaitNeed(udpRelayWait); err != nil {
		return nil, err
	}
	return s.ListenUDP("", nil)
}

// DialTCP is how pion opens a connection for TURN over TCP or TLS.
func (s *sockets) DialTCP(_ string, _, server *net.TCPAddr) (tcpConn, error) {
	if err := s.awaitNeed(tcpRelayWait); err != nil {
		return nil, err
	}
	dialer := net.Dialer{LocalAddr: net.TCPAddrFromAddrPort(netip.AddrPortFrom(s.bind, 0))}
	conn, err := dialer.DialContext(s.ctx, family("tcp", s.bind), server.String())
	if err != nil {
		return nil, err
	}
	return conn.(*net.TCPConn), s.keep(conn)
}

func (s *sockets) ResolveUDPAddr(network, address string) (*net.UDPAddr, error) {
	resolved, err := s.resolve(network, "udp", address)
	return net.UDPAddrFromAddrPort(resolved), err
}

func (s *sockets) ResolveTCPAddr(network, address string) (*net.TCPAddr, error) {
	resolved, err := s.resolve(network, "tcp", address)
	return net.TCPAddrFromAddrPort(resolved), err
}

func (s *sockets) resolve(network, protocol, address string) (netip.AddrPort, error) {
	if network != protocol && network != family(protocol, s.bind) {
		return netip.AddrPort{}, net.UnknownNetworkError(network)
	}
	host, service, err := net.SplitHostPort(address)
	if err != nil {
		return netip.AddrPort{}, err
	}
	port, err := net.DefaultResolver.LookupPort(s.ctx, protocol, service)
	if err != nil {
		return netip.AddrPort{}, err
	}
	found, err := net.DefaultResolver.LookupNetIP(s.ctx, family("ip", s.bind), host)
	if err != nil {
		return netip.AddrPort{}, err
	}
	return netip.AddrPortFrom(found[0].Unmap(), uint16(port)), nil
}
