package rollback

import (
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/core"
)

// Session is one peer's part in a rollback game. Use it from the goroutine that polls its match.
type Session[S any, I comparable] struct {
	game      *Game[S, I]
	match     *engine.Match
	replaying bool

	metronome metronome
	timeline  timeline[S, I]
	inputs    exchange[I]
	sender    sender[S, I]
	settler   settler[S, I]

	// base is the replicated state, as of the last Advance. Final holds the lineups that have been
	// settled since the timeline was verified.
	base  *settled[S, I]
	final []lineup[I]
	// adrift says that the replicated state was replaced, so the timeline may not lead to it.
	adrift bool

	shown     int
	shownAt   time.Duration
	smoothers []smoother[S]
	stats     Stats
}

// Stats are for an overlay. The counts are since the session began.
type Stats struct {
	// Frame is the one that is shown, and Settled the last whose inputs are final.
	Frame, Settled int
	// Depth is how many frames the last Advance ran again, and Rollbacks how often any were.
	Depth, Rollbacks int
	// Guessed is, by seat, for how many frames up to the one shown a player's input has been guessed.
	Guessed [engine.MaxPlayers]int
	// Stalls counts the frames that were due and could not be run, because the window was full.
	Stalls int
	// Replaced counts the frames, since this peer joined, for which its input came too late.
	Replaced int
	// Delay is the input delay in use, in frames.
	Delay int
	// Mismatches counts the times that this peer ran settled frames and did not get the log's state.
	// Then Step is not deterministic, or the game has written to [Session.State]. Each was repaired.
	Mismatches int
	// Panics counts the runs of Step that have.
	Panics int
}

// Start begins to play or watch the game in a match, which may be a replay's. It may be called at any
// time, and gives the same session each time. It panics if the match is another game's.
//
// The session learns what it needs while the game polls the match. The game still sees each batch of
// settled frames, as an [engine.Confirmed] whose kind is the game's name and ".frames".
func (g *Game[S, I]) Start(match *engine.Match) *Session[S, I] {
	if g.state == nil || g.state.Get(match) == nil {
		panic("rollback: the match is not one of the game in which " + g.name + " is defined")
	}
	handle := core.HandleOf(match)
	for _, other := range handle.Taps {
		if t, same := other.(tap[S, I]); same && t.game == g {
			return t.Session
		}
	}
	s := &Session[S, I]{game: g, match: match, metronome: metronome{rate: g.rules.Rate}, base: g.state.Get(match)}
	s.inputs = exchange[I]{codec: g.codec, reach: g.rules.Window + g.rules.Rate}
	s.sender = sender[S, I]{game: g, match: match, inputs: &s.inputs}
	s.settler = settler[S, I]{game: g, match: match, inputs: &s.inputs}
	s.settler.startAgain()

	handle.Lock()
	s.replaying, _ = handle.Peer.Replaying()
	s.timeline = newTimeline(g, handle.Peer.Log())
	handle.Unlock()
	handle.Taps = append(handle.Taps, tap[S, I]{s})

	s.restart(0)
	s.shown = s.timeline.head
	s.metronome.advance(match.Time())
	return s
}

// Advance runs the frames that are due, and first runs again any that were guessed wrong. Call it
// after polling, as often as the game draws. Give it an input for each player at this peer, or none
// to watch; it panics at more than [MaxLocal]. A peer in the group [engine.Spectators] only watches.
//
// It reports whether it took the inputs. It does not if no new frame is due, so a game that draws
// faster than its rate should keep a button's press until it does.
func (s *Session[S, I]) Advance(inputs ...I) (took bool) {
	if len(inputs) > MaxLocal {
		panic("rollback: Advance was given more inputs than MaxLocal")
	}
	s.base = s.game.state.Get(s.match)
	at := s.match.Time()
	passed := s.metronome.advance(at)
	now := s.game.momentOf(s.base, s.metronome.tick)
	self, seated := s.match.Player(s.match.Self())
	if seated = seated && !s.replaying; seated {
		took = s.sender.step(s.base, self, now, inputs) // first, since the others are guessing meanwhile
		s.stats.Replaced = s.base.Seats[self.Seat].Replaced
		if now.still && s.base.Started {
			s.stats.Stalls += min(passed, now.due-s.base.Frame-s.game.rules.Window)
		}
	}
	s.correct()
	s.show(now, at)
	if seated {
		s.settler.step(s.base, self, now, s.timeline.head)
	}
	return took
}

// correct brings the timeline into line with the log, and with the inputs that have come.
func (s *Session[S, I]) correct() {
	t, base := &s.timeline, s.base
	s.stats.Depth = 0
	if s.adrift || t.verified+len(s.final) != base.Frame {
		s.restart(t.head)
		return
	}
	if wrong := t.revise(s.lineup); wrong <= t.head {
		t.rollBack(wrong)
		s.corrected(wrong)
	}
	if len(s.final) == 0 {
		return
	}
	t.extend(base.Frame, s.lineup)
	t.verify(base.Frame, &base.State)
	s.final = s.final[:0]
	if t.holds(base.Frame) && s.game.Hash(t.state(base.Frame)) != s.game.Hash(&base.State) {
		s.stats.Mismatches++
		s.restart(t.head)
	}
}

// restart rolls back to the settled state, and runs the frames from there to a head again.
func (s *Session[S, I]) restart(head int) {
	s.timeline.restart(s.base.Frame, &s.base.State, s.base.lineup())
	s.final, s.adrift = s.final[:0], false
	if now := s.game.momentOf(s.base, s.metronome.tick); !s.replaying && s.base.Started {
		s.timeline.extend(min(head, now.due, s.base.Frame+s.game.rules.Window), s.lineup)
	}
	s.corrected(s.base.Frame + 1)
}

// corrected takes note that the frames from one on have been run again.
func (s *Session[S, I]) corrected(from int) {
	if t := &s.timeline; from <= t.head {
		s.stats.Depth, s.stats.Rollbacks = t.head+1-from, s.stats.Rollbacks+1
	}
	if s.timeline.holds(s.shown) {
		for _, m := range s.smoothers {
			m.correct(s.State())
		}
	}
}

// lineup is the timeline's source: the log for a settled frame, and otherwise the best that is known.
func (s *Session[S, I]) lineup(frame int, next, last *lineup[I]) {
	if frame <= s.base.Frame {
		*next = s.final[frame-s.timeline.verified-1]
		return
	}
	s.game.follow(next, last, func(seat int) *controls[I] {
		if !s.base.open(seat, frame) {
			return &s.inputs.none
		}
		return s.inputs.at(seat, frame)
	})
}

// show moves on to the frame that is due.
func (s *Session[S, I]) show(now moment, at time.Duration) {
	t := &s.timeline
	if s.replaying {
		// A replay has only settled frames, which come late and in batches. So it shows each a fixed
		// time after it was due.
		now.due -= s.game.standInAge() + s.game.batch
		s.shown = min(max(now.due, t.oldest), t.head)
	} else {
		if !now.still {
			t.extend(now.due, s.lineup)
		}
		s.shown = t.head
	}
	t.effects.tell(s.shown, t.verified)
	fraction := s.metronome.fraction
	if s.shown != now.due {
		fraction = 1
	}
	for _, m := range s.smoothers {
		m.move(t.state(max(s.shown-1, t.oldest)), s.State(), fraction, max(0, at-s.shownAt))
	}
	s.shownAt = at
}

// State returns the state to draw: that after the newest frame, with some inputs guessed. It is good
// until the next Advance. Do not write to it.
func (s *Session[S, I]) State() *S { return s.timeline.state(s.shown) }

// Settled returns the last frame whose inputs are final, and the state after it, which every peer
// agrees on. It moves on while the match is polled, by a batch of frames at an event: six at 60 a
// second. The state is good until the next event. Do not write to it.
func (s *Session[S, I]) Settled() (frame int, state *S) {
	base := s.game.state.Get(s.match)
	return base.Frame, &base.State
}

// Effects returns what the last Advance found to have happened, or not to have happened after all.
// The slice is good until the next.
func (s *Session[S, I]) Effects() []Effect { return s.timeline.effects.news }

// SetDelay has this peer's inputs take effect so many frames after they are given, up to half a
// second's. Each frame of delay spares the others a frame of rollback. The default is none. A peer
// that is too far from the host to meet the deadline adds what it needs by itself.
func (s *Session[S, I]) SetDelay(frames int) { s.sender.wanted = frames }

// Stats returns the figures as of the last Advance.
func (s *Session[S, I]) Stats() Stats {
	stats := s.stats
	stats.Frame, stats.Settled, stats.Delay, stats.Panics = s.shown, s.timeline.verified, s.sender.delay(), s.timeline.panics
	for seat, missed := range s.timeline.lineup(s.shown).Missed {
		stats.Guessed[seat] = int(missed)
	}
	return stats
}
