package mesh

import (
	"cmp"
	"testing"
	"time"
)

func TestPacerChoosesTheNextFrame(t *testing.T) {
	g := &grid{tick: 30 * ms}
	for name, c := range map[string]struct {
		demand demand
		urgent bool
		want   time.Duration
	}{
		"a beat takes the nearest tick": {demand{probeAt: forever}, false, 90 * ms},
		"extras take the next":          {demand{probeAt: forever, extras: true}, false, 30 * ms},
		"a follower's keepalive waits":  {demand{probeAt: forever, keepalive: true}, false, 60 * ms},
		"a host's hardly does":          {demand{probeAt: forever, keepalive: true, punctual: true}, false, hostKeepalive + urgentGap},
		"a probe does not":              {demand{probeAt: 17 * ms}, false, 17 * ms},
		"extras wait for values":        {demand{probeAt: forever, extras: true, streaming: true, tickAt: 30 * ms, valuesAt: 45 * ms}, false, 45 * ms},
		"new bytes of a lane do not":    {demand{probeAt: forever, piecesAt: 7 * ms}, false, 7 * ms},
		"a resting beat waits":          {demand{probeAt: forever, beatGap: 600 * ms}, false, 600 * ms},
		"a pace holds all back":         {demand{probeAt: 17 * ms, pace: 40 * ms}, true, 40 * ms},
		"urgent frames are spaced":      {demand{probeAt: forever}, true, urgentGap},
	} {
		p := pacer{urgent: c.urgent}
		p.start(0, g)
		p.takeBeat(0, 0, beatEvery, false, g)
		p.takeExtras(0, false, g)
		c.demand.beatGap, c.demand.piecesAt = cmp.Or(c.demand.beatGap, beatEvery), cmp.Or(c.demand.piecesAt, forever)
		if due := p.due(c.demand, g); due != c.want {
			t.Errorf("%s: due at %v, not %v", name, due, c.want)
		}
	}
}

func TestGridSettlesOnTheGamesFrames(t *testing.T) {
	g := grid{tick: 30 * ms}
	at := 11 * ms
	for range 50 {
		at += g.tick
		g.follow(at)
	}
	must(t, g.nearest(at, g.tick) == at, "the grid is %v off", g.nearest(at, g.tick)-at)
}
