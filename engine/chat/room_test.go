package chat

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

// world supplies every interface. Whatever is done to it is written on one shared slate.
type world struct {
	slate *engine.State[[]string]
	write *engine.Action[string]
	areas map[engine.PlayerID]string
	teams map[engine.PlayerID]int
}

func (w *world) step(parts ...any) (engine.Step, error) {
	text := strings.TrimSpace(fmt.Sprintln(parts...))
	if strings.Contains(text, "nonsense") {
		return engine.Step{}, errors.New("the world knows no nonsense")
	}
	return w.write.With(text), nil
}

func (w *world) Area(_ *engine.Match, p engine.PlayerID) (string, bool) {
	return w.areas[p], w.areas[p] != ""
}
func (w *world) Guild(_ *engine.Match, p engine.PlayerID) int { return w.teams[p] }
func (w *world) Destinations(*engine.Match) []string          { return []string{"Hall", "Cellar"} }
func (w *world) Swap(a, b engine.Player) engine.Step {
	return w.write.With("swap " + a.Name + " " + b.Name)
}

func (w *world) CommandPet(_ *engine.Match, pet string, order PetOrder, name string) (engine.Step, error) {
	return w.step("pet", "["+pet+"]", order, name)
}

func (w *world) Warp(_ *engine.Match, p engine.Player, to string) (engine.Step, error) {
	return w.step("warp", p.Name, to)
}

func (w *world) SetAttribute(p engine.Player, name string, n int, maximum bool) (engine.Step, error) {
	return w.step("set", p.Name, name, n, maximum)
}

func (w *world) SetAbility(p engine.Player, name string, n int) (engine.Step, error) {
	return w.step("ability", p.Name, name, n)
}

func (w *world) AddExperience(p engine.Player, n int) (engine.Step, error) {
	return w.step("xp", p.Name, n)
}
func (w *world) AddGold(p engine.Player, n int) (engine.Step, error) {
	return w.step("gold", p.Name, n)
}
func (w *world) Give(p engine.Player, item string) (engine.Step, error) {
	return w.step("give", p.Name, item)
}
func (w *world) SetWeather(_ *engine.Match, s string) (engine.Step, error) {
	return w.step("weather", s)
}

// room is a simulated match. Ada founds it. She and Bob are in the hall and on one team; Cy Young
// is in the cellar; Dee watches.
type room struct {
	testing.TB
	sim      *enginetest.Sim
	game     *engine.Game
	world    *world
	chat     *Chat
	settings map[string]Settings
	members  map[string]*member
}

type member struct {
	*Session
	peer  *enginetest.Peer
	lines []Line
}

func (m *member) Frame() { m.lines = append(m.lines, m.Lines()...) }

func newRoom(t testing.TB, settings map[string]Settings) *room {
	t.Helper()
	r := &room{TB: t, game: engine.NewGame("talk", "1"), settings: settings, members: map[string]*member{}}
	w := &world{slate: engine.NewState(r.game, "slate", engine.Hooks[[]string]{}), areas: map[engine.PlayerID]string{}, teams: map[engine.PlayerID]int{}}
	w.write = engine.NewAction(w.slate, "write", engine.Rules[[]string, string]{
		Query: engine.Free(func(_ *[]string, _ engine.Context, text string) error {
			if strings.HasSuffix(text, "Dee") {
				return errors.New("a spectator has nothing")
			}
			return nil
		}),
		Execute: func(slate *[]string, _ engine.Context, text string) { *slate = append(*slate, text) },
	})
	r.world, r.chat = w, New(r.game, Options{
		Areas: w, Guilds: w, Trading: w, Pets: w, Warps: w, Characters: w, Items: w, Weather: w, Version: "v7",
		Scripts: map[string]func(Script) error{"shout": func(s Script) error { return s.Announce(s.Argument, [3]uint8{0, 9, 0}) }},
		Unknown: func(p engine.Player, command, rest string) (string, bool) {
			return p.Name + " dances " + rest, command == "dance"
		},
	})
	r.sim = enginetest.New(r.game, enginetest.Options{Network: enginetest.Conditions{Delay: 10 * time.Millisecond}, Play: func(p *enginetest.Peer) enginetest.Player {
		session, err := r.chat.Open(p.Match, r.settings[p.Name])
		r.ok(err)
		r.members[p.Name] = &member{Session: session, peer: p}
		return r.members[p.Name]
	}})
	r.add("Ada", "Bob", "Cy Young", "Dee")
	w.areas[r.id("Ada")], w.areas[r.id("Bob")], w.areas[r.id("Cy Young")] = "Hall", "Hall", "Cellar"
	w.teams[r.id("Ada")], w.teams[r.id("Bob")], w.teams[r.id("Cy Young")] = 1, 1, 2
	return r
}

func (r *room) add(names ...string) {
	r.Helper()
	for _, name := range names {
		_, err := r.sim.Start(name)
		r.ok(err)
	}
}

func (r *room) id(name string) engine.PlayerID { return r.members[name].peer.ID() }

func (r *room) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// pass returns what everyone has been shown in a while, as "viewer: kind style [speaker] text".
func (r *room) pass(d time.Duration) (shown []string) {
	r.Helper()
	r.ok(r.sim.Run(d))
	for name, m := range r.members {
		m.Frame()
		for _, line := range m.lines {
			shown = append(shown, fmt.Sprintf("%s: %s %d [%s] %s", name, line.Kind, line.Style, line.From.Name, line.Text))
		}
		m.lines = nil
	}
	slices.SortStableFunc(shown, func(a, b string) int { return strings.Compare(strings.Split(a, ":")[0], strings.Split(b, ":")[0]) })
	return shown
}

// play has each line typed in turn, as "speaker: text", and returns what the last one caused.
func (r *room) play(script ...string) (shown []string) {
	r.Helper()
	for _, line := range script {
		name, text, _ := strings.Cut(line, ": ")
		r.members[name].Type(text)
		shown = r.pass(1100 * time.Millisecond)
	}
	return shown
}

// expect compares lines, where a wanted one may end in "…".
func (r *room) expect(got []string, want ...string) {
	r.Helper()
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		start, open := strings.CutSuffix(want, "…")
		return got == want || open && strings.HasPrefix(got, start)
	}) {
		r.Errorf("got\n\t%s\nand wanted\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

func (r *room) slate() string { return strings.Join(*r.world.slate.Get(r.sim.Peers()[0].Match), "; ") }
