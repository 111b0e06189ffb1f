package core

import "time"

const (
	// stalledAfter is how long the game of a simulated world may go without a poll before its peer
	// counts as away. It is many frames, and about what a crash would cost the others.
	stalledAfter = 300 * time.Millisecond
	// steadyAfter is how long it must then poll, so that a game that stutters does not pass the role to and fro.
	steadyAfter = time.Second
)

// polling watches whether the game runs. Its times are on the awake clock.
type polling struct {
	polledAt, stalledAt time.Duration
	stalled             bool
	hidden              bool // the game has said that its player is away
	away                bool // what the replica was last told
}

// excuse discounts time for which the whole program slept, which is no stall of the game's own.
func (w *polling) excuse(slept time.Duration) { w.polledAt += slept }

// Polled notes that the game has just polled.
func (p *Peer) Polled() {
	p.polling.polledAt = p.now.Awake
	p.replica.WillBlock(0)
}

// SetAway says whether the player is looking elsewhere.
func (p *Peer) SetAway(away bool) {
	p.polling.hidden = away
	p.tellAway()
}

// watchPolling has a host give up the role if its game stops, when the world would stop with it.
func (p *Peer) watchPolling() {
	w, now := &p.polling, p.now.Awake
	if !p.game.Simulates || !p.ready {
		w.polledAt = now
		return
	}
	if now-w.polledAt > stalledAfter {
		w.stalled, w.stalledAt = true, now
	} else if now-w.stalledAt > steadyAfter {
		w.stalled = false
	}
	p.tellAway()
}

func (p *Peer) tellAway() {
	if w := &p.polling; w.away != (w.hidden || w.stalled) {
		w.away = !w.away
		p.replica.SetAway(w.away)
	}
}
