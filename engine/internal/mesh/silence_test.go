package mesh

import (
	"testing"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/sim"
)

// trusting fails the test if the follower would ever suspect the host.
func trusting(t *testing.T, follower, leader *peer) {
	follower.stepped = func() {
		if silent, limit := follower.to(leader).Silence(); silent >= limit {
			t.Fatalf("suspected at %v, after %v of %v", follower.scene.net.Now(), silent, limit)
		}
	}
}

func TestDeadHostIsSuspectedOnTimeAndProbedUntilItIsDown(t *testing.T) {
	s := newScene(t, 1, sim.Conditions{Delay: 20 * ms, Jitter: 4 * ms})
	leader, follower := s.pair()
	_, limit := follower.to(leader).Silence()
	must(t, limit >= downAfter, "a new link has the limit %v", limit)
	s.run(10 * time.Second)
	leader.blocked = true

	var probes, afterwards []time.Duration
	s.net.Tap = func(_, _ transport.Address, _ transport.Channel, packet []byte) {
		var f msgs.Frame
		if silent, _ := follower.to(leader).Silence(); !follower.reaches(leader) {
			afterwards = append(afterwards, silent)
		} else if f.Unpack(packet) == nil && f.HasBeat && !f.Ping.Clean {
			probes = append(probes, silent)
		}
	}
	var suspectedAfter time.Duration
	follower.stepped = func() {
		if silent, limit := follower.to(leader).Silence(); silent >= limit && suspectedAfter == 0 {
			suspectedAfter = silent
		}
	}
	s.run(2 * time.Second)
	must(t, suspectedAfter == leastSuspicion, "suspected after %v", suspectedAfter)
	must(t, len(probes) >= 9 && probes[0] <= (beatEvery+probeLate)+urgentGap, "probed after %v", probes)
	for i := 1; i < len(probes); i++ {
		must(t, probes[i]-probes[i-1] <= hostKeepalive, "probed after %v", probes)
	}
	must(t, len(afterwards) <= 16, "a host that was down was sent frames after %v", afterwards)
}

func TestTwoLostBeatsDoNotMakeAnIdleHostSuspect(t *testing.T) {
	const delay = 30 * ms
	s := newScene(t, 2, sim.Conditions{Delay: delay})
	leader, follower := s.pair()
	s.run(10 * time.Second)
	trusting(t, follower, leader)
	s.until("a beat arrives", time.Second, func() bool {
		silent, _ := follower.to(leader).Silence()
		return silent == 0
	})
	s.net.Path("a", "b").Cut = true
	s.run(2*beatEvery - delay + 5*ms)
	s.net.Path("a", "b").Cut = false
	s.run((beatEvery + probeLate) + 3*delay - 2*beatEvery)
	silent, _ := follower.to(leader).Silence()
	must(t, silent <= 5*ms, "a round trip after the probe, the host has been silent for %v", silent)
	s.run(time.Second)
	must(t, follower.to(leader).Measure().Loss > 0, "nothing was lost")
}

func TestLossyLinkNeverMakesAHostSuspect(t *testing.T) {
	for _, c := range []struct {
		loss        float64
		run         time.Duration
		least, most time.Duration
	}{
		{0.05, 5 * time.Minute, 300 * ms, 400 * ms},
		{0.2, 30 * time.Minute, 540 * ms, 650 * ms},
	} {
		s := newScene(t, 3, sim.Conditions{Delay: 20 * ms, Jitter: 4 * ms, Loss: c.loss})
		leader, follower := s.pair()
		trusting(t, follower, leader)
		s.run(c.run)
		_, limit := follower.to(leader).Silence()
		must(t, c.least <= limit && limit <= c.most, "at a loss of %v the limit is %v", c.loss, limit)
	}
}

func TestAwayHostGetsTheOrdinaryPatience(t *testing.T) {
	s := newScene(t, 4, steady)
	leader, follower := s.pair()
	s.run(10 * time.Second)
	leader.says.Away = true
	s.until("the follower knows", time.Second, func() bool { return follower.to(leader).Away() })
	_, limit := follower.to(leader).Silence()
	must(t, limit >= awayPatience*downAfter, "the limit is %v", limit)
}
