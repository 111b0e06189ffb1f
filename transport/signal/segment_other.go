//go:build !linux && !js

package signal

import "syscall"

// limitSegments leaves the size of packets to the system.
func limitSegments(string, string, syscall.RawConn) error { return nil }
