package mesh

import (
	"testing"
	"time"
)

func TestPingsLeaveOutTheTimeHeldAndTheWayBack(t *testing.T) {
	var a, b pings
	const skew = time.Hour
	exchange := func(at, out, back time.Duration) (rtt, slower time.Duration) {
		b.receive(a.next(at), at+skew+out)
		sample, measured := a.receive(b.next(at+skew+out+70*ms), at+out+70*ms+back)
		must(t, measured, "nothing was measured")
		return sample.RTT, sample.Slower
	}
	rtt, _ := exchange(6500*ms, 20*ms, 20*ms) // the times wrap on the way
	must(t, rtt == 40*ms && a.rtt == rtt, "measured %v", rtt)
	rtt, slower := exchange(7000*ms, 50*ms, 120*ms)
	must(t, rtt == 170*ms && slower == 30*ms, "measured %v, and %v slower", rtt, slower)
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
