package engine_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
)

func TestAClosedMatchLetsBackOnlyThoseWithASeat(t *testing.T) {
	_, tb := townTable(t, "none", 3)
	admin, p := tb.peers[0], tb.peers[1]
	tb.expect(p, "forbidden")(p.Match.SetOpen(false))
	tb.must(p.Match.Open(), "it starts closed")
	tb.expect(admin, engine.OK)(admin.Match.SetOpen(false))
	tb.must(!p.Match.Open() && slices.ContainsFunc(seen[engine.Confirmed](tb, p), func(e engine.Confirmed) bool { return e.Kind == "close_match" }), "it is open")

	stranger := tb.sim.Add("stranger")
	tb.ok(tb.sim.Until(time.Minute, func() bool { return !stranger.Running() }))
	tb.must(errors.Is(stranger.Err(), engine.ErrNotOpen), "the stranger got %v", stranger.Err())
	p.Restart()
	tb.settle()
	tb.must(p.Joined() && !p.Match.Open(), "a player with a seat got %v", p.Err())

	tb.expect(admin, engine.OK)(admin.Match.SetOpen(true))
	tb.must(tb.add().Joined() && p.Match.Open(), "it is still closed")
}

func TestThePreferredHostIsSetAndCleared(t *testing.T) {
	_, tb := townTable(t, "none", 3)
	admin, p, nobody := tb.peers[0], tb.peers[1], engine.PlayerID{}
	tb.expect(p, "forbidden")(p.Match.PreferHost(p.ID()))
	tb.expect(admin, "no_such_player")(admin.Match.PreferHost(engine.PlayerID{1}))
	for _, drop := range []func() (engine.Request, error){
		func() (engine.Request, error) { return admin.Match.PreferHost(nobody) },
		func() (engine.Request, error) { return admin.Match.HandOver(tb.peers[2].ID()) },
	} {
		tb.expect(admin, engine.OK)(admin.Match.PreferHost(p.ID()))
		tb.must(p.Match.PreferredHost() == p.ID(), "%v is preferred", p.Match.PreferredHost())
		tb.expect(admin, engine.OK)(drop())
		tb.must(p.Match.PreferredHost() == nobody, "%v is still preferred", p.Match.PreferredHost())
	}
}
