package engine_test

import (
	"strings"
	"testing"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

func TestAPanicChangesNothingAndIsReportedEverywhere(t *testing.T) {
	game := engine.NewGame("wall", "1")
	bricks := engine.NewState(game, "bricks", engine.Hooks[int]{
		Joined: func(n *int, at engine.Context) {
			if *n += 100; at.Player.Name == "p3" {
				panic("no room")
			}
		},
	})
	lay := engine.NewAction(bricks, "lay", engine.Rules[int, int]{
		For: engine.Players,
		Execute: func(n *int, _ engine.Context, count int) {
			if *n += count; count == 7 {
				panic("unlucky")
			}
		},
	})
	var trace strings.Builder
	tb := newTable(t, game, 3, enginetest.Options{Network: internet, Trace: &trace})
	p := tb.peers[1]
	tb.sent(lay.Submit(p.Match, 1))
	botched := tb.sent(lay.Submit(p.Match, 7))
	tb.sent(lay.Submit(p.Match, 2))
	ghost, result := bricks.Ghost(p.Match, lay.With(7))
	tb.must(*ghost == 303 && result.Status == "invalid" && *bricks.Predicted(p.Match) == 303, "the ghost is %d, and the forecast %d", *ghost, *bricks.Predicted(p.Match))
	tb.must(tb.result(p, botched).Status == "invalid", "it was not refused")

	late := tb.add()
	tb.must(*bricks.Get(late.Match) == 303, "the newcomer has %d bricks", *bricks.Get(late.Match))
	for _, peer := range tb.peers[:3] {
		panics := seen[engine.Panicked](tb, peer)
		tb.must(*bricks.Get(peer.Match) == 303 && len(panics) == 2, "%s has %d bricks after %+v", peer.Name, *bricks.Get(peer.Match), panics)
		tb.must(panics[0].Rule == "lay.Execute" && panics[0].Message == "unlucky" && strings.Contains(panics[0].Stack, "panic_test.go") &&
			panics[1].Rule == "bricks.Joined", "got %+v", panics)
	}
	logged := strings.Count(trace.String(), "rule=lay.Execute")
	tb.must(logged == 3, "three peers logged it %d times", logged)
}
