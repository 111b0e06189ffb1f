package park_test

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/peerfray/peerfray/demo/builder/park"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

const sand, water, wood = 1, 4, 1

// site is a park of 32 by 32 tiles, which owns those from 6 to 25.
type site struct {
	*park.Game
	t     interface{ Fatal(...any) }
	sim   *enginetest.Sim
	match *engine.Match
}

func newSite(t interface{ Fatal(...any) }) *site {
	g := park.New(32)
	sim := enginetest.New(g.Game, enginetest.Options{})
	peers, err := sim.Start("host", "builder")
	if err != nil {
		t.Fatal(err)
	}
	return &site{g, t, sim, peers[1].Match}
}

// do returns what the step was quoted, and what the funds lost by it.
func (s *site) do(step engine.Step) (quoted engine.Result, charged int64) {
	spent := func() (total int64) {
		for _, amount := range s.Park.Get(s.match).Funds.Spent {
			total += amount
		}
		return total
	}
	before, hash := spent(), s.match.StateHash()
	_, _ = s.Park.Ghost(s.match, step)
	if quoted = s.match.Query(step); s.match.StateHash() != hash {
		s.t.Fatal("a query changed the state")
	}
	if _, err := s.match.Submit(step); err != nil {
		s.t.Fatal(err)
	}
	if err := s.sim.Run(100 * time.Millisecond); err != nil {
		s.t.Fatal(err)
	}
	return quoted, spent() - before
}

func TestPrices(t *testing.T) {
	s := newSite(t)
	everything := park.Area{X0: math.MaxInt32, Y0: math.MaxInt32, X1: math.MinInt32, Y1: math.MinInt32}
	restyle := func(area park.Area, surface, edge uint8) park.Restyle {
		return park.Restyle{Area: area, Surface: surface, Edge: edge}
	}
	for _, c := range []struct {
		what   string
		step   engine.Step
		status engine.Status
		cost   int64
	}{
		{"unowned land is skipped", s.Restyle.With(restyle(area(7, 7, 0, 0), sand, park.Keep)), engine.OK, 4 * 20},
		{"only what changes costs", s.Restyle.With(restyle(area(6, 6, 8, 7), sand, wood)), engine.OK, 2*20 + 6*100},
		{"an edge costs only where it shows", s.Restyle.With(restyle(area(10, 10, 14, 14), park.Keep, wood)), engine.OK, 16 * 100},
		{"also where it joins another", s.Restyle.With(restyle(area(15, 10, 16, 14), park.Keep, wood)), engine.OK, 7 * 100},
		{"and where it is taken away", s.Restyle.With(restyle(area(9, 9, 20, 20), park.Keep, 0)), engine.OK, 20 * 100},
		{"it shows where the park ends", s.Restyle.With(restyle(area(22, 22, 31, 31), park.Keep, wood)), engine.OK, 12 * 100},
		{"the range is clamped", s.Restyle.With(restyle(everything, water, park.Keep)), engine.OK, 400 * 60},
		{"nothing is owned", s.Restyle.With(restyle(area(0, 0, 5, 31), sand, wood)), "not_owned", 0},
		{"off the map", s.Buy.With(area(40, 40, 50, 50)), "not_for_sale", 0},
		{"an unknown style", s.Restyle.With(restyle(everything, 200, park.Keep)), "unknown_style", 0},
		{"land", s.Buy.With(area(5, 6, 6, 7)), engine.OK, 2 * park.LandPrice},
		{"both at once", s.Develop.With(restyle(area(4, 6, 5, 6), sand, park.Keep)), engine.OK, park.LandPrice + 2*20},
		{"neither if one fails", s.Develop.With(restyle(area(0, 0, 1, 1), 200, park.Keep)), "unknown_style", 0},
		{"too dear", s.Buy.With(everything), "cannot_afford", 0},
		{"a sign", s.Sign.With(park.Sign{X: 6, Y: 6, Text: "Café"}), engine.OK, park.SignPrice},
		{"the same sign again", s.Sign.With(park.Sign{X: 6, Y: 6, Text: "Café"}), engine.OK, 0},
		{"another text", s.Sign.With(park.Sign{X: 6, Y: 6, Text: "Gate"}), engine.OK, park.SignPrice},
		{"taking it down", s.Sign.With(park.Sign{X: 6, Y: 6}), engine.OK, 0},
		{"a sign on other land", s.Sign.With(park.Sign{Text: "Ours"}), "not_owned", 0},
		{"a sign that would wrap onto the map", s.Sign.With(park.Sign{X: 40, Y: 6, Text: "Ours"}), "not_owned", 0},
		{"two lines", s.Sign.With(park.Sign{X: 6, Y: 6, Text: "a\nb"}), "bad_text", 0},
		{"a long text", s.Sign.With(park.Sign{X: 6, Y: 6, Text: strings.Repeat("a", park.MaxSignText+1)}), "bad_text", 0},
		{"the sandbox", s.Sandbox.With(true), engine.OK, 0},
		{"free and anywhere", s.Restyle.With(restyle(everything, sand, wood)), engine.OK, 0},
	} {
		if quoted, charged := s.do(c.step); quoted.Status != c.status || charged != c.cost {
			t.Errorf("%s: quoted %+v, and charged %d", c.what, quoted, charged)
		}
	}
	if p := s.Park.Get(s.match); p.OwnedTiles != 403 || bytes.Count(p.Owned, []byte{1}) != 403 || bytes.Count(p.Surfaces, []byte{sand}) != 32*32 {
		t.Errorf("the park owns %d tiles, and has %d of sand", p.OwnedTiles, bytes.Count(p.Surfaces, []byte{sand}))
	}
}

func TestAParkHoldsSoManySigns(t *testing.T) {
	s := newSite(t)
	s.do(s.Sandbox.With(true))
	sign := func(tile int32, text string) engine.Status {
		quoted, _ := s.do(s.Sign.With(park.Sign{X: tile % 32, Y: tile / 32, Text: text}))
		return quoted.Status
	}
	for tile := range int32(park.MaxSigns) {
		sign(tile, "here")
	}
	got := []engine.Status{sign(park.MaxSigns, "more"), sign(0, "other"), sign(1, ""), sign(park.MaxSigns, "more")}
	if !slices.Equal(got, []engine.Status{"too_many_signs", engine.OK, engine.OK, engine.OK}) || s.Park.Get(s.match).Signs.Len() != park.MaxSigns {
		t.Errorf("got %v, and %d signs", got, s.Park.Get(s.match).Signs.Len())
	}
}

func TestLandEarnsItsKeep(t *testing.T) {
	s := newSite(t)
	before := s.Park.Get(s.match).Funds.Cash
	if err := s.sim.Run(10 * time.Second); err != nil || s.Park.Get(s.match).Funds.Cash != before+2*400 {
		t.Errorf("from %d to %d: %v", before, s.Park.Get(s.match).Funds.Cash, err)
	}
}

func TestAnyActionChargesWhatItQuoted(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		s, corner := newSite(r), rapid.Int32Range(-3, 34)
		style := rapid.OneOf(rapid.Uint8Range(0, 7), rapid.Just[uint8](park.Keep))
		for range 12 {
			rectangle := area(corner.Draw(r, "x0"), corner.Draw(r, "y0"), corner.Draw(r, "x1"), corner.Draw(r, "y1"))
			restyle := park.Restyle{Area: rectangle, Surface: style.Draw(r, "surface"), Edge: style.Draw(r, "edge")}
			steps := []engine.Step{s.Restyle.With(restyle), s.Buy.With(rectangle), s.Develop.With(restyle), s.Sandbox.With(rectangle.X0 > 20)}
			quoted, charged := s.do(rapid.SampledFrom(steps).Draw(r, "step"))
			if quoted.Status != engine.OK {
				quoted.Cost = 0
			}
			if charged != quoted.Cost || quoted.Status == "invalid" {
				r.Fatalf("quoted %+v, and charged %d", quoted, charged)
			}
		}
	})
}

func area(x0, y0, x1, y1 int32) park.Area { return park.Area{X0: x0, Y0: y0, X1: x1, Y1: y1} }
