package budget

import (
	"testing"
	"time"
)

const ms = time.Millisecond

// path is a modem with a deep queue, a sender that always has more, and pings ten times a second.
type path struct {
	Budget
	gauge    Gauge
	capacity float64
	now      time.Duration
	freeAt   time.Duration
	queue    time.Duration // as the last ping found it
	pings    map[time.Duration]Sample
	carried  float64
}

// run returns the longest queue, and the share of the capacity that was used.
func (p *path) run(d time.Duration) (longest time.Duration, used float64) {
	var busy time.Duration
	for end := p.now + d; p.now < end; p.now += ms {
		for p.OpenAt(Bulk) <= p.now {
			p.Spend(Bulk, 600, p.now)
			p.carried += 600
			p.freeAt = max(p.freeAt, p.now) + time.Duration(600/p.capacity*float64(time.Second))
		}
		queue := max(0, p.freeAt-p.now).Round(ms)
		if longest = max(longest, queue); queue > 0 {
			busy += ms
		}
		if p.now%(100*ms) == 0 {
			over := 100*ms + queue - p.queue
			p.pings[p.now+queue+50*ms] = Sample{RTT: 50*ms + queue, Slower: queue - p.queue, Over: over, Arrived: int(p.carried)}
			p.queue, p.carried = queue, 0
		}
		if s, due := p.pings[p.now]; due {
			p.Adjust(p.gauge.Take(s, p.now), p.now)
		}
	}
	return longest, busy.Seconds() / d.Seconds()
}

func TestRateFindsTheCapacityAndKeepsTheQueueShort(t *testing.T) {
	for _, capacity := range []float64{32e3, 60e3, 400e3} {
		p := &path{Budget: New(), capacity: capacity, pings: map[time.Duration]Sample{}}
		p.run(6 * time.Second)
		for _, change := range []float64{1, 0.5, 4} {
			p.capacity *= change
			p.run(8 * time.Second)
			if longest, used := p.run(20 * time.Second); longest > 300*ms || used < 0.75 {
				t.Errorf("at %v a second the queue reached %v, and %.2f was used", p.capacity, longest, used)
			}
		}
	}
}

func TestAStallJitterOrDriftIsNoQueue(t *testing.T) {
	for name, delay := range map[string]func(i int) (out, skew time.Duration){
		"a stall": func(i int) (_, _ time.Duration) { return time.Duration(1-min(i%20, 1)) * time.Second, 0 },
		"jitter":  func(i int) (_, _ time.Duration) { return time.Duration(i*i*7%11) * 7 * ms, 0 },
		"drift":   func(i int) (_, _ time.Duration) { return 0, time.Duration(i) * ms },
	} {
		var g Gauge
		var last time.Duration
		for i := 1; i < 1000; i++ {
			out, skew := delay(i)
			if r := g.Take(Sample{RTT: 50*ms + out, Slower: out + skew - last}, time.Duration(i)*100*ms); r.Level == Congested && i > 20 {
				t.Errorf("%s: %+v at ping %d", name, r, i)
				break
			}
			last = out + skew
		}
	}
}

// queued returns a gauge whose way out has had a queue for a while, and whose way back has another.
func queued(out, back, now time.Duration) *Gauge {
	g := &Gauge{}
	g.Take(Sample{RTT: 50 * ms}, now-400*ms)
	for i, slower := range []time.Duration{out, 0, 0, 0} {
		g.Take(Sample{RTT: 50*ms + out + back, Slower: slower, Arrived: 500, Over: 100 * ms}, now-time.Duration(3-i)*100*ms)
	}
	return g
}

func TestAQueueIsTheUplinksOnlyIfMostLinksShowItOnTheWayOut(t *testing.T) {
	const now = time.Minute
	empty, slow, slowBack := queued(0, 0, now), queued(300*ms, 0, now), queued(0, 300*ms, now)
	for name, c := range map[string]struct {
		gauges []*Gauge
		tight  bool
	}{
		"the only link": {[]*Gauge{slow}, true},
		"one of two":    {[]*Gauge{slow, empty}, false},
		"two of three":  {[]*Gauge{slow, empty, slow}, true},
		"the way back":  {[]*Gauge{slowBack, slowBack}, false},
	} {
		u := NewUplink()
		u.Survey(c.gauges, len(c.gauges), 0, now)
		if u.Tight(now) != c.tight || (u.Pace(now) > 0) != c.tight || u.Explains(slow.reading, now) != c.tight {
			t.Errorf("%s: tight is %t, and the pace %v", name, u.Tight(now), u.Pace(now))
		}
	}
}

func TestExpectedBytesRaiseTheRateOnlyOfAnUplinkThatHasNotBeenFull(t *testing.T) {
	const now = time.Hour
	fresh, full := NewUplink(), NewUplink()
	full.Survey([]*Gauge{queued(300*ms, 0, now)}, 1, 0, now)
	before := full.Rate()
	fresh.Expect(1<<20, now)
	if full.Expect(1<<20, now); fresh.Rate() != boldestRate || full.Rate() != before {
		t.Errorf("a fresh uplink allows %v, and a full one %v after %v", fresh.Rate(), full.Rate(), before)
	}
}

func TestExpectedValuesGoAtOnceAndStillAfterTheLog(t *testing.T) {
	const now, world = time.Hour, 20_000
	b, sent := New(), 0
	for b.Expect(world, now); b.OpenAt(Values) <= now; sent += 1000 {
		b.Spend(Values, 1000, now)
	}
	if sent < world || sent > 2*world || b.OpenAt(Log) > now {
		t.Errorf("%d bytes went, and the log waits for %v", sent, b.OpenAt(Log)-now)
	}
}

func TestTheLogGoesFirstAndBulkStillGetsAThird(t *testing.T) {
	for name, c := range map[string]struct {
		rivals      []Class
		least, most float64 // the share of the last
	}{
		"the log before values":  {[]Class{Values, Log}, 0.9, 1},
		"the log before bulk":    {[]Class{Bulk, Log}, 0.9, 1},
		"bulk is not left alone": {[]Class{Values, Bulk}, 0.3, 0.4},
	} {
		b, spent := New(), map[Class]float64{}
		for now := time.Duration(0); now < 20*time.Second; now += ms {
			for _, class := range c.rivals {
				if b.OpenAt(class) <= now {
					b.Spend(class, 300, now)
					spent[class] += 300
				}
			}
		}
		if share := spent[c.rivals[1]] / (20 * firstRate); share < c.least || share > c.most+0.02 {
			t.Errorf("%s: its share is %.2f", name, share)
		}
	}
}

func TestBeatsAloneNeverShutTheLogOut(t *testing.T) {
	b := New()
	b.Incur(100*firstRate, 0)
	if b.OpenAt(Log) > 0 || b.OpenAt(Values) <= 0 {
		t.Errorf("the log waits until %v, and values until %v", b.OpenAt(Log), b.OpenAt(Values))
	}
}

// probing returns an uplink that has just had a queue, and whose rate is above its capacity again.
func probing(now time.Duration) *Uplink {
	u := NewUplink()
	u.Survey([]*Gauge{queued(100*ms, 0, now)}, 1, 0, now)
	u.capacity, u.rate, u.episode = 60_000, 70_000, nil
	return &u
}

func TestOpeningLinksTakesBulksShareOfAFullUplinkAndEndsItsProbing(t *testing.T) {
	const now = time.Minute
	u, roomy := probing(now), NewUplink()
	pace := u.Pace(now)
	u.Linking(Opening+firstBurst, now)
	if u.Pace(now) < 2*pace {
		t.Errorf("frames slow only from %v to %v", pace, u.Pace(now))
	}
	if u.Rate() >= u.capacity || u.OpenAt(Values) <= now || u.OpenAt(Log) > now {
		t.Errorf("the rate is %.0f, values wait for %v, and the log for %v", u.Rate(), u.OpenAt(Values)-now, u.OpenAt(Log)-now)
	}
	if roomy.Linking(100*Opening, now); roomy.OpenAt(Bulk) > now {
		t.Error("an uplink with room to spare was charged")
	}
}

func TestANewcomerSetsTheRateBackToWhatTheUplinkHasCarried(t *testing.T) {
	const now = time.Minute
	stale, roomy := probing(now), NewUplink()
	stale.rate, stale.reading.Arriving = 600_000, 500_000
	if stale.MakeRoom(now); stale.Rate() != cruise*500_000 {
		t.Errorf("an uplink that has outgrown its capacity allows %.0f", stale.Rate())
	}
	if roomy.MakeRoom(now); roomy.Rate() != firstRate {
		t.Errorf("an uplink with room to spare allows %.0f", roomy.Rate())
	}
}

func TestBulkStartsWithoutABurstOnAFullUplink(t *testing.T) {
	const now = time.Minute
	u, sent := probing(now), 0
	for u.Incur(2*mostOwed, now-time.Second); u.OpenAt(Bulk) <= now; sent++ {
		u.Spend(Bulk, 600, now)
	}
	if sent != 1 {
		t.Errorf("%d segments went at once", sent)
	}
}

func TestFramesThinOutBeforeTheLogHasToWait(t *testing.T) {
	const now = time.Minute
	u := probing(now)
	for u.Pace(now) < slowestPace && u.OpenAt(Log) <= now {
		u.Spend(Log, 300, now)
	}
	if u.OpenAt(Log) > now {
		t.Errorf("the log waits while frames go every %v", u.Pace(now))
	}
}

func TestARateThatIsTooLowForTheLogGrowsQuickly(t *testing.T) {
	for class, quick := range map[Class]bool{Log: true, Values: false} {
		u := probing(0)
		before := u.Rate()
		for now := time.Duration(0); now < time.Second; now += 50 * ms {
			for u.OpenAt(class) <= now {
				u.Spend(class, 300, now)
			}
			u.Adjust(Reading{Arriving: u.Rate()}, now)
		}
		if u.Rate() > 2*before != quick {
			t.Errorf("class %d took the rate from %.0f to %.0f", class, before, u.Rate())
		}
	}
}

// offer gives a budget a reading ten times a second, and before each more to send than it allows.
func offer(b *Budget, level Level, from, until time.Duration) {
	for now := from; now < until; now += 100 * ms {
		b.Incur(int(b.Rate()), now)
		b.Adjust(Reading{Level: level, Arriving: firstRate}, now)
	}
}

func TestAPathCountsAsFullForAsLongAsItIsInFullUse(t *testing.T) {
	const later = 2 * tightTime
	unused, used := probing(0), probing(0)
	if offer(&used.Budget, Clear, 0, later); !used.Tight(later) || used.Tight(later+easeTime) || unused.Tight(tightTime) {
		t.Errorf("it counts as full until %v in use, and otherwise until %v", used.tightUntil, unused.tightUntil)
	}
	if offer(&used.Budget, Clear, later, 2*capacityMemory); used.Tight(2 * capacityMemory) {
		t.Error("one queue is never forgotten")
	}
}

func TestAQueueThatComesAndGoesCountsOnlyOnAPathInFullUse(t *testing.T) {
	for busyFor, full := range map[time.Duration]bool{2 * easeTime: true, easeTime / 2: false} {
		const now = time.Minute
		b := New()
		b.Adjust(Reading{}, now-busyFor)
		offer(&b, Rising, now-busyFor, now)
		if offer(&b, Queued, now, now+ms); b.Tight(now) != full {
			t.Errorf("after %v, full is %t", busyFor, !full)
		}
	}
}

func TestAnUplinkIsStrainedByALogThatMostlyHasToWait(t *testing.T) {
	for pattern, strained := range map[string]bool{"xxxxxx": true, "xxx.xxx.xx": true, "xxx......xxx": false, "x..x..x..x..x..x..": false} {
		u, now := probing(0), time.Duration(0)
		u.agreedAt = now
		for _, waits := range pattern {
			now += weighEvery
			if u.Incur(int(u.Rate()), now); waits == 'x' {
				u.Spend(Log, 100, now)
			}
			u.weighLog(0, now)
		}
		if u.Strained(now) != strained {
			t.Errorf("%s: strained is %t", pattern, !strained)
		}
	}
}
