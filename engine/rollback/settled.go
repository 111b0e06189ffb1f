package rollback

import (
	"cmp"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/engine/rollback/internal/snapshot"
	"github.com/peerfray/peerfray/msgs"
)

// settled is the game after its last settled frame. It is an ordinary replicated state, and a batch
// of frames is an ordinary action on it. Snapshots for joiners, the repair of a desync, saves and
// replays all follow from that.
type settled[S any, I comparable] struct {
	State S
	Frame int
	// Started is false until the first batch of a match, even of one that is founded on a save.
	Started bool
	// Idle is the ticks of match time during which the game has stood still.
	Idle int
	// Lineups are those of the last batch, with what was filled in. There is always one.
	Lineups []lineup[I]
	Seats   [engine.MaxPlayers]seat

	Results    []result // that have yet to be performed
	LastResult uint64
}

type seat struct {
	Present bool
	// Vacated keeps the seat empty for one frame, so that a step sees its player leave even if
	// another takes it at once.
	Vacated bool
	// Replaced counts the frames that were filled in since the player came.
	Replaced int
}

func (s *settled[S, I]) lineup() *lineup[I] { return &s.Lineups[len(s.Lineups)-1] }

// open reports whether a seat's controls count in a frame that is not yet settled.
func (s *settled[S, I]) open(seat, frame int) bool {
	return s.Seats[seat].Present && (!s.Seats[seat].Vacated || frame > s.Frame+1)
}

func (s *settled[S, I]) present() (peers int) {
	for _, seat := range s.Seats {
		if seat.Present {
			peers++
		}
	}
	return peers
}

// moment is a match time, as it concerns the frames.
type moment struct {
	tick int
	due  int // the frame that is to be run
	// still says that the game stands still, for want of settled frames. No frame is due then.
	still bool
}

func (g *Game[S, I]) momentOf(s *settled[S, I], tick int) moment {
	due := tick - s.Idle
	return moment{tick: tick, due: due, still: !s.Started || due > s.Frame+g.rules.Window}
}

func (g *Game[S, I]) momentAt(s *settled[S, I], at time.Duration) moment {
	return g.momentOf(s, g.ticks(at))
}

var (
	errOutOfTurn  = &engine.Refusal{Code: "out_of_turn", Message: "these frames do not come next"}
	errNotOverdue = &engine.Refusal{Code: "not_overdue", Message: "these frames are for the host to settle"}
)

func (g *Game[S, I]) defineSettling(game *engine.Game) {
	if g.engine.MayHoldFloats == nil {
		g.engine.MayHoldFloats = map[string]bool{}
	}
	g.engine.MayHoldFloats[g.name] = g.rules.Floats
	g.state = engine.NewState(game, g.name, engine.Hooks[settled[S, I]]{
		New:    func() settled[S, I] { return settled[S, I]{State: g.rules.New(), Lineups: make([]lineup[I], 1)} },
		Joined: func(s *settled[S, I], at engine.Context) { s.Seats[at.Player.Seat].Present = true },
		Left: func(s *settled[S, I], at engine.Context) {
			s.Seats[at.Player.Seat] = seat{Vacated: true}
			s.Started = s.Started && s.present() > 0
		},
	})
	g.settle = engine.NewAction(g.state, g.name+framesSuffix, engine.Rules[settled[S, I], batch]{
		For: engine.Everyone, WhilePaused: true, Query: engine.Free(g.checkBatch), Execute: g.runBatch,
	})
	// The public Admit is not told who hosts.
	action := g.engine.Action(g.name + framesSuffix)
	action.Admit, action.Unmissed = g.admitBatch, true
}

func (g *Game[S, I]) admitBatch(state any, at rules.Admission, params any) error {
	now, last := g.momentAt(state.(*settled[S, I]), at.Time), params.(*batch).First+g.batch-1
	if at.Member.Contact.Player == at.Host || now.still || last <= now.due-g.standInAge() {
		return nil
	}
	return errNotOverdue
}

func (g *Game[S, I]) checkBatch(s *settled[S, I], at engine.Context, b batch) error {
	// A pause stops the log's time before it stops the peers', by as long as it takes to confirm.
	if now := g.momentAt(s, at.Time); b.First > s.Frame+1 || !now.still && b.First > now.due+g.rules.Window {
		return errOutOfTurn
	}
	if _, err := g.codec.unpackBatch(b.Runs, g.batch); err != nil {
		return msgs.ErrInvalid.Because(err.Error())
	}
	return nil
}

// runBatch does nothing if another peer's batch has settled the same frames first.
func (g *Game[S, I]) runBatch(s *settled[S, I], at engine.Context, b batch) {
	if b.First != s.Frame+1 {
		return
	}
	if now := g.momentAt(s, at.Time); now.still {
		// The game goes on from where it stopped, and does not race through frames that nobody could play.
		limit := s.Frame + g.rules.Window
		s.Started, s.Idle = true, now.tick-min(max(cmp.Or(b.Head, limit), s.Frame), limit)
	}
	given, _ := g.codec.unpackBatch(b.Runs, g.batch) // checkBatch has passed it
	last, lineups := s.lineup(), make([]lineup[I], g.batch)
	var frame Frame[I]
	for i := range lineups {
		g.settleLineup(s, &lineups[i], last, &given[i])
		if s.Frame++; b.Careful {
			g.stepOrSkip(&s.State, &frame, s.Frame, last, &lineups[i])
		} else {
			g.step(&s.State, &frame, s.Frame, last, &lineups[i])
		}
		g.keepResults(s, frame.emitted)
		last = &lineups[i]
	}
	s.Lineups = lineups
	g.expireResults(s)
}

// settleLineup makes that of the next frame.
func (g *Game[S, I]) settleLineup(s *settled[S, I], next, last *lineup[I], given *[engine.MaxPlayers]*controls[I]) {
	var none controls[I]
	g.follow(next, last, func(seat int) *controls[I] {
		if !s.open(seat, s.Frame+1) {
			return &none
		}
		return given[seat]
	})
	for seat := range s.Seats {
		s.Seats[seat].Vacated = false
		s.Seats[seat].Replaced += int(min(next.Missed[seat], 1))
	}
}

func (g *Game[S, I]) stepOrSkip(state *S, f *Frame[I], number int, last, now *lineup[I]) {
	before := new(S)
	snapshot.Copy(&snapshot.Copier{}, g.layout, before, state)
	if g.tryStep(state, f, number, last, now) != nil {
		*state = *before
	}
}
