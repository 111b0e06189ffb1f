package online

import (
	"testing"
	"time"
)

func TestDriverRestsOnlyWhenItFallsBehind(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct{ step, gap, least, most time.Duration }{
		{step: ms / 4, gap: ms},
		{step: 3 * ms, gap: 14 * ms},
		{step: 3 * ms, least: 2900 * ms, most: 3000 * ms},
		{step: 30 * ms, least: 30 * time.Second, most: 30 * time.Second},
		{step: time.Second, least: 1000 * longestRest, most: 1000 * longestRest},
	} {
		var l load
		var now, rested time.Duration
		for range 1000 {
			rest := l.add(now, now+c.step)
			now, rested = now+c.step+max(rest, c.gap), rested+rest
		}
		if rested < c.least || rested > c.most {
			t.Errorf("with 1,000 steps of %v, %v apart, it rested for %v", c.step, c.gap, rested)
		}
	}
}
