package arena

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

// coverage gathers the kinds of message and of packet that peers have handled.
type coverage map[string]bool

func (c coverage) collect(d *duel) {
	for _, f := range d.flyers {
		for kind := range f.handled {
			c[kind] = true
		}
		for line := range strings.Lines(f.peer.Match.StopTrace()) {
			if fields := strings.Fields(line); fields[1] == "from" {
				c[fields[3]] = true
			}
		}
		f.peer.Match.StartTrace()
	}
}

func TestBotsPlayEveryModeToItsEnd(t *testing.T) {
	t.Parallel()
	rounds := []world.Rules{
		{ScoreLimit: 8}, {Mode: world.TeamDeathmatch, Teams: 3, ScoreLimit: 10}, {Mode: world.FlagChase, ScoreLimit: 20},
		{Mode: world.BountyHunt, ScoreLimit: 8}, {Mode: world.BountyHunt, Teams: 2, ScoreLimit: 12},
	}
	for variant := range world.OneTouch + 1 {
		rounds = append(rounds, world.Rules{Mode: world.CaptureTheFlag, Variant: variant, ScoreLimit: 15})
	}
	covered, levels := coverage{}, Levels()
	for i, round := range rounds {
		t.Run(fmt.Sprintf("%v/%v/%d", round.Mode, round.Variant, round.Teams), func(t *testing.T) {
			d := newDuel(t, Options{Levels: levels[i%len(levels):], Rules: round, Net: world.NetSettings{TargetDecides: i%4 == 3}})
			d.bots = true
			d.start(uint64(i), 4)
			d.pass(8 * time.Second)
			covered.collect(d)
			late := d.add()
			late.peer.Match.StartTrace()
			d.flyers[0].peer.Kill()
			d.pass(4 * time.Second)
			d.must(d.world().Phase == Playing && late.Ship.Player.Name != "", "the round ended early, or the joiner is not in it")
			covered.collect(d)
			d.until(20*time.Minute, func() bool { return d.world().Phase == Scores })
			d.ok(d.sim.Settle()) // which compares every peer's state
			covered.collect(d)

			w := late.World()
			who, team := w.Leader()
			best := w.Teams[max(team, 1)-1].Score
			if who != 0 {
				best = w.Fighter(who).Score
			}
			d.must(best >= int(round.ScoreLimit) && w.News[len(w.News)-1] == Announcement{RoundEnded, who, team}, "the winner has %d; the news is %+v", best, w.News)
			t.Logf("%s, won after %v", w.Level().Name, late.peer.Match.Time().Round(time.Second))
		})
	}
	t.Run("menus", func(t *testing.T) { useTheMenus(t, covered) })

	// The simulator has no signalling, and takes a state that needs repair for a violation.
	// Packages online and enginetest test those three. No peer sends a Grant, since a beat says as much.
	missing := map[string]bool{}
	for kind := range msgs.Catalogue {
		missing[msgs.Kind(kind).String()] = !slices.Contains([]string{"Signal", "ReqState", "SetState", "Grant"}, msgs.Kind(kind).String())
	}
	for _, name := range definitions(newDuel(t, Options{})) {
		missing[name] = true
	}
	maps.DeleteFunc(missing, func(kind string, needed bool) bool { return !needed || covered[kind] })
	if len(missing) > 0 {
		t.Errorf("never sent and handled: %v", slices.Sorted(maps.Keys(missing)))
	}
}

// definitions returns the names of the arena's messages and actions.
func definitions(d *duel) (names []string) {
	game := (*rules.Opaque)(d.game).Unwrap()
	for _, message := range game.Messages {
		names = append(names, message.Name)
	}
	for _, action := range game.Actions {
		if action.State != 0 {
			names = append(names, action.Name)
		}
	}
	return names
}

// useTheMenus sends what people send and bots do not, in a match with a relay, a handover, a fork and a kick.
func useTheMenus(t *testing.T, covered coverage) {
	covered.collect(unreadyInTheCountdown(t))
	d, f := hall(t, 4, world.Rules{}, "")
	covered.collect(d)
	admin, a := f[0], d.arena
	d.sim.Cut(f[1].peer, f[2].peer)
	d.do(admin, a.Give.With(world.Give{Who: 1, Item: world.OrbitingGun}))
	d.do(admin, a.Give.With(world.Give{Who: 1, Item: world.LanceGun}))
	d.do(admin, a.CommandPet.With(world.CommandPet{NewName: "Rex"}))
	d.do(admin, a.Swap.With(world.Swap{A: 1, B: 2}))
	d.must(len(d.world().pets(2, "rex")) == 1 && d.world().gunOf(1) == nil, "the swap left %+v", d.world().Slots)
	f[1].controls.Drop = true
	d.until(2*time.Second, func() bool { return d.world().gunOf(2) == nil })
	d.do(f[1], a.BikeNum.With(world.BikeNum{Bike: 2}))
	d.do(admin, a.NetSettings.With(world.NetSettings{FullUpdates: true}))
	d.do(admin, a.Warp.With(world.Warp{Who: 2}))
	d.do(admin, a.Adjust.With(world.Adjust{Who: 2, Stat: world.Gold, Value: 7}))
	d.do(admin, a.SetWeather.With(world.SetWeather{Weather: world.Snow}))
	d.do(admin, a.NewRound.With(world.NewRound{Rules: world.Rules{Mode: world.CaptureTheFlag}}))
	_, err := admin.peer.Match.HandOver(f[1].peer.ID())
	d.ok(err)
	d.pass(2 * time.Second)
	d.sim.Partition(f[3].peer)
	d.until(20*time.Second, func() bool { host, _ := f[3].peer.Match.Host(); return host == f[3].peer.ID() })
	covered.collect(d)
	d.sim.Heal()
	d.ok(d.sim.Settle())
	covered.collect(d)
	d.sim.Partition(f[3].peer)
	_, err = admin.peer.Match.Kick(f[3].peer.ID())
	d.ok(err)
	d.pass(time.Second)
	d.sim.Heal()
	d.until(20*time.Second, func() bool { return !f[3].peer.Running() })
	covered.collect(d)
	d.must(f[1].fighter().Bike == 2 && f[1].fighter().Stats[world.Gold] == 7 && d.world().FlagOf(2) != nil, "got %+v", f[1].fighter())
}

func TestItemsAndFlagsAreConservedThroughStorms(t *testing.T) {
	t.Parallel()
	for seed := range uint64(10) {
		d := newDuel(t, Options{Rules: world.Rules{Mode: world.Mode(seed % 5), Seconds: 12}})
		d.bots = true
		options := d.simOptions(seed)
		options.Rate = 15
		_, err := enginetest.Storm(d.game, options)
		d.ok(err)
	}
}

func TestEachVariantTreatsTheOwnFlagAsItSays(t *testing.T) {
	const home, lies, inHand = "home", "lies", "in hand"
	for variant, want := range map[world.Variant]struct {
		scoresWithoutIt bool
		afterATouch     string
	}{
		world.Standard: {false, home}, world.MustCarry: {false, inHand}, world.NoReturn: {true, lies},
		world.CanCarry: {true, inHand}, world.OneTouch: {true, home},
	} {
		d, f := hall(t, 2, world.Rules{Mode: world.CaptureTheFlag, Variant: variant}, "")
		p, thief, w := f[0], f[1], f[0].World()
		goal, _ := w.GoalOf(p.fighter().Team)
		theirs, _ := w.GoalOf(thief.fighter().Team)
		own := w.FlagOf(p.fighter().Team)
		d.visit(thief, goal)
		d.place(thief, 0, 0)
		d.do(thief, d.arena.drop.With(world.Drop{Item: world.Flag, At: space.Point{X: 200}}))
		d.visit(p, theirs)
		d.visit(p, goal)
		d.must(p.fighter().Score == 5 == want.scoresWithoutIt, "%v: with its flag away it has %d", variant, p.fighter().Score)
		d.visit(p, own.At)
		got := map[[2]bool]string{{false, false}: home, {true, false}: lies, {false, true}: inHand}[[2]bool{own.Dropped(), own.Carrier != 0}]
		d.must(got == want.afterATouch, "%v: after a touch the flag %s", variant, got)
		d.visit(p, goal)
		d.pass(dropTime)
		d.must(p.fighter().Score == 5 && own.At == goal && own.Pickup != 0 && d.announced(FlagDrifted) == (got == lies), "%v: at the end %+v", variant, own)

		d.do(thief, d.arena.Status.With(world.Status{}))
		d.must(w.FlagOf(2).Dormant() && d.announced(StartedWatching), "an empty team has a flag")
	}
}

func TestKillsCountAsTheModeSays(t *testing.T) {
	kill := func(d *duel, killer, victim *flyer) {
		d.do(victim, d.arena.died.With(world.ShipDied{Killer: killer.Seat(), At: space.Point{X: 500}}))
	}
	d, f := hall(t, 3, world.Rules{Mode: world.TeamDeathmatch}, "")
	d.do(f[2], d.arena.Status.With(world.Status{Fighting: true, Team: f[0].fighter().Team}))
	kill(d, f[0], f[1])
	kill(d, f[2], f[1])
	kill(d, f[2], f[0])
	kill(d, f[1], f[1])
	w := d.world()
	d.must(w.Teams[0].Score == 1 && w.Teams[1].Score == -1 && f[2].fighter().Score == 0, "the teams have %+v", w.Teams)

	d, f = hall(t, 3, world.Rules{Mode: world.BountyHunt, BountySeconds: 4}, "")
	kill(d, f[0], f[1])
	d.place(f[1], 0, 800)
	d.pass(8 * time.Second)
	kill(d, f[1], f[2])
	kill(d, f[2], f[1])
	d.pass(8 * time.Second)
	scores := []int{f[0].fighter().Score, f[1].fighter().Score, f[2].fighter().Score}
	d.must(slices.Equal(scores, []int{0, 3, 1}) && d.announced(BountyTaken), "the scores are %v", scores)
}

func TestEveryPhaseEndsAndSurvivesAChangeOfHost(t *testing.T) {
	d := newDuel(t, Options{Lobby: true, Rules: world.Rules{Mode: world.TeamDeathmatch, Seconds: 20}}).start(1, 6)
	d.pass(2 * lobbyWait)
	d.must(d.world().Phase == Lobby && !d.flyers[0].Ship.Alive() && d.world().members(1) == 3, "with nobody ready: %v", d.world().Phase)
	d.do(d.flyers[5], d.arena.Status.With(world.Status{Fighting: true, Ready: true}))
	for _, next := range []struct {
		phase Phase
		after time.Duration
	}{{Countdown, lobbyWait}, {Playing, countdownTime}, {Scores, 20 * time.Second}, {Countdown, scoresTime}} {
		began := d.sim.Now()
		d.sim.Host().Kill()
		d.add()
		d.until(next.after+time.Second, func() bool { return d.world().Phase == next.phase })
		d.must(d.sim.Now()-began > next.after-time.Second, "%v came after %v", next.phase, d.sim.Now()-began)
	}
	last := d.flyers[len(d.flyers)-1]
	last.controls.Thrust = 1
	d.pass(2 * time.Second)
	level := last.World().Level()
	d.must(level.Name == "Reservoir" && slices.Contains(level.Spawns, last.Ship.Position.Round()), "in the countdown it is at %v", last.Ship.Position)
}

func TestLobbyEndsWhenAllWhoFightAreReady(t *testing.T) {
	d := newDuel(t, Options{Lobby: true}).start(1, 3)
	ready := d.arena.Status.With(world.Status{Fighting: true, Ready: true})
	d.do(d.flyers[0], ready)
	d.do(d.flyers[1], ready)
	d.must(d.world().Phase == Lobby, "it did not wait")
	d.do(d.flyers[2], d.arena.Status.With(world.Status{}))
	d.pass(countdownTime + time.Second)
	d.must(d.world().Phase == Playing && len(d.flyers[2].Others) == 2 && len(d.flyers[0].Others) == 1, "the phase is %v", d.world().Phase)
}

func TestNearlyEveryShotIsSeenAtHeavyLossAndNoneTwice(t *testing.T) {
	d, f := hall(t, 4, world.Rules{}, "")
	f[1].peer.SetConditions(enginetest.Conditions{Delay: 25 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.2, Duplicate: 0.05})
	d.place(f[1], 0, 0)
	f[1].controls.Fire = true
	fired, reloads := 0, time.Duration(0)
	d.until(time.Hour, func() bool {
		if f[1].until.primary != reloads {
			fired, reloads = fired+1, f[1].until.primary
		}
		return fired == 2000
	})
	f[1].controls.Fire = false
	d.pass(time.Second)
	for _, viewer := range []*flyer{f[0], f[2], f[3]} {
		t.Logf("%s saw %d of %d", viewer.peer.Name, viewer.handled["fire"], fired)
		d.must(viewer.handled["fire"] >= fired*99/100 && viewer.handled["fire"] <= fired, "too few, or some twice")
	}
}
