package rtc

import "strings"

// sctpInit returns the value of the attribute with which a description offers SNAP, or "".
func sctpInit(sdp string) string {
	for line := range strings.Lines(sdp) {
		if value, found := strings.CutPrefix(line, "a=sctp-init:"); found {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// withoutEchoedInit removes an answer's claim to SNAP if it only repeats the offer's. libdatachannel
// 0.24 copies attributes that it does not know, and then waits for the handshake that SNAP skips.
func withoutEchoedInit(answer, offer string) string {
	init := sctpInit(offer)
	if init == "" {
		return answer
	}
	var kept strings.Builder
	for line := range strings.Lines(answer) {
		if sctpInit(line) != init {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
