package rtc

import "strings"

// attribute returns the value of a description's first attribute of a name, or "".
func attribute(sdp, name string) string { //nolint:unparam // any attribute is read alike
	for line := range strings.Lines(sdp) {
		if value, found := strings.CutPrefix(line, "a="+name+":"); found {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// withoutEchoedInit removes an answer's claim to SNAP if it only repeats the offer's. libdatachannel
// 0.24 copies attributes that it does not know, and then waits for the handshake that SNAP skips.
func withoutEchoedInit(answer, offer string) string {
	init := attribute(offer, "sctp-init")
	if init == "" {
		return answer
	}
	var kept strings.Builder
	for line := range strings.Lines(answer) {
		if attribute(line, "sctp-init") != init {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
