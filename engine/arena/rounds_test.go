package arena

import (
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

func TestWinnerStandsWhileTheScoresAreShown(t *testing.T) {
	d, f := hall(t, 3, world.Rules{ScoreLimit: 2}, "")
	for _, killer := range []*flyer{f[2], f[1], f[1]} {
		d.do(f[0], d.arena.died.With(world.ShipDied{Killer: killer.Seat(), At: space.Point{X: 500}}))
	}
	d.do(f[1], d.arena.Status.With(world.Status{}))
	who, _ := d.world().Leader()
	d.must(d.world().Phase == Scores && who == f[1].Seat(), "in the phase %v, seat %d has won", d.world().Phase, who)
}

// unreadyInTheCountdown returns a match whose second player has changed its mind.
func unreadyInTheCountdown(t *testing.T) *duel {
	d := newDuel(t, Options{Lobby: true}).start(1, 2)
	for _, f := range d.flyers {
		d.do(f, d.arena.Status.With(world.Status{Fighting: true, Ready: true}))
	}
	d.must(d.world().Phase == Countdown, "the phase is %v", d.world().Phase)
	d.do(d.flyers[1], d.arena.Status.With(world.Status{Fighting: true}))
	d.pass(2 * countdownTime)
	return d
}

func TestPlayerWhoIsNoLongerReadyStopsTheCountdown(t *testing.T) {
	d := unreadyInTheCountdown(t)
	d.must(d.world().Phase == Lobby && !d.flyers[0].Ship.Alive(), "the phase is %v", d.world().Phase)
	// The other is still ready, and is not kept waiting for ever.
	d.until(lobbyWait+countdownTime, func() bool { return d.world().Phase == Playing })
}

func TestRoundDoesNotStartWithOneTeam(t *testing.T) {
	for _, chosen := range []world.Team{1, 2} {
		d := newDuel(t, Options{Lobby: true, Rules: world.Rules{Mode: world.CaptureTheFlag}}).start(1, 4)
		for _, f := range d.flyers {
			d.do(f, d.arena.Status.With(world.Status{Fighting: true, Ready: true, Team: chosen}))
		}
		d.until(countdownTime, func() bool { return d.world().Phase == Playing })
		w := d.world()
		d.must(w.members(1) == 2 && w.members(2) == 2 && !w.FlagOf(1).Dormant() && !w.FlagOf(2).Dormant(), "it is %d against %d", w.members(1), w.members(2))
		d.checkSides()
	}
}

func TestTeamsSpawnOnTheirOwnSides(t *testing.T) {
	for level := range Levels() {
		d := newDuel(t, Options{Rules: world.Rules{Mode: world.CaptureTheFlag}}).start(1, 4)
		d.do(d.flyers[0], d.arena.NewRound.With(world.NewRound{Rules: d.world().Rules, Level: uint8(level)}))
		d.pass(countdownTime)
		for range 8 {
			d.checkSides()
			for _, f := range d.flyers {
				f.Ship.Mode = ship.Limbo
			}
			d.until(time.Second, func() bool { return !slices.ContainsFunc(d.flyers, func(f *flyer) bool { return !f.Ship.Alive() }) })
		}
	}
}

// checkSides fails if a ship is nearer to the other team's goal than to its own.
func (d *duel) checkSides() {
	d.Helper()
	for _, f := range d.flyers {
		own, _ := f.World().GoalOf(f.fighter().Team)
		theirs, _ := f.World().GoalOf(3 - f.fighter().Team)
		at := f.Ship.Position
		d.must(at.Distance(own.Vector()) <= at.Distance(theirs.Vector()), "on %s, a ship whose goal is at %v is at %v", f.World().Level().Name, own, at)
	}
}

func TestPlayerWakesFromALongSleepAsItWas(t *testing.T) {
	d, f := hall(t, 5, world.Rules{}, "")
	fighter, watcher := f[3], f[4]
	d.do(watcher, d.arena.Status.With(world.Status{}))
	fighter.peer.Pause(3 * time.Minute)
	watcher.peer.Pause(3 * time.Minute)
	d.pass(3*time.Minute - time.Second)
	d.must(d.world().Find(fighter.peer.ID()) == 0, "the seat was never released")
	d.pass(10 * time.Second)
	d.must(fighter.Ship.Alive() && fighter.fighter().Active(), "the fighter has no ship")
	d.must(watcher.fighter().Present && !watcher.fighter().Fighting, "the watcher is %+v", watcher.fighter())
}
