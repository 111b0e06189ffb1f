package rtc

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// The places of a candidate's fields (RFC 8839, section 5.1).
const (
	addressField = 4
	portField    = 5
	typeField    = 7
)

// relayOf returns the host:port of a candidate that is a TURN server's, or "".
func relayOf(candidate string) string {
	fields := strings.Fields(candidate)
	if len(fields) <= typeField || fields[typeField] != "relay" {
		return ""
	}
	return net.JoinHostPort(fields[addressField], fields[portField])
}

// withoutOrigin blanks the address from which a relay was asked for. No check needs it.
func withoutOrigin(candidate string) string {
	fields := strings.Fields(candidate)
	for name, blank := range map[string]string{"raddr": "0.0.0.0", "rport": "0"} {
		if at := slices.Index(fields, name); at >= 0 && at+1 < len(fields) {
			fields[at+1] = blank
		}
	}
	return strings.Join(fields, " ")
}

// forwardedCandidate describes a port that a router forwards, as STUN would have found it.
func forwardedCandidate(public netip.AddrPort) string {
	const reflexivePriority = 100<<24 | 65535<<8 | 255 // RFC 8445, section 5.1.2
	return fmt.Sprintf("candidate:1 1 udp %d %s %d typ srflx raddr 0.0.0.0 rport 0", reflexivePriority, public.Addr(), public.Port())
}
