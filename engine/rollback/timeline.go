package rollback

import (
	"log/slog"

	"github.com/peerfray/peerfray/engine/rollback/internal/snapshot"
)

// timeline is the frames that this peer has run, from the last settled one to the newest predicted.
// It has the lineups of them all. It keeps the states of only the newest, since a deeper rollback is
// rare and can start from the anchor.
type timeline[S any, I comparable] struct {
	game    *Game[S, I]
	lineups []lineup[I] // a ring
	states  []saved[S]  // a shorter ring
	// oldest is the first frame whose state is kept, and head the newest that has been run.
	oldest, head int
	// verified is the frame up to which the timeline agrees with the log, and anchor the state after it.
	verified int
	anchor   saved[S]

	effects effects
	log     *slog.Logger
	panics  int

	frame   Frame[I]
	scratch lineup[I]
}

type saved[S any] struct {
	state  S
	copier snapshot.Copier
}

// source sets the lineup of a frame, given that of the frame before.
type source[I comparable] func(frame int, next, last *lineup[I])

func newTimeline[S any, I comparable](g *Game[S, I], log *slog.Logger) timeline[S, I] {
	return timeline[S, I]{
		game: g, log: log, lineups: make([]lineup[I], g.rules.Window+1), states: make([]saved[S], g.kept+1),
		effects: effects{drift: g.rules.Rate / 10},
	}
}

func (t *timeline[S, I]) lineup(frame int) *lineup[I] { return &t.lineups[frame%len(t.lineups)] }

// state returns that after a frame which the timeline holds.
func (t *timeline[S, I]) state(frame int) *S { return &t.states[frame%len(t.states)].state }

func (t *timeline[S, I]) holds(frame int) bool { return t.oldest <= frame && frame <= t.head }

func (t *timeline[S, I]) setState(frame int, from *S) {
	s := &t.states[frame%len(t.states)]
	snapshot.Copy(&s.copier, t.game.layout, &s.state, from)
}

// verify takes note that the log has settled a frame, with this state after it.
func (t *timeline[S, I]) verify(frame int, state *S) {
	t.verified = frame
	snapshot.Copy(&t.anchor.copier, t.game.layout, &t.anchor.state, state)
}

// restart drops every frame, and goes on from a settled one.
func (t *timeline[S, I]) restart(frame int, state *S, l *lineup[I]) {
	t.verify(frame, state)
	t.setState(frame, state)
	*t.lineup(frame), t.oldest, t.head = *l, frame, frame
	t.effects.doubt(frame + 1)
}

// revise takes new lineups for the frames that are not verified, and returns the first that has to be
// run again. That is head + 1 if every guess was right.
func (t *timeline[S, I]) revise(lineups source[I]) (wrong int) {
	wrong = t.head + 1
	for frame := t.verified + 1; frame <= t.head; frame++ {
		used := t.lineup(frame)
		lineups(frame, &t.scratch, t.lineup(frame-1))
		if frame < wrong && !t.scratch.stepsLike(used) {
			wrong = frame
		}
		*used = t.scratch
	}
	return wrong
}

// rollBack runs the frames from one to the head again.
func (t *timeline[S, I]) rollBack(from int) {
	if !t.holds(from - 1) {
		from = t.verified + 1
		t.setState(t.verified, &t.anchor.state)
	}
	t.effects.doubt(from)
	for frame := from; frame <= t.head; frame++ {
		t.run(frame)
	}
}

// extend runs new frames.
func (t *timeline[S, I]) extend(to int, lineups source[I]) {
	for t.head < to {
		t.head++
		t.oldest = max(t.oldest, t.head-t.game.kept)
		lineups(t.head, t.lineup(t.head), t.lineup(t.head-1))
		t.run(t.head)
	}
}

// run steps a copy of the state before, so that one copy both saves and restores.
func (t *timeline[S, I]) run(frame int) {
	t.setState(frame, t.state(frame-1))
	if err := t.game.tryStep(t.state(frame), &t.frame, frame, t.lineup(frame-1), t.lineup(frame)); err != nil {
		t.setState(frame, t.state(frame-1))
		if t.panics++; t.panics == 1 {
			t.log.Error("a step panicked, so its frame changes nothing", "game", t.game.name, "frame", frame, "panic", err)
		}
	}
	for _, effect := range t.frame.emitted {
		t.effects.add(frame, effect)
	}
}
