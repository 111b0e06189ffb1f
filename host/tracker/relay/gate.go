package relay

import (
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"
)

const (
	// unusedTime is how long a TCP connection may go without a relay.
	unusedTime = 10 * time.Second
	// acceptPause is the wait after a failure such as running out of files.
	acceptPause = 100 * time.Millisecond
)

// gate is the TCP listener. pion itself would keep any number of connections for ever, and
// stop accepting for good at the first error.
type gate struct {
	net.Listener
	limit int

	mutex sync.Mutex
	conns map[netip.AddrPort]net.Conn
	hosts map[netip.Addr]int
}

func (g *gate) Accept() (net.Conn, error) {
	for {
		switch conn, err := g.Listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return nil, err
		case err != nil:
			time.Sleep(acceptPause)
		case g.admit(conn):
			return &gatedConn{Conn: conn, gate: g}, nil
		default:
			_ = conn.Close()
		}
	}
}

func (g *gate) admit(conn net.Conn) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	client := addrPortOf(conn.RemoteAddr())
	if len(g.conns) >= g.limit || g.hosts[client.Addr()] >= maxPerHost || g.conns[client] != nil {
		return false
	}
	g.conns[client] = conn
	add(g.hosts, client.Addr(), 1)
	_ = conn.SetDeadline(time.Now().Add(unusedTime)) // it fails only if the connection has closed
	return true
}

func (g *gate) setRelaying(client netip.AddrPort, relaying bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	var deadline time.Time
	if !relaying {
		deadline = time.Now().Add(unusedTime)
	}
	if conn := g.conns[client]; conn != nil {
		_ = conn.SetDeadline(deadline) // it fails only if the connection has closed
	}
}

func (g *gate) Close() error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, conn := range g.conns {
		_ = conn.Close()
	}
	return g.Listener.Close()
}

type gatedConn struct {
	net.Conn
	gate *gate
}

func (c *gatedConn) Close() error {
	c.gate.mutex.Lock()
	defer c.gate.mutex.Unlock()
	if client := addrPortOf(c.RemoteAddr()); c.gate.conns[client] == c.Conn {
		delete(c.gate.conns, client)
		add(c.gate.hosts, client.Addr(), -1)
	}
	return c.Conn.Close()
}
