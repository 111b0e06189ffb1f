package mesh

import (
	"time"

	"github.com/peerfray/peerfray/msgs"
)

const (
	pingUnit = 100 * time.Microsecond
	// longestHold keeps an echo well inside the 6.5 s after which ping times wrap.
	longestHold = 2 * time.Second
	// spikeAllowance limits how far one sample can move the estimate. The frames
	// that waited out a pause say nothing about the path.
	spikeAllowance = 100 * time.Millisecond
)

// pings measures a session's round trip from the times that ride with its beats.
type pings struct {
	rtt, jitter time.Duration

	heard   bool
	last    uint16 // the peer's last time
	lastAt  time.Duration
	samples int
}

func (p *pings) next(now time.Duration) msgs.Ping {
	ping := msgs.Ping{Sent: uint16(now / pingUnit)}
	if held := now - p.lastAt; p.heard && held < longestHold {
		ping.Echo = p.last + uint16(held/pingUnit)
	}
	return ping
}

// receive returns the round trip that a ping shows, and smooths it as TCP does (RFC 6298).
func (p *pings) receive(ping msgs.Ping, now time.Duration) (rtt time.Duration, measured bool) {
	p.heard, p.last, p.lastAt = true, ping.Sent, now
	rtt = time.Duration(int16(uint16(now/pingUnit)-ping.Echo)) * pingUnit
	if ping.Echo == 0 || rtt < 0 {
		return 0, false
	}
	if p.samples++; p.samples == 1 {
		p.rtt = rtt
	}
	sample := min(rtt, 2*p.rtt+spikeAllowance)
	p.jitter += ((sample - p.rtt).Abs() - p.jitter) / 4
	p.rtt += (sample - p.rtt) / time.Duration(min(p.samples, 8))
	return rtt, true
}
