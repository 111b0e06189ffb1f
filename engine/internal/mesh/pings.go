package mesh

import (
	"time"

	"github.com/peerfray/peerfray/engine/internal/budget"
	"github.com/peerfray/peerfray/msgs"
)

const (
	pingUnit  = 100 * time.Microsecond
	countUnit = 64 // bytes
	// longestHold keeps an echo well inside the 6.5 s after which ping times wrap.
	longestHold = 2 * time.Second
	// spikeAllowance limits how far one sample can move the estimate. The frames
	// that waited out a pause say nothing about the path.
	spikeAllowance = 100 * time.Millisecond
)

// pings measures a session's round trip from the times that ride with its beats, and turns them
// into samples for its gauge.
type pings struct {
	rtt, jitter time.Duration
	received    int // bytes on the wire, for the peer's gauge

	heard   bool
	last    uint16 // the peer's last time
	lastAt  time.Duration
	sampled msgs.Ping // the last that had an echo
	samples int
}

func (p *pings) next(now time.Duration) msgs.Ping {
	ping := msgs.Ping{Sent: uint16(now / pingUnit), Received: uint16(p.received / countUnit)}
	if held := now - p.lastAt; p.heard && held < longestHold {
		ping.Echo = p.last + uint16(held/pingUnit)
	}
	return ping
}

func (p *pings) count(bytes int) { p.received = (p.received + bytes) % (countUnit << 16) }

// receive returns what a ping shows, and smooths the round trip as TCP does (RFC 6298).
func (p *pings) receive(ping msgs.Ping, now time.Duration) (s budget.Sample, measured bool) {
	p.heard, p.last, p.lastAt = true, ping.Sent, now
	s.RTT = time.Duration(int16(uint16(now/pingUnit)-ping.Echo)) * pingUnit
	if ping.Echo == 0 || s.RTT < 0 {
		return s, false
	}
	if p.samples++; p.samples == 1 {
		p.rtt, p.sampled = s.RTT, ping
	}
	rtt := min(s.RTT, 2*p.rtt+spikeAllowance)
	p.jitter += ((rtt - p.rtt).Abs() - p.jitter) / 4
	p.rtt += (rtt - p.rtt) / time.Duration(min(p.samples, 8))

	// Sent less Echo is the time that our ping took to get there, plus the clocks' difference.
	before := p.sampled
	s.Slower = time.Duration(int16((ping.Sent-ping.Echo)-(before.Sent-before.Echo))) * pingUnit
	s.Arrived, s.Over = int(ping.Received-before.Received)*countUnit, time.Duration(ping.Sent-before.Sent)*pingUnit
	s.Loss, p.sampled = lossOf(ping), ping
	return s, true
}

func lossOf(ping msgs.Ping) float64 { return float64(ping.Loss) / msgs.LossSteps }
