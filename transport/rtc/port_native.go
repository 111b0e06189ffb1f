//go:build !js

package rtc

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/pion/stun/v4"
	"golang.org/x/time/rate"
)

const (
	// maxDatagram is above what WebRTC sends, and maxTenantQueue holds a whole MAIN window.
	maxDatagram    = 2048
	maxTenantQueue = 512
	// A link has a few far addresses. The limit stops forged ones from growing the table.
	maxFarAddresses = 16
	// reflectRate bounds the STUN answers to strangers, which a forged sender could aim at
	// anyone. A player who joins a full match asks for some thirty.
	reflectRate = 100
)

// sharedPort carries every link on one UDP port, which a router can forward. It also answers
// plain STUN requests, so that guests can link to each other with no other server.
//
// pion's own mux gives a far address to whichever link wrote to it last, so a link cannot be
// replaced while the broken one lives. Here, ICE checks go to the link that they name, and all
// else to the newest link that the far address has checked.
type sharedPort struct {
	socket    net.PacketConn
	reflected *rate.Limiter
	reader    sync.WaitGroup

	mutex   sync.Mutex
	tenants map[string]*tenant // by ICE username fragment
	owners  map[netip.AddrPort]*tenant
	rented  uint64
}

// openSharedPort returns nil if each link is to have a socket of its own.
func openSharedPort(config *Config) (*sharedPort, error) {
	if !config.Public.IsValid() {
		return nil, nil
	}
	socket, err := listenUDP(config, config.Public.Port())
	if err != nil {
		return nil, fmt.Errorf("opening the forwarded UDP port: %w", err)
	}
	p := &sharedPort{
		socket: socket, reflected: rate.NewLimiter(reflectRate, reflectRate),
		tenants: map[string]*tenant{}, owners: map[netip.AddrPort]*tenant{},
	}
	p.reader.Go(p.read)
	return p, nil
}

func (p *sharedPort) close() {
	if p != nil {
		_ = p.socket.Close()
		p.reader.Wait()
	}
}

func (p *sharedPort) read() {
	buffer := make([]byte, maxDatagram)
	for {
		if n, from, err := p.socket.ReadFrom(buffer); err == nil {
			p.route(datagram{data: bytes.Clone(buffer[:n]), peer: from})
		} else if errors.Is(err, net.ErrClosed) {
			return
		}
	}
}

func (p *sharedPort) route(d datagram) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	from, message := addrPortOf(d.peer), &stun.Message{Raw: d.data}
	var username stun.Username
	switch {
	case !stun.IsMessage(d.data) || message.Decode() != nil:
		p.owners[from].deliver(d)
	case message.Type != stun.BindingRequest:
		for _, t := range p.tenants { // an answer names no link, and only the one that asked heeds it
			t.deliver(d)
		}
	case username.GetFrom(message) != nil:
		p.reflect(message, from)
	default:
		fragment, _, _ := strings.Cut(username.String(), ":")
		t := p.tenants[fragment]
		if owner := p.owners[from]; t != nil && t.addresses < maxFarAddresses && (owner == nil || owner.number < t.number) {
			p.owners[from] = t
			t.addresses++
		}
		t.deliver(d)
	}
}

func (p *sharedPort) reflect(request *stun.Message, from netip.AddrPort) {
	answer, err := stun.Build(request, stun.BindingSuccess, &stun.XORMappedAddress{IP: from.Addr().AsSlice(), Port: int(from.Port())})
	if err == nil && p.reflected.Allow() {
		_, _ = p.socket.WriteTo(answer.Raw, net.UDPAddrFromAddrPort(from)) // it will ask again
	}
}

// tenant is one link's view of a shared port.
type tenant struct {
	port      *sharedPort
	fragment  string
	number    uint64 // a newer link's is higher
	addresses int    // that it has been given

	inbox     chan datagram
	closed    chan struct{}
	closeOnce sync.Once
}

func (p *sharedPort) rent() *tenant {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.rented++
	t := &tenant{port: p, fragment: rand.Text(), number: p.rented, inbox: make(chan datagram, maxTenantQueue), closed: make(chan struct{})}
	p.tenants[t.fragment] = t
	return t
}

func (t *tenant) deliver(d datagram) {
	if t != nil {
		select {
		case t.inbox <- d:
		default:
		}
	}
}

func (t *tenant) ReadFrom(buffer []byte) (int, net.Addr, error) {
	select {
	case d := <-t.inbox:
		return copy(buffer, d.data), d.peer, nil
	case <-t.closed:
		return 0, nil, net.ErrClosed
	}
}

// WriteTo keeps a displaced link quiet, or its records would land in its successor's handshake.
func (t *tenant) WriteTo(data []byte, to net.Addr) (int, error) {
	t.port.mutex.Lock()
	owner := t.port.owners[addrPortOf(to)]
	t.port.mutex.Unlock()
	if owner != nil && owner.number > t.number && !stun.IsMessage(data) {
		return len(data), nil
	}
	return t.port.socket.WriteTo(data, to)
}

func (t *tenant) Close() error {
	t.closeOnce.Do(func() { close(t.closed) })
	t.port.mutex.Lock()
	defer t.port.mutex.Unlock()
	delete(t.port.tenants, t.fragment)
	maps.DeleteFunc(t.port.owners, func(_ netip.AddrPort, owner *tenant) bool { return owner == t })
	return nil
}

func (t *tenant) LocalAddr() net.Addr { return t.port.socket.LocalAddr() }

// pion sets deadlines only to free a blocked write, and would do so for every link at once.
func (*tenant) SetDeadline(time.Time) error      { return nil }
func (*tenant) SetReadDeadline(time.Time) error  { return nil }
func (*tenant) SetWriteDeadline(time.Time) error { return nil }
