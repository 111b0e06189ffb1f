package clock

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestClockFindsAnyHostsTimeAndNeverGoesBack(t *testing.T) {
	const tick, trip, jitter = 10 * time.Millisecond, 20 * time.Millisecond, 10 * time.Millisecond
	rapid.Check(t, func(t *rapid.T) {
		offset := time.Duration(rapid.IntRange(0, 10_000).Draw(t, "the host's lead")) * time.Millisecond
		var c Clock
		c.Reach(5*time.Second, 0)
		delay := func() time.Duration {
			return trip + time.Duration(rapid.Int64Range(0, int64(jitter)).Draw(t, "jitter"))
		}
		var now, last time.Duration
		for now = time.Second; now < 20*time.Second; now += tick {
			if c.Slew(tick); c.Probe(now, false) {
				out, back := delay(), delay()
				c.Sample(now-out-back, now-back+offset, now)
			}
			if c.At(now) < last {
				t.Fatalf("it went back at %v", now)
			}
			last = c.At(now)
		}
		if off := c.At(now) - now - offset; off.Abs() > jitter {
			t.Fatalf("it is %v off", off)
		}
	})
}

func TestANewHostGoesOnFromTheLaterOfItsClockAndTheLog(t *testing.T) {
	for _, lastEntry := range []time.Duration{time.Second, time.Minute} {
		var c Clock
		c.Reach(10*time.Second, 0)
		if c.TakeOver(lastEntry, 0); c.At(time.Second) != max(lastEntry, 10*time.Second)+time.Second {
			t.Errorf("after an entry at %v it reads %v", lastEntry, c.At(time.Second))
		}
	}
}
