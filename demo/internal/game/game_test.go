package game

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/msgs/world"
)

type simulatedBot struct {
	Bot
	peer  *enginetest.Peer
	takes int
}

func (b *simulatedBot) Handle(event engine.Event) {
	b.Pilot.Handle(event)
	if e, ok := event.(engine.Confirmed); ok && e.Request != 0 {
		if _, took := e.Action.(world.Take); took {
			b.takes++
		}
	}
}

func (b *simulatedBot) Frame() {
	if err := b.Pilot.Step(b.Controls(b.peer.Match.Time())); err != nil {
		b.peer.Fail(err)
	}
}

func (g *Game) options(seed uint64, bots *[]*simulatedBot) enginetest.Options {
	return enginetest.Options{
		Seed: seed, Rate: 20,
		Play: func(p *enginetest.Peer) enginetest.Player {
			*bots = append(*bots, &simulatedBot{Bot: Bot{Pilot: g.Arena.NewPilot(p.Match, p.Rand), Random: p.Rand}, peer: p})
			return (*bots)[len(*bots)-1]
		},
		Invariant: func(match *engine.Match) error {
			for i, slot := range g.Arena.World.Get(match).Slots {
				conditions := 0
				_, carried := match.Player(slot.Carrier)
				for _, holds := range []bool{slot.Pickup != 0, carried, slot.DueAt != 0} {
					if holds {
						conditions++
					}
				}
				if conditions != 1 {
					return fmt.Errorf("item %d is lost or doubled: %+v", i, slot)
				}
			}
			return nil
		},
	}
}

func TestEveryBotFetchesAndFights(t *testing.T) {
	g := New()
	var bots []*simulatedBot
	sim := enginetest.New(g.Game, g.options(1, &bots))
	peers, err := sim.Start("a", "b", "c", "d")
	if err := errors.Join(err, sim.Run(2*time.Minute), sim.Settle()); err != nil {
		t.Fatal(err)
	}
	kills, deaths := 0, 0
	for _, bot := range bots {
		tally := g.Arena.World.Get(peers[0].Match).Tallies[bot.peer.ID()]
		if kills, deaths = kills+tally.Score, deaths+tally.Deaths; tally.Score < 2 || bot.takes < 10 {
			t.Errorf("%s has %+v and took %d pickups", bot.peer.Name, tally, bot.takes)
		}
	}
	if kills != deaths {
		t.Errorf("%d kills and %d deaths", kills, deaths)
	}
}

func TestItemsAreConservedThroughStorms(t *testing.T) {
	g, seeds := New(), uint64(15)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		if _, err := enginetest.Storm(g.Game, g.options(seed, new([]*simulatedBot))); err != nil {
			t.Error(err)
		}
	}
}
