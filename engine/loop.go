package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine/internal/entity"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

const (
	// maxCatchUp is the most time that a loop makes up for, after a hitch or a change of host. The
	// rest is skipped, since a world that raced through it would be unfair to its players.
	maxCatchUp = 250 * time.Millisecond
)

// Loop steps a world at a fixed rate, on the host alone. P is what the world keeps besides its
// entities, such as the time of the next wave and a random generator. The next host goes on from
// the entities' newest values, and from P as it was at the last spawn or despawn, or half a second ago.
type Loop[P any] struct {
	state  *State[P]
	last   *State[uint64] // the ID of the last commit
	follow *rules.Action
	commit *Action[commit]
	frames frames
	// before is run at the start of each frame.
	before []func(*Match, Frame) error
}

// Frame is one step of a [Loop].
type Frame struct {
	// Number is Time divided by Length. It only rises, and skips what a hitch or a change of host
	// has missed, so wait for a time with >=.
	Number int64
	// Time is the match time of the frame's end. No frame runs in a pause.
	Time   time.Duration
	Length time.Duration
}

// NewLoop defines a loop of 1 to 100 frames a second. Start returns the private state as a match
// begins with it, and may be nil. The state takes at most 15 KiB and may hold floats; what each of
// many entities keeps is better in its value, where a field that does not change costs nothing.
//
// It also defines the states NAME and NAME.last, and the action NAME.commit. With a loop a game is
// told of [GainedHost] and [LostHost], and a host that stops polling gives the role up.
func NewLoop[P any](game *Game, name string, rate int, start func() P) *Loop[P] {
	g := game.rules()
	if rate < 1 || rate > host.MaxRate {
		game.mistake("loop", name, fmt.Errorf("its rate must be from 1 to %d, not %d", host.MaxRate, rate))
		rate = 1
	}
	if g.Simulates = true; g.MayHoldFloats == nil {
		g.MayHoldFloats = map[string]bool{}
	}
	g.MayHoldFloats[name] = true // it is only ever copied
	l := &Loop[P]{state: NewState(game, name, Hooks[P]{New: start}), frames: frames{time.Second / time.Duration(rate)}}
	l.last = NewState(game, name+".last", Hooks[uint64]{})
	l.follow = newStep(l.last, name+".follow",
		func(last *uint64, _ Context, to link) error { return to.check(last) },
		func(last *uint64, _ Context, to link) { *last = to.ID })
	l.commit = NewAction(l.state, name+".commit", Rules[P, commit]{For: Everyone, WhilePaused: true, Query: l.quote, Execute: l.execute})
	l.commit.definition.Unmissed = true
	return l
}

// Private returns the private state as the log last had it, for any peer to read as a [State].
func (l *Loop[P]) Private(m *Match) *P { return l.state.Get(m) }

// reign is a loop's progress on one peer, for as long as it is the host.
type reign[P any] struct {
	number  uint64 // see [role.reigns]
	next    int64  // frame
	private *P

	logged   []byte // the private state
	loggedAt time.Duration
	last     uint64 // the ID of the latest commit
	open     []openCommit
}

type openCommit struct {
	request Request
	id      uint64
}

// settle forgets the commits that have ended. If the last of them did not apply, the reign is over:
// what it kept depends on that one.
func (r *reign[P]) settle(v *view, applied uint64) {
	ended := slices.IndexFunc(r.open, func(c openCommit) bool { return v.awaits(c.request) })
	if ended < 0 {
		ended = len(r.open)
	}
	if ended > 0 && r.open[ended-1].id != applied {
		r.number = 0
	}
	r.open = slices.Delete(r.open, 0, ended)
}

// running is what a match knows of the frames that are being run.
type running struct {
	clock, length    time.Duration
	spawns, despawns []change
}

// change is a spawn or a despawn.
type change struct {
	entity.Value
	request *Request // where its track awaits the commit
	newest  *[]byte  // where a spawn's track keeps its value
}

// Run calls step for each frame that is due, if this peer is the host, and otherwise does nothing.
// Call it on every peer after each [Match.Poll]. What step publishes is stamped with its frame's
// time, and all that it spawns and despawns makes one entry. An error from it ends this call and is returned.
func (l *Loop[P]) Run(m *Match, step func(Frame, *P) error) error {
	if l.commit.game != m.game {
		return errOtherGame
	}
	if m.frame != nil {
		return msgs.ErrInvalid.Because("a loop cannot be run from inside a frame")
	}
	r, err := l.resume(m)
	if r == nil {
		return err
	}
	defer m.batch()()
	due, work := l.frames.at(m, m.polledClock), &running{length: l.frames.length}
	r.next = max(r.next, due-int64(maxCatchUp/l.frames.length))
	m.frame = work
	defer func() { m.frame = nil }()
	for ; r.next <= due && err == nil; r.next++ {
		f := Frame{r.next, time.Duration(r.next) * l.frames.length, l.frames.length}
		work.clock = l.frames.clockOf(m, r.next)
		for _, before := range l.before {
			err = cmp.Or(err, before(m, f))
		}
		err = cmp.Or(err, step(f, r.private))
	}
	return cmp.Or(err, l.log(m, r, work))
}

// frames converts between the clock and a loop's frames, which count match time.
type frames struct{ length time.Duration }

// at returns the last frame that has ended by a time on the clock.
func (f frames) at(m *Match, clock time.Duration) int64 {
	return int64(m.view.machine.Book().Time(clock) / f.length)
}

func (f frames) clockOf(m *Match, frame int64) time.Duration {
	return time.Duration(frame)*f.length + m.view.machine.Book().Lag
}

// resume returns nil unless this peer may run frames now.
func (l *Loop[P]) resume(m *Match) (*reign[P], error) {
	v := m.seen()
	if !v.role.held || v.seat() == nil {
		return nil, nil
	}
	m.handle.Lock()
	holds := m.handle.Peer.HoldsRole() && m.handle.Peer.Replica().Ledger().Epoch == v.ledger.Epoch
	m.handle.Unlock()
	r := local[reign[P]](m, l)
	switch r.settle(v, *l.last.Get(m)); {
	case !holds || r.number != v.role.reigns && len(r.open) > 0: // a commit of an earlier reign may still land
		return nil, nil
	case r.number == v.role.reigns:
		return r, nil
	}
	private, err := l.shape().Clone(l.state.Get(m))
	if err != nil {
		return nil, err
	}
	// No frame may run twice, so begin after all that the last host is known to have done.
	// That host ran on until a pause was confirmed, so its values may be later than the match time.
	book := v.machine.Book()
	last := book.Time(v.role.since)
	for _, f := range m.feeds {
		last = max(last, f.newestHosted(m)+time.Millisecond-book.Lag)
	}
	next := int64(min(last, book.Time(m.polledClock)+maxCatchUp)/l.frames.length) + 1
	*r = reign[P]{number: v.role.reigns, next: next, private: private.(*P), last: *l.last.Get(m)}
	r.logged, err = l.shape().Encode(private)
	return r, err
}

func (l *Loop[P]) shape() *msgs.Shape { return l.commit.game.States[l.state.index].Shape }
