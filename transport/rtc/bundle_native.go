//go:build !js

package rtc

import (
	"net"
	"sync"
	"time"
)

const (
	// dtlsData is the first byte of a DTLS record of application data.
	dtlsData = 23
	// ackRecord is the size of a record that holds only an SCTP acknowledgement with no gaps, under
	// the wordier of the two ciphers. Any that holds a packet of ours is longer.
	ackRecord = 65
	// ackWait is how long one waits for company: a tick at the default rate. SCTP allows 200 ms.
	ackWait = 36 * time.Millisecond
	// bundleLimit keeps a datagram within what IPv6 promises to carry.
	bundleLimit = 1232
)

// bundler is a socket that sends SCTP's acknowledgements in the same datagram as the next record.
// pion gives each its own, and they are a third of all that a peer sends. A datagram may hold
// several records (RFC 6347, section 4.1.1).
type bundler struct {
	net.PacketConn

	mutex sync.Mutex
	held  []byte
	to    *net.UDPAddr
	timer *time.Timer
}

func bundleAcks(socket net.PacketConn) *bundler {
	b := &bundler{PacketConn: socket}
	b.timer = time.AfterFunc(time.Hour, func() {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.release()
	})
	b.timer.Stop()
	return b
}

func (b *bundler) WriteTo(record []byte, address net.Addr) (int, error) {
	to, isUDP := address.(*net.UDPAddr)
	if !isUDP || len(record) == 0 || record[0] != dtlsData {
		return b.PacketConn.WriteTo(record, address)
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if len(b.held) > 0 && (b.to.AddrPort() != to.AddrPort() || len(b.held)+len(record) > bundleLimit) {
		b.release()
	}
	switch {
	case len(b.held) > 0:
		b.held = append(b.held, record...)
		b.release()
	case len(record) <= ackRecord:
		b.held, b.to = append(b.held, record...), to
		b.timer.Reset(ackWait)
	default:
		return b.PacketConn.WriteTo(record, address)
	}
	return len(record), nil
}

func (b *bundler) release() {
	if len(b.held) > 0 {
		b.timer.Stop()
		_, _ = b.PacketConn.WriteTo(b.held, b.to) // a failure is one more loss
		b.held = b.held[:0]
	}
}

// Close sends what is held first, since SCTP's goodbye is as short as an acknowledgement.
func (b *bundler) Close() error {
	b.mutex.Lock()
	b.release()
	b.mutex.Unlock()
	return b.PacketConn.Close()
}
