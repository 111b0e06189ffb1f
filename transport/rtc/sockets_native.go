//go:build !js

package rtc

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"
)

const (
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
	bind netip.Addr // zero for every address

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
	s := &sockets{systemNet: system, link: l, bind: l.network.config.bound()}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s, nil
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

// ListenUDP is how pion opens a socket for STUN, which may then carry the link.
func (s *sockets) ListenUDP(string, *net.UDPAddr) (udpConn, error) {
	socket, err := listenUDP(&s.link.network.config, 0)
	if err != nil {
		return nil, err
	}
	return layered{socket, splitLarge(socket, s.link.splits.Load)}, s.keep(socket)
}

// layered is a socket whose datagrams pass through a layer above it.
type layered struct {
	udpConn
	layer net.PacketConn
}

func (l layered) ReadFrom(buffer []byte) (int, net.Addr, error) { return l.layer.ReadFrom(buffer) }
func (l layered) WriteTo(data []byte, to net.Addr) (int, error) { return l.layer.WriteTo(data, to) }

// ListenPacket is how pion opens a socket for TURN over UDP.
func (s *sockets) ListenPacket(string, string) (net.PacketConn, error) {
	if err := s.awaitNeed(udpRelayWait); err != nil {
		return nil, err
	}
	socket, err := listenUDP(&s.link.network.config, 0)
	if err != nil {
		return nil, err
	}
	return turnOverUDP{socket}, s.keep(socket)
}

// DialTCP is how pion opens a connection for TURN over TCP or TLS.
func (s *sockets) DialTCP(_ string, _, server *net.TCPAddr) (tcpConn, error) {
	if err := s.awaitNeed(tcpRelayWait); err != nil {
		return nil, err
	}
	dialer := net.Dialer{LocalAddr: net.TCPAddrFromAddrPort(netip.AddrPortFrom(s.bind, 0))}
	conn, err := dialer.DialContext(s.ctx, "tcp", server.String())
	if err != nil {
		return nil, err
	}
	return turnOverTCP{conn.(*net.TCPConn)}, s.keep(conn)
}

// pion asks for a relay of the family of its socket's address. These two say IPv4 whatever they
// use, which asks for the server's default, so that a player with only IPv6 gets a relay that
// players with only IPv4 can reach.
type (
	turnOverUDP struct{ net.PacketConn }
	turnOverTCP struct{ tcpConn }
)

func (c turnOverUDP) LocalAddr() net.Addr {
	return &net.UDPAddr{IP: net.IPv4zero, Port: c.PacketConn.LocalAddr().(*net.UDPAddr).Port}
}

func (c turnOverTCP) LocalAddr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4zero, Port: c.tcpConn.LocalAddr().(*net.TCPAddr).Port}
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
	version, bound := strings.TrimPrefix(network, protocol), ipVersion(s.bind)
	if version != "" && bound != "" && version != bound {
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
	found, err := net.DefaultResolver.LookupNetIP(s.ctx, "ip"+cmp.Or(version, bound), host)
	if err != nil {
		return netip.AddrPort{}, err
	}
	return netip.AddrPortFrom(found[0].Unmap(), uint16(port)), nil
}
