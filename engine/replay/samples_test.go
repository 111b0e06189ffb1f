package replay_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/engine/replay"
)

// samples is how many there are, so that none is lost unnoticed.
const samples = 16

var writeSamples = flag.Bool("write-samples", false, "write the samples that testdata lacks, in the newest formats")

// Each sample in testdata is named for its format and its story, and has beside it a text of what
// the version that wrote it made of it. Neither is ever written again.
func TestSamplesOpenAsTheyDid(t *testing.T) {
	if *writeSamples {
		for name, file := range newSamples(t) {
			path := filepath.Join("testdata", name)
			if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
				ok(t, os.WriteFile(path+".txt", []byte(describe(t, name, file)), 0o644), os.WriteFile(path, file, 0o644))
			}
		}
	}
	texts, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(texts) < samples {
		t.Fatalf("the samples are %v: %v", texts, err)
	}
	for _, text := range texts {
		name := strings.TrimSuffix(filepath.Base(text), ".txt")
		t.Run(name, func(t *testing.T) {
			want, got := strings.Split(string(sample(t, name+".txt")), "\n"), strings.Split(describe(t, name, sample(t, name)), "\n")
			for i := range min(len(want), len(got)) { // only the last of each is empty
				if got[i] != want[i] {
					t.Fatalf("line %d was\n\t%s\nand is now\n\t%s", i+1, want[i], got[i])
				}
			}
		})
	}
}

func TestEveryStoryIsRecordedInTheNewestFormatAndOpens(t *testing.T) {
	files := newSamples(t)
	for story, shows := range map[string]string{
		"moderated": ": kicked", "forked": "forked true", "crowded": "releases 2", "refilled": "releases 1", "cut": "cut true",
		"governed": `"b" in seat 1, admin true`,
	} {
		name := fmt.Sprintf("%d-%s.replay", replay.Newest, story)
		if text := describe(t, name, files[name]); !strings.Contains(text, shows) || strings.Contains(text, "desync true") {
			t.Errorf("%s should show %q and no desync:\n%s", name, shows, text)
		}
	}
	if len(checkpointsOf(files[fmt.Sprintf("%d-governed.replay", replay.Newest)])) == 0 {
		t.Error("no story has a checkpoint")
	}
}

func sample(t testing.TB, name string) []byte {
	t.Helper()
	file, err := os.ReadFile(filepath.Join("testdata", name))
	ok(t, err)
	return file
}

// newSamples plays every story, and returns its files by name.
func newSamples(t *testing.T) map[string][]byte {
	files := map[string][]byte{}
	add := func(story string, file []byte) {
		var kind string
		var format int
		_, err := fmt.Sscanf(string(file), "peerfray-%s %d", &kind, &format)
		ok(t, err)
		files[fmt.Sprintf("%d-%s.%s", format, story, kind)] = file
	}
	for _, story := range stories {
		s := &shoot{fair: newFair(), t: t}
		s.Sim = enginetest.New(s.Game, enginetest.Options{
			Seed: 1, Rate: 5, MaxPlayers: story.players, PassAdmin: story.passAdmin, Network: enginetest.Conditions{Delay: 20 * time.Millisecond},
		})
		for _, name := range "abcdefghijklmnop"[:story.peers] { // one at a time, so that the seats are in order
			_, err := s.Start(string(name))
			ok(t, err)
		}
		peers := s.Peers()
		var err error
		s.recorder, err = replay.Record(peers[1].Match, &s.file)
		ok(t, err)
		story.play(s, peers)
		ok(t, s.recorder.Close())
		add(story.name, s.file.Bytes())
		if add(story.name, s.save); story.name == "moderated" {
			add("cut", s.file.Bytes()[:s.file.Len()/2])
		}
	}
	return files
}

// describe names each field that it prints, so that an event can gain one.
func describe(t *testing.T, name string, file []byte) string {
	g, text := newFair(), &bytes.Buffer{}
	if filepath.Ext(name) == ".save" {
		g.describeSave(t, text, file)
	} else {
		g.describeReplay(t, text, file)
	}
	return text.String()
}

func (g *fair) describeReplay(t *testing.T, text *bytes.Buffer, file []byte) {
	r, err := replay.Read(g.Game, file)
	ok(t, err)
	report, err := r.Verify()
	ok(t, err)
	player, err := r.Play()
	ok(t, err)
	fmt.Fprintf(text, "match %s, recorder %v, length %v, cut %t\n", player.Match.Code(), r.Recorder, r.Length, r.Cut)
	fmt.Fprintf(text, "entries %d, states %d, host changes %d, final %v\n", report.Entries, report.States, report.HostChanges, report.Final)
	var shown []string
	frame := func() {
		at := player.Position().Truncate(time.Millisecond)
		for event := range player.Match.Poll() {
			if line := describeEvent(event); line != "" {
				fmt.Fprintln(text, at, line)
			}
		}
		now := g.describeMatch(player.Match)
		for _, line := range now {
			if !slices.Contains(shown, line) {
				fmt.Fprintln(text, at, " ", line)
			}
		}
		shown = now
	}
	for frame(); player.Position() < r.Length; frame() {
		ok(t, player.Advance(250*time.Millisecond))
	}
	fmt.Fprintln(text, "seek")
	ok(t, player.Seek(r.Length/3))
	frame()
}

// describeEvent leaves out the kinds of event that are newer than the oldest samples.
func describeEvent(event engine.Event) string {
	switch e := event.(type) {
	case engine.Confirmed:
		line := fmt.Sprintf("entry %d %.8s %s %.4s", e.Index, e.Hash, e.Kind, e.Player)
		if e.Subject != (engine.PlayerID{}) {
			line += fmt.Sprintf(" about %.4s", e.Subject)
		}
		if e.Action != nil {
			line += fmt.Sprintf(" %v: %s, cost %d", e.Action, e.Result.Status, e.Result.Cost)
		}
		return line
	case engine.Joined:
		return "joined " + describePlayer(e.Player)
	case engine.Left:
		return "left " + describePlayer(e.Player) + ": " + e.Reason
	case engine.Renamed:
		return "renamed " + describePlayer(e.Player) + ", was " + e.Was
	case engine.HostChanged:
		return fmt.Sprintf("host %.4s, epoch %d, forked %t", e.Host, e.Epoch, e.Forked)
	case engine.Received:
		return fmt.Sprintf("received %s %q from %.4s", e.Kind, e.Value, e.From)
	case engine.Reset:
		return fmt.Sprintf("reset to %d, desync %t", e.Index, e.Desync)
	case engine.Ready, engine.Refused, engine.Missed, engine.CaughtUp, engine.Closed:
		return fmt.Sprintf("%T", event)
	}
	return ""
}

func describePlayer(p engine.Player) string {
	return fmt.Sprintf("%.4s %q in seat %d, admin %t", p.ID, p.Name, p.Seat, p.Admin)
}

func (g *fair) describeMatch(m *engine.Match) []string {
	var barred, herds []string
	for _, p := range m.Barred() {
		barred = append(barred, p.Name)
	}
	for _, kind := range []*engine.Entities[int]{g.sheep, g.balloons} {
		for e := range kind.All(m) {
			herds = append(herds, fmt.Sprintf("%x of %.4s is %d;", e.ID, e.Owner, e.Value))
		}
	}
	lines := []string{
		fmt.Sprintf("rate %d, paused %t, barred %q, groups %v, traders pause %t", m.Rate(), m.Paused(), barred, m.Groups(), m.Permits("traders", "pause")),
		g.stall.Get(m).String(), fmt.Sprint("entities ", herds),
	}
	// The oldest samples have no such line, so it is left out while it says what they would.
	if preferred := m.PreferredHost(); !m.Open() || preferred != (engine.PlayerID{}) {
		lines = append(lines, fmt.Sprintf("open %t, preferred host %.4s", m.Open(), preferred))
	}
	for _, p := range m.Players() {
		a := m.Account(p.ID)
		walker, _ := g.walker.Get(m, p.ID)
		lines = append(lines, fmt.Sprintf("%s, %s, walker %d, did %d for %d, last %q at %v %v",
			describePlayer(p), a.Group, walker.Value, a.Actions, a.Spent, a.Last, a.LastAt, a.Position))
	}
	return lines
}

func (s *stall) String() string {
	return fmt.Sprintf("cash %d, luck %v, mixed %x, joins %d, leaves %d, releases %d, ticks %d, torn %d",
		s.Funds.Cash, s.Luck, s.Mixed, s.Joins, s.Leaves, s.Releases, s.Ticks, s.Torn)
}

// describeSave shows the states before anyone joins, and then what the founder has taken over.
func (g *fair) describeSave(t *testing.T, text *bytes.Buffer, file []byte) {
	resumed, err := g.From(file)
	ok(t, err)
	game := (*rules.Opaque)(resumed).Unwrap()
	machine := rules.NewMachine(game, nil)
	ok(t, machine.Load(game.Opening))
	book := machine.Book()
	fmt.Fprintf(text, "time %v, paused %t, grants %v, groups %v\n", book.Time(0), book.Paused, book.Grants, book.Groups)
	fmt.Fprintln(text, machine.States[len(machine.States)-1])

	peers, err := enginetest.New(resumed, enginetest.Options{}).Start("founder")
	ok(t, err)
	for e := range g.sheep.All(peers[0].Match) {
		fmt.Fprintf(text, "sheep %x is %d, the founder's %t\n", e.ID, e.Value, e.Owner == peers[0].ID())
	}
}
