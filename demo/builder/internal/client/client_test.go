package client_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/demo/builder/internal/client"
	"github.com/peerfray/peerfray/demo/builder/park"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

const sand, water = 1, 4

// site is five players in a park of 32 by 32 tiles, which owns those from 6 to 25.
type site struct {
	*testing.T
	*park.Game
	sim     *enginetest.Sim
	peers   []*enginetest.Peer
	clients map[*enginetest.Peer]*client.Client
}

// newSite has a peer that restarts keep its unconfirmed strokes, as the page does.
func newSite(t *testing.T) *site {
	s := &site{T: t, Game: park.New(32), clients: map[*enginetest.Peer]*client.Client{}}
	s.sim = enginetest.New(s.Game.Game, enginetest.Options{
		Network: enginetest.Conditions{Delay: 20 * time.Millisecond},
		Play: func(p *enginetest.Peer) enginetest.Player {
			var kept []client.Stroke
			if earlier := s.clients[p]; earlier != nil {
				kept = earlier.Unconfirmed()
			}
			s.clients[p] = client.New(s.Game, p.Match, kept)
			return s.clients[p]
		},
	})
	var err error
	s.peers, err = s.sim.Start("a", "b", "c", "d", "e")
	s.ok(err)
	s.pass(time.Second)
	return s
}

func (s *site) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) pass(d time.Duration)           { s.Helper(); s.ok(s.sim.Run(d)) }
func (s *site) client(peer int) *client.Client { return s.clients[s.peers[peer]] }
func (s *site) spent(peer int) int64           { return s.peers[0].Match.Account(s.peers[peer].ID()).Spent }
func (s *site) tiles(surface byte) int {
	return bytes.Count(s.Park.Get(s.peers[0].Match).Surfaces, []byte{surface})
}

func (s *site) expect(texts []string, wanted ...string) {
	s.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(texts, "\n"), want) {
			s.Errorf("%q lacks %q", texts, want)
		}
	}
}

func row(action string, y, length int32, surface uint8) client.Stroke {
	return client.Stroke{Action: action, Restyle: park.Restyle{Area: park.Area{X0: 6, Y0: y, X1: 5 + length, Y1: y}, Surface: surface, Edge: park.Keep}}
}

func TestNobodyPaysMoreThanWasShown(t *testing.T) {
	s := newSite(t)
	s.client(1).Build(row("restyle", 6, 9, sand))
	s.pass(time.Second)
	s.client(0).Build(row("restyle", 6, 9, water)) // the host's comes first
	s.client(2).Build(row("restyle", 6, 10, sand)) // shown as one tile
	s.pass(time.Second)
	s.expect(s.client(2).Notices, "it costs 200, and 20 was offered")
	if s.spent(2) != 0 || s.tiles(water) != 9 {
		t.Errorf("it paid %d", s.spent(2))
	}
}

func TestStrokesOutliveAReloadAndArePaidForOnce(t *testing.T) {
	for name, cut := range map[string]func(*site) func(){
		"they never arrived":      func(s *site) func() { return s.sim.Partition(s.peers[4]) },
		"their answer never came": func(s *site) func() { s.peers[4].Freeze(true); return func() {} },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			mend := cut(s)
			s.client(4).Build(row("restyle", 6, 3, sand))
			s.client(4).Build(row("buy", 5, 2, 0))
			s.pass(200 * time.Millisecond)
			if len(s.client(4).Unconfirmed()) != 2 {
				t.Fatal("the strokes were confirmed")
			}
			s.peers[4].Restart()
			mend()
			s.pass(5 * time.Second)
			if c := s.client(4); s.tiles(sand) != 3 || s.spent(4) != 3*20+2*park.LandPrice || len(c.Unconfirmed())+len(c.Warnings)+len(c.Notices) > 0 {
				t.Errorf("%d tiles cost %d, and left %+v", s.tiles(sand), s.spent(4), c)
			}
		})
	}
}

func TestLostForkIsBuiltAgainOrReported(t *testing.T) {
	s := newSite(t)
	s.client(0).Build(row("restyle", 7, 4, water))
	s.pass(time.Second)
	mend := s.sim.Partition(s.peers[3], s.peers[4])
	s.pass(8 * time.Second)
	loser := s.client(4)
	s.expect(loser.Warnings, "out of reach")
	loser.Build(row("restyle", 6, 3, sand))
	loser.Build(row("restyle", 7, 5, water))
	loser.Build(client.Stroke{Action: "sign", Restyle: park.Restyle{Area: park.Area{X0: 8, Y0: 9}}, Text: "Beach"})
	s.client(0).Build(row("restyle", 7, 4, sand)) // which makes the loser's second stroke dearer
	s.pass(time.Second)
	if len(loser.Unconfirmed()) > 0 {
		t.Fatal("the fork confirmed nothing")
	}
	mend()
	s.pass(20 * time.Second)
	s.expect(loser.Warnings, "has replaced this one", "changes (3) were sent again", `"restyle" at 6, 7 is lost: the price has gone up: it costs 300, and 60 was offered`)
	if s.tiles(sand) != 3+4 || len(loser.Unconfirmed()) > 0 {
		t.Errorf("%d tiles are sand, and %v are unconfirmed", s.tiles(sand), loser.Unconfirmed())
	}
	if text, _ := s.Park.Get(s.peers[0].Match).Signs.Get(9*32 + 8); text != "Beach" {
		t.Errorf("the sign says %q", text)
	}
}

func TestPlayerKnowsWhetherTheParkIsSaved(t *testing.T) {
	s := newSite(t)
	keeper, c := s.peers[1], s.client(2)
	expect := func(want client.Saving) {
		t.Helper()
		if s.pass(time.Second); c.Saving() != want {
			t.Errorf("got %+v, and wanted %+v", c.Saving(), want)
		}
	}
	report := func(m *engine.Match, failed bool) {
		s.ok(s.Saves.Publish(m, park.Save{Index: m.Index(), Failed: failed}))
	}
	const nobody = "Nobody is saving this park."
	expect(client.Saving{Unsaved: true, Problem: nobody})
	report(keeper.Match, false)
	expect(client.Saving{})
	report(keeper.Match, true)
	s.client(3).Build(row("restyle", 6, 1, sand))
	expect(client.Saving{Unsaved: true, Problem: "b cannot write its save file."})
	report(keeper.Match, false)
	expect(client.Saving{})

	keeper.Kill()
	c.Build(row("restyle", 7, 1, sand))
	expect(client.Saving{Unsaved: true})
	s.pass(10 * time.Second)
	expect(client.Saving{Unsaved: true, Problem: nobody})
	c.Download()
	expect(client.Saving{Problem: nobody})
}
