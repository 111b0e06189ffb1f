//go:build !js

package rtc

import (
	"bytes"
	"math/rand/v2"
	"net"
	"sync"
	"time"
)

// maxDelayed is the queue of a lagging socket. Like a router's, it drops when full.
const maxDelayed = 2048

// impaired is a socket that delays and loses what it sends.
type impaired struct {
	udpConn
	lag  time.Duration
	loss float64

	delayed   chan datagram
	done      chan struct{}
	closeOnce sync.Once
	sender    sync.WaitGroup
}

type datagram struct {
	data []byte
	peer net.Addr
	due  time.Time
}

func impair(socket udpConn, lag time.Duration, loss float64) udpConn {
	if lag == 0 && loss == 0 {
		return socket
	}
	c := &impaired{udpConn: socket, lag: lag, loss: loss, delayed: make(chan datagram, maxDelayed), done: make(chan struct{})}
	c.sender.Go(c.send)
	return c
}

func (c *impaired) WriteTo(data []byte, to net.Addr) (int, error) {
	if rand.Float64() >= c.loss {
		select {
		case c.delayed <- datagram{bytes.Clone(data), to, time.Now().Add(c.lag)}:
		default:
		}
	}
	return len(data), nil
}

func (c *impaired) send() {
	for {
		select {
		case d := <-c.delayed:
			select {
			case <-time.After(time.Until(d.due)):
				_, _ = c.udpConn.WriteTo(d.data, d.peer) // a failure is one more loss
			case <-c.done:
				return
			}
		case <-c.done:
			return
		}
	}
}

func (c *impaired) Close() error {
	c.closeOnce.Do(func() { close(c.done) })
	c.sender.Wait()
	return c.udpConn.Close()
}
