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

// gate keeps the accounts of TCP and TLS connections. pion itself would keep any number of them for
// ever, and stop accepting for good at the first error.
type gate struct {
	limit, perHost int

	mutex sync.Mutex
	conns map[netip.AddrPort]net.Conn
	hosts map[netip.Addr]int
}

// gatedListener gives only the connections that its gate admits.
type gatedListener struct {
	net.Listener
	gate *gate
}

func (l gatedListener) Accept() (net.Conn, error) {
	for {
		switch conn, err := l.Listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return nil, err
		case err != nil:
			time.Sleep(acceptPause)
		case l.gate.admit(conn):
			return &gatedConn{Conn: conn, gate: l.gate}, nil
		default:
			_ = conn.Close()
		}
	}
}

func (g *gate) admit(conn net.Conn) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	client := addrPortOf(conn.RemoteAddr())
	if len(g.conns) >= g.limit || g.hosts[hostOf(client)] >= g.perHost || g.conns[client] != nil {
		return false
	}
	g.conns[client] = conn
	add(g.hosts, hostOf(client), 1)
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

// closeAll does not wait for a TLS connection's goodbye: pion closes each when its read fails.
func (g *gate) closeAll() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.limit = 0
	for client, conn := range g.conns {
		_ = conn.SetDeadline(time.Now()) // it fails only if the connection has closed
		delete(g.conns, client)
	}
}

type gatedConn struct {
	net.Conn
	gate *gate
}

func (c *gatedConn) Close() error {
	c.gate.mutex.Lock()
	if client := addrPortOf(c.RemoteAddr()); c.gate.conns[client] == c.Conn {
		delete(c.gate.conns, client)
		add(c.gate.hosts, hostOf(client), -1)
	}
	c.gate.mutex.Unlock()
	return c.Conn.Close()
}
