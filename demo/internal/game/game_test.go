package game

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/chat"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/msgs/world"
)

// sitter is a player whose ship stands still.
type sitter struct {
	*Player
	lines []chat.Line
}

func (s *sitter) Handle(event engine.Event) { s.handle(event) }

func (s *sitter) Frame() {
	_ = s.Pilot.Step(arena.Controls{})
	s.lines = append(s.lines, s.Talk.Lines()...)
}

// Each command is typed by Ada, and its effect is looked for in Bob's copy of the match.
func TestEveryCommandOfTheDemoHasAnEffect(t *testing.T) {
	g, trace := New(arena.Options{}), ""
	sitters := map[string]*sitter{}
	sim := enginetest.New(g.Game, enginetest.Options{Play: func(p *enginetest.Peer) enginetest.Player {
		player, err := g.Sit(p.Match, Person, chat.Settings{SaveTrace: func(text string) (string, error) { trace = text; return "memory", nil }})
		if err != nil {
			t.Fatal(err)
		}
		sitters[p.Name] = &sitter{Player: player}
		return sitters[p.Name]
	}})
	if _, err := sim.Start("Ada", "Bob"); err != nil {
		t.Fatal(err)
	}
	ada, bob := sitters["Ada"], sitters["Bob"]
	w, fighter := bob.Pilot.World, func() *arena.Fighter { return bob.Pilot.World().Fighter(1) }
	holds := func(seat world.Seat, item world.Item) bool { count, _ := w().Holding(seat, item); return count > 0 }
	room := func(s *sitter) string {
		_, index, _ := g.Arena.Locate(bob.Match, s.Match.Self())
		return w().Level().Room(index).Name
	}
	pet := func(holds func(*arena.Pet) bool) func() bool {
		return func() bool {
			return slices.ContainsFunc(w().Slots, func(s arena.Slot) bool { return s.Pet != nil && holds(s.Pet) })
		}
	}
	shown := func(s *sitter, text string) func() bool {
		return func() bool {
			return slices.ContainsFunc(s.lines, func(l chat.Line) bool { return strings.Contains(l.Text, text) })
		}
	}
	for _, step := range []struct {
		command string
		effect  func() bool
	}{
		{"/warp furnace", func() bool { return room(ada) == "Furnace" }},
		{"/warpother Bob, Furnace", func() bool { return room(bob) == "Furnace" }},
		{"/weather snow", func() bool { return slices.Contains(w().Weather, world.Snow) }},
		{"/xp 70", func() bool { return fighter().Stats[world.Experience] == 70 }},
		{"/gold 9", func() bool { return fighter().Stats[world.Gold] == 9 }},
		{"/setattributemax hull, 200", func() bool { return fighter().Stats[world.MaxHull] == 200 }},
		{"/setattribute hull, 177", func() bool { return len(bob.Pilot.Others) == 1 && bob.Pilot.Others[0].Hull == 177 }},
		{"/ability turbo, 2", func() bool { return fighter().Stats[world.TurboLevel] == 2 }},
		{"/give orbiter", func() bool { return holds(1, world.OrbitingGun) }},
		{"/pet all, name, Rex", pet(func(p *arena.Pet) bool { return p.Name == "Rex" })},
		{"/pet Rex, stay", pet(func(p *arena.Pet) bool { return p.Order == world.Stay })},
		{"/trade Bob", func() bool {
			bob.Talk.Type("/trade")
			return holds(2, world.OrbitingGun) && !holds(1, world.OrbitingGun)
		}},
		{"/script armoury", func() bool { return holds(2, world.TitanMissile) && shown(bob, "armoury is open")() }},
		{"/netdump 1", func() bool { return strings.Contains(trace, `is "Bob"`) && strings.Contains(trace, "Frame") }},
		{"/time", shown(ada, "12:0")},
		{"/roll 2", shown(ada, "You roll")},
		{"/bike wasp", func() bool { return fighter().Bike == 2 }},
		{"/rate 20", func() bool { return bob.Match.Rate() == 20 }},
		{"/collisions target", func() bool { return w().Net.TargetDecides }},
		{"/packets full", func() bool { return w().Net == world.NetSettings{TargetDecides: true, FullUpdates: true} }},
		{"/pause", bob.Match.Paused},
		{"/resume", func() bool { return !bob.Match.Paused() }},
		{"/permit spectator, pause, yes", func() bool { return bob.Match.Permits(engine.Spectators, "pause") }},
		{"/group Bob, spectator", func() bool { return bob.Match.Account(bob.Match.Self()).Group == engine.Spectators }},
		{"/mode ctf, one-touch", func() bool { return w().Rules.Variant == world.OneTouch && w().FlagOf(1) != nil }},
		{"/level vaults", func() bool { return w().Level().Name == "Vaults" }},
		{"/team blue", func() bool { return fighter().Team == 2 }},
		{"/watch", func() bool { return !fighter().Fighting }},
		{"/play", func() bool { return fighter().Fighting }},
		{"/ready", func() bool { return fighter().Ready }},
	} {
		if err := sim.Run(time.Second); err != nil || step.effect() {
			t.Fatalf("before %s: the effect is there already, or %v", step.command, err)
		}
		ada.Talk.Type(step.command)
		if err := sim.Until(3*time.Second, step.effect); err != nil {
			t.Fatalf("%s: %v; Ada was last told %+v", step.command, err, ada.lines[max(0, len(ada.lines)-1):])
		}
	}
}
