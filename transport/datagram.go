package transport

import (
	"errors"
	"net"
	"syscall"
)

// errOversized is WSAEMSGSIZE.
const errOversized = syscall.Errno(10040)

// SkipOversized returns a socket that passes over a datagram too large for its reader's buffer.
// Windows fails such a read, where other systems cut the datagram short, and pion stops reading for
// good at any error.
func SkipOversized(socket net.PacketConn) net.PacketConn { return skipping{socket} }

type skipping struct{ net.PacketConn }

func (s skipping) ReadFrom(buffer []byte) (int, net.Addr, error) {
	for {
		if n, from, err := s.PacketConn.ReadFrom(buffer); !errors.Is(err, errOversized) {
			return n, from, err
		}
	}
}
