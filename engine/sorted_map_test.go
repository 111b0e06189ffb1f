package engine_test

import (
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

func TestASortedMapTravelsOnEveryPlaneAndInASave(t *testing.T) {
	type stock = engine.SortedMap[string, int]
	game := engine.NewGame("shop", "1")
	shelf := engine.NewState(game, "shelf", engine.Hooks[stock]{})
	fill := engine.NewAction(shelf, "fill", engine.Rules[stock, stock]{Execute: func(s *stock, _ engine.Context, with stock) { *s = with }})
	basket := engine.NewStream[stock](game, "basket")
	order := engine.NewMessage[stock](game, "order", engine.Reliable)
	tb := newTable(t, game, 2, enginetest.Options{Seed: 1})
	from, to := tb.peers[0], tb.peers[1]
	var sent stock
	for _, item := range []string{"pears", "apples"} {
		sent.Set(item, len(item))
		tb.ok(basket.Publish(from.Match, sent))
		tb.pass(time.Second)
	}
	tb.ok(order.Broadcast(from.Match, sent))
	tb.sent(fill.Submit(from.Match, sent))
	tb.pass(2 * time.Second)
	save, err := to.Match.Save()
	tb.ok(err)
	resumed, err := game.From(save)
	tb.ok(err)
	streamed, _ := basket.Get(to.Match, from.ID())
	for plane, got := range map[string]stock{
		"stream": streamed.Value, "message": seen[engine.Received](tb, to)[0].Value.(stock), "state": *shelf.Get(to.Match),
		"save": *shelf.Get(newTable(t, resumed, 1, enginetest.Options{}).peers[0].Match),
	} {
		tb.must(got.String() == "map[apples:6 pears:5]", "the %s has %v", plane, got)
	}
}
