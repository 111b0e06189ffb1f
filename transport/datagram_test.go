package transport

import (
	"errors"
	"net"
	"os"
	"testing"
)

// windowsSocket fails as Windows does for a datagram that does not fit, and is closed once it is empty.
type windowsSocket struct {
	net.PacketConn
	waiting []string
}

func (w *windowsSocket) ReadFrom(buffer []byte) (n int, _ net.Addr, err error) {
	if len(w.waiting) == 0 {
		return 0, nil, net.ErrClosed
	}
	if n = copy(buffer, w.waiting[0]); n < len(w.waiting[0]) {
		err = &net.OpError{Op: "read", Err: os.NewSyscallError("wsarecvfrom", errOversized)}
	}
	w.waiting = w.waiting[1:]
	return n, nil, err
}

func TestOversizedDatagramsAreSkippedAndOtherErrorsAreNot(t *testing.T) {
	socket, buffer := SkipOversized(&windowsSocket{waiting: []string{"too large", "this too", "next"}}), make([]byte, 4)
	if n, _, err := socket.ReadFrom(buffer); err != nil || string(buffer[:n]) != "next" {
		t.Errorf("got %q, %v", buffer[:n], err)
	}
	if _, _, err := socket.ReadFrom(buffer); !errors.Is(err, net.ErrClosed) {
		t.Errorf("a closed socket gave %v", err)
	}
}
