//go:build !js

package online

import (
	"bytes"
	"crypto/rand"
	"slices"
	"testing"
)

func TestAJoinReportsItsProgress(t *testing.T) {
	t.Parallel()
	const pieces, piece = 40, 16000
	tb := newTable(t)
	founder := tb.add()
	for range pieces {
		ink := make([]byte, piece)
		rand.Read(ink)
		_, err := tb.game.write.Submit(founder, ink)
		tb.ok(err)
	}
	tb.until("all is written", func() bool { return len(*tb.game.paper.Get(founder)) == pieces*piece })

	reports := make(chan progress, 100)
	joiner := tb.enter(founder.Invite(), Options{Progress: func(arrived, size int) { reports <- progress{arrived, size} }})
	var arrived []int
	for range len(reports) {
		report := <-reports
		if arrived = append(arrived, report.arrived); report.size < pieces*piece || report.arrived >= report.size {
			t.Errorf("it reported %+v", report)
		}
	}
	if len(arrived) < 2 || !slices.IsSorted(arrived) || !bytes.Equal(*tb.game.paper.Get(joiner.match), *tb.game.paper.Get(founder)) {
		t.Errorf("the reports were %v", arrived)
	}
}
