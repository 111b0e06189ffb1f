package mesh

import (
	"cmp"
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// The tuned SCTP stack keeps sending whatever happens to its packets, so this file is all the
// congestion control that there is. It reads a growing round trip as a filling queue. Loss
// counts only when it is heavier than bad Wi-Fi, which a lower rate would not cure.
//
// Rates are bytes a second for one session. Beats, acks and unreliable messages are exempt.
const (
	firstRate = 64 << 10
	// leastRate lets a ship ride in every beat, and leastMainRate keeps the log moving.
	leastRate     = 2 << 10
	leastMainRate = 12 << 10
	greatestRate  = 64 << 20

	// queueLimit is the standing delay that counts as congestion.
	queueLimit = 50 * time.Millisecond
	lossLimit  = 0.4
	// baseMemory is how long the fastest round trip is remembered, at least.
	baseMemory = 10 * time.Second
	// cutGap lets one cut take effect before the next.
	cutGap = 300 * time.Millisecond

	// burstTime is how much unspent budget is saved up. MAIN saves more, so that a usual
	// snapshot goes at once.
	burstTime     = 50 * time.Millisecond
	mainBurstTime = 250 * time.Millisecond
	// datagramOverhead is what IP, UDP, DTLS, SCTP and its acks add to a packet.
	datagramOverhead = 147
)

// budget is how fast a session may send. Values and MAIN each get the whole rate, so that
// neither can starve the other; the cuts see to their sum.
type budget struct {
	rate         float64
	values, main bucket

	recent     [3]time.Duration // round trips; their least is the standing delay, without jitter
	base       [2]time.Duration // the least of this period and of the last
	baseAt     time.Duration
	adjustedAt time.Duration
	cutAt      time.Duration // zero until the first
}

// bucket may be overdrawn by one packet, and then waits until that is paid off.
type bucket struct {
	burst     time.Duration
	paidUntil time.Duration
	spent     int  // since the rate was last adjusted
	wanting   bool // likewise, whether it has run dry
}

func (b *bucket) spend(bytes int, now time.Duration, rate float64) {
	b.paidUntil = max(b.paidUntil, now-b.burst) + time.Duration(float64(bytes)/rate*float64(time.Second))
	b.spent, b.wanting = b.spent+bytes, b.wanting || b.paidUntil > now
}

func newBudget() budget {
	return budget{rate: firstRate, values: bucket{burst: burstTime, paidUntil: never}, main: bucket{burst: mainBurstTime, paidUntil: never}}
}

func (b *budget) mainRate() float64 { return max(b.rate, leastMainRate) }

// segmentSize bounds a segment. It leaves in one burst, which a thin link must clear before the
// next frame.
func (b *budget) segmentSize() int {
	return min(msgs.MaxSegment, max(msgs.MaxFrame, int(b.mainRate()*burstTime.Seconds())))
}

func (b *budget) spendOnSegment(bytes int, now time.Duration) {
	b.main.spend(bytes+datagramOverhead, now, b.mainRate())
}

// spendOnValues charges for a frame, and for its datagram if only the values needed one.
func (b *budget) spendOnValues(bytes int, ownDatagram bool, now time.Duration) {
	if ownDatagram {
		bytes += datagramOverhead
	}
	b.values.spend(bytes, now, b.rate)
}

// bikesLimit is the backlog on BIKES above which frames are skipped.
func (b *budget) bikesLimit(rtt time.Duration) int {
	return maxBikesBacklog + int(b.rate*rtt.Seconds())
}

// observe adjusts the rate to a round trip, and to the share of frames that the peer missed.
func (b *budget) observe(rtt time.Duration, loss float64, now time.Duration) {
	rtt++ // zero marks an empty place
	if b.base[0] == 0 || now-b.baseAt > baseMemory {
		b.base, b.baseAt = [2]time.Duration{rtt, cmp.Or(b.base[0], rtt)}, now
	}
	b.base[0] = min(b.base[0], rtt)
	b.recent = [...]time.Duration{rtt, b.recent[0], b.recent[1]}
	base, period := min(b.base[0], b.base[1]), now-b.adjustedAt

	switch congested := slices.Min(b.recent[:]) > base+queueLimit || loss > lossLimit; {
	case congested && now-b.cutAt >= max(cutGap, rtt) && period > 0:
		used := float64(max(b.values.spent, b.main.spent)) / period.Seconds()
		b.rate, b.cutAt = max(leastRate, 0.7*min(b.rate, used)), now
	case congested || rtt > base+queueLimit/2 || period < max(base, beatEvery/2):
		return
	case b.cutAt == 0 && (b.values.wanting || b.main.wanting):
		b.rate = min(greatestRate, 1.5*b.rate)
	case b.values.wanting || b.main.wanting || b.rate < firstRate:
		b.rate = min(greatestRate, 1.15*b.rate)
	}
	b.adjustedAt = now
	b.values.spent, b.values.wanting, b.main.spent, b.main.wanting = 0, false, 0, false
}

// reroute forgets round trips that were another path's.
func (b *budget) reroute() { b.recent, b.base = [3]time.Duration{}, [2]time.Duration{} }
