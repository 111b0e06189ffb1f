package host

import (
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// playMeter sums the time that the players on this side have been present and awake, since the
// last check. Every peer keeps one, so that a new host logs the time that its election took too.
type playMeter struct {
	total   time.Duration
	countAt time.Duration
}

func (m *playMeter) count(players int, now time.Duration) {
	m.total, m.countAt = m.total+time.Duration(players)*(now-m.countAt), now
}

func (m *playMeter) take() (total time.Duration) {
	total, m.total = m.total, 0
	return total
}

// liveness is a peer's count of who is there.
type liveness struct {
	*node
	hears  uint8 // the members heard, this peer included
	play   playMeter
	checks uint64 // the history's count of them, as of the last step
}

func (l *liveness) step() {
	l.hears = 1
	playing := 1
	for m := range l.history.latest.Present {
		p := l.peers.run(&m.Contact)
		if p == nil || !p.up() {
			continue
		}
		p.aliveAt = max(p.aliveAt, l.now.Awake)
		if l.hears++; p.beat.Lineage == l.history.latest.Lineage {
			playing++
		}
	}
	if l.checks != l.history.checks {
		l.checks = l.history.checks
		l.play.take() // that check has logged it
	}
	l.play.count(playing, l.now.Awake)
}

// markAlive takes an entry's word for who was there, so that a later host which cannot hear them
// itself still gives them the whole silence limit.
func (l *liveness) markAlive(e *msgs.Entry) {
	alive := func(player msgs.PlayerID) {
		if p := l.peers.find(player); p != nil {
			p.aliveAt = max(p.aliveAt, l.now.Awake)
		}
	}
	switch {
	case e.Join != nil:
		alive(e.Join.Contact.Player)
	case e.Check != nil:
		alive(e.Epoch.Host)
		for _, seat := range e.Check.Succession {
			if m := l.history.ledger.Roster.atSeat(seat); m != nil {
				alive(m.Contact.Player)
			}
		}
	}
}

// restart is for a peer that has skipped entries, and so knows nothing of who has been silent.
func (l *liveness) restart() {
	l.play.take()
	for _, p := range l.peers {
		p.aliveAt = max(p.aliveAt, l.now.Awake)
	}
}
