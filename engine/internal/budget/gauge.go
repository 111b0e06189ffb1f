package budget

import (
	"cmp"
	"time"
)

const (
	// queueLimit is the delay that counts as a queue, on top of an allowance for jitter.
	queueLimit    = 40 * time.Millisecond
	mostForJitter = 150 * time.Millisecond
	// A queue stands once it has been seen so often and for so long. A stall at either end, or an
	// outage, shows in fewer samples.
	standingSamples = 3
	standingTime    = 150 * time.Millisecond
	// lossLimit is heavier than bad Wi-Fi, which a lower rate would not cure.
	lossLimit = 0.4
	// baseMemory is how long the fastest round trip is remembered, at least.
	baseMemory = 30 * time.Second
	baseNoise  = 3 * time.Millisecond
	// A delay of up to longestDetour that has stood for detourTime, although the rate was cut, is
	// a longer path and no queue.
	longestDetour = 200 * time.Millisecond
	detourTime    = 3 * time.Second
	// rateMemory is the least time over which a rate is measured.
	rateMemory = 150 * time.Millisecond
)

// Sample is what one ping says, beside the one before it.
type Sample struct {
	RTT time.Duration
	// Slower is how much longer the way to the peer has become. The two clocks need not agree for
	// that, and it leaves out any queue on the way back.
	Slower time.Duration
	// Arrived is the bytes that the peer has received, in the time Over.
	Arrived int
	Over    time.Duration
	Loss    float64 // the share of recent frames that it missed
}

// Level says how full a path is.
type Level uint8

// The levels.
const (
	Clear     Level = iota
	Rising          // there may be a short queue, or one that the base round trip was measured through
	Queued          // there seems to be a queue
	Congested       // one stands
)

// Reading is the state of a path.
type Reading struct {
	Level    Level
	Queue    time.Duration
	Arriving float64 // the rate at the far end
	Loss     float64
	Lossy    bool // it is Congested for its loss
}

// Gauge reads the way to one peer. The zero value has had no sample.
type Gauge struct {
	base   [2]time.Duration // the least round trip of this period and of the last
	baseAt time.Duration

	queue, jitter time.Duration
	falls         int // the samples behind jitter
	above         int // samples in a row that showed a queue
	aboveSince    time.Duration
	least, most   time.Duration // of the queue since then
	sampledAt     time.Duration
	peerTime      time.Duration
	arrived       meter
	reading       Reading
}

// Take takes a sample, and returns the reading.
func (g *Gauge) Take(s Sample, now time.Duration) Reading {
	rtt := s.RTT + 1 // zero marks an empty place
	if g.base[0] == 0 || now-g.baseAt > baseMemory {
		g.base, g.baseAt = [2]time.Duration{rtt, cmp.Or(g.base[0], rtt)}, now
	}
	draining := rtt < g.Base()-baseNoise
	g.base[0] = min(g.base[0], rtt)
	// The round trip bounds the queue, which keeps the clocks' drift from adding up.
	g.queue = max(0, min(g.queue+s.Slower, rtt-g.Base()))
	g.sampledAt, g.peerTime = now, g.peerTime+s.Over
	g.arrived.add(s.Arrived, g.peerTime)

	limit := queueLimit + min(g.jitter*9/4, mostForJitter)
	// A queue that fills or drains is not jitter, so only the way down to a clear path counts.
	if g.above < standingSamples && s.Slower <= 0 {
		g.falls = min(g.falls+1, 8)
		g.jitter += (min(-s.Slower, mostForJitter) - g.jitter) / time.Duration(g.falls)
	}
	if g.above++; g.queue <= limit {
		g.above = 0
	} else if g.above == 1 {
		g.aboveSince, g.least, g.most = now, g.queue, g.queue
	}
	if g.least, g.most = min(g.least, g.queue), max(g.most, g.queue); g.above > 0 && now-g.aboveSince > detourTime && g.most <= longestDetour {
		longer := g.Base() + g.least
		g.base, g.queue, g.above = [2]time.Duration{longer, longer}, g.queue-g.least, 0
	}
	g.reading = Reading{Queue: g.queue, Arriving: g.arrived.rate(g.peerTime), Loss: s.Loss}
	switch {
	case g.above >= standingSamples && now-g.aboveSince >= standingTime:
		g.reading.Level = Congested
	case s.Loss > lossLimit:
		g.reading.Level, g.reading.Lossy = Congested, true
	case g.above > 0:
		g.reading.Level = Queued
	case g.queue > limit/2 || draining:
		g.reading.Level = Rising
	}
	return g.reading
}

// Base is the round trip with no queue.
func (g *Gauge) Base() time.Duration { return min(g.base[0], g.base[1]) }

// meter measures a rate over the last one or two rateMemory.
type meter struct {
	total int64
	marks [2]mark // the older first
}

type mark struct {
	total int64
	at    time.Duration
}

func (m *meter) add(bytes int, now time.Duration) {
	if m.total += int64(bytes); now-m.marks[1].at >= rateMemory {
		m.marks = [2]mark{m.marks[1], {m.total, now}}
	}
}

func (m *meter) rate(now time.Duration) float64 {
	return float64(m.total-m.marks[0].total) / max(now-m.marks[0].at, rateMemory/3).Seconds()
}
