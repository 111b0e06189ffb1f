package signal

import "syscall"

// smallSegment makes packets of 576 bytes, which every IPv4 path carries.
const smallSegment = 536

// limitSegments has both ends of a connection send small packets. On a path that drops large ones
// in silence, Linux would repeat the same packet for ever. Signalling is too little for it to cost.
func limitSegments(_, _ string, socket syscall.RawConn) error {
	return socket.Control(func(fd uintptr) {
		_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, smallSegment) // most paths do without
	})
}
