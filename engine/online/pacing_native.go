//go:build !js

package online

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"

	"golang.org/x/time/rate"
)

const (
	// pacedRate, in bytes a second, is a third of the thinnest uplink that can carry a match. A newcomer's
	// first link fits in the burst, and the rest are through before they expire.
	pacedRate  = 10 << 10
	pacedBurst = 3 << 10
	// writeOverhead is the headers of one segment, and the acknowledgement of the one that it passes on.
	writeOverhead = 2 * 66
	// Echoes and the answers to a host's heartbeats never stop, so they must not pass for a newcomer's
	// signalling, which is longer.
	longestKeepalive = 128
)

// pacedListener spreads out a door's signalling while its owner's uplink is full. The signalling for all of
// a newcomer's links passes the door at once, and on a thin uplink it would hold everybody's packets up
// for half a second.
type pacedListener struct {
	net.Listener
	tight   atomic.Bool
	limiter *rate.Limiter
	unpaid  atomic.Int64 // the paced bytes that the mesh's budget has yet to be told of
}

func newPacedListener(listener net.Listener) *pacedListener {
	return &pacedListener{Listener: listener, limiter: rate.NewLimiter(pacedRate, pacedBurst)}
}

func (l *pacedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &pacedConn{Conn: conn, listener: l}
	c.open, c.cancel = context.WithCancel(context.Background())
	return c, nil
}

// paceSignalling is an [http.Server.ConnState]. It picks the WebSockets that leave this machine: a page
// would take minutes at this pace.
func paceSignalling(conn net.Conn, state http.ConnState) {
	if c, ok := conn.(*pacedConn); ok && state == http.StateHijacked {
		from, to := c.RemoteAddr().(*net.TCPAddr).IP, c.LocalAddr().(*net.TCPAddr).IP
		c.paced.Store(!from.IsLoopback() && !from.Equal(to))
	}
}

type pacedConn struct {
	net.Conn
	listener *pacedListener
	paced    atomic.Bool
	open     context.Context // ends with the connection
	cancel   context.CancelFunc
}

func (c *pacedConn) Write(data []byte) (int, error) {
	if c.paced.Load() && c.listener.tight.Load() && len(data) > longestKeepalive {
		for owed := len(data) + writeOverhead; owed > 0; owed -= pacedBurst {
			if c.listener.limiter.WaitN(c.open, min(owed, pacedBurst)) != nil {
				return 0, net.ErrClosed
			}
		}
		c.listener.unpaid.Add(int64(len(data) + writeOverhead))
	}
	return c.Conn.Write(data)
}

func (c *pacedConn) Close() error {
	c.cancel()
	return c.Conn.Close()
}
