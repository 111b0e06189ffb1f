package game

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/chat"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/replay"
	"github.com/peerfray/peerfray/msgs/world"
)

func TestPanicIsToldOnceForEachRule(t *testing.T) {
	var n narrator
	for _, rule := range []string{"arena.Tick", "take.Execute", "arena.Tick"} {
		n.handle(engine.Panicked{Rule: rule, Message: "boom"})
	}
	if want := []Notice{
		{"match", "The game has a bug in arena.Tick, which had no effect: boom"},
		{"match", "The game has a bug in take.Execute, which had no effect: boom"},
	}; !slices.Equal(n.notices, want) {
		t.Errorf("it told %q", n.notices)
	}
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// flyingBot plays as the programs do, and keeps what it is told.
type flyingBot struct {
	*Player
	told []string
}

func (b *flyingBot) Handle(event engine.Event) { b.handle(event) }

func (b *flyingBot) Frame() {
	_ = b.Player.Frame(arena.Controls{}, func(engine.Event) {})
	for _, notice := range b.Notices() {
		b.told = append(b.told, notice.Text)
	}
}

func startBots(t *testing.T, rules world.Rules, names ...string) (*enginetest.Sim, map[string]*flyingBot) {
	g, bots := New(arena.Options{Rules: rules}), map[string]*flyingBot{}
	sim := enginetest.New(g.Game, enginetest.Options{Play: func(p *enginetest.Peer) enginetest.Player {
		player, err := g.Sit(p.Match, Autopilot, chat.Settings{})
		ok(t, err)
		bots[p.Name] = &flyingBot{Player: player}
		return bots[p.Name]
	}})
	_, err := sim.Start(names...)
	ok(t, err)
	return sim, bots
}

func TestWinnerWhoLeavesIsStillNamed(t *testing.T) {
	sim, bots := startBots(t, world.Rules{ScoreLimit: 1}, "Ada", "Bob")
	winner, loser := bots["Ada"], bots["Bob"]
	ok(t, sim.Until(5*time.Minute, func() bool { return winner.Verdict() != "" && loser.Verdict() != "" }))
	verdict := loser.Verdict()
	if verdict == "Bob wins" {
		winner, loser = loser, winner
	}
	winner.Match.Leave()
	ok(t, sim.Until(5*time.Second, func() bool { return len(loser.Match.Players()) == 1 }))
	if loser.Verdict() != verdict || !slices.Contains(loser.told, verdict) {
		t.Errorf("%q became %q", verdict, loser.Verdict())
	}
}

func TestShootingATeamMateIsToldAsSuch(t *testing.T) {
	sim, bots := startBots(t, world.Rules{Mode: world.TeamDeathmatch}, "Ada", "Bob")
	ada, bob := bots["Ada"], bots["Bob"]
	ok(t, sim.Settle())
	bob.Talk.Type("/team " + TeamNames[ada.Pilot.World().Fighter(ada.Pilot.Seat()).Team-1])
	ok(t, sim.Settle())
	ada.Handle(engine.Confirmed{Player: bob.Match.Self(), Action: world.ShipDied{Killer: ada.Pilot.Seat()}})
	if told := ada.Notices(); !slices.Contains(told, Notice{"kill", "Ada shot down team-mate Bob, and loses a point"}) {
		t.Errorf("it told %q", told)
	}
}

func TestCarrierIsToldWhyItCannotScore(t *testing.T) {
	sim, bots := startBots(t, world.Rules{Mode: world.CaptureTheFlag}, "Ada", "Bob")
	ada := bots["Ada"]
	ok(t, sim.Until(10*time.Minute, func() bool {
		w := ada.Pilot.World()
		if holds, _ := w.Holding(ada.Pilot.Seat(), world.Flag); holds == 0 && ada.Advice() != "" {
			t.Fatal("it is advised with no flag")
		}
		return w.FlagOf(1).Carrier != 0 && w.FlagOf(2).Carrier != 0
	}))
	if got := ada.Advice(); got != "To score, your own flag must be home." {
		t.Errorf("it is told %q", got)
	}
}

// The stored replay has a join and a change of host.
func TestSeekTellsNothing(t *testing.T) {
	file, err := os.ReadFile("../../testdata/1.replay")
	ok(t, err)
	g := New(arena.Options{})
	recorded, err := replay.Read(g.Game, file)
	ok(t, err)
	playback, err := recorded.Play()
	ok(t, err)
	player, err := g.Sit(playback.Match, Watcher, chat.Settings{})
	ok(t, err)
	viewer := &flyingBot{Player: player}
	ok(t, playback.Advance(recorded.Length))
	viewer.Frame()
	played := viewer.told
	for _, position := range []time.Duration{0, recorded.Length, 0} {
		viewer.told = nil
		ok(t, playback.Seek(position))
		viewer.AfterSeek()
		if viewer.Frame(); len(viewer.told) > 0 {
			t.Errorf("a seek to %v told %q", position, viewer.told)
		}
	}
	ok(t, playback.Advance(recorded.Length))
	if viewer.Frame(); len(played) == 0 || !slices.Equal(viewer.told, played) {
		t.Errorf("playing told %q, and after a seek %q", played, viewer.told)
	}
}
