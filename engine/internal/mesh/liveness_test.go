package mesh

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/peerfray/peerfray/msgs"
)

// listener hears a host's keepalives.
type listener struct {
	liveness
	now    time.Duration
	random *rand.Rand
	step   uint16
}

func newListener(seed uint64) *listener {
	return &listener{liveness: newLiveness(), random: rand.New(rand.NewPCG(seed, 0))}
}

// listen returns how often the host was suspected.
func (l *listener) listen(d time.Duration, loss float64) (suspected int) {
	for range d / hostKeepalive {
		l.now += hostKeepalive
		if l.step++; l.random.Float64() < loss {
			continue
		}
		if l.heardAt != never && l.now-l.heardAt > l.limit(0, downAfter) {
			suspected++
		}
		l.hear(l.now, downAfter, true, l.step)
		l.step = 0
	}
	return suspected
}

func TestLimitFollowsLoss(t *testing.T) {
	for _, c := range []struct {
		loss        float64
		least, most time.Duration
	}{{0, 300 * ms, 300 * ms}, {0.02, 300 * ms, 300 * ms}, {0.05, 300 * ms, 325 * ms}, {0.2, 570 * ms, 600 * ms}} {
		l := newListener(1)
		var limits []time.Duration
		suspected := 0
		for range 180 {
			suspected += l.listen(time.Minute, c.loss)
			limits = append(limits, l.limit(ms, downAfter))
		}
		slices.Sort(limits)
		median := limits[len(limits)/2]
		must(t, suspected == 0 && c.least <= median && median <= c.most, "at a loss of %v: %d suspicions in three hours, and a limit of %v", c.loss, suspected, median)
	}
}

func TestLossEstimateRisesQuicklyAndFallsSlowly(t *testing.T) {
	l := newListener(2)
	l.listen(5*time.Minute, 0)
	l.listen(5*time.Second, 0.2)
	must(t, l.suspicion.loss() > 0.08, "after 5 s of loss it is %v", l.suspicion.loss())
	l.listen(5*time.Minute, 0.2)
	l.listen(10*time.Second, 0)
	must(t, l.suspicion.loss() > 0.15, "after 10 s without it is %v", l.suspicion.loss())
	l.listen(2*time.Minute, 0)
	must(t, l.limit(0, downAfter) == leastSuspicion, "the limit stays at %v", l.limit(0, downAfter))
}

func TestGapsRaiseTheLimitForAWhile(t *testing.T) {
	for name, c := range map[string]struct {
		gap, want time.Duration
		away      bool
	}{
		"an outage":     {gap: 256 * ms, want: 384 * ms},
		"a long outage": {gap: 500 * ms, want: downAfter},
		"down":          {gap: 2 * time.Second, want: leastSuspicion},
		"away":          {gap: 500 * ms, want: leastSuspicion, away: true},
	} {
		l := newListener(3)
		l.listen(50*time.Second, 0)
		l.hearBeat(&msgs.Beat{Away: c.away, Hosting: true}, msgs.Ping{Clean: true})
		l.now += c.gap
		l.hear(l.now, downAfter, true, 2)
		l.hearBeat(&msgs.Beat{Hosting: true}, msgs.Ping{Clean: true})
		l.listen(gapMemory, 0)
		must(t, l.limit(5*ms, downAfter) == c.want, "%s: the limit is %v", name, l.limit(5*ms, downAfter))
		l.listen(gapMemory, 0)
		must(t, l.limit(5*ms, downAfter) == leastSuspicion, "%s: the limit stays at %v", name, l.limit(5*ms, downAfter))
	}
}

func TestLimitStaysBetweenItsFloorAndThePatience(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s suspicion
		frames := rapid.SliceOfN(rapid.IntRange(-1, longestRun-1), 0, 100).Draw(t, "missing")
		jitter := time.Duration(rapid.IntRange(0, 400).Draw(t, "jitter")) * ms
		most := patience(jitter, false, false)
		for i, missing := range frames {
			if missing < 0 {
				s.arrivedLate()
				continue
			}
			s.arrived(missing)
			s.survived(time.Duration(missing+1)*hostKeepalive, time.Duration(i)*time.Second)
			limit := s.limit(hostKeepalive, jitter, most)
			must(t, leastSuspicion <= limit && limit <= most, "the limit is %v of %v", limit, most)
			must(t, s.long.of >= fewestFrames || limit == most, "judged on %v frames", s.long.of)
		}
	})
}

func TestUpNeedsBothEndsToHear(t *testing.T) {
	l := newLiveness()
	must(t, !l.heard(0, downAfter), "heard before any frame")
	l.hear(0, downAfter, false, 1)
	must(t, l.heard(0, downAfter) && !l.up(0, downAfter), "up on a link that works one way")
	l.hear(ms, downAfter, true, 1)
	must(t, l.up(downAfter, downAfter) && !l.up(downAfter+ms, downAfter), "not up for exactly the patience")
	must(t, l.probeDue(ms, downAfter) > 2*beatEvery && l.suspectDue(ms, 0, downAfter) == forever, "a follower is watched as closely as a host")
}
