package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"
)

const (
	// firstLetter parts the two: a STUN message begins with a lower byte, and an HTTP request with a letter.
	firstLetter = 'A'
	// acceptPause is the wait after a failure such as running out of files.
	acceptPause = 100 * time.Millisecond
)

// sharePort sorts a TLS listener's connections into HTTP and TURN, by their first byte. A network
// that passes only port 443 must reach both there, and browsers name no protocol in TURN's handshake.
// Closing the listener ends both.
func sharePort(listener net.Listener) (web, turn net.Listener) {
	ctx, closed := context.WithCancel(context.Background())
	toWeb, toTURN := newBranch(ctx, listener.Addr()), newBranch(ctx, listener.Addr())
	go func() {
		defer closed()
		for {
			switch conn, err := listener.Accept(); {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				time.Sleep(acceptPause)
			default:
				go dispatch(conn.(*tls.Conn), toWeb, toTURN)
			}
		}
	}()
	return toWeb, toTURN
}

func dispatch(conn *tls.Conn, web, turn *branch) {
	const smallestBuffer = 16
	peeked := &peekedConn{conn, bufio.NewReaderSize(conn, smallestBuffer)}
	_ = conn.SetDeadline(time.Now().Add(requestTime)) // it fails only if the connection has closed
	first, err := peeked.reader.Peek(1)
	_ = conn.SetDeadline(time.Time{})
	switch {
	case err != nil:
		_ = conn.Close()
	case first[0] < firstLetter:
		turn.take(peeked)
	default:
		web.take(peeked)
	}
}

// peekedConn is a connection whose first bytes are in a buffer.
type peekedConn struct {
	*tls.Conn
	reader *bufio.Reader
}

func (c *peekedConn) Read(buffer []byte) (int, error) { return c.reader.Read(buffer) }

// branch is a listener for one kind of connection.
type branch struct {
	address net.Addr
	conns   chan net.Conn
	done    <-chan struct{}
	close   context.CancelFunc
}

func newBranch(ctx context.Context, address net.Addr) *branch {
	ctx, cancel := context.WithCancel(ctx)
	return &branch{address, make(chan net.Conn), ctx.Done(), cancel}
}

func (b *branch) take(conn net.Conn) {
	select {
	case b.conns <- conn:
	case <-b.done:
		_ = conn.Close()
	}
}

func (b *branch) Accept() (net.Conn, error) {
	select {
	case conn := <-b.conns:
		return conn, nil
	case <-b.done:
		return nil, net.ErrClosed
	}
}

func (b *branch) Addr() net.Addr { return b.address }
func (b *branch) Close() error   { b.close(); return nil }
