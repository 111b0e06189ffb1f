package rollback

import "github.com/peerfray/peerfray/engine"

// tap is a session as its match sees it.
type tap[S any, I comparable] struct{ *Session[S, I] }

// See keeps only the packets of inputs from the game.
func (t tap[S, I]) See(event any) (own bool) {
	switch e := event.(type) {
	case engine.Received:
		if p, carriesInputs := e.Value.(packet); carriesInputs && e.Kind == t.game.name+inputsSuffix {
			t.receive(e.From, p)
			return true
		}
	case engine.Confirmed:
		if e.Kind == t.game.name+framesSuffix {
			t.takeBatch()
			t.settler.confirmed(e.Player)
		}
	case engine.Refused:
		if e.Kind == t.game.name+framesSuffix {
			t.settler.refused(e)
		}
	case engine.Left:
		t.inputs.forget(e.Player.Seat)
	case engine.HostChanged:
		t.settler.startAgain()
	case engine.Ready, engine.CaughtUp:
		t.jump()
	case engine.Reset:
		if t.jump(); !e.Desync {
			t.forgetHistory()
		}
	}
	return false
}

func (t tap[S, I]) receive(from engine.PlayerID, p packet) {
	if sender, present := t.match.Player(from); present {
		t.inputs.receive(sender.Seat, p, t.game.state.Get(t.match).Frame, spectates(t.match, from))
	}
}

func spectates(match *engine.Match, player engine.PlayerID) bool {
	return match.Account(player).Group == engine.Spectators
}

// takeBatch keeps the lineups that have just been settled. After too many that were never run, as when
// a hidden tab is shown again, it is cheaper to start from the settled state than to run them.
func (t tap[S, I]) takeBatch() {
	base := t.game.state.Get(t.match)
	if next := t.timeline.verified + len(t.final) + t.game.batch; base.Frame == next && next <= t.timeline.head+t.game.kept {
		t.final = append(t.final, base.Lineups...)
	}
}

// jump takes note that the replicated state was replaced.
func (t tap[S, I]) jump() {
	t.adrift = true
	t.metronome.advance(t.match.Time())
	t.settler.startAgain()
}

// forgetHistory is for a lost fork. In the winner's history the same numbers stand for other frames.
func (t tap[S, I]) forgetHistory() {
	t.timeline.effects.known = nil
	for seat := range engine.MaxPlayers {
		t.inputs.forget(seat)
	}
}
