package rollback

import (
	"errors"

	"github.com/peerfray/peerfray/engine"
)

// clockError is by how many frames a guest's clock may be ahead of the host's.
const clockError = 2

// settler submits the batches that settle frames, and the results that they leave.
//
// That is the host's job. But a host's game loop may stop while its peer goes on hosting, as when
// it loads a level, so a guest stands in when no batch has come for a while. Two settlers at once
// do no harm: the log orders their batches, and the first for each frame wins.
type settler[S any, I comparable] struct {
	game   *Game[S, I]
	match  *engine.Match
	inputs *exchange[I]

	// The last frame and the last result that have been submitted, since the request first.
	frame  int
	result uint64
	first  engine.Request
	// relievedAt is the tick at which a peer that goes before this one last settled frames.
	relievedAt int
	careful    bool // Step has panicked
}

// startAgain has everything that is not confirmed submitted anew.
func (s *settler[S, I]) startAgain() {
	s.frame, s.result, s.first = 0, 0, 0
	s.relieve()
}

func (s *settler[S, I]) relieve() { s.relievedAt = s.game.ticks(s.match.Time()) }

// confirmed takes note of a batch. The host goes before all guests, and they go in order of seat.
func (s *settler[S, I]) confirmed(sender engine.PlayerID) {
	host, _ := s.match.Host()
	other, _ := s.match.Player(sender)
	if self, _ := s.match.Player(s.match.Self()); sender == host || other.Seat < self.Seat {
		s.relieve()
	}
}

// refused takes note of a batch that was. Those submitted behind it will be too, which is no news.
func (s *settler[S, I]) refused(e engine.Refused) {
	s.careful = s.careful || errors.Is(e.Err, engine.ErrInvalid)
	if s.first != 0 && e.Request >= s.first {
		s.frame, s.first = 0, 0
	}
}

// step submits whatever is ready, up to the newest frame that this peer has run.
func (s *settler[S, I]) step(base *settled[S, I], self engine.Player, now moment, head int) {
	last := min(head, now.due)
	if host, _ := s.match.Host(); host != self.ID {
		if !s.standsIn(self, host, now.tick) {
			return
		}
		last = min(head, now.due-s.game.standInAge()-clockError)
	}
	b := batch{Careful: s.careful}
	if now.still {
		last = max(head, base.Frame+s.game.batch)
		b.Head = last
	}
	for s.frame = max(s.frame, base.Frame); s.frame+s.game.batch <= last && (now.still || s.ready(base, now.due)); {
		if s.submit(b) != nil {
			return // it is leaving, or busy
		}
	}
	for _, r := range base.Results {
		if r.Serial > s.result {
			if _, err := s.game.perform.Submit(s.match, r.Serial); err != nil {
				return
			}
			s.result = r.Serial
		}
	}
}

func (s *settler[S, I]) submit(b batch) error {
	g := s.game
	b.First = s.frame + 1
	b.Runs = g.codec.packBatch(g.batch, func(seat, i int) *controls[I] { return s.inputs.at(seat, b.First+i) })
	request, err := g.settle.Submit(s.match, b)
	if err != nil {
		return err
	}
	if s.frame += g.batch; s.first == 0 {
		s.first = request
	}
	return nil
}

// standsIn reports whether it is this guest's turn. Each waits for a batch longer than the one before.
func (s *settler[S, I]) standsIn(self engine.Player, host engine.PlayerID, tick int) bool {
	silence := tick - s.relievedAt - s.game.standInAge()
	if silence < 0 {
		return false
	}
	if s.match.Stats().Stalled { // batches would only pile up for the next host, which settles for itself
		s.relieve()
		return false
	}
	for _, other := range s.match.Players() {
		if other.Seat < self.Seat && other.ID != host {
			silence -= s.game.batch
		}
	}
	return silence >= 0
}

// ready reports whether every player's controls for the next batch have come, or are past their deadline.
func (s *settler[S, I]) ready(base *settled[S, I], due int) bool {
	for seat := range base.Seats {
		if !base.Seats[seat].Present || !s.inputs.tracks[seat].plays && base.lineup().Seats[seat].Count == 0 {
			continue
		}
		for frame := max(s.frame, due-s.game.rules.Deadline) + 1; frame <= s.frame+s.game.batch; frame++ {
			if s.inputs.at(seat, frame) == nil {
				return false
			}
		}
	}
	return true
}
