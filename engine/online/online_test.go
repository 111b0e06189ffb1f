//go:build !js

package online

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/peerfray/peerfray/engine"
)

func TestMain(m *testing.M) {
	// Most of a test is waiting, so more run at once than there are cores. A flag overrides this.
	_ = flag.Set("test.parallel", "12")
	if detectsRaces() {
		// Twelve would want more than two cores have, and a handshake of 20 ms would take seconds.
		_ = flag.Set("test.parallel", "4")
	}
	goleak.VerifyTestMain(m)
}

func detectsRaces() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

type note struct {
	Number int
	Body   []byte
}

type testGame struct {
	*engine.Game
	step  *engine.Stream[int]
	note  *engine.Message[note]
	paper *engine.State[[]byte]
	write *engine.Action[[]byte]
	wipe  *engine.Action[struct{}]
}

func newGame() *testGame {
	g := &testGame{Game: engine.NewGame("test", "1")}
	g.step, g.note = engine.NewStream[int](g.Game, "step"), engine.NewMessage[note](g.Game, "note", engine.Reliable)
	g.paper = engine.NewState(g.Game, "paper", engine.Hooks[[]byte]{})
	g.write = engine.NewAction(g.paper, "write", engine.Rules[[]byte, []byte]{
		For:     engine.Players,
		Execute: func(paper *[]byte, _ engine.Context, ink []byte) { *paper = append(*paper, ink...) },
	})
	g.wipe = engine.NewAction(g.paper, "wipe", engine.Rules[[]byte, struct{}]{
		For:     engine.Players,
		Execute: func(paper *[]byte, _ engine.Context, _ struct{}) { *paper = nil },
	})
	return g
}

var onLoopback = Options{Listen: "127.0.0.1:0"}

// table is a set of real peers in this process, polled together.
type table struct {
	*testing.T
	game    *testGame
	matches []*engine.Match
	events  map[*engine.Match][]engine.Event
	handle  func(*engine.Match, engine.Event)
}

func newTable(t *testing.T) *table {
	return &table{T: t, game: newGame(), events: map[*engine.Match][]engine.Event{}}
}

func (t *table) ok(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *table) add() (match *engine.Match) {
	t.Helper()
	var err error
	if len(t.matches) == 0 {
		match, err = Host(context.Background(), t.game.Game, onLoopback)
	} else {
		match, err = Join(context.Background(), t.game.Game, t.matches[0].Invite(), onLoopback)
	}
	t.ok(err)
	t.Cleanup(match.Close)
	t.matches = append(t.matches, match)
	return match
}

func (t *table) until(what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
		for _, match := range t.matches {
			for event := range match.Poll() {
				if t.events[match] = append(t.events[match], event); t.handle != nil {
					t.handle(match, event)
				}
			}
		}
	}
}

func (t *table) notes(match *engine.Match) (notes []note) {
	for _, event := range t.events[match] {
		if e, ok := event.(engine.Received); ok {
			notes = append(notes, e.Value.(note))
		}
	}
	return notes
}

// checkNoElection holds only while the host never stalls for 300 ms, after which it is rightly replaced. So
// it is not for parallel tests, nor for the race detector, under which one step over megabytes can take that long.
func (t *table) checkNoElection() {
	t.Helper()
	if detectsRaces() {
		return
	}
	for _, match := range t.matches {
		if _, epoch := match.Host(); epoch != 1 {
			t.Errorf("the epoch is %d", epoch)
		}
	}
}

func randomBytes(size int) []byte {
	data := make([]byte, size)
	rand.Read(data)
	return data
}

var boundaries = []int{16 << 10, 64 << 10, 256 << 10, 4 << 20}

func TestLargeMessagesArriveIntactDuringPlay(t *testing.T) {
	tb := newTable(t)
	host, guest := tb.add(), tb.add()
	tb.until("the host sees its guest", func() bool { return len(host.Players()) == 2 })
	step := 0
	for _, boundary := range boundaries {
		// A note's own framing is 5 or 7 bytes, so this passes over the boundary either way.
		for size := boundary - 8; size <= boundary-4; size++ {
			clear(tb.events)
			sent := note{Body: randomBytes(size)}
			err := tb.game.note.Broadcast(host, sent)
			if tooLarge := size+7 > 4<<20; tooLarge != errors.Is(err, engine.ErrTooLarge) {
				t.Fatalf("%d bytes gave %v", size, err)
			} else if tooLarge {
				sent.Body = sent.Body[:10]
				err = tb.game.note.Broadcast(host, sent)
			}
			tb.ok(err)
			tb.until("it arrives", func() bool {
				step++
				tb.ok(tb.game.step.Publish(host, step))
				return len(tb.notes(guest)) > 0
			})
			if !bytes.Equal(tb.notes(guest)[0].Body, sent.Body) {
				t.Fatalf("%d bytes arrived altered", size)
			}
		}
	}
	tb.until("the last step shows", func() bool { sample, _ := tb.game.step.Get(guest, host.Self()); return sample.Value == step })
	tb.checkNoElection()
}

func TestLargeSnapshotsArriveIntact(t *testing.T) {
	tb := newTable(t)
	host := tb.add()
	for _, boundary := range boundaries {
		for written := len(*tb.game.paper.Get(host)); written < boundary; {
			ink := randomBytes(min(boundary-written, 16000))
			_, err := tb.game.write.Submit(host, ink)
			tb.ok(err)
			written += len(ink)
			tb.until("the ink is confirmed", func() bool { return len(*tb.game.paper.Get(host)) == written })
		}
		if guest := tb.add(); !bytes.Equal(*tb.game.paper.Get(guest), *tb.game.paper.Get(host)) {
			t.Fatalf("a state of %d bytes arrived altered", boundary)
		}
	}
	tb.checkNoElection()
}

func TestMessagesSentTheMomentAPeerAppearsFollowItsJoin(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	next := map[[2]engine.PlayerID]int{}
	tb.handle = func(match *engine.Match, event engine.Event) {
		switch e := event.(type) {
		case engine.Joined:
			next[[2]engine.PlayerID{e.Player.ID, match.Self()}] = 0
			for number := 0; number < 100 && e.Player.ID != match.Self(); number++ {
				tb.ok(tb.game.note.Send(match, note{Number: number}, e.Player.ID))
			}
		case engine.Received:
			pair := [2]engine.PlayerID{e.From, match.Self()}
			if want, joined := next[pair]; !joined || e.Value.(note).Number != want {
				t.Fatalf("got %+v; joined %t, want %d", e.Value, joined, want)
			}
			next[pair]++
		}
	}
	for size := 1; size <= 4; size++ {
		tb.add()
		tb.until("all have arrived", func() bool {
			return !slices.ContainsFunc(tb.matches, func(m *engine.Match) bool { return len(tb.notes(m)) < 100*(size-1) })
		})
	}
}

// sockets counts this process's open sockets, where the system shows them.
func sockets() (count int) {
	files, _ := os.ReadDir("/proc/self/fd")
	for _, file := range files {
		if target, _ := os.Readlink("/proc/self/fd/" + file.Name()); strings.HasPrefix(target, "socket:") {
			count++
		}
	}
	return count
}

// It counts the whole process's sockets, so it runs alone. TestMain checks that no goroutine is left.
func TestLeavingAtAnyMomentOfAJoinLeavesNothingBehind(t *testing.T) {
	before := sockets()
	tb := newTable(t)
	host := tb.add()
	for round := range 40 {
		guest, err := Connect(tb.game.Game, host.Invite(), onLoopback)
		tb.ok(err)
		time.Sleep(time.Duration(round*round) * 40 * time.Microsecond) // picks the moment; nothing waits on it
		guest.Close()
		var last engine.Event
		for last = range guest.Poll() {
		}
		if last != (engine.Closed{}) {
			t.Fatalf("the last event was %+v", last)
		}
	}
	host.Close()
	tb.until("the sockets are closed", func() bool { return sockets() == before })
}

func TestGameThatStopsPollingFillsItsQueuesAndStillLeaves(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	host, idle := tb.add(), tb.add()
	tb.matches = tb.matches[:1]
	tb.until("the host sees its guest", func() bool { return len(host.Players()) == 2 })
	tb.until("a queue is full", func() bool {
		clear(tb.events)
		err := tb.game.note.Broadcast(host, note{Body: make([]byte, 1<<20)})
		return errors.Is(err, engine.ErrBusy) || idle.Stats().Drops["overflow"] > 0
	})
	idle.Close()
	tb.until("the guest has left", func() bool { return len(host.Players()) == 1 })
	if _, err := tb.game.write.Submit(idle, nil); !errors.Is(err, engine.ErrNotPlaying) {
		t.Errorf("a closed match gave %v", err)
	}
}

func TestBadOptionsAndDefinitionsAreErrors(t *testing.T) {
	t.Parallel()
	floats := engine.NewGame("floats", "1")
	engine.NewState(floats, "world", engine.Hooks[struct{ X float64 }]{})
	engine.NewStream[int](floats, "twice")
	engine.NewStream[chan int](floats, "twice")
	for want, test := range map[string]struct {
		game    *engine.Game
		options Options
	}{
		`state "world": field X: a state may hold no floats`: {game: floats},
		`another stream has this name`:                       {game: floats},
		`kind chan cannot be sent`:                           {game: floats},
		"2 to 16 players":                                    {newGame().Game, Options{Match: Settings{MaxPlayers: 17}}},
		"1 to 100 updates":                                   {newGame().Game, Options{Match: Settings{Rate: -1}}},
		"silence limit must be 1s to 24h":                    {newGame().Game, Options{Match: Settings{SilenceLimit: 30}}},
		"seat hold must be 1s to 24h":                        {newGame().Game, Options{Match: Settings{SeatHold: -time.Second}}},
		"not a tracker's address":                            {newGame().Game, Options{Tracker: "ftp://localhost"}},
		"needs credentials":                                  {newGame().Game, Options{ICEServers: []string{"turn:localhost"}}},
		"relay-only match needs a tracker":                   {newGame().Game, Options{RelayOnly: true}},
		"its port is the one":                                {newGame().Game, Options{Public: "127.0.0.1:7470"}},
		"but not both":                                       {newGame().Game, Options{Public: "127.0.0.1", UPnP: true}},
		"cannot forward to a loopback":                       {newGame().Game, Options{UPnP: true}},
		"0% to 100%":                                         {newGame().Game, Options{Loss: 5}},
	} {
		test.options.Listen = onLoopback.Listen
		if _, err := Host(context.Background(), test.game, test.options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("wanted %q, and got %v", want, err)
		}
	}
}
