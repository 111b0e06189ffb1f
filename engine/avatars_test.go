package engine_test

import (
	"maps"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

type pedal struct {
	Down bool
	Aim  float64 `peerfray:"min=-4,max=4,step=0.125"`
	Horn string
}

// race has avatars that go right while their pedal is down.
type race struct {
	*table
	runners *engine.Avatars[walker, pedal]
	keys    map[*enginetest.Peer]pedal
	drawn   map[*enginetest.Peer]float64 // each player's own
	jump    float64                      // the longest between two draws of it
	push    float64                      // which the host gives everyone in its next frame
	draws   map[*enginetest.Peer]int
}

func newRace(t *testing.T, players int, network enginetest.Conditions) *race {
	game := engine.NewGame("race", "1")
	loop := engine.NewLoop[struct{}](game, "world", 30, nil)
	r := &race{keys: map[*enginetest.Peer]pedal{}, drawn: map[*enginetest.Peer]float64{}, draws: map[*enginetest.Peer]int{}}
	r.runners = engine.NewAvatars(loop, "runner", engine.AvatarRules[walker, pedal]{
		Start: func(p engine.Player) walker { return walker{X: 1000 * float64(p.Seat)} },
		Step: func(w *walker, in pedal, length time.Duration) {
			if w.Speed = 0; in.Down {
				w.Speed = walkSpeed
			}
			w.X += w.Speed * length.Seconds()
		},
	})
	r.table = newTable(t, game, players, enginetest.Options{Network: network, Rate: 100})
	r.frame = func(p *enginetest.Peer) {
		m := p.Match
		r.ok(r.runners.Drive(m, r.keys[p]))
		r.ok(loop.Run(m, func(engine.Frame, *struct{}) error {
			defer func() { r.push = 0 }()
			return r.runners.Update(m, func(_ engine.Player, w *walker) { w.X += r.push })
		}))
		for player, s := range r.runners.Smoothed(m) {
			if player.ID == p.ID() {
				r.jump = max(r.jump, s.Value.X-r.drawn[p], r.drawn[p]-s.Value.X)
				r.drawn[p] = s.Value.X
			}
		}
		r.draws[p]++
	}
	r.pass(2 * time.Second)
	r.jump = 0
	return r
}

// hold keeps a pedal as it is for a number of draws.
func (r *race) hold(p *enginetest.Peer, down bool, draws int) {
	r.keys[p] = pedal{Down: down}
	for until := r.draws[p] + draws; r.draws[p] < until; {
		r.pass(time.Millisecond)
	}
}

// agree lets go of every pedal, and returns where everyone then has a player's avatar.
func (r *race) agree(p *enginetest.Peer) float64 {
	r.Helper()
	clear(r.keys)
	r.pass(2 * time.Second)
	own, _ := r.runners.Predicted(p.Match)
	for _, viewer := range r.sim.Peers() {
		for player, s := range r.runners.All(viewer.Match) {
			r.must(player.ID != p.ID() || s.Value == own, "%s has %+v, and %s has %+v", p.Name, own, viewer.Name, s.Value)
		}
	}
	return own.X
}

var lossy = enginetest.Conditions{Delay: 75 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.05}

func TestAvatarMovesInTheFrameOfItsKeyPressAndNeedsNoCorrection(t *testing.T) {
	r := newRace(t, 3, lossy)
	p := r.peers[1]
	for press := range 50 {
		before := r.drawn[p]
		start, _ := r.runners.Predicted(p.Match)
		r.hold(p, true, 1)
		r.must(r.drawn[p] > before, "press %d did not show", press)
		r.hold(p, true, press%7*3) // some are taps, shorter than a frame of the loop
		r.hold(p, false, 10)
		end, _ := r.runners.Predicted(p.Match)
		r.must(end.X > start.X+walkSpeed/31, "press %d was lost", press)
	}
	r.agree(p)
	c := r.runners.Corrections(p.Match)
	r.must(c.Updates > 200 && c.Corrected == 0, "got %+v", c)
}

func TestAPushFromTheHostIsBlendedIn(t *testing.T) {
	r := newRace(t, 2, lossy)
	p := r.peers[1]
	r.push = 40
	r.must(r.agree(p) == 1040 && r.jump < 10 && r.drawn[p] > 1039.9, "it is drawn at %v, after a jump of %v", r.drawn[p], r.jump)
	c := r.runners.Corrections(p.Match)
	r.must(c.Corrected == 1 && c.Longest == 40, "got %+v", c)
}

func TestAvatarRunsOnThroughTheHostsCrash(t *testing.T) {
	r := newRace(t, 3, lossy)
	for _, p := range r.peers {
		r.keys[p] = pedal{Down: true}
	}
	r.pass(time.Second)
	r.peers[0].Kill()
	r.pass(3 * time.Second)
	for _, p := range r.peers[1:] {
		x, c := r.agree(p)-1000*float64(p.Name[1]-'0'), r.runners.Corrections(p.Match)
		r.must(x > 3.9*walkSpeed && c.Corrected == 0, "%s ran %v, with %+v", p.Name, x, c)
	}
	r.must(r.jump < 1.5*walkSpeed/100.0, "an avatar jumped %v", r.jump)
}

func TestSilentPlayersAvatarStops(t *testing.T) {
	r := newRace(t, 2, internet)
	p := r.peers[1]
	r.hold(p, true, 100)
	p.Freeze(true)
	r.pass(5 * time.Second)
	for player, s := range r.runners.All(r.peers[0].Match) {
		r.must(player.ID != p.ID() || s.Value.Speed == 0 && s.Value.X < 1110, "it has gone on to %+v", s.Value)
	}
	p.Freeze(false)
	r.hold(p, true, 100)
	r.must(r.agree(p) > 1190, "it does not answer again")
}

func TestAnInputThatCannotBeSentSpoilsNoOther(t *testing.T) {
	for reason, bad := range map[string]pedal{"NaN": {Aim: math.NaN()}, "at most 15 bytes": {Horn: "a very long blast"}} {
		r := newRace(t, 2, internet)
		p := r.peers[1]
		err := r.runners.Drive(p.Match, bad)
		r.hold(p, true, 100)
		r.must(r.agree(p) > 1090, "the avatar does not answer again")
		r.must(err != nil && strings.Contains(err.Error(), reason), "%+v gave %v", bad, err)
	}
}

func TestEachPlayerButASpectatorHasOneAvatar(t *testing.T) {
	r := newRace(t, 3, internet)
	admin := r.peers[0]
	r.sent(admin.Match.SetGroup(r.peers[1].ID(), engine.Spectators))
	r.peers[2].Match.Leave()
	r.pass(time.Second)
	late := r.add()
	r.pass(time.Second)
	all := maps.Collect(r.runners.All(late.Match))
	_, watches := r.runners.Predicted(r.peers[1].Match)
	_, plays := r.runners.Predicted(late.Match)
	r.must(len(all) == 2 && plays && !watches, "got %+v", all)
}

func TestAvatarThatCannotBeCopiedIsAMistake(t *testing.T) {
	game := engine.NewGame("bags", "1")
	engine.NewAvatars(engine.NewLoop[int](game, "world", 30, nil), "bag", engine.AvatarRules[[]int, bool]{Step: func(*[]int, bool, time.Duration) {}})
	if _, err := enginetest.New(game, enginetest.Options{}).Start("a"); err == nil || !strings.Contains(err.Error(), "no slice, map or pointer") {
		t.Fatal(err)
	}
}
