package enginetest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
)

// scramble is a game that uses every plane: players race for coins, which return to
// the table after a while or when their holder leaves.
type scramble struct {
	*engine.Game
	position *engine.Stream[position]
	pets     *engine.Entities[int]
	letter   *engine.Message[letter]
	spark    *engine.Message[spark]
	table    *engine.State[table]
	take     *engine.Action[take]
	scribble *engine.Action[scribble]
	stamp    *engine.Action[stamp]
}

type position struct{ Step uint32 }

type letter struct {
	Run    uint64
	Number int
	Body   []byte
}

type spark struct {
	Run    uint64
	Number int
}

type take struct{ Coin uint64 }

type scribble struct{ Ink []byte }

// stamp is submitted again if it is undone, and must still never apply twice. One that is
// smudged panics half way.
type stamp struct {
	ID      uint64
	Smudged bool
}

const (
	coins      = 4
	keptStamps = 64
	holdTime   = 1500 * time.Millisecond
)

type table struct {
	Loose  []uint64 // ids, never used twice
	Held   []holding
	Minted uint64
	Scores map[engine.PlayerID]int
	Paper  []byte
	Stamps []uint64 // the latest
}

type holding struct {
	Player engine.PlayerID
	Until  time.Duration
}

var errGone = &engine.Refusal{Code: "gone", Message: "the coin is gone"}

func (t *table) mint() {
	t.Minted++
	t.Loose = append(t.Loose, t.Minted)
}

func (t *table) putBack(due func(holding) bool) {
	var kept []holding
	for _, h := range t.Held {
		if due(h) {
			t.mint()
		} else {
			kept = append(kept, h)
		}
	}
	t.Held = kept
}

func (t *table) find(coin uint64) int {
	for i, loose := range t.Loose {
		if loose == coin {
			return i
		}
	}
	return -1
}

func newScramble() *scramble {
	g := &scramble{Game: engine.NewGame("scramble", "1")}
	g.position = engine.NewStream[position](g.Game, "position")
	g.letter = engine.NewMessage[letter](g.Game, "letter", engine.Reliable)
	g.spark = engine.NewMessage[spark](g.Game, "spark", engine.Unreliable)
	g.table = engine.NewState(g.Game, "table", engine.Hooks[table]{
		New: func() table {
			t := table{Scores: map[engine.PlayerID]int{}}
			for range coins {
				t.mint()
			}
			return t
		},
		Left: func(t *table, at engine.Context) {
			t.putBack(func(h holding) bool { return h.Player == at.Player.ID })
		},
		Released: func(t *table, at engine.Context) { delete(t.Scores, at.Player.ID) },
		Deadline: func(t *table) (time.Duration, bool) {
			if len(t.Held) == 0 {
				return 0, false
			}
			return t.Held[0].Until, true
		},
		Tick: func(t *table, at engine.Context) {
			t.putBack(func(h holding) bool { return h.Until <= at.Time })
		},
	})
	g.take = engine.NewAction(g.table, "take", engine.Rules[table, take]{
		For: engine.Players,
		Query: engine.Free(func(t *table, _ engine.Context, a take) error {
			if t.find(a.Coin) < 0 {
				return errGone
			}
			return nil
		}),
		Execute: func(t *table, at engine.Context, a take) {
			i := t.find(a.Coin)
			t.Loose = append(t.Loose[:i], t.Loose[i+1:]...)
			t.Held = append(t.Held, holding{at.Player.ID, at.Time + holdTime})
			t.Scores[at.Player.ID]++
		},
	})
	g.scribble = engine.NewAction(g.table, "scribble", engine.Rules[table, scribble]{
		For:     engine.Players,
		Execute: func(t *table, _ engine.Context, a scribble) { t.Paper = append(t.Paper, a.Ink...) },
	})
	g.stamp = engine.NewAction(g.table, "stamp", engine.Rules[table, stamp]{
		For: engine.Players, Resubmit: true,
		Execute: func(t *table, _ engine.Context, a stamp) {
			if t.Stamps = append(t.Stamps[max(0, len(t.Stamps)-keptStamps):], a.ID); a.Smudged {
				t.Loose = nil
				panic("smudged")
			}
		},
	})
	g.pets = engine.NewEntities[int](g.Game, "pet", engine.Despawn)
	return g
}

func (g *scramble) invariant(m *engine.Match) error {
	t := g.table.Get(m)
	if len(t.Loose)+len(t.Held) != coins {
		return fmt.Errorf("%d coins are loose and %d held, of %d", len(t.Loose), len(t.Held), coins)
	}
	if n := len(t.Stamps) - 1; n > 0 && slices.Contains(t.Stamps[:n], t.Stamps[n]) {
		return errors.New("a stamp was applied twice")
	}
	for _, h := range t.Held {
		if _, present := m.Player(h.Player); !present {
			return errors.New("a player who has left holds a coin")
		}
	}
	return nil
}

// scrambler moves, writes and grabs, and checks what it is told.
type scrambler struct {
	*Peer
	game *scramble
	run  uint64

	steps, letters, sparks int
	lastLetter, lastSpark  map[uint64]int
	won                    map[uint64]bool
}

func (g *scramble) play(p *Peer) Player {
	return &scrambler{
		Peer: p, game: g, run: p.Rand.Uint64(),
		lastLetter: map[uint64]int{}, lastSpark: map[uint64]int{}, won: map[uint64]bool{},
	}
}

func (s *scrambler) Handle(event engine.Event) {
	switch e := event.(type) {
	case engine.Reset:
		clear(s.won)
		for _, undone := range e.Undone() {
			if a, ok := undone.Action.(stamp); ok && undone.Again != 0 && slices.Contains(s.game.table.Get(s.Match).Stamps, a.ID) {
				s.Fail(errors.New("a stamp that stands was submitted again"))
			}
		}
	case engine.Confirmed:
		if a, ok := e.Action.(take); ok {
			if s.won[a.Coin] {
				s.Fail(fmt.Errorf("coin %d has two winners", a.Coin))
			}
			s.won[a.Coin] = true
		}
	case engine.Received:
		switch v := e.Value.(type) {
		case letter:
			s.inOrder(s.lastLetter, v.Run, v.Number)
		case spark:
			s.inOrder(s.lastSpark, v.Run, v.Number)
		}
	}
}

func (s *scrambler) inOrder(last map[uint64]int, run uint64, number int) {
	if number <= last[run] {
		s.Fail(fmt.Errorf("message %d came after %d", number, last[run]))
	}
	last[run] = number
}

func (s *scrambler) Frame() {
	g, m := s.game, s.Match
	s.steps++
	err := g.position.Publish(m, position{uint32(s.steps)})
	switch loose := g.table.Get(m).Loose; s.Rand.IntN(20) {
	case 0:
		s.letters++
		err = g.letter.Broadcast(m, letter{Run: s.run, Number: s.letters})
	case 1:
		s.sparks++
		err = g.spark.Broadcast(m, spark{s.run, s.sparks})
	case 5:
		_, err = g.stamp.Submit(m, stamp{s.Rand.Uint64(), s.Rand.IntN(50) == 0})
	case 2, 3, 4:
		if len(loose) > 0 {
			_, err = g.take.Submit(m, take{loose[0]})
		}
	}
	if err != nil {
		s.Fail(err)
	}
}
