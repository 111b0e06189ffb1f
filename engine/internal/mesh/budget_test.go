package mesh

import (
	"testing"
	"time"
)

func TestBudgetGrowsWhenSpentAndFallsOnlyForAQueue(t *testing.T) {
	b, now := newBudget(), time.Duration(0)
	spend := func(rtt time.Duration, loss float64) (change float64) {
		before := b.rate
		for range 10 {
			now += beatEvery
			b.spendOnValues(int(b.rate*beatEvery.Seconds()), false, now)
			b.observe(rtt, loss, now)
		}
		return b.rate / before
	}
	must(t, spend(40*ms, 0.2) > 2, "bad Wi-Fi held the rate at %v", b.rate)
	must(t, spend(40*ms+2*queueLimit, 0) < 0.7, "a standing queue left the rate at %v", b.rate)
}

func TestPingsLeaveOutTheTimeHeld(t *testing.T) {
	var a, b pings
	const start, skew = 6500 * ms, time.Hour // the times wrap on the way
	b.receive(a.next(start), start+skew+20*ms)
	rtt, measured := a.receive(b.next(start+skew+90*ms), start+110*ms)
	must(t, measured && rtt == 40*ms && a.rtt == rtt, "measured %v", rtt)
}

func TestLateFrameIsLossToTheGameButNotToTheBudget(t *testing.T) {
	m := newMeters()
	for range 2 * longestRun {
		m.countFrame(1)
	}
	must(t, m.timely.clean(), "not clean without any loss")
	m.countFrame(2)
	m.countLateFrame()
	must(t, !m.timely.clean() && m.measure(0).Loss > 0 && m.arrived.loss() == 0, "meters: %+v", m)
}
