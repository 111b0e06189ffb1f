//go:build !js

package online

import (
	"testing"
	"time"
)

// An upload that has filled the founder's modem delays all that it sends.
func TestAJoinThroughAFullQueueIsNotTakenForNoRoute(t *testing.T) {
	if testing.Short() {
		t.Skip("the join has to outlast its usual deadline")
	}
	t.Parallel()
	tb := newTable(t)
	founder := tb.enter("", Options{Lag: 1500 * time.Millisecond})
	if joiner := tb.enter(founder.Invite(), Options{}); joiner.Now() < routeTime {
		t.Errorf("the join took only %v, so it shows nothing", joiner.Now())
	}
}
